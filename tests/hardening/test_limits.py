"""Sizes past a documented limit are refused before any memory is spent on them."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans
from tests.support.marks import each


@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans, BisectingKMeans])
@each(
    {
        "dense": (np.broadcast_to(1.0, (3, 2**22 + 1)), "4,194,304"),
        "sparse": (sparse.csr_array((3, 2**31)), "2,147,483,647"),
    }
)
def test_too_many_columns_are_refused_at_once(estimator, case):
    X, limit = case
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"at most {limit} columns"):
            estimator(2).fit(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**20


def test_the_widest_dense_rows_work():
    X = np.zeros((3, 2**22), np.uint8)
    X[2, -1] = 9
    model = KMeans(2, init=X[1:]).fit(X)
    assert model.labels_.tolist() == [0, 0, 1]
    assert model.cluster_centers_[:, -1].tolist() == [0, 9]
