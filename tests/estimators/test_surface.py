"""Signatures, and the types of what comes back."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, k_means, kmeans_plusplus
from tests.estimators.common import (
    ESTIMATORS,
    each_estimator,
    model_bytes,
    some_weights,
    theirs,
    tieless,
)
from tests.support.checks import assert_distances, assert_nearest
from tests.support.marks import both_floats, each

X = tieless()
METHODS = "fit", "fit_predict", "fit_transform", "partial_fit", "predict", "score", "transform"


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [(parameter.name, parameter.kind, parameter.default) for parameter in found]


@pytest.mark.parametrize("ours", [*ESTIMATORS, k_means, kmeans_plusplus])
def test_parameters_start_with_scikit_learns(ours):
    expected = parameters(theirs(ours))
    assert parameters(ours)[: len(expected)] == expected


@each_estimator
def test_methods_take_scikit_learns_arguments(Estimator):
    for name in METHODS:
        if hasattr(theirs(Estimator), name):
            expected = parameters(getattr(theirs(Estimator), name))
            assert parameters(getattr(Estimator, name)) == expected


@each_estimator
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int64", "uint8", "bool"])
def test_types_of_results(Estimator, dtype):
    data = np.abs(X).round().astype(dtype)
    model = Estimator(np.int64(3), random_state=np.int64(0)).fit(data)
    floats = np.float32 if dtype == "float32" else np.float64
    assert type(model.cluster_centers_) is np.ndarray
    assert model.cluster_centers_.dtype == model.transform(data).dtype == floats
    assert model.labels_.dtype == model.predict(data).dtype == np.int32
    assert type(model.inertia_) is type(model.score(data)) is float
    counts = {"n_features_in_", "n_iter_", "n_steps_"} & set(vars(model))
    assert {type(getattr(model, name)) for name in counts} == {int}


@each_estimator
@both_floats
@pytest.mark.parametrize("other", ["float32", "float64"])
def test_any_float_dtype_may_follow_any_other(Estimator, dtype, other):
    model, new = Estimator(2, random_state=0).fit(X.astype(dtype)), X.astype(other)
    assert_nearest(new, model.cluster_centers_, model.predict(new))
    assert_distances(new, model.cluster_centers_, model.transform(new))
    assert model.transform(new).dtype == np.result_type(dtype, other)
    assert model.score(new) == pytest.approx(-model.inertia_, rel=1e-5)


@each_estimator
def test_combined_methods_equal_their_parts(Estimator):
    weights = some_weights()
    model = Estimator(5, random_state=0).fit(X, sample_weight=weights)
    fresh = Estimator(5, random_state=0)
    np.testing.assert_array_equal(fresh.fit_predict(X, None, weights), model.labels_)
    np.testing.assert_array_equal(fresh.fit_transform(X, None, weights), model.transform(X))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@each_estimator
def test_feature_names(Estimator):
    model = Estimator(2, random_state=0).fit(pd.DataFrame(X, columns=list("abcdefg")))
    names = np.array(list("abcdefg"), object)
    np.testing.assert_array_equal(model.feature_names_in_, names, strict=True)
    prefix = Estimator.__name__.lower()
    assert list(model.get_feature_names_out()) == [f"{prefix}0", f"{prefix}1"]
    assert not hasattr(model.fit(X), "feature_names_in_")


@each_estimator
def test_a_scalar_weight_counts_for_every_row(Estimator):
    model = Estimator(4, random_state=0)
    expected = model_bytes(model.fit(X, sample_weight=np.full(len(X), 3.0)))
    assert model_bytes(model.fit(X, sample_weight=3)) == expected


@each_estimator
def test_overwritten_centers_change_predict_except_down_a_tree(Estimator):
    model = Estimator(4, random_state=0).fit(X)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    model.cluster_centers_.flags.writeable = False
    expected = model.labels_ if Estimator is BisectingKMeans else 3 - model.labels_
    np.testing.assert_array_equal(model.predict(X), expected)
    assert_distances(X, model.cluster_centers_, model.transform(X))


@each_estimator
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_read_only_input_is_enough(Estimator, form):
    data, weights = form(X + 1e3), some_weights()
    values = data.data if sparse.issparse(data) else data
    values.flags.writeable = weights.flags.writeable = False
    params = {} if Estimator is MiniBatchKMeans else {"copy_x": False}
    Estimator(4, random_state=0, **params).fit(data, sample_weight=weights)
    np.testing.assert_array_equal(values.reshape(X.shape), X + 1e3)
    np.testing.assert_array_equal(weights, some_weights())


@pytest.mark.parametrize("Estimator", [KMeans, MiniBatchKMeans])
def test_an_init_array_is_copied(Estimator):
    start = X[:4].copy()
    model = Estimator(4, init=start, random_state=0).fit(X)
    np.testing.assert_array_equal(start, X[:4])
    assert not np.shares_memory(model.cluster_centers_, start)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "int16", "uint8"])
@each({"array": np.array, "sparse": sparse.coo_array, "frame": pd.DataFrame})
def test_kmeans_plusplus_returns_rows_in_their_dtype(case, dtype):
    data = np.abs(10 * X).astype(dtype)
    centers, indices = kmeans_plusplus(case(data), 5, random_state=0)
    assert indices.dtype == np.int64
    np.testing.assert_array_equal(centers, data[indices], strict=True)
    np.testing.assert_array_equal(indices, kmeans_plusplus(data, 5, random_state=0)[1])


def test_kmeans_plusplus_takes_lists():
    rows = [[1, 2], [3, 4], [2**60 + 1, 0]]
    centers, indices = kmeans_plusplus(rows, 3, random_state=0)
    assert centers.tolist() == [rows[index] for index in indices]
    assert sorted(indices) == [0, 1, 2]
