"""Parquet files, with columns of numbers or of lists of numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kmeansx._files import table
from kmeansx._files.table import BadRowError, Batch, Column, Job, Request

LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType
#: Each column is read through a buffer, so that a huge row group is never resident.
BUFFER_BYTES = 1 << 16


def number_dtype(kind: Any) -> np.dtype[Any] | None:
    if pa.types.is_floating(kind):
        return np.dtype(f"f{kind.byte_width}")
    if pa.types.is_integer(kind):
        return np.dtype(f"{'i' if pa.types.is_signed_integer(kind) else 'u'}{kind.byte_width}")
    return np.dtype(np.float64) if pa.types.is_decimal(kind) else None


def to_numbers(cells: Any, length: int | None) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """A column's values and, if some rows lack theirs, which those are."""
    if length is not None:
        whole = np.asarray(pc.list_value_length(cells).fill_null(-1)) == length
        is_whole = whole.all()
        flat, gaps = to_numbers(
            (cells if is_whole else cells.filter(pa.array(whole))).flatten(), None
        )
        if is_whole and gaps is None:
            return flat.reshape(-1, length), None
        values, missing = np.zeros((len(cells), length), flat.dtype), ~whole
        values[whole] = flat.reshape(-1, length)
        if gaps is not None:
            missing[whole] = gaps.reshape(-1, length).any(axis=1)
        return values, missing
    if pa.types.is_decimal(cells.type):  # through text, which rounds correctly
        cells = cells.cast(pa.string()).cast(pa.float64())
    if not cells.null_count:
        return table.view(cells, number_dtype(cells.type)), None
    missing = np.asarray(cells.is_null())
    return np.where(missing, 0, np.asarray(cells)).astype(number_dtype(cells.type)), missing


class ParquetTable:
    has_names = True

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.is_empty = not file.metadata.num_rows
            schema = file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            self.columns = [
                self._describe(file, field, field.name in index) for field in schema
            ]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(
                self.path,
                buffer_size=BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{self.path} cannot be read as Parquet: {error}") from None

    def _describe(self, file: Any, field: Any, is_index: bool) -> Column:
        is_list = isinstance(field.type, LISTS)
        dtype = number_dtype(field.type.value_type if is_list else field.type)
        if dtype is None:
            is_text = "string" in str(field.type) and not is_list
            return Column(field.name, None, "text" if is_text else str(field.type))
        if not is_list:
            return Column(field.name, dtype, "index" if is_index else "")
        for batch in file.iter_batches(256, columns=[field.name]):
            if len(lengths := pc.list_value_length(batch[0]).drop_null()) and np.any(lengths):
                usual = np.bincount(lengths)[1:].argmax() + 1
                return Column(field.name, dtype, length=int(usual))
        return Column(field.name, None, "empty")

    def jobs(self, request: Request, groups: Sequence[int] = ()) -> Iterator[Job]:
        """For the whole file or, on one thread, for these row groups."""
        wanted = [*request.columns, *([] if request.id_column is None else [request.id_column])]
        names = list(dict.fromkeys(self.columns[index].name for index in wanted))
        width = sum(self.columns[index].length or 1 for index in request.columns)
        size = max(1024, table.BATCH_BYTES // (width * request.dtype.itemsize))
        with self._open() as file:
            first = 0
            for group in groups or range(file.num_row_groups):
                for cells in file.iter_batches(size, [group], names, use_threads=not groups):
                    share = (first + len(cells)) / file.metadata.num_rows
                    yield partial(self._convert, cells, request), share
                    first += len(cells)

    def _convert(self, cells: Any, request: Request) -> Batch:
        columns = [self.columns[index] for index in request.columns]
        found = [to_numbers(cells[column.name], column.length) for column in columns]
        values = table.side_by_side([part for part, _ in found], request.dtype)
        good = table.good_rows(values)
        for _, missing in found:
            if missing is not None:
                good &= ~missing
        if not (request.skip_bad or good.all()):
            row = int(good.argmin())
            for column in columns:
                if problem := cell_fault(cells[column.name][row].as_py(), column.length):
                    raise BadRowError(f", column {column.name!r}: {problem}.", row)
        ids = None if request.id_column is None else cells[self.columns[request.id_column].name]
        return table.to_batch(values, good, ids)


def cell_fault(cell: Any, length: int | None) -> str:
    if cell is None:
        return "the value is missing"
    if length is None:
        return "" if table.usable(np.array(float(cell))) else table.fault(float(cell))
    if len(cell) != length:
        return f"the list has {len(cell)} values, where the others have {length}"
    return next(filter(None, (cell_fault(value, None) for value in cell)), "")
