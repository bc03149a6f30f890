"""Sparse rows whose columns come in any order, as from a text vectorizer."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx._input.sparse import to_csr
from tests.support.data import rng
from tests.support.marks import both_floats


@both_floats
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("lengths", [range(70), range(40, -1, -1), [3000, 2]], ids=str)
def test_entries_are_sorted_as_scipy_sorts_them(dtype, repeats, lengths):
    columns = np.concatenate([rng(n).choice(5000, n, replace=False) for n in lengths])
    if repeats:
        columns[1:3] = columns[2]
    values = rng(0).integers(1, 99, len(columns)).astype(dtype)
    X = sparse.csr_array((values, columns, np.cumsum([0, *lengths])), (len(lengths), 5000))
    expected, before = X.copy(), X.indices.copy()
    expected.sum_duplicates()
    found = to_csr(X, None)
    for part in "data", "indices", "indptr":
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))
    np.testing.assert_array_equal(X.indices, before)
