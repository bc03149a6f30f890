"""What is particular to BisectingKMeans."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans
from tests.estimators.common import assert_same_model, some_weights, tieless
from tests.support.checks import assert_means, sq_distances
from tests.support.marks import both_floats

X = tieless()
each_strategy = pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])


def extremes(rows, k, random_state):
    return np.array([rows.min(axis=0), rows.max(axis=0)])


def test_labels_number_the_leaves_and_ties_go_left():
    model = BisectingKMeans(3, init=extremes).fit([[10], [0], [12], [2]])
    assert model.cluster_centers_.ravel().tolist() == [0, 2, 11]
    assert model.labels_.tolist() == [2, 0, 2, 1]
    # 6 is halfway between the first split's centers; 6.25 is nearer to 2 than to 11.
    assert model.predict([[1], [6], [6.25]]).tolist() == [0, 1, 2]
    assert model.score([[6.25]]) == -(4.25**2)


@both_floats
def test_centers_are_the_means_of_their_leaves(dtype):
    data, weights = (1e4 + X).astype(dtype), some_weights()
    model = BisectingKMeans(12, tol=0, random_state=0).fit(data, sample_weight=weights)
    assert_means(data, model.labels_, model.cluster_centers_, weights)
    own = sq_distances(data, model.cluster_centers_)[np.arange(len(X)), model.labels_]
    assert model.inertia_ == pytest.approx(own @ weights, rel=1e-12)
    np.testing.assert_array_equal(model.predict(data), model.labels_)
    assert [model.predict(row[None])[0] for row in data[:20]] == list(model.labels_[:20])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_one_cluster_is_the_weighted_mean(form):
    model = BisectingKMeans(1).fit(form(X), sample_weight=some_weights())
    np.testing.assert_allclose(model.cluster_centers_[0], np.average(X, 0, some_weights()))
    assert not model.predict(form(X)).any()


def test_a_refit_on_sparse_rows_forgets_the_dense_ones():
    rows = sparse.csr_array(X)
    model = BisectingKMeans(5, random_state=0).fit(X + 100).fit(rows)
    assert_same_model(model, BisectingKMeans(5, random_state=0).fit(rows))
    np.testing.assert_array_equal(model.predict(rows), model.labels_)


@each_strategy
def test_every_row_can_be_a_cluster(strategy):
    model = BisectingKMeans(30, bisecting_strategy=strategy, random_state=0).fit(X[:30])
    np.testing.assert_array_equal(model.cluster_centers_[model.labels_], X[:30])


@each_strategy
@pytest.mark.parametrize("n_weighted", [1, 3])
def test_with_few_rows_of_weight_spare_clusters_repeat_a_center(strategy, n_weighted):
    weights = np.arange(len(X)) < n_weighted
    model = BisectingKMeans(5, bisecting_strategy=strategy, random_state=0)
    model.fit(X, sample_weight=weights)
    np.testing.assert_array_equal(
        np.unique(model.cluster_centers_, axis=0), np.unique(X[weights], axis=0)
    )
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.filterwarnings("error")
@each_strategy
def test_identical_rows_share_a_label(strategy):
    data = np.repeat(X[:3], 10, axis=0)
    model = BisectingKMeans(6, bisecting_strategy=strategy, random_state=0).fit(data)
    np.testing.assert_array_equal(model.labels_, np.repeat(model.labels_[::10], 10))
    np.testing.assert_array_equal(model.predict(data), model.labels_)
    assert np.isfinite(model.cluster_centers_).all()
