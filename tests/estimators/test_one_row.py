"""A single row takes a short way through `predict`, to the same label and the same errors."""

import numpy as np
import pytest

from tests.support.data import rng
from tests.support.fitting import model_at
from tests.support.marks import both_floats


@both_floats
@pytest.mark.parametrize("row_dtype", ["float64", "float32", "float16", "int8"])
@pytest.mark.parametrize("d", [1, 3, 8, 21, 300])
def test_ties_and_close_calls_go_as_in_a_batch(d, row_dtype, dtype):
    values = rng(0).random(d)
    model = model_at(np.eye(1, d))
    # From a row of equal values, only the order of the additions parts these centers.
    model.cluster_centers_ = np.array([rng(s).permutation(values) for s in range(30)], dtype)
    X = np.linspace(-5, 5, 40).repeat(d).reshape(-1, d).astype(row_dtype)
    singly = np.concatenate([model.predict(row[None]) for row in X])
    np.testing.assert_array_equal(singly, model.predict(X), strict=True)


@both_floats
def test_centers_may_change_in_place_or_be_replaced(dtype):
    model, row = model_at(np.array([[0, 0], [9, 9]], dtype)), np.ones((1, 2))
    assert model.predict(row) == [0]
    model.cluster_centers_[1] = 1
    assert model.predict(row) == [1]
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert model.predict(row) == [0]
    model.cluster_centers_ = [[7, 7], [5, 5], [2, 2]]
    assert model.predict(row) == [2]


@pytest.mark.parametrize(
    ("row", "centers", "message"),
    [
        ([np.nan], [[0.0], [1]], "Input X contains NaN"),
        ([2e144], [[1e144], [1e144]], "Input X contains a value of size"),
        ([0.0], [[0], [np.nan]], "cluster_centers_ contains NaN"),
        ([0.0], [[0], [-np.inf]], "cluster_centers_ contains infinity"),
        ([2e144], [[2e144]], "cluster_centers_ contains a value of size"),
        ([0.0], [[0.0, 0]], r"cluster_centers_ has shape \(1, 2\)"),
    ],
)
def test_bad_values_are_named(row, centers, message):
    model = model_at(np.zeros((1, 1)))
    model.cluster_centers_ = np.array(centers)
    with pytest.raises(ValueError, match=message):
        model.predict(np.array([row]))
