"""On float64 data without ties, a seed gives the result that it gives in scikit-learn."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, k_means, kmeans_plusplus
from tests.estimators.common import (
    assert_same_model,
    first_rows,
    some_weights,
    theirs,
    tieless,
)
from tests.support.marks import each

X, NEW = tieless(), tieless(50, seed=1)
SEEDS = range(3)

pytestmark = [
    pytest.mark.parametrize("form", [np.array, sparse.csr_array], ids=["dense", "sparse"]),
    pytest.mark.parametrize("weights", [None, some_weights()], ids=["plain", "weighted"]),
]


def assert_same_fit(Estimator, params, form, weights):
    for seed in SEEDS:
        streams = np.random.RandomState(seed), np.random.RandomState(seed)
        model, expected = (
            Kind(**{"n_clusters": 6} | params, random_state=stream)
            for Kind, stream in zip((Estimator, theirs(Estimator)), streams, strict=True)
        )
        model.fit(form(X), sample_weight=weights)
        expected.fit(form(X), sample_weight=weights)
        assert_same_model(model, expected)
        assert streams[0].rand() == streams[1].rand(), "another number of draws"

    new = form(NEW)
    np.testing.assert_array_equal(model.predict(new), expected.predict(new))
    np.testing.assert_allclose(model.transform(new), expected.transform(new), rtol=1e-7)
    assert model.score(form(X), sample_weight=weights) == pytest.approx(
        expected.score(form(X), sample_weight=weights), rel=1e-9
    )


@each(
    {
        "defaults": {},
        "random": {"init": "random"},
        "restarts": {"n_init": 4},
        "array": {"init": X[:6]},
        "list": {"init": X[:6].tolist()},
        "callable": {"init": first_rows},
        "empty cluster": {"init": np.vstack([X[:5], np.full(7, 99)])},
        "elkan": {"algorithm": "elkan"},
        "loose tol": {"tol": 0.02},
        "no tol": {"tol": 0},
        "cut short": {"max_iter": 2},
        "one cluster": {"n_clusters": 1},
        "many clusters": {"n_clusters": 25},
    }
)
def test_kmeans(case, form, weights):
    assert_same_fit(KMeans, case, form, weights)


@each(
    {
        "defaults": {},
        "small batches": {"batch_size": 32},
        "random": {"init": "random", "batch_size": 50},
        "restarts": {"n_init": 4, "init_size": 40},
        "array": {"init": X[:6], "batch_size": 50},
        "callable": {"init": first_rows, "batch_size": 50},
        "tol": {"tol": 0.01, "batch_size": 50, "max_no_improvement": None},
        "to the end": {"max_iter": 3, "batch_size": 70, "max_no_improvement": None},
        "no patience": {"max_no_improvement": 0},
        "no labels": {"compute_labels": False, "batch_size": 50},
        "reassigning": {"reassignment_ratio": 0.5, "batch_size": 40, "max_iter": 3},
        "never reassigning": {"reassignment_ratio": 0, "n_clusters": 20, "batch_size": 5},
        "one cluster": {"n_clusters": 1},
    }
)
def test_minibatch(case, form, weights):
    assert_same_fit(MiniBatchKMeans, case, form, weights)


@each(
    {
        "defaults": {},
        "random": {"init": "random", "init_size": 30},
        "array": {"init": X[:6]},
        "callable": {"init": first_rows},
        "small batch size": {"batch_size": 16},
        "reassigning": {"reassignment_ratio": 0.5},
        "no labels": {"compute_labels": False},
    }
)
def test_partial_fit(case, form, weights):
    model = MiniBatchKMeans(6, random_state=0, **case)
    expected = theirs(MiniBatchKMeans)(6, random_state=0, **case)
    for rows in np.split(np.arange(len(X)), [100, 130, 200, 290, 310]):
        for fitted in (model, expected):
            fitted.partial_fit(form(X[rows]), None, None if weights is None else weights[rows])
        assert_same_model(model, expected)


def test_partial_fit_carries_on_from_fit(form, weights):
    model, expected = (
        Kind(6, random_state=0, batch_size=50, reassignment_ratio=0.5)
        .fit(form(X), sample_weight=weights)
        .partial_fit(form(NEW))
        .partial_fit(form(X), sample_weight=weights)
        for Kind in (MiniBatchKMeans, theirs(MiniBatchKMeans))
    )
    assert_same_model(model, expected)


@each(
    {
        "defaults": {},
        "k-means++": {"init": "k-means++"},
        "restarts": {"n_init": 3},
        "callable": {"init": first_rows, "n_clusters": 2},
        "largest cluster": {"bisecting_strategy": "largest_cluster"},
        "elkan": {"algorithm": "elkan"},
        "loose tol": {"tol": 0.3},
        "cut short": {"max_iter": 1},
        "many clusters": {"n_clusters": 20},
    }
)
def test_bisecting(case, form, weights):
    assert_same_fit(BisectingKMeans, case, form, weights)


@each(
    {
        "defaults": {},
        "with n_iter": {"return_n_iter": True},
        "every option": {"init": "random", "n_init": 2, "max_iter": 4, "tol": 0.01},
    }
)
def test_k_means(case, form, weights):
    result, expected = (
        function(form(X), 6, sample_weight=weights, random_state=0, **case)
        for function in (k_means, theirs(k_means))
    )
    for part, wanted in zip(result, expected, strict=True):
        np.testing.assert_allclose(part, wanted, rtol=1e-9, atol=1e-11)


@each(
    {
        "defaults": {},
        "one trial": {"n_local_trials": 1},
        "many trials": {"n_local_trials": 40},
        "norms": {"x_squared_norms": np.square(X).sum(axis=1)},
    }
)
def test_kmeans_plusplus(case, form, weights):
    for seed, k in enumerate([1, 2, 8, 21]):
        result, expected = (
            function(form(X), k, sample_weight=weights, random_state=seed, **case)
            for function in (kmeans_plusplus, theirs(kmeans_plusplus))
        )
        for part, wanted in zip(result, expected, strict=True):
            np.testing.assert_array_equal(part, wanted, strict=True)
