"""Each row's nearest centers, against all distances, for each screen."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from kmeansx import _core, reference
from kmeansx._engine.rows import Rows
from tests.core.plans import planned
from tests.support.data import rng
from tests.support.problems import KINDS, PRECISIONS, problems


def assert_ranked(rows, centers, count, table, dtype=np.float64):
    order = table.argsort(axis=1, kind="stable")[:, :count]
    dists, indices = rows.neighbors(centers, count, dtype)
    assert_array_equal(indices, order)
    assert_array_equal(dists, np.sqrt(np.take_along_axis(table, order, 1)).astype(dtype))
    assert_array_equal(rows.neighbors(centers, count)[1], order)


@given(problems(), st.sampled_from(list(PRECISIONS.values())), st.integers(0, 69))
def test_dense_rows_equal_the_reference(problem, precision, count):
    X, centers = problem.X, problem.start.astype(float)
    table = reference.sq_distances(X, centers)
    assert_ranked(planned(Rows(X), precision), centers, 1 + count % len(centers), table)


@given(problems(), st.sampled_from([_core.FLOATS, _core.UNSCREENED]), st.integers(0, 69))
def test_sparse_rows_equal_their_exact_distances(problem, precision, count):
    rows, centers = Rows(sparse.csr_array(problem.X)), problem.start.astype(float)
    table = np.column_stack([rows.sq_dists_from(center) for center in centers])
    assert_ranked(planned(rows, precision), centers, 1 + count % len(centers), table)


@pytest.mark.parametrize("count", [1, 3, 20, 700])
@pytest.mark.parametrize("kind", ["normal", "ties", "duplicates", "far apart", "heavy tails"])
def test_many_centers_in_any_order(kind, count):
    """Centers that come nearer and nearer pass each limit that was set before them."""
    X = KINDS[kind](rng(0), 2700, 33).astype("float32")
    X, centers = X[:70], X[70:].astype(float)
    centers = centers[(-reference.sq_distances(X[:1], centers)[0]).argsort()]
    table = reference.sq_distances(X, centers)
    assert_ranked(Rows(X), centers, count, table, np.float32)
    assert_array_equal(Rows(X).nearest(centers), table.argmin(axis=1))


@pytest.mark.parametrize("precision", PRECISIONS.values())
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
def test_a_bad_value_is_refused(bad, precision):
    X = rng(0).random((300, 40))
    X[257, 39] = bad
    with pytest.raises(_core.BadValueError):
        planned(Rows(X), precision).neighbors(X[:9], 2, np.float64)
    with pytest.raises(_core.BadValueError):
        Rows(sparse.csr_array(X)).neighbors(X[:9], 2, np.float64)
