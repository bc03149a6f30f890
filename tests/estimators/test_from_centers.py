"""KMeans.from_centers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kmeansx
from kmeansx import KMeans
from tests.support.data import blobs
from tests.support.marks import BAD_INPUT, both_floats, each

X = blobs(300, 3)
each_metric = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


@both_floats
@each_metric
def test_it_answers_as_the_fit_that_found_the_centers(dtype, metric, tmp_path):
    rows = X.astype(dtype)
    fitted = KMeans(5, metric=metric, random_state=0).fit(rows)
    model = KMeans.from_centers(fitted.cluster_centers_, metric)
    model.save(tmp_path / "model.npz")
    for other in model, pickle.loads(pickle.dumps(model)), kmeansx.load(tmp_path / "model.npz"):
        assert_array_equal(other.cluster_centers_, fitted.cluster_centers_, strict=True)
        assert (other.n_clusters, other.n_features_in_, other.metric) == (5, 3, metric)
        assert not {"labels_", "inertia_", "n_iter_", "feature_names_in_"} & vars(other).keys()
        for method in "predict", "nearest", "transform", "score":
            np.testing.assert_equal(getattr(other, method)(rows), getattr(fitted, method)(rows))


@each_metric
@both_floats
def test_the_callers_array_is_left_alone(metric, dtype):
    centers = X[:4].astype(dtype)
    model = KMeans.from_centers(centers, metric)
    assert_array_equal(centers, X[:4].astype(dtype))
    assert not np.shares_memory(model.cluster_centers_, centers)
    assert not np.shares_memory(model.init, centers)


def test_cosine_centers_get_unit_length():
    model = KMeans.from_centers([[3, 4], [0, -9]], metric="cosine")
    assert_allclose(model.cluster_centers_, [[0.6, 0.8], [0, -1]])


@both_floats
def test_a_frame_names_the_columns(dtype, tmp_path):
    table = pd.DataFrame(X.astype(dtype), columns=list("abc"))
    model = KMeans.from_centers(table[:4])
    assert model.feature_names_in_.tolist() == list("abc")
    assert_array_equal(model.cluster_centers_, table.values[:4], strict=True)
    table[list("cab")].to_parquet(tmp_path / "rows.parquet")
    assert_array_equal(model.predict(tmp_path / "rows.parquet"), model.predict(table))
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(table[list("cab")])


def test_a_fit_starts_from_the_centers():
    model = KMeans.from_centers(X[:4], max_iter=2)
    expected = KMeans(4, init=X[:4], max_iter=2).fit(X).cluster_centers_
    assert_array_equal(clone(model).fit(X).cluster_centers_, expected)
    assert_array_equal(model.fit(X).cluster_centers_, expected)


def test_in_a_pipeline():
    model, expected = KMeans.from_centers(X[:4]), kmeansx.reference.assign(-X, X[:4])
    negate = FunctionTransformer(np.negative)
    assert_array_equal(make_pipeline(negate, model).predict(X), expected)
    frozen = make_pipeline(negate, FrozenEstimator(model))
    assert_array_equal(frozen.fit(X).predict(X), expected)


@each(
    {
        "flat": ([1, 2], {}, "Expected 2D array"),
        "none": (np.empty((0, 3)), {}, "centers needs a row and a column"),
        "nan": ([[np.nan]], {}, "Input centers contains NaN"),
        "zeros": ([[1], [0]], {"metric": "cosine"}, "Row 1 of centers is all zeros"),
        "metric": ([[1]], {"metric": "cos"}, "The 'metric' parameter"),
        "memory": ([[1]], {"memory": "lots"}, "The 'memory' parameter"),
        "count": ([[1]], {"n_clusters": 1}, "takes no n_clusters"),
    }
)
def test_bad_input(case):
    centers, params, message = case
    with pytest.raises(BAD_INPUT, match=message):
        KMeans.from_centers(centers, **params)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sparse_centers_keep_their_dtype(dtype):
    model = KMeans.from_centers(sparse.csr_array(np.eye(3, dtype=dtype)))
    assert model.cluster_centers_.dtype == dtype
