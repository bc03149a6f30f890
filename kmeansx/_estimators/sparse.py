"""Any SciPy sparse input, as CSR that the core can trust."""

import numpy as np
from sklearn.utils import check_array

from kmeansx._typing import Data, Matrix

#: The core's column indices are int32.
MOST_SPARSE_COLUMNS = 2**31 - 1


def check_range(indices: Data, size: int) -> None:
    if indices.dtype.kind not in "iu" or indices.ndim != 1:
        raise ValueError("The indices of sparse X must be a 1-D array of integers.")
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        raise ValueError(
            f"Sparse X has indices from {indices.min()} to {indices.max()}, outside "
            f"its shape: they must be from 0 to {size - 1}."
        )


def check_structure(X: Matrix) -> None:
    """SciPy's conversions trust the indices, and its own check rewrites them."""
    if X.format == "coo":
        for indices, size in zip((X.row, X.col), X.shape, strict=True):
            check_range(indices, size)
            if len(indices) != len(X.data):
                raise ValueError("Sparse X has not as many indices as values.")
    elif X.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide(X.shape, X.blocksize if X.format == "bsr" else 1)
        major, minor = shape[::-1] if X.format == "csc" else shape
        starts, stored = X.indptr, min(len(X.indices), len(X.data))
        rises = len(starts) == major + 1 and (starts[:-1] <= starts[1:]).all()
        if not (rises and starts[0] == 0 and starts[-1] <= stored):
            raise ValueError(
                f"The indptr of sparse X must have {major + 1} entries, which rise "
                f"from 0 to at most the {stored} stored values."
            )
        check_range(X.indices[: starts[-1]], minor)


def to_csr(X: Data, estimator: object) -> Matrix:
    """Float CSR with sorted indices and no duplicates. X itself is left as it is."""
    if X.ndim == 2:
        check_structure(X)
        if X.shape[1] > MOST_SPARSE_COLUMNS:
            raise ValueError(
                f"Sparse X may have at most {MOST_SPARSE_COLUMNS:,} columns, "
                f"not {X.shape[1]:,}."
            )
    if X.format == "coo" and X.dtype.kind in "iu":  # duplicates could overflow
        X = type(X)((X.data.astype(np.float64), X.coords), X.shape)
    elif X.format not in ("csr", "coo") and X.ndim == 2:
        X = X.tocsr()
        check_structure(X)
    if X.format == "csr" and X.ndim == 2:
        # A new object has no stale flags, and takes the changes that SciPy makes in place.
        X = type(X)((X.data, X.indices, X.indptr), X.shape)
    X = check_array(
        X,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )
    if not (X.has_canonical_format and X.data.flags.c_contiguous and X.data.flags.aligned):
        X = X.copy()
        X.sum_duplicates()
    return X
