"""Arrow columns of numbers and of vectors, for all the formats that Arrow types."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kmeansx._files import table
from kmeansx._files.numbers import PLAIN, VECTOR_NAME, holds_vectors
from kmeansx._files.table import FLOAT64, BadRowError, Batch, Column, Jobs, Request

LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType
#: How Spark stores a vector. Its type is 0 if it is sparse, and 1 if it has only values.
SPARK_FIELDS = {
    "type": pa.int8(),
    "size": pa.int32(),
    "indices": pa.list_(pa.int32()),
    "values": pa.list_(pa.float64()),
}


def plain(cells: Any) -> Any:
    """Without an extension type or a dictionary."""
    cells = getattr(cells, "storage", cells)
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def number_dtype(kind: Any) -> np.dtype[Any] | None:
    if pa.types.is_floating(kind):
        return np.dtype(f"f{kind.byte_width}")
    if pa.types.is_integer(kind):
        return np.dtype(f"{'i' if pa.types.is_signed_integer(kind) else 'u'}{kind.byte_width}")
    if pa.types.is_boolean(kind):
        return np.dtype(bool)
    return FLOAT64 if pa.types.is_decimal(kind) or pa.types.is_null(kind) else None


def to_numbers(cells: Any) -> NDArray[Any]:
    """With NaN for null. Arrow's own `to_numpy` would import pandas, which is slow."""
    if pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())  # text rounds correctly
    dtype: Any = number_dtype(cells.type)
    if not len(cells):
        return np.empty(0, dtype)
    cells = cells.cast(pa.uint8()) if dtype.kind == "b" else cells
    values = np.frombuffer(cells.buffers()[1], dtype, len(cells), cells.offset * dtype.itemsize)
    return np.where(is_true(cells.is_null()), np.nan, values) if cells.null_count else values


def is_true(flags: Any) -> NDArray[np.bool_]:
    return np.asarray(to_numbers(flags) == 1)


def from_numbers(values: NDArray[Any], is_valid: NDArray[np.bool_] | None = None) -> Any:
    """As `pa.array`, which would import pandas. Values that are not valid become nulls."""
    bitmap = (
        None if is_valid is None else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    )
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def rows_of(cells: Any, flags: NDArray[np.bool_]) -> Any:
    return cells if flags.all() else cells.take(from_numbers(np.flatnonzero(flags)))


def spark_fields(cells: Any) -> list[Any] | None:
    if not pa.types.is_struct(cells.type) or {f.name for f in cells.type} != set(SPARK_FIELDS):
        return None
    return [pc.struct_field(cells, name).cast(kind) for name, kind in SPARK_FIELDS.items()]


def vector_lengths(cells: Any) -> NDArray[Any]:
    if not (fields := spark_fields(cells)):
        return to_numbers(pc.list_value_length(cells))
    kinds, sizes, _, values = fields
    return np.where(to_numbers(kinds) == 0, to_numbers(sizes), vector_lengths(values))


def to_vectors(cells: Any, length: int) -> NDArray[Any]:
    """A matrix, with NaN for the rows of another length."""
    fits = vector_lengths(cells) == length
    cells = rows_of(cells, fits)
    if fields := spark_fields(cells):
        kinds, _, indices, values = fields
        is_sparse, found = to_numbers(kinds) == 0, np.zeros((len(cells), length))
        found[~is_sparse] = to_vectors(rows_of(values, ~is_sparse), length)
        indices, values = rows_of(indices, is_sparse), rows_of(values, is_sparse)
        rows = np.repeat(np.flatnonzero(is_sparse), vector_lengths(values))
        found[rows, to_numbers(indices.flatten())] = to_numbers(values.flatten())
    else:
        found = to_numbers(cells.flatten()).reshape(-1, length)
    if fits.all():
        return found
    vectors = np.full((len(fits), length), np.nan)
    vectors[fits] = found
    return vectors


def nests_numbers(kind: Any, in_list: bool = False) -> bool:
    kind = getattr(kind, "storage_type", kind)
    in_list = in_list or (kind.num_fields > 0 and not pa.types.is_struct(kind))
    if not kind.num_fields:
        return in_list and not pa.types.is_null(kind) and number_dtype(kind) is not None
    return any(nests_numbers(kind.field(i).type, in_list) for i in range(kind.num_fields))


def describe(name: str, sample: Any) -> Column:
    """A column, from its type and its first cells."""
    order = getattr(sample.type, "permutation", None) or []  # of a tensor's axes
    kind = getattr(sample.type, "storage_type", sample.type)
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if dtype := number_dtype(kind):
        return Column(name, dtype, {"bool": "boolean", "null": "empty"}.get(str(kind), ""))
    form = re.sub(r"^(large_)?string(_view)?$", "text", str(kind).partition("<")[0])
    if not nests_numbers(kind):
        cells = [cell or "" for cell in sample.to_pylist()] if form == "text" else []
        if holds_vectors(name, cells) or ("binary" in form and VECTOR_NAME.search(name)):
            return Column(name, None, f"vectors as {form}", 0)
        return Column(name, None, form)
    sample = plain(sample)
    lists = fields[-1] if (fields := spark_fields(sample)) else sample
    dtype = number_dtype(lists.type.value_type) if isinstance(lists.type, LISTS) else None
    if dtype is None or order != sorted(order):
        return Column(name, None, "transposed tensors" if order else f"a nested {form}", 0)
    lengths = vector_lengths(sample)
    lengths, counts = np.unique(lengths[lengths > 0], return_counts=True)
    if not len(lengths):
        return Column(name, None, "empty", 0)
    if 2 * counts.max() < counts.sum():
        return Column(name, None, "lists of different lengths", 0)
    if (length := int(lengths[counts.argmax()])) > 1000 + 100 * np.nanmean(
        vector_lengths(lists)
    ):
        return Column(name, None, "very sparse vectors", 0)
    return Column(name, dtype, length=length)


def add_partitions(path: Path, columns: list[Column]) -> dict[str, Any]:
    """A column for each of Hive's folder names, such as year=2024. Returns their texts."""
    found = {}
    for name, sign, text in (unquote(part).partition("=") for part in path.parent.parts):
        if sign and all(column.name != name for column in columns):
            value = None if text == "__HIVE_DEFAULT_PARTITION__" else text
            is_numeric = value is None or PLAIN.fullmatch(text)
            columns.append(Column(name, FLOAT64 if is_numeric else None, "partition"))
            found[name] = pa.scalar(value, pa.string())
    return found


def cell_fault(cell: Any, column: Column, value: float) -> str:
    """What is wrong with an array of one cell, which gave this value."""
    if cell.null_count:
        return "the value is missing"
    if column.length and (length := vector_lengths(cell)[0]) != column.length:
        return f"the list has {length:.0f} values, where the others have {column.length}"
    has_nulls = column.length and isinstance(cell.type, LISTS) and cell.flatten().null_count
    return "a value is missing" if has_nulls and np.isnan(value) else table.fault(value)


def may_be_missing(cells: Any, column: Column) -> NDArray[np.bool_]:
    """For each value of a column. The NaN of a vector of the wrong length are faults."""
    if not column.length:
        return np.ones(len(cells), bool)
    fits = is_true(cells.is_null()) | (vector_lengths(cells) == column.length)
    return np.broadcast_to(fits[:, None], (len(cells), column.length))


class ArrowTable:
    """A subclass reads record batches. This describes and converts their columns."""

    has_names = True

    def __init__(self, path: Path, schema: Any) -> None:
        self.path, self.types = path, list(schema.types)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.columns = [describe(field.name, self._sample(field)) for field in schema]
        for place, column in enumerate(self.columns):
            if column.name in index and not column.unfit:
                self.columns[place] = column._replace(unfit="index")
        self.constants = add_partitions(path, self.columns)
        self.types += [pa.string()] * len(self.constants)

    def _batches(self, names: list[str], size: int) -> Iterator[tuple[Any, float]]:
        """These columns, about `size` rows at a time, and the share that has been read."""
        raise NotImplementedError

    def _sample(self, field: Any) -> Any:
        if number_dtype(field.type) is None:
            for cells, _ in self._batches([field.name], 100):
                if (column := cells.column(field.name)).null_count < len(column):
                    return column
                if not nests_numbers(field.type):
                    break
        return pa.nulls(0, field.type)

    def id_type(self, index: int) -> Any:
        return self.types[index]

    def jobs(self, request: Request, **options: Any) -> Jobs:
        wanted = (self.columns[index].name for index in (*request.columns, *request.ids))
        names = [name for name in dict.fromkeys(wanted) if name not in self.constants]
        width = sum(self.columns[index].length or 1 for index in request.columns)
        size = table.BATCH_BYTES // (width * request.dtype.itemsize)
        size = max(size, min(len(names), 1024), 1)  # each column has its overhead
        for cells, share in self._batches(names or [self.columns[0].name], size, **options):
            yield partial(self._convert, cells, request), share

    def _convert(self, cells: Any, request: Request, unread: Sequence[int] = ()) -> Batch:
        """The `unread` rows are bad, and hold nulls."""

        def read(index: int) -> Any:
            if (name := self.columns[index].name) in self.constants:
                return pa.repeat(self.constants[name], len(cells))
            return cells.column(name)

        columns = [(plain(read(index)), self.columns[index]) for index in request.columns]
        columns = [(a.cast(pa.float64()) if a.type == "string" else a, c) for a, c in columns]
        values = table.side_by_side(
            [to_vectors(a, c.length) if c.length else to_numbers(a) for a, c in columns]
        )
        is_accepted = table.accepted(
            values, request, lambda: table.side_by_side(list(starmap(may_be_missing, columns)))
        )
        is_accepted[list(unread)] = False
        good = table.good_rows(is_accepted)
        if not (request.skip_bad or good.all()):
            row, place = np.argwhere(~is_accepted)[0].tolist()
            array, column = [pair for pair in columns for _ in pair[1].features][place]
            problem = cell_fault(array.slice(row, 1), column, values[row, place])
            raise BadRowError(f", column {column.name!r}: {problem}.", row)
        return Batch(values, good, list(map(read, request.ids)))
