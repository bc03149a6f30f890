"""What every kind of file provides: named columns, and batches of their numbers."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core

#: A batch is about this large: enough to hide its overhead, and little of any budget.
BATCH_BYTES = 1 << 22


class BadRowError(ValueError):
    """A row has a cell that is missing, or is no usable number.

    A job raises it with the rest of the message, and the row's place in its batch.
    """


class Column(NamedTuple):
    name: str
    dtype: np.dtype[Any] | None  # None if it holds no numbers
    unfit: str = ""  # why it is left out unless it is asked for
    length: int | None = None  # of the lists in a column of lists

    @property
    def features(self) -> list[str]:
        if self.length is None:
            return [self.name]
        return [f"{self.name}[{index}]" for index in range(self.length)]


class Request(NamedTuple):
    """What to read from one file. Columns are given by position."""

    columns: Sequence[int]
    dtype: np.dtype[Any]
    id_column: int | None
    assumed_empty: Sequence[int]  # left out on the evidence of the first rows
    skip_bad: bool  # or else raise BadRowError


class Batch(NamedTuple):
    values: NDArray[Any]  # of the good rows, C-ordered
    good: NDArray[np.bool_]  # for all rows
    ids: Any  # an Arrow array for all rows, or None


#: A call that any thread may make, and the share of the file that is read with it.
Job = tuple[Callable[[], Batch], float]


class Table(Protocol):
    path: Path
    columns: list[Column]
    has_names: bool  # or else they are made up
    is_empty: bool

    def jobs(self, request: Request) -> Iterator[Job]: ...


def numbered_name(index: int) -> str:
    return f"column{index + 1}"


def side_by_side(parts: Sequence[NDArray[Any]], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Columns, and matrices of them, as one C-ordered array."""
    if any(part.ndim == 2 for part in parts):
        matrices = [part[:, None] if part.ndim == 1 else part for part in parts]
        return np.ascontiguousarray(np.concatenate(matrices, axis=1, dtype=dtype))
    columns = np.array(parts, dtype).T
    rows = np.empty(columns.shape, dtype)
    if rows.size:
        _core.reorder(columns, rows.view(np.uint8))
    return rows


def usable(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype == np.float64:
        return np.asarray(np.abs(values) <= _core.LARGEST_VALUE)
    return np.asarray(np.isfinite(values))


def good_rows(values: NDArray[Any]) -> NDArray[np.bool_]:
    cells = usable(values)
    return np.ones(len(values), bool) if cells.all() else np.asarray(cells.all(axis=1))


def to_batch(values: NDArray[Any], good: NDArray[np.bool_], ids: Any = None) -> Batch:
    return Batch(values if good.all() else values[good], good, ids)


def fault(value: float) -> str:
    """What is wrong with a number that is not usable."""
    if np.isfinite(value):
        return f"{value:g} is beyond {_core.LARGEST_VALUE:g}, where squares overflow"
    return "the value is NaN" if np.isnan(value) else "the value is infinite"


def view(cells: Any, dtype: Any) -> NDArray[Any]:
    """An Arrow array without nulls. Its own `to_numpy` would import pandas, which is slow."""
    if not len(cells):
        return np.empty(0, dtype)
    return np.frombuffer(cells.buffers()[1], dtype, len(cells), cells.offset * dtype.itemsize)
