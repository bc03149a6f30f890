"""Columns that no sparse row uses cost a fit nothing, and change nothing."""

import copy

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, silhouette_samples
from kmeansx._analysis import cluster_distances
from kmeansx._input import centers as center_input
from kmeansx._model import narrowing
from tests.estimators.common import assert_same_model, tieless
from tests.support.data import rng
from tests.support.marks import both_floats, each
from tests.support.memory import peak_bytes

D = 20_000
USED = np.sort(rng(0).choice(D, 12, replace=False))
DENSE = tieless(d=12)
X = sparse.csr_array(DENSE) @ sparse.csr_array((np.ones(12), (np.arange(12), USED)), (12, D))
START = X[:5].toarray() + np.eye(5, D)


@each(
    {
        "default": lambda: KMeans(5),
        "tolerance": lambda: KMeans(5, tol=100),
        "a start in other columns": lambda: KMeans(5, init=START, max_iter=1),
        "cosine": lambda: KMeans(5, metric="cosine", init="random"),
        "limits": lambda: KMeans(5, size_max=0.2),
        "batches": lambda: MiniBatchKMeans(5, batch_size=50, tol=1),
        "tree": lambda: BisectingKMeans(5, tol=30),
    }
)
def test_the_fit_is_that_of_all_columns(case, monkeypatch):
    model = case().set_params(random_state=0).fit(X)
    monkeypatch.setattr(narrowing, "WIDE_COLUMNS", D + 1)
    expected = case().set_params(random_state=0).fit(X)
    assert_same_model(model, expected)
    np.testing.assert_array_equal(model.predict(X * 1.1), expected.predict(X * 1.1))
    if isinstance(model, MiniBatchKMeans):
        assert_same_model(model.partial_fit(X), expected.partial_fit(X))


@both_floats
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_batches_are_those_of_all_columns(dtype, metric, monkeypatch):
    def train():
        model = MiniBatchKMeans(5, metric=metric, reassignment_ratio=0.5, random_state=0)
        for shift in range(4):  # each batch has other columns
            rows = sparse.csr_array(
                (X.data.astype(dtype), (X.indices + shift) % D, X.indptr), X.shape
            )
            model.partial_fit(rows).cluster_centers_[0, 7] = 0.5
        return model

    model = train()
    for module in narrowing, center_input:
        monkeypatch.setattr(module, "WIDE_COLUMNS", D + 1)
    assert_same_model(model, train())


@both_floats
def test_a_batch_takes_one_copy_of_the_centers_and_changes_no_other(dtype):
    rows = X.astype(dtype)
    model = MiniBatchKMeans(50, random_state=0).partial_fit(rows)
    shallow, deep, centers = copy.copy(model), copy.deepcopy(model), model.cluster_centers_
    assert peak_bytes(lambda: model.partial_fit(rows * 2)) < 1.3 * centers.nbytes
    np.testing.assert_array_equal(centers, deep.cluster_centers_)
    assert_same_model(shallow.partial_fit(rows), deep.partial_fit(rows))


def test_by_cosine_a_center_that_is_turned_away_keeps_its_weight():
    def along(column, n=1):
        return sparse.csr_array(np.eye(1, D, column).repeat(n, 0))

    model = MiniBatchKMeans(1, metric="cosine").partial_fit(along(0, 100))
    model.cluster_centers_ = along(1).toarray()
    center = model.partial_fit(along(2)).cluster_centers_[0, :3]
    np.testing.assert_allclose(center, np.array([0, 100, 1]) / np.hypot(100, 1))


@each({"dense": DENSE, "sparse": X})
@pytest.mark.parametrize("dtype, metric", [("f4", "euclidean"), ("f8", "cosine")])
def test_a_change_of_type_or_metric_spares_the_earlier_centers(case, dtype, metric):
    model = MiniBatchKMeans(2, random_state=0).partial_fit(case)
    earlier, expected = model.cluster_centers_, model.cluster_centers_.copy()
    for each_model in copy.copy(model), model:
        each_model.cluster_centers_ = earlier.astype(dtype, copy=False)
        each_model.set_params(metric=metric).partial_fit(case * 2)
        np.testing.assert_array_equal(earlier, expected)


def test_a_fit_takes_little_more_than_its_centers():
    model = KMeans(50, random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < 1.2 * model.cluster_centers_.nbytes


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_silhouettes_take_no_room_for_them(metric):
    labels, found = np.arange(len(DENSE)) % 100, []
    assert (
        peak_bytes(lambda: found.append(silhouette_samples(X, labels, metric=metric)))
        < 100 * D * 8 / 2
    )
    np.testing.assert_allclose(
        found[0], silhouette_samples(DENSE, labels, metric=metric), atol=1e-7
    )


@both_floats
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("size", [0, 1e-9, 1, 1e9])
def test_answers_are_those_of_all_columns(dtype, metric, size, monkeypatch):
    centers = X[:9].toarray() + size * rng(1).random((9, D)) * (rng(2).random(D) < 0.1)
    model = KMeans.from_centers(np.vstack([centers, centers]).astype(dtype), metric)

    def answers():
        return model.predict(X), *model.nearest(X, 3), model.score(X), model.predict(X[:1])

    found, distances = answers(), model.transform(X)
    monkeypatch.setattr(center_input, "WIDE_COLUMNS", D + 1)
    for own, expected in zip(found, answers(), strict=True):
        np.testing.assert_allclose(own, expected, rtol=1e-13)
    np.testing.assert_allclose(distances, model.transform(X), rtol=2e-8)


@pytest.mark.parametrize("column", [USED[0], USED[0] + 1])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e150])
def test_a_bad_center_is_found_in_any_column(column, value):
    model = KMeans.from_centers(START)
    model.cluster_centers_[2, column] = value
    with pytest.raises(ValueError, match="cluster_centers_"):
        model.predict(X)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_silhouettes_of_wide_rows_take_a_few_clusters_at_a_time(metric, monkeypatch):
    rows, labels = DENSE * (np.arange(400) % 40 < 20)[:, None], np.arange(400) % 40
    expected = silhouette_samples(rows, labels, metric=metric)
    monkeypatch.setattr(cluster_distances, "BLOCK_VALUES", 100)
    np.testing.assert_allclose(
        silhouette_samples(rows, labels, metric=metric), expected, atol=1e-7
    )
