"""What every kind of file provides: named columns, and batches of their numbers."""

import unicodedata
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core

#: A batch is about this large: enough to hide its overhead, and little of any budget.
BATCH_BYTES = 1 << 22
#: What a column holds is judged on at most this many rows.
SAMPLE_ROWS = 1000
FLOAT64 = np.dtype(np.float64)


class BadRowError(ValueError):
    """A row has a cell that is missing, or is no usable number.

    A job raises it with the rest of the message, and the row's place in its batch.
    """


class Column(NamedTuple):
    name: str
    dtype: np.dtype[Any] | None  # None if it cannot be read as numbers
    unfit: str = ""  # why it is left out unless it is asked for
    length: int | None = None  # of the vectors in a column of them; 0 if they are not read
    may_count: bool = True  # False if its first cells show that it holds no row numbers

    @property
    def features(self) -> list[str]:
        if self.length is None:
            return [self.name]
        return [f"{self.name}[{index}]" for index in range(self.length)]


class Request(NamedTuple):
    """What to read from one file. Columns are given by position."""

    columns: Sequence[int]
    dtype: np.dtype[Any] = FLOAT64
    ids: Sequence[int] = ()
    assumed_empty: Sequence[int] = ()  # left out on the evidence of the first rows
    skip_bad: bool = True  # or else raise BadRowError
    keep_missing: bool = False  # as NaN, in rows that count as good
    has_weights: bool = False  # in the last of the columns


class Batch(NamedTuple):
    values: NDArray[Any]  # C-ordered. A job gives all rows, and a selection the good ones
    good: NDArray[np.bool_]  # for all rows
    ids: Sequence[Any] = ()  # Arrow arrays, for all rows
    n_empty: int = 0  # rows without any value, which were passed over
    weights: Any = None  # of the good rows
    n_missing: int = 0  # values that were kept as NaN


#: Calls that any thread may make, each with the share of the file that is read with it.
Jobs = Generator[tuple[Callable[[], Batch], float]]


class Table(Protocol):
    path: Path
    columns: list[Column]
    has_names: bool  # or else they are made up
    is_empty: bool

    def id_type(self, index: int) -> Any:
        """The Arrow type of a column that is read as ids."""

    def jobs(self, request: Request) -> Jobs: ...


def numbered_name(index: int) -> str:
    return f"column{index + 1}"


def name_key(name: str) -> str:
    """A name without what writing it as text may add or change."""
    return unicodedata.normalize("NFC", str(name)).lstrip("'# ").strip()


def side_by_side(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Columns, and matrices of them, as one C-ordered array."""
    if any(part.ndim == 2 for part in parts):
        return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.column_stack(parts))
    return np.ascontiguousarray(np.array(parts).T)


def usable(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype.kind == "f" and values.itemsize >= 8:
        return np.asarray(np.abs(values) <= _core.MAX_VALUE)
    return np.asarray(np.isfinite(values))


def accepted(
    values: NDArray[Any], request: Request, find_missing: Callable[[], Any]
) -> NDArray[np.bool_]:
    """Which values leave their row good. `find_missing` tells which NaN stand for no value."""
    cells = usable(values)
    if request.keep_missing and not cells.all():
        cells |= np.isnan(values) & find_missing()
    if request.has_weights:
        cells[:, -1] &= values[:, -1] >= 0
    return cells


def good_rows(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.ones(len(cells), bool) if cells.all() else np.asarray(cells.all(axis=1))


def not_empty(path: Path, name: str) -> ValueError:
    return ValueError(
        f"{path}: column {name!r} is empty from row 1 on, but has numbers further down. Leave "
        f"it out: Files(..., exclude=[{name!r}]). Or name it among the columns, and fill it: "
        "Files(..., impute=True)."
    )


def fault(value: float) -> str:
    """What is wrong with a number that is not accepted."""
    if -_core.MAX_VALUE <= float(value) < 0:
        return f"the weight {value:g} is negative"
    if np.isfinite(value):
        return f"{value:g} is beyond {_core.MAX_VALUE:g}, where squares overflow"
    return "the value is NaN" if np.isnan(value) else "the value is infinite"
