"""Finds the header among the first rows of a text table."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kmeansx._files.identifiers import THINGS
from kmeansx._files.numbers import PATTERNS, PLAIN, is_missing, is_number, tidy
from kmeansx._files.splitting import Record
from kmeansx._files.table import name_key

#: A first line is in doubt if a row of data is less likely than this to stand out as it does.
CHANCE = 1 / 16
#: What stands over a column of the rows' names.
HEADING = re.compile(
    rf"({THINGS}|name|label|class|country|region|state|city|species|date|word|id)"
    "([ _]?(id|name))?",
    re.IGNORECASE,
)


def value(cell: str) -> float:
    """Roughly: the decimal mark is not known yet."""
    if PLAIN.fullmatch(cell.strip()):
        return float(cell.strip())
    if not is_number(cell):
        return math.nan
    cell = tidy(cell)
    marks = ", '" if PATTERNS["."].fullmatch(cell) else ". '"
    return float(cell.translate(str.maketrans(",", ".", marks)))


def shape(cell: str) -> str:
    return re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "9", cell.strip())))


def has_names(cells: Sequence[str], names: Sequence[str]) -> bool:
    return set(map(name_key, names)) <= set(map(name_key, cells))


@np.errstate(all="ignore")
def stands_out(body: list[list[str]], numeric: list[int]) -> bool:
    """Whether the first row has traits that no other has, as a header of numbers would.

    Of n rows of data, the first is alone in a trait with a chance of at most 1 / n.
    """
    if [i for i, cells in enumerate(body) if not cells[0].strip()] == [0]:
        return True  # an empty corner
    values = np.array([[value(cells[j]) for j in numeric] for cells in body])
    steps, first, rest = np.diff(values), values[0], values[1:]
    is_sorted = np.all(steps > 0, axis=1) | np.all(steps < 0, axis=1)
    is_even = is_sorted & np.isclose(steps, steps[:, :1], atol=0).all(axis=1)
    decimals = np.sum([np.abs(values.round(n) - values) > 0 for n in range(8)], axis=(0, 2))
    spans = np.ptp(values, axis=1)
    traits = [is_even & (len(numeric) > 2), is_sorted & (len(numeric) > 7)]
    count = sum(np.flatnonzero(trait).tolist() == [0] for trait in traits)
    is_scale = len(numeric) > 3 and is_even[0] and is_even.mean() < 0.02  # 1 to 5 over ratings
    count += bool(is_scale)
    if len(rest) > 1:
        count += 3 * decimals[0] < decimals[1:].min()
        low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
        is_far = (abs(2 * first - low - high) > 3 * (high - low)) & (first != 0)
        count += 2 * is_far.sum() > len(numeric) or spans[0] > 3 * np.fmax.reduce(spans[1:]) > 0
    for j in set(range(len(body[0]))) - set(numeric):
        own, *others = (cells[j] for cells in body)
        for kind in (shape, str):  # its form, or the cell itself, among few kinds
            kinds = set(map(kind, others))
            count += kind(own) not in kinds and len(kinds) <= max(1, len(others) // 5)
        if HEADING.fullmatch(own.strip()) and own not in others:
            return True
    return len(set(first)) == len(first) and float(len(body)) ** -count < CHANCE


def find_header(
    rows: list[Record],
    width: int,
    numeric: list[int],
    header: bool | None,
    known: Sequence[str],
) -> tuple[int | None, int]:
    """Which row is the header, if any, and which is the first of the data.

    `known` has names that other files or a model lead one to expect.
    """

    def numbers_in(row: Record) -> list[str]:
        return [row.cells[j] for j in numeric if j < len(row.cells) and is_number(row.cells[j])]

    def words_in(row: Record) -> int:
        cells = [row.cells[j] for j in numeric or range(width) if j < len(row.cells)]
        return sum(not (is_number(cell) or is_missing(cell)) for cell in cells)

    def filled(index: int) -> int:
        return sum(not is_missing(cell) for cell in rows[index].cells)

    is_data = (len(r.cells) == width and 2 * len(numbers_in(r)) > len(numeric) for r in rows)
    data = next((i for i, found in enumerate(is_data) if found), len(rows))
    named = [
        i
        for i, row in enumerate(rows[:data])
        if words_in(row) > 2 * len(numbers_in(row)) and 2 * filled(i) >= width
        if width == 1 or len(row.cells) > 1
    ]
    if named and header is not False:
        # The fullest row. Of equals, the first in the last run of adjacent lines.
        fullest = [i for i in named if filled(i) == max(map(filled, named))]
        best = fullest.pop()
        while width > 1 and fullest and rows[fullest[-1]].end == rows[best].start:
            best = fullest.pop()
        return best, best + 1

    def is_title(row: Record) -> bool:
        is_sentence = len(row.cells) < width and words_in(row) > len(numbers_in(row))
        return is_sentence or (len(row.cells) < width and not any(map(is_number, row.cells)))

    first = next(i for i, row in enumerate(rows) if i == data or not is_title(row))
    line = rows[first]
    if header is None and known:
        header = has_names(line.cells, known) or None
    if header is None and numbers_in(line):
        body = [row.cells for row in rows[first:] if len(row.cells) == width]
        names = [int(c) if c.isdecimal() else -1 for c in map(str.strip, numbers_in(line))]
        is_default = len(names) > 1 and names == list(range(len(names)))  # as pandas writes
        are_years = len(names) > 1 and all(a < b for a, b in pairwise([1799, *names, 2201]))
        header = is_default and any(value(cells[j]) % 1 > 0 for cells in body for j in numeric)
        is_odd = words_in(line) or (len(line.cells) == width and stands_out(body, numeric))
        if not header and (is_default or are_years or is_odd):
            raise ValueError(
                f"line {line.start + 1} could be a header or a row of data. Say which: "
                "Files(..., header=True) or Files(..., header=False)"
            )
    return (first, first + 1) if header else (None, first)


def names_in_comments(
    comments: list[Record], width: int, delimiter: str, header: bool | None
) -> list[str] | None:
    """Those of the last comment that has one for each column, as `np.savetxt` writes it."""
    for comment in reversed(comments if header is not False else []):
        first, *others = map(str.strip, comment.cells)
        name = first.lstrip("# ") or first * (delimiter != " ")
        words = re.findall(r"[^\s,;]+", " ".join([name, *others]))  # under any other delimiter
        for names in (words, [name, *others] if name and width > 1 else []):
            if len(names) == width and (header or not any(map(is_number, names))):
                return names
    return None


def fit_names(cells: list[str], body: list[list[str]], width: int, delimiter: str) -> list[str]:
    """The cells of a header, as one name for each column."""
    names = [cell.strip().removeprefix('"').removesuffix('"') for cell in cells]
    problem = f"the header has {len(names)} cells, but the rows have {width}"
    if len(names) == width - 1 and any(row[-1].strip() for row in body):
        if len({row[0] for row in body}) < len(body) or delimiter == ",":
            raise ValueError(
                f"{problem}. If numbers have decimal commas, they need quotes or another "
                "delimiter"
            )
        names = ["", *names]  # R writes no name over its row names
    if any(names[width:]) or any(any(map(str.strip, row[len(names) :])) for row in body):
        raise ValueError(problem)
    return [*names, *[""] * width][:width]
