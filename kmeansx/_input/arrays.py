"""Rows, weights and centers, as the engine reads them. The core checks the values of X."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._environment import default_environment
from kmeansx._files.table import Batch
from kmeansx._input import frames
from kmeansx._input.reading import refuse_files
from kmeansx._input.sparse import check_array, issparse, to_csr
from kmeansx._input.tensors import is_tensor, viewed
from kmeansx._typing import CORE_DTYPES, Data, Doubles, Matrix

#: The screen's error bounds hold up to this width.
MAX_DENSE_COLUMNS = 2**22
NO_WEIGHT = "Sample weights must contain at least one non-zero number."


def refuse_masked(values: Data, name: str) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"Input {name} has masked values. Fill them, or drop their rows.")


def check_width(X: Matrix) -> None:
    if X.ndim == 2 and X.shape[1] > MAX_DENSE_COLUMNS:
        raise ValueError(
            f"Dense X may have at most {MAX_DENSE_COLUMNS:,} columns, not {X.shape[1]:,}."
        )


def is_plain(X: Data) -> bool:
    """Whether X can do without scikit-learn's checks, which are slow."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in CORE_DTYPES


def to_matrix(X: Data, estimator: str | None = None) -> Matrix:
    """X as a C-ordered array or CSR, copied only if it is neither."""
    if not is_plain(X):
        if type(X) is np.memmap:
            return to_matrix(np.asarray(X), estimator)
        if issparse(X):
            return to_csr(X, estimator)
        if is_tensor(X):
            return to_matrix(viewed(X, "X"), estimator)
        if (dtype := frames.plain_float_dtype(X)) is not None:
            return to_matrix(X.to_numpy(dtype), estimator)
        refuse_masked(X, "X")
        refuse_files(X)
        if isinstance(X, np.ndarray):
            check_width(X)
        elif places := frames.vector_columns(X):
            return frames.read_vectors(X, places)
        X = convert(X, estimator)
        if issparse(X):
            return to_csr(X, estimator)
    check_width(X)
    if X.flags.c_contiguous and X.flags.aligned:
        return X
    rows = np.empty(X.shape, X.dtype)
    _core.reorder(X, rows.view(np.uint8))
    return rows


@default_environment
def convert(X: Data, estimator: str | None) -> Matrix:
    try:
        return check_array(
            X,
            accept_sparse=True,  # what a pandas frame of sparse columns becomes
            dtype=CORE_DTYPES,
            ensure_all_finite=False,
            estimator=estimator,
            input_name="X",
        )
    except (ValueError, TypeError) as error:
        if not (cause := frames.first_unreadable(X)):
            raise
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{cause} Convert it, or leave it out. ({error})") from None


def read_weights(values: Any, first_row: int = 0) -> Doubles:
    """The weights of some rows, which may all be zero."""
    values = viewed(values, "sample_weight")
    is_ready = type(values) is np.ndarray and values.dtype == np.float64 and values.ndim == 1
    if not (is_ready and len(values) and np.isfinite(values).all()):  # these checks are slow
        refuse_masked(values, "sample_weight")
        values = check_array(
            values, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
        )
    weights: Doubles = values
    if weights.ndim != 1:
        raise ValueError(
            f"Sample weights must be 1D array or scalar, got {weights.ndim}D array."
        )
    if weights.min() < 0:
        raise ValueError(
            "Negative values in data passed to `sample_weight`: row "
            f"{first_row + weights.argmin()} has weight {weights.min()}."
        )
    return weights


def to_weights(sample_weight: Any, n_samples: int) -> Doubles | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_samples, sample_weight, np.float64)
    weights = read_weights(sample_weight)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n_samples,)}!")
    if not weights.any():
        raise ValueError(NO_WEIGHT)
    return weights


def with_weights(batches: Iterable[Batch], sample_weight: Any) -> Iterator[Batch]:
    """`sample_weight` is for all rows, the skipped ones too."""
    if sample_weight is None:
        yield from batches
        return
    is_per_row, n_rows = np.ndim(sample_weight := viewed(sample_weight, "sample_weight")), 0
    weights: Any = to_weights(sample_weight, len(sample_weight) if is_per_row else 1)
    for batch in batches:
        if batch.weights is not None:
            raise ValueError("The weights are given twice: as sample_weight, and as a column.")
        own = weights[n_rows : n_rows + len(batch.good)] if is_per_row else weights
        n_rows += len(batch.good)
        yield batch._replace(weights=np.resize(own, len(batch.good))[batch.good])
    if is_per_row:
        to_weights(weights, n_rows)  # only now is their number known


def check_size(values: Matrix, name: str, columns: Sequence[Any] = ()) -> None:
    """A quick `check_values`. It takes no norm: BLAS's threads would spin beside ours."""
    if values.size and not max(float(values.max()), -float(values.min())) <= _core.MAX_VALUE:
        check_values(values, name, columns)


def checked_matrix(X: Data, read: Callable[[Data], Matrix] = to_matrix) -> Matrix:
    """A frame's values are checked here, while its columns have their names."""
    matrix = read(X)
    if hasattr(X, "columns"):
        check_size(matrix, "X", X.columns)
    return matrix


def check_values(values: Matrix, name: str, columns: Sequence[Any] = ()) -> None:
    """Name the kind of value that the core would refuse, and its column in a frame."""
    if len(columns) == values.shape[-1]:
        extremes = abs(values).max(axis=0)
        extremes = np.ravel(extremes.toarray() if issparse(extremes) else extremes)
        index = int((extremes.astype(np.float64) <= _core.MAX_VALUE).argmin())
        try:
            check_values(values[:, [index]], name)
        except ValueError as error:
            raise ValueError(f"Column {columns[index]!r}: {error}") from None
    check_array(values, accept_sparse=True, dtype=None, input_name=name)
    largest = max(float(values.max()), -float(values.min()))
    if largest > _core.MAX_VALUE:
        raise ValueError(
            f"Input {name} contains a value of size {largest:.3g}. Beyond "
            f"{_core.MAX_VALUE:g}, squared distances overflow: scale {name} down."
        )


@contextmanager
def naming_bad_values(matrix: Matrix, columns: Sequence[Any] = ()) -> Iterator[None]:
    """The core checks values as it reads them; this finds the cause if it meets a bad one."""
    try:
        yield
    except _core.BadValueError:
        try:
            check_values(matrix, "X", columns)
        except ValueError as cause:
            raise cause from None
        raise


def checked_block(
    matrix: Matrix,
    weights: Doubles | None,
    exponent: int | None,
    spherical: bool,
    columns: Sequence[Any] = (),
) -> Rows:
    """Some of the rows to train on, with all their values checked."""
    with naming_bad_values(matrix, columns):
        rows = Rows(matrix, weights, exponent=exponent, spherical=spherical)
        rows.summary  # noqa: B018  (reads every value)
    return rows


def check_enough_rows(n_samples: int, n_clusters: int) -> None:
    if n_samples < n_clusters:
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={n_clusters}.")
