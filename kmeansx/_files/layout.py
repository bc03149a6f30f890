"""Finds the delimiter, header and columns of numbers in the first lines of a text table.

The sniffers of table libraries go by the count of fields alone, and so split
``1,5;2,5`` at its commas. This one goes by where the numbers are.
"""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kmeansx._files.numbers import Style, find_style, is_missing, is_number
from kmeansx._files.table import Column, numbered_name

DELIMITERS = "\t;|,"
#: The sample ends after this many rows or, once it has the fewest rows, cells.
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 30, 1000, 20_000
LONGEST_CELL = 1 << 26


class Dialect(NamedTuple):
    """What the user has said of the text. None is for the reader to find."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"


class Record(NamedTuple):
    line: int  # the lines before it
    cells: list[str]


class Layout(NamedTuple):
    delimiter: str
    style: Style
    columns: list[Column]
    has_names: bool
    n_skipped: int | None  # the lines before the data; None if there is none


def records(text: str, delimiter: str) -> Iterator[Record]:
    """The rows that are not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
    )
    line = 0
    for cells in reader:
        # A lone "" is how a table of one column writes an empty cell.
        if any(map(str.strip, cells)) or (cells == [""] and '""' in text):
            yield Record(line, cells)
        line = reader.line_num


def sample(text: str, delimiter: str) -> list[Record]:
    rows, n_cells = [], 0
    for record in records(text, delimiter):
        rows.append(record)
        n_cells += len(record.cells)
        if len(rows) == MOST_ROWS or (len(rows) >= FEWEST_ROWS and n_cells > MOST_CELLS):
            break
    return rows


def usual_width(rows: list[Record]) -> int:
    """Of the rows with a number, if there are any; the widest on ties."""
    counted = [cells for _, cells in rows if any(map(is_number, cells))]
    counts = Counter(map(len, counted or [cells for _, cells in rows]))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def find_delimiter(text: str) -> str:
    """The one that sets the most characters apart as numbers."""
    head = "".join(
        line for line, _ in zip(io.StringIO(text, newline=""), range(100), strict=False)
    )
    scores: dict[str, tuple[int, int]] = {}
    for delimiter in (mark for mark in DELIMITERS + " " if mark in head):
        rows = sample(head, delimiter)
        if (width := usual_width(rows)) > 1:
            cells = [cell for row in rows if len(row.cells) == width for cell in row.cells]
            numbers = list(filter(is_number, cells))
            covered = sum(len(number.strip()) for number in numbers)
            # Spaces are common in text, so they only win over a rival with hardly any.
            if delimiter != " " or not scores or len(numbers) >= 0.9 * len(cells):
                scores[delimiter] = covered, width if not covered else 0
    return max(scores, key=scores.__getitem__, default="\t")


def holds_numbers(cells: list[str]) -> bool:
    """A quarter of those that say anything will do, so that slips hide no column."""
    stated = [cell for cell in cells if not is_missing(cell)]
    n_numbers = sum(map(is_number, stated))
    return n_numbers > 0 and 4 * n_numbers >= len(stated)


def could_be_names(cells: list[str]) -> bool:
    """Whether these numbers look like a header: 0, 1, 2 and so on, or rising years."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() and len(cell) < 9 for cell in cells):
        return False
    values = list(map(int, cells))
    rises = all(a < b for a, b in pairwise(values))
    return values == list(range(len(values))) or (
        rises and values[0] >= 1800 and values[-1] <= 2200
    )


def find_header(rows: list[Record], width: int, header: bool | None) -> tuple[int | None, int]:
    """Which row is the header, if any, and which is the first of the data."""
    full = [index for index, row in enumerate(rows) if len(row.cells) == width]
    body = [rows[index].cells for index in full]
    first_numbers = next((i for i, cells in enumerate(body) if any(map(is_number, cells))), 0)
    numeric = [j for j in range(width) if holds_numbers([c[j] for c in body[first_numbers:]])]

    def numbers_in(index: int) -> list[str]:
        cells = rows[index].cells
        return [cells[j] for j in numeric if j < len(cells) and is_number(cells[j])]

    def filled(index: int) -> int:
        return sum(not is_missing(cell) for cell in rows[index].cells)

    data = next((i for i in full if 2 * len(numbers_in(i)) > len(numeric)), len(rows))
    named = [i for i in range(data) if not numbers_in(i) and 2 * filled(i) >= width]
    named = [i for i in named if width == 1 or len(rows[i].cells) > 1]
    if named and header is not False:
        # The fullest row. Of equals, the first in the last run of adjacent lines.
        fullest = [i for i in named if filled(i) == max(map(filled, named))]
        best = fullest.pop()
        while width > 1 and fullest and rows[fullest[-1]].line == rows[best].line - 1:
            best = fullest.pop()
        return best, best + 1

    def is_title(index: int) -> bool:
        cells = rows[index].cells
        return len(cells) < width and not any(map(is_number, cells))

    first = next(i for i in range(len(rows)) if not is_title(i))
    if header is None and could_be_names(names := numbers_in(first)):
        rest = (cell for i in full if i > first for cell in numbers_in(i))
        if int(names[0]) or all(cell.strip().lstrip("-").isdecimal() for cell in rest):
            raise ValueError(
                f"line {rows[first].line + 1} could be a header or a row of numbers. Say "
                "which (--header or --no-header)"
            )
        header = True
    return (first, first + 1) if header else (None, first)


def describe(name: str | None, index: int, cells: list[str]) -> Column:
    """`name` is None if there is no header."""
    shown = unicodedata.normalize("NFC", name or "").strip() or numbered_name(index)
    if all(map(is_missing, cells)):
        return Column(shown, np.dtype(np.float64), "empty")
    unfit = "" if holds_numbers(cells) else "text"
    if index == 0 and name is not None and name.strip() in ("", "Unnamed: 0"):
        unfit = unfit or "index"  # as pandas and R write it
    return Column(shown, np.dtype(np.float64), unfit)


def find_layout(text: str, dialect: Dialect) -> Layout:
    """Raises ValueError where the text could be read in two ways."""
    delimiter = dialect.delimiter or find_delimiter(text)
    rows = sample(text, delimiter)
    if not rows:
        raise ValueError("the file is empty")
    width = usual_width(rows)
    place, first = find_header(rows, width, dialect.header)
    body = [row.cells for row in rows[first:] if len(row.cells) == width]

    has_lone_title = place is None and first > 0 and len(rows[first - 1].cells) == 1
    is_split = has_lone_title and width == 2 and delimiter in ", " and not dialect.delimiter
    if (is_split or (width == 2 and dialect.decimal == delimiter)) and all(
        is_number(delimiter.join(cells)) for cells in body
    ):
        if dialect.decimal != "," or dialect.delimiter:
            raise ValueError(
                f"{delimiter.join(body[0])!r} could be one number or two. Give the decimal "
                "mark (--decimal) for one, or the delimiter (--delimiter) for two"
            )
        return find_layout(text, dialect._replace(delimiter=";"))

    names = [] if place is None else rows[place].cells
    if len(names) == width - 1 and place is not None and any(c[-1].strip() for c in body):
        if len({cells[0] for cells in body}) < len(body) or delimiter == ",":
            raise ValueError(
                f"the header has {len(names)} cells, but the rows have {width}. If numbers "
                "have decimal commas, they need quotes or another delimiter"
            )
        names = ["", *names]  # R writes no name over its row names
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    if place is not None and (len(names) > width or any(any(c[len(names) :]) for c in body)):
        raise ValueError(f"the header has {len(names)} cells, but the rows have {width}")

    columns = [
        describe(None if place is None else [*names, *[""] * width][j], j, [c[j] for c in body])
        for j in range(width)
    ]
    cells = [c[j] for j, column in enumerate(columns) if not column.unfit for c in body]
    style = find_style(cells, delimiter, dialect.decimal)
    n_skipped = rows[first].line if first < len(rows) else None
    return Layout(delimiter, style, columns, place is not None, n_skipped)
