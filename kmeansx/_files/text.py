"""CSV and its kin. Arrow splits the text into cells, and threads read their numbers."""

import re
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kmeansx._files import table
from kmeansx._files.arrow import add_partitions, is_true, rows_of
from kmeansx._files.cells import are_missing, booleans_as_digits, matching, read_numbers
from kmeansx._files.formats import UNDECODED, not_decoded, read_head, read_pieces
from kmeansx._files.layout import Dialect, Layout, find_layout, is_comment
from kmeansx._files.numbers import Style
from kmeansx._files.records import Feed, Records, joined_rows, read_records, texts
from kmeansx._files.table import BadRowError, Batch, Jobs, Request

TOTAL = re.compile(r"\W*(grand )?(totals?|sum|all|average)\W*", re.IGNORECASE)


def cell_fault(cell: str, value: float) -> str:
    if not np.isnan(value):
        return table.fault(value)
    return f"{cell.strip()[:40]!r} is not a number" if cell.strip() else "the cell is empty"


class TextTable:
    style: Style  # is settled once all the files have been seen

    def __init__(
        self, path: Path, dialect: Dialect, known: Sequence[str], earlier: Layout | None
    ) -> None:
        self.path, self.dialect, lines = path, dialect, read_head(path, dialect.encoding)
        try:
            self.layout = layout = find_layout(lines, dialect, known, earlier)
        except ValueError as error:
            raise ValueError(f"{path}: {error}.") from None
        self.columns, self.has_names = list(layout.columns), layout.has_names
        self.is_empty, self.width = layout.n_skipped is None, len(layout.columns)
        if any(UNDECODED in column.name for column in self.columns):
            raise not_decoded(path, dialect.encoding)
        if earlier and not self.has_names and len(earlier.columns) == self.width:
            pairs = zip(self.columns, earlier.columns, strict=True)  # as `split` cuts a file
            self.columns = [own._replace(name=other.name) for own, other in pairs]
            self.has_names = earlier.has_names
        self.constants = list(add_partitions(path, self.columns).values())
        # Arrow holds some thirty pieces, and a record with line breaks must fit in two.
        rows = [record.cells for record in islice(layout.split.records(lines), 100)]
        self.is_long = any(max(len(cells), *map(len, cells)) > 2000 for cells in rows)

    def id_type(self, index: int) -> Any:
        return pa.string()

    def _pieces(self) -> Any:
        size = table.BATCH_BYTES // (1 if self.is_long else 2)
        return read_pieces(self.path, self.dialect.encoding, size, self.layout.n_skipped or 0)

    def jobs(self, request: Request) -> Jobs:
        feed, end = Feed(self._pieces(), self.layout.split), 0
        try:
            with closing(read_records(feed, self.width)) as runs:
                for run, following in pairwise(chain(runs, [None])):
                    assert run is not None
                    records, share = run
                    end = records.first + len(records.cells) + len(records.misfits)
                    yield partial(self._read, records, feed, not following, request), share
        except pa.ArrowInvalid:
            raise self._open_quote(end, "some lines further on, ") from None

    def _read(self, records: Records, feed: Feed, is_last: bool, request: Request) -> Batch:
        cells, misfits = records.merged(self.layout.split)
        may_stray = feed.has_quotes and self.layout.split.quotes and not self.dialect.quotes
        for row in joined_rows(cells, misfits, self.layout) if may_stray else ():
            raise self._open_quote(records.first + row)
        columns = cells.columns + [pa.repeat(value, len(cells)) for value in self.constants]
        chosen = [
            booleans_as_digits(columns[j]) if self.columns[j].unfit == "boolean" else columns[j]
            for j in request.columns
        ]
        joined, shape = pa.concat_arrays(chosen), (len(chosen), len(cells))
        values = read_numbers(joined, self.style).reshape(shape).T.copy()
        problems = {row: p for row, own in misfits.items() if (p := self._width_fault(own))}
        values[list(problems)] = np.nan
        is_row, is_empty = self._find_rows(
            cells, misfits, table.good_rows(table.usable(values))
        )
        is_accepted = table.accepted(
            values, request, lambda: are_missing(joined).reshape(shape).T
        )
        good = table.good_rows(is_accepted) & (~is_empty | (self.width == 1))
        good[list(problems)] = False

        for row in np.flatnonzero(is_row & ~is_empty)[-1:].tolist() if is_last else ():
            if self._is_total(cells, row):
                problems[row] = "it looks like a row of totals"
                good[row], values[row] = False, np.nan
        for index in request.assumed_empty:
            found = read_numbers(rows_of(columns[index], is_row).unique(), self.style)
            if not np.isnan(found).all():
                raise table.not_empty(self.path, self.columns[index].name)
        is_kept = is_row if request.skip_bad or self.width == 1 else is_row & ~is_empty
        if not (request.skip_bad or good[is_kept].all()):
            row = int((is_kept & ~good).argmax())
            problem = f": {problems[row]}" if row in problems else ""
            if not problem:
                place = int(is_accepted[row].argmin())
                column = request.columns[place]
                problem = cell_fault(columns[column][row].as_py() or "", values[row, place])
                problem = f", column {self.columns[column].name!r}: {problem}"
            line = self._line(records.first + row)
            raise BadRowError(f" (line {line}){problem}.", int(is_kept[:row].sum()))

        ids = [pc.ascii_ltrim(rows_of(columns[index], is_kept), " ") for index in request.ids]
        if any(is_true(pc.match_substring(column, UNDECODED)).any() for column in ids):
            raise not_decoded(self.path, self.dialect.encoding)
        if not is_kept.all():
            values, good = values[is_kept], good[is_kept]
        return Batch(values, good, ids, int(is_row.sum() - is_kept.sum()))

    def _width_fault(self, cells: list[str]) -> str:
        if any(map(str.strip, cells[self.width :])):
            return f"it has {len(cells)} cells, where the others have {self.width}"
        if any(column.unfit != "empty" for column in self.layout.columns[len(cells) :]):
            return f"it has {len(cells)} of the {self.width} cells"
        return ""

    def _find_rows(
        self, cells: Any, misfits: dict[int, list[str]], good: NDArray[np.bool_]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which records are neither comments nor blank lines, and which have no value."""
        layout, is_row, is_empty = self.layout, np.ones(len(good), bool), ~good
        mark = layout.split.delimiter
        is_hashed = is_true(pc.starts_with(pc.ascii_ltrim_whitespace(cells[0]), "#"))
        is_hashed &= ~good | (0 in layout.numeric)
        for row in np.flatnonzero(is_hashed).tolist():
            own = misfits.get(row) or texts(cells, row)
            is_row[row] = not is_comment(own, layout.numeric, self.width, mark)
        if is_empty.any():
            has_text = matching(pa.concat_arrays(rows_of(cells, ~good).columns), r"[^\s\x1a]")
            is_empty[~good] = ~has_text.reshape(self.width, -1).any(axis=0)
            for row, own in misfits.items():
                is_empty[row] &= not any(map(str.strip, own[self.width :]))
                is_row[row] &= len(own) > 1 or not is_empty[row]
            if self.width == 1:  # there "" is a row, but a line of spaces is none
                is_row &= ~is_empty | is_true(cells[0].is_null())
        return is_row, is_empty

    def _open_quote(self, record: int, where: str = "") -> ValueError:
        return ValueError(
            f"{self.path}, line {self._line(record)}: {where}a quote is never closed, or takes "
            "in the rows below it. Close it, or say whether quotes enclose cells: "
            "Files(..., quotes=True) or Files(..., quotes=False)."
        )

    def _is_total(self, cells: Any, row: int) -> bool:
        """Whether a cell says so, with a word that is no ordinary value of its column."""
        is_word_list = self.layout.split.in_runs and not self.has_names
        return not is_word_list and any(
            TOTAL.fullmatch(cell) and column.to_pylist().count(cell) == 1
            for cell, column in zip(texts(cells, row), cells.columns, strict=True)
        )

    def _line(self, record: int) -> int:
        """Counted only for a message, by reading again."""
        split, skipped = self.layout.split, self.layout.n_skipped or 0
        with closing(self._pieces()) as pieces:
            lines = (line for p, _ in pieces for line in split.squeeze(p).splitlines(True))
            records = split._replace(in_runs=False, is_padded=False).records(lines)
            return skipped + next(islice(records, record, None)).start + 1
