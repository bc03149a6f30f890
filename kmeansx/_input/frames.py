"""Data frames: their columns of vectors, and the names of their bad columns."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._files.formats import require_arrow
from kmeansx._files.table import Column
from kmeansx._input.reading import warn_of_left_out
from kmeansx._typing import Data
from kmeansx._words import listed


def as_frame(X: Data) -> Data:
    """A Series as a frame of one column."""
    return X.to_frame() if hasattr(X, "to_frame") else X


def column_names(X: Data) -> list[Any]:
    """Of a pandas or polars frame, or an Arrow table; none for other input."""
    attribute = "column_names" if hasattr(type(X), "column_names") else "columns"
    return list(getattr(X, attribute, ()))


def plain_float_dtype(X: Data) -> Any:
    """What a pandas frame of NumPy's numbers converts to, if that is a float."""
    if not (hasattr(type(X), "iloc") and hasattr(type(X), "to_numpy") and X.ndim == 2):
        return None
    dtypes = set(X.dtypes)
    if not (dtypes and all(isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes)):
        return None
    return dtype if (dtype := np.result_type(*dtypes)) in (np.float64, np.float32) else None


def column_at(X: Data, index: int) -> Any:
    """By place, since names may repeat."""
    if hasattr(X, "iloc"):
        return X.iloc[:, index]
    return X.to_series(index) if hasattr(X, "to_series") else X.column(index)


def is_vector(cell: Any) -> bool:
    if isinstance(cell, dict):  # as Spark's are, once pandas or polars has read them
        return any(map(is_vector, cell.values()))
    if isinstance(cell, list | tuple):
        return len(cell) > 0 and (isinstance(cell[0], Real) or is_vector(cell[0]))
    if hasattr(cell, "toarray") or hasattr(cell, "toArray"):  # SciPy's, or Spark's
        return True
    is_array = getattr(cell, "ndim", 0) > 0 and len(cell) > 0
    return is_array and (np.asarray(cell).dtype.kind in "biuf" or is_vector(cell[0]))


def may_nest(dtype: Any) -> bool:
    """pandas' types have a kind, polars' say so themselves, and Arrow's have fields."""
    if hasattr(dtype, "is_nested"):
        return bool(dtype.is_nested() or dtype.is_object())
    if hasattr(dtype, "num_fields"):
        return bool(getattr(dtype, "storage_type", dtype).num_fields)
    return bool(dtype.kind == "O")


def vector_columns(X: Data) -> list[int]:
    """The places of the columns whose first cells are vectors; none if X is no frame."""
    is_local = type(X) is not np.ndarray and not hasattr(X, "__dask_graph__")
    if not (is_local and hasattr(X := as_frame(X), "shape") and hasattr(X, "columns")):
        return []
    dtypes = list(getattr(X, "dtypes", getattr(getattr(X, "schema", None), "types", ())))
    nesting = set(filter(may_nest, set(dtypes)))
    places = [j for j, dtype in enumerate(dtypes) if dtype in nesting] if nesting else []
    return [j for j in places if any(map(is_vector, first_cells(column_at(X, j))))]


def first_cells(column: Any) -> Any:
    drop = next(name for name in ("dropna", "drop_nulls", "drop_null") if hasattr(column, name))
    cells = getattr(column, drop)()
    cells = getattr(cells, "iloc", cells)[:20]
    return cells.to_list() if hasattr(cells, "to_list") else cells.to_pylist()


def read_vectors(
    X: Data, places: Sequence[int], expected: Sequence[str] | int | None = None
) -> NDArray[Any]:
    """A frame with vectors at these places, read as its file would be.

    `expected` has a fitted model's features: their names, or else their number.
    """
    X, names = as_frame(X), list(map(str, column_names(as_frame(X))))
    vectors = places
    if isinstance(expected, Sequence):
        wanted = set(expected)
        places = sorted({*places, *(j for j, name in enumerate(names) if name in wanted)})
    elif len(places) > 1:
        found = [names[j] for j in places]
        raise ValueError(
            f"X has several columns of vectors: {listed(found)}. Pass one, as in "
            f"X[{found[:1]}]."
        )
    require_arrow(f"Reading the vectors in column {names[places[0]]!r}")
    from kmeansx._input.frame_table import read_columns

    columns = {names[j]: column_at(X, j) for j in places}
    return read_columns(columns, [names[j] for j in vectors], expected)


def vectors_to_fit(X: Data, places: Sequence[int]) -> tuple[NDArray[Any], list[str]]:
    """The vectors and the names of their values, with a warning of the other columns."""
    matrix, names = read_vectors(X, places), list(map(str, column_names(as_frame(X))))
    vectors = Column(names.pop(places[0]), None, length=matrix.shape[1])
    warn_of_left_out(dict.fromkeys(names, "beside the vectors"))
    return matrix, vectors.features


def are_of_one_vector(names: Sequence[str]) -> bool:
    """Then the order of the values needs no names."""
    return bool(names[-1] == f"{names[0].removesuffix('[0]')}[{len(names) - 1}]")


def first_unreadable(X: Data) -> str:
    """A sentence on the first column that does not convert to numbers, if there is one."""
    for index, name in enumerate(column_names(X) if hasattr(X, "shape") else ()):
        column = column_at(X, index)
        try:
            if (values := np.asarray(column)).dtype.kind in "mM":
                raise TypeError
            values.astype(np.float64).reshape(len(column))
        except ValueError, TypeError:
            kind = getattr(column, "dtype", None) or column.type
            return f"Column {name!r} of X holds values that are not numbers ({kind})."
    return ""
