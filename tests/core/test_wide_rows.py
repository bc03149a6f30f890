"""Estimates of long rows decide nothing that exact distances would decide otherwise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kmeansx import _core
from kmeansx._engine.plusplus import plusplus_indices
from kmeansx._engine.rows import Rows
from tests.core.plans import planned
from tests.support.data import rng

each_width = pytest.mark.parametrize("d", [128, 135, 4097, 5003])


def exact_sq_dists(rows, centers):
    return np.column_stack([rows.sq_dists_from(center) for center in centers])


@each_width
@pytest.mark.parametrize(
    "dtype, scale",
    [("f4", 1), ("f4", 1e-25), ("f4", 1e25), ("f8", 1), ("f8", 1e-100), ("f2", 1), ("i1", 20)],
)
@pytest.mark.parametrize("spherical", [False, True])
def test_close_calls(d, dtype, scale, spherical):
    X = (rng(0).normal(size=(21, d)) * scale).astype(dtype)
    rows = planned(Rows(X, spherical=spherical), _core.UNSCREENED)
    centers = rows.take(np.arange(19) % 5).astype(rows.dtype)
    centers[5:, -1] *= 1 + rng(1).integers(-2, 3, 14) * np.finfo(rows.dtype).eps
    for points in centers.astype(float), centers * (1 + np.float64(2**-40)):
        sq_dists = exact_sq_dists(rows, points)
        assert_array_equal(rows.nearest(points), sq_dists.argmin(axis=1))
        assert_allclose(rows.distances(points), np.sqrt(sq_dists), rtol=1e-8)
    points = centers.astype(float)
    expected = np.sqrt(exact_sq_dists(rows, points))
    assert_allclose(rows.distances(points, rows.dtype), expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("scale", [1, 1e-30])
def test_seeds(dtype, scale):
    X = (rng(0).random((43, 4200)) * scale).astype(dtype)[np.arange(70) % 43]
    seeds = (
        plusplus_indices(
            planned(Rows(X, rng(1).random(70)), precision), 20, np.random.RandomState(0)
        )
        for precision in (_core.UNSCREENED, _core.SHORTS)
    )
    assert_array_equal(*seeds)


@each_width
@pytest.mark.parametrize("column", [0, -1])
@pytest.mark.parametrize(
    "dtype, value", [("f4", np.nan), ("f4", np.inf), ("f8", np.nan), ("f8", 1e150)]
)
def test_a_bad_value_is_found(d, column, dtype, value):
    X = np.ones((11, d), dtype)
    X[9, column] = value
    rows = planned(Rows(X), _core.UNSCREENED)
    for call in rows.nearest, rows.distances:
        with pytest.raises(_core.BadValueError):
            call(np.zeros((3, d)))
