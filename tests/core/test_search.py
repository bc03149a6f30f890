"""The search's kernels, on each instruction set."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kmeansx import KMeans, _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.search.partition import Partition
from tests.support.checks import assert_consistent, sq_distances
from tests.support.data import blobs, rng
from tests.support.marks import may_warn
from tests.support.problems import problems

layouts = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


def on_baseline(call):
    isa = _core.isa()
    _core.use_isa("baseline")
    try:
        return call()
    finally:
        _core.use_isa(isa)


@may_warn
@given(problems(), st.booleans())
def test_a_fit_is_exact_full_and_portable(problem, is_sparse):
    X, weights, start = problem

    def fit():
        model = KMeans(len(start), algorithm="fast", max_iter=4, random_state=0)
        return model.fit(sparse.csr_array(X) if is_sparse else X, sample_weight=weights)

    model, expected = fit(), on_baseline(fit)
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert_consistent(X, model, weights)
    counted = np.ones(len(X), bool) if weights is None else weights > 0
    distinct = len(np.unique(X[counted], axis=0))
    assert len(set(model.labels_[counted])) == min(len(start), distinct)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("d", "spread"), [(3, 1), (13, 1), (150, 0), (40, 30), (40, 3000)])
def test_shortlists_momentum_and_each_sketch_are_portable(d, spread, metric):
    X = blobs(5000, d, 5, spread, dtype="float32")

    def fit():
        model = KMeans(130, algorithm="fast", metric=metric, max_iter=3, random_state=0)
        return model.fit(X).cluster_centers_

    assert_array_equal(fit(), on_baseline(fit))


@layouts
@pytest.mark.parametrize("spherical", [False, True])
def test_no_single_move_pays_after_enough_sweeps(spherical, layout):
    X, k = rng(0).random((40, 4)) * (rng(1).random((40, 4)) < 0.7) + [0.1, 0, 0, 0], 5
    weights = rng(2).uniform(0.2, 1.9, len(X))
    rows = Rows(layout(X), weights, spherical=spherical)
    X = rows.take(np.arange(len(X)))

    def inertia(labels):
        members = (labels == np.arange(k)[:, None]) * weights
        sums = members @ X
        sizes = np.linalg.norm(sums, axis=1) if spherical else members.sum(axis=1)
        return weights @ np.square(X - (sums / sizes[:, None])[labels]).sum(axis=1)

    partition = Partition(rows, np.arange(len(X), dtype=np.int32) % k, k)
    partition.link(k)
    for seed in range(40):
        reported = partition.sweep([1], RandomState(seed))
    labels = partition.labels
    assert reported * partition.sq_unit == pytest.approx(inertia(labels), rel=1e-5)
    for i in np.flatnonzero(np.bincount(labels)[labels] > 1):
        moved = (np.where(np.arange(len(X)) == i, c, labels) for c in range(k))
        assert min(map(inertia, moved)) == inertia(labels)


@layouts
@pytest.mark.parametrize("d", [2, 9, 70])
def test_a_survey_finds_a_nearest_mean(d, layout):
    X, k = blobs(900, d, 300, dtype="float32"), 300
    labels = np.arange(len(X), dtype=np.int32) % k
    partition = Partition(Rows(layout(X)), labels, k)
    table = sq_distances(X, X.reshape(3, k, d).mean(axis=0))
    found = partition.survey(np.arange(len(X)), 1).ravel()
    assert_allclose(table[np.arange(len(X)), found], table.min(axis=1), rtol=1e-2, atol=1e-4)


@layouts
@pytest.mark.parametrize("d", [1, 5, 70])
def test_growth_splits_where_it_gains_most(d, layout):
    """One cluster holds two groups, and one has an outlier. The third is tight."""
    places = np.repeat([0.0, 10, 100, 160, 300], [30, 30, 59, 1, 60])
    X = places[:, None] + rng(0).normal(size=(180, d)) / 100
    partition = Partition(Rows(layout(X)), np.arange(180, dtype=np.int32) // 60, 3)
    partition.grow(4)
    assert np.flatnonzero(np.bincount(partition.labels)[partition.labels] == 1).tolist() == [
        119
    ]
    partition.grow(5)
    assert len(set(zip(places, partition.labels, strict=True))) == 5
