"""Any SciPy sparse input, as CSR that the core can trust."""

import importlib
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Data, Indices, Matrix

#: The core's column indices are int32.
MAX_SPARSE_COLUMNS = 2**31 - 1
#: Sparse rows with this many columns are worth a look for unused ones.
WIDE_COLUMNS = 4096
#: The core's sort takes time by the square of a row's length, and wins up to this length.
MAX_SORTED_LENGTH = 1000
#: With this many columns for each entry, sorting the entries is the quicker way to find them.
SORTED_SHARE = 100


def issparse(X: Data) -> bool:
    """SciPy's, without its slow import: whoever has a sparse matrix has imported it."""
    return "scipy.sparse" in sys.modules and importlib.import_module("scipy.sparse").issparse(X)


def check_array(values: Data, **options: Any) -> Matrix:
    """scikit-learn's, imported on first use: plain arrays do not need it."""
    from sklearn.utils import check_array

    return check_array(values, **options)


def check_range(indices: Data, size: int, name: str = "indices") -> None:
    if indices.dtype.kind not in "iu" or indices.ndim != 1:
        raise ValueError(f"The {name} of sparse X must be a 1-D array of integers.")
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        raise ValueError(
            f"The {name} of sparse X must be from 0 to {size - 1}, but run from "
            f"{indices.min()} to {indices.max()}."
        )


def check_compressed(X: Matrix) -> None:
    shape = X.shape
    if X.format == "bsr":
        if 0 in (block := X.data.shape[1:]) or np.mod(shape, block).any():
            raise ValueError(f"Blocks of shape {block} do not tile sparse X of shape {shape}.")
        shape = np.floor_divide(shape, block)
    major, minor = shape[::-1] if X.format == "csc" else shape
    starts = X.indptr
    check_range(starts, len(X.data) + 1, "indptr")
    if len(starts) != major + 1 or starts[0] != 0 or (starts[:-1] > starts[1:]).any():
        raise ValueError(
            f"The indptr of sparse X must have {major + 1} entries, rising from 0."
        )
    check_range(X.indices[: starts[-1]], minor)


def check_structure(X: Matrix) -> None:
    """SciPy's conversions trust the indices, and its own check rewrites them."""
    if X.format == "dok":  # its keys are checked as they are set
        return
    if X.format == "lil":
        lengths = list(map(len, X.rows))
        is_paired = len(lengths) == X.shape[0] and lengths == list(map(len, X.data))
    else:
        index_names = {"coo": ["row", "col"], "dia": ["offsets"]}.get(X.format, ["indices"])
        is_paired = X.data.ndim == {"bsr": 3, "dia": 2}.get(X.format, 1) and all(
            getattr(X, name).shape == X.data.shape[:1] for name in index_names
        )
    if not is_paired:
        raise ValueError("The indices and values of sparse X do not match in shape.")
    if X.format == "coo":
        check_range(X.row, X.shape[0])
        check_range(X.col, X.shape[1])
    elif X.format in ("csr", "csc", "bsr"):
        check_compressed(X)


def to_csr(X: Data, estimator: str | None) -> Matrix:
    """Float CSR with sorted indices and no duplicates. X itself is left as it is."""
    if X.ndim != 2:
        raise ValueError(f"Expected 2D input, got sparse X of shape {X.shape} instead.")
    if X.shape[1] > MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"Sparse X may have at most {MAX_SPARSE_COLUMNS:,} columns, not {X.shape[1]:,}."
        )
    check_structure(X)
    if X.format == "csr":
        # A new object has no stale flags, and takes the changes that SciPy makes in place.
        X = type(X)((X.data, X.indices, X.indptr), X.shape)
    elif X.format == "coo" and X.dtype.kind in "iu":  # duplicates could overflow
        X = type(X)((X.data.astype(np.float64), (X.row, X.col)), X.shape).tocsr()
    else:
        X = X.tocsr()
        check_compressed(X)  # the columns of LIL are first seen here
    if X.dtype not in (np.float64, np.float32) or 0 in X.shape:  # these checks are slow
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            estimator=estimator,
            input_name="X",
        )
    if X.has_canonical_format and X.data.flags.c_contiguous and X.data.flags.aligned:
        return X
    return sorted_copy(X)


def sorted_copy(X: Matrix) -> Matrix:
    """The core sorts rows of the usual length. SciPy takes the others, and adds duplicates."""
    lengths = np.diff(X.indptr).astype(np.float64)
    if 0 < np.square(lengths).sum() < MAX_SORTED_LENGTH * X.nnz:
        given = type(X)(
            (np.require(X.data, requirements=["C", "A"]), X.indices, X.indptr), X.shape
        )
        columns, values = np.empty(X.nnz, np.int32), np.empty(X.nnz, X.dtype)
        with suppress(_core.BadValueError):
            _core.sort_entries(Rows(given).core, columns, values)
            return type(X)((values, columns, X.indptr), X.shape)
    X = X.copy()
    X.sum_duplicates()
    return X


def used_columns(X: Matrix) -> Indices:
    """Of checked CSR."""
    if X.nnz < X.shape[1] // SORTED_SHARE:
        return np.unique(X.indices).astype(np.int64)
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    return np.flatnonzero(is_used)


def only_columns(X: Matrix, kept: Indices, n_empty: int = 0) -> Matrix:
    """Those that are kept include all that are used. It shares the values."""
    places = np.empty(X.shape[1], X.indices.dtype)
    places[kept] = np.arange(len(kept))
    return type(X)((X.data, places[X.indices], X.indptr), (X.shape[0], len(kept) + n_empty))
