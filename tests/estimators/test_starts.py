"""Init strategies and sources of randomness."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, k_means, kmeans_plusplus
from tests.estimators.common import (
    assert_same_model,
    each_estimator,
    first_rows,
    model_bytes,
    tieless,
)
from tests.support.data import rng

X = tieless()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@each_estimator
def test_uniform_draws_in_the_box_of_the_rows_with_weight(Estimator, form):
    data, weights = np.vstack([np.abs(X), np.full(7, 1e3)]), np.r_[np.ones(len(X)), 0]

    def in_the_box(_, k, random_state):
        return random_state.uniform(data[:-1].min(axis=0), data[:-1].max(axis=0), (k, 7))

    model, expected = (
        Estimator(2, init=init, max_iter=1, random_state=0).fit(form(data), None, weights)
        for init in ("uniform", in_the_box)
    )
    assert_same_model(model, expected)


@pytest.mark.parametrize(
    ("Estimator", "asked"),
    [(KMeans, [5] * 10), (MiniBatchKMeans, [5] * 3), (BisectingKMeans, [2] * 4)],
)
def test_a_callable_sees_the_users_rows_and_cannot_change_them(Estimator, asked):
    calls = []

    def init(rows, k, random_state):
        assert np.isin(rows[:, 0], X[:, 0]).all()
        assert not rows.flags.writeable
        calls.append(k)
        return first_rows(rows, k, random_state)

    Estimator(5, init=init, random_state=0).fit(X)
    assert calls == asked


@each_estimator
@pytest.mark.parametrize("init", ["k-means++", "random", "uniform", first_rows])
def test_a_generator_repeats_from_its_seed_and_advances(Estimator, init):
    model = Estimator(9, init=init, n_init=1, random_state=rng(5))
    first, second = model_bytes(model.fit(X)), model_bytes(model.fit(X))
    assert first != second
    assert model_bytes(model.set_params(random_state=rng(5)).fit(X)) == first


@pytest.mark.parametrize("function", [k_means, kmeans_plusplus])
def test_the_functions_take_a_generator(function):
    first, again, other = (function(X, 9, random_state=rng(seed))[1] for seed in (5, 5, 6))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@each_estimator
def test_no_seed_means_numpys_global_stream(Estimator):
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(3)  # noqa: NPY002
    unseeded = model_bytes(Estimator(9).fit(X))
    np.random.set_state(before)  # noqa: NPY002
    assert unseeded == model_bytes(Estimator(9, random_state=3).fit(X))
