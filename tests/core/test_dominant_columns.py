"""Sparse rows with a few columns that dwarf the others are screened, and exactly."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import _core
from kmeansx._engine.assignment import Assignment
from kmeansx._engine.plusplus import plusplus_indices
from kmeansx._engine.rows import Rows
from tests.core.plans import planned
from tests.support.data import rng
from tests.support.marks import both_floats, each

N, K = 1500, 21
ONE_HOT = np.hstack([np.eye(size)[rng(size).integers(size, size=N)] for size in (3, 9, 40)])
YEARS, PRICES = rng(0).integers(1990, 2000, (N, 1)), rng(1).lognormal(9, 1, (N, 1))
each_kind = each(
    {
        "years": YEARS,
        "years with gaps": YEARS * (rng(2).random((N, 1)) < 0.9),
        "years and prices": np.c_[YEARS, PRICES],
        "close times": 1.7e9 + rng(3).random((N, 1)) * 5,
        "constant": np.full((N, 1), -1.7e12),
        "more than are set apart": 1e4 + rng(4).random((N, 6)),
    }
)


def opened(X, precision):
    return planned(Rows(X), precision)


@each_kind
@both_floats
def test_the_screen_changes_nothing(case, dtype):
    X = sparse.csr_array(np.c_[ONE_HOT[:, :5], case, ONE_HOT[:, 5:]].astype(dtype))
    screened, exact = opened(X, _core.FLOATS), opened(X, _core.UNSCREENED)
    seeds = [
        plusplus_indices(rows, K, np.random.RandomState(0), None) for rows in (screened, exact)
    ]
    np.testing.assert_array_equal(*seeds)
    centers, assignment = exact.take(seeds[0]), Assignment(screened, K)
    for _ in range(4):
        assignment.update(centers)
        np.testing.assert_array_equal(assignment.labels, exact.nearest(centers))
        np.testing.assert_array_equal(
            screened.neighbors(centers, 3)[1], exact.neighbors(centers, 3)[1]
        )
        centers = centers + rng(5).normal(0, 0.01, centers.shape)


@pytest.mark.parametrize("column", [YEARS, 1.7e9 + PRICES / 1e4])
def test_few_distances_are_measured(column):
    rows = opened(sparse.csr_array(np.c_[ONE_HOT, column]), _core.FLOATS)
    assignment = Assignment(rows, K)
    assignment.update(rows.take(np.arange(K)) + rng(6).normal(0, 0.1, (K, rows.shape[1])))
    assert assignment.work["measured"] < N / 10


@each_kind
@pytest.mark.parametrize("k", [3, 21, 70])
def test_distances_keep_their_digits(case, k):
    X = np.c_[ONE_HOT[:, :5], case, ONE_HOT[:, 5:]][:200]
    centers = X[:k] + rng(7).normal(0, 0.01, (k, X.shape[1]))
    expected = np.linalg.norm(X[:, None] - centers, axis=2)
    np.testing.assert_allclose(
        Rows(sparse.csr_array(X)).distances(centers), expected, rtol=1e-8
    )
