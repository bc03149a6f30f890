"""CSV and its kin, in chunks that threads parse side by side.

Arrow parses a clean chunk. Any other goes cell by cell through `_parse_slowly`, which
defines what a file means, and knows the line of each fault.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from kmeansx._files import table
from kmeansx._files.layout import LONGEST_CELL, Dialect, find_layout, records
from kmeansx._files.numbers import is_number
from kmeansx._files.table import BadRowError, Batch, Job, Request

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
LINE_END = re.compile(rb"\r\n?|\n")
TOTAL = re.compile(r"\W*(grand )?(totals?|sum)\W*", re.IGNORECASE)
UNDECODED = re.compile("[\udc80-\udcff\0]")
FLOAT64 = np.dtype(np.float64)


class Chunk(NamedTuple):
    data: bytes  # whole rows, as UTF-8
    share: float  # of the file, up to its end
    is_last: bool


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 do no harm in a column that is left out."""
    return data.decode(errors="surrogateescape")


def last_row_end(data: bytes) -> int:
    """Where the last line ends that is outside quotes; 0 if none does."""
    newline = b"\n" if b"\n" in data else b"\r"
    end = last = data.rfind(newline, 0, -1) + 1
    if b'"' not in data:
        return last
    n_quotes = data.count(b'"', 0, end)
    while n_quotes % 2 and end:
        start = data.rfind(newline, 0, data.rfind(b'"', 0, end)) + 1
        n_quotes, end = n_quotes - data.count(b'"', start, end), start
    # A quote that stays open for a whole batch is a stray one, as in 5" disk.
    return end or (last if len(data) > table.BATCH_BYTES else 0)


class TextTable:
    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self.encoding = path, dialect.encoding
        head = decode(next(self._chunks()).data)
        try:
            if "\0" in head[:100] and UNDECODED.search(head[:4]):
                raise self._not_decoded()
            self.layout = find_layout(head, dialect)
            self.columns, self.has_names = self.layout.columns, self.layout.has_names
            if any(UNDECODED.search(column.name) for column in self.columns):
                raise self._not_decoded()
        except ValueError as error:
            raise ValueError(f"{path}: {error}.") from None
        self.is_empty = self.layout.n_skipped is None

    def _not_decoded(self) -> ValueError:
        return ValueError(
            f"this is not {self.encoding} text. Give its encoding (--encoding), such as "
            "cp1252 or utf-16"
        )

    def _chunks(self) -> Iterator[Chunk]:
        try:
            with pa.OSFile(str(self.path)) as raw:
                size = raw.size()
                stream = pa.input_stream(raw, COMPRESSIONS.get(self.path.suffix.lower()))
                stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
                data = stream.read(table.BATCH_BYTES).removeprefix(codecs.BOM_UTF8)
                while more := stream.read(table.BATCH_BYTES):
                    if end := last_row_end(data):
                        yield Chunk(data[:end], raw.tell() / size, False)
                    elif len(data) > LONGEST_CELL:
                        raise OSError(f"a row is longer than {LONGEST_CELL:,} bytes")
                    data = data[end:] + more
                yield Chunk(data, 1, True)
        except UnicodeError:
            raise ValueError(f"{self.path}: {self._not_decoded()}.") from None
        except (OSError, pa.ArrowException) as error:
            raise ValueError(f"{self.path} cannot be read: {error}") from None

    def jobs(self, request: Request) -> Iterator[Job]:
        for number, chunk in enumerate(self._chunks()):
            if number == 0 and self.layout.n_skipped:
                *_, end = islice(LINE_END.finditer(chunk.data), self.layout.n_skipped)
                chunk = chunk._replace(data=chunk.data[end.end() :])
            yield partial(self._parse, chunk, number, request), chunk.share

    def _parse(self, chunk: Chunk, number: int, request: Request) -> Batch:
        last_line = decode(chunk.data[-4096:]).rstrip().rpartition("\n")[2]
        cells = last_line.split(self.layout.delimiter)
        may_have_total = chunk.is_last and any(map(TOTAL.fullmatch, cells))
        batch = None if may_have_total else self._parse_quickly(chunk.data, request)
        return batch or self._parse_slowly(chunk, number, request)

    def _parse_quickly(self, data: bytes, request: Request) -> Batch | None:
        delimiter = self.layout.delimiter
        types = {str(index): pa.float64() for index in request.columns}
        types |= {str(index): pa.binary() for index in request.assumed_empty}
        if request.id_column is not None:
            if str(request.id_column) in types or f"{delimiter} ".encode() in data:
                return None
            types[str(request.id_column)] = pa.string()
        try:
            cells = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(len(self.columns)))),
                ),
                arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    decimal_point=self.layout.style.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if data.count(b'"') % 2 if b'"' in data else not len(cells):
            return None
        columns = [column.combine_chunks() for column in cells.columns]
        ids = None if request.id_column is None else columns.pop()
        for index in reversed(request.assumed_empty):
            self._check_empty(index, map(decode, columns.pop().unique().to_pylist()))
        parts = [np.asarray(c) if c.null_count else table.view(c, FLOAT64) for c in columns]
        values = table.side_by_side(parts, request.dtype)
        good = table.good_rows(values)
        # A row without any number may be an empty one, which does not count.
        if good.all() or (request.skip_bad and not np.isnan(values[~good]).all(axis=1).any()):
            return table.to_batch(values, good, ids)
        return None

    def _parse_slowly(self, chunk: Chunk, number: int, request: Request) -> Batch:
        text, read, width = decode(chunk.data), self.layout.style.read, len(self.columns)
        rows = list(records(text, self.layout.delimiter))
        values = np.full((len(rows), len(request.columns)), np.nan)
        problems = {}
        for row, (_, cells) in enumerate(rows):
            if len(cells) > width and any(map(str.strip, cells[width:])):
                problems[row] = f"it has {len(cells)} cells, where the others have {width}"
            elif any(column.unfit != "empty" for column in self.columns[len(cells) :]):
                problems[row] = f"it has {len(cells)} of the {width} cells"
            else:
                cells += [""] * (width - len(cells))
                values[row] = [read(cells[index]) for index in request.columns]
        if rows and chunk.is_last and self._is_total(rows[-1].cells, rows[:-1]):
            problems[len(rows) - 1], values[-1] = "it looks like a row of totals", np.nan
        for index in request.assumed_empty:
            self._check_empty(index, ("".join(row.cells[index : index + 1]) for row in rows))
        if rows and is_left_open(text, rows[-1].cells):
            line = self._lines_before(number) + rows[-1].line + 1
            raise ValueError(f"{self.path}, line {line}: a quote is never closed.")

        good = table.good_rows(values)
        if not (request.skip_bad or good.all()):
            row = int(good.argmin())
            where = f" (line {self._lines_before(number) + rows[row].line + 1})"
            if row in problems:
                raise BadRowError(f"{where}: {problems[row]}.", row)
            place = int(table.usable(values[row]).argmin())
            cell = rows[row].cells[request.columns[place]].strip()
            problem = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            if not np.isnan(values[row, place]):
                problem = table.fault(values[row, place])
            name = self.columns[request.columns[place]].name
            raise BadRowError(f"{where}, column {name!r}: {problem}.", row)
        return table.to_batch(values, good, self._ids(rows, request.id_column))

    def _check_empty(self, index: int, cells: Iterable[str]) -> None:
        if any(map(is_number, cells)):
            raise ValueError(
                f"{self.path}: column {self.columns[index].name!r} is empty from row 1 on, but "
                "has numbers further down. Leave it out (--exclude), or name it (--columns) "
                "and skip the rows that lack it (--skip-bad)."
            )

    def _is_total(self, cells: list[str], others: list[Any]) -> bool:
        """Whether a cell says so, with a word that is no ordinary value of its column."""
        return any(
            TOTAL.fullmatch(cell) and all(row.cells[j : j + 1] != [cell] for row in others)
            for j, cell in enumerate(cells)
        )

    def _ids(self, rows: list[Any], column: int | None) -> Any:
        if column is None:
            return None
        try:
            return pa.array(
                ["".join(row.cells[column : column + 1]) for row in rows], pa.string()
            )
        except UnicodeError:
            raise ValueError(f"{self.path}: {self._not_decoded()}.") from None

    def _lines_before(self, number: int) -> int:
        """Counted only for a message, by reading again."""
        if number == 0:
            return self.layout.n_skipped or 0
        earlier = (chunk.data for chunk in islice(self._chunks(), number))
        return sum(data.count(b"\n") or data.count(b"\r") for data in earlier)


def is_left_open(text: str, last: list[str]) -> bool:
    """Whether the last cell has swallowed the rest of the text."""
    return ("\n" in last[-1] or "\r" in last[-1]) and not text.rstrip().endswith('"')
