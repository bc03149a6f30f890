"""The cosine metric in MiniBatchKMeans, BisectingKMeans and the two functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from kmeansx import (
    BisectingKMeans,
    KMeans,
    MiniBatchKMeans,
    k_means,
    kmeans_plusplus,
    reference,
)
from kmeansx.reference import unit_rows
from tests.estimators.common import some_weights, tieless
from tests.support.data import rng
from tests.support.marks import both_floats

pytestmark = pytest.mark.filterwarnings("error")

X = tieless(d=11) * rng(1).lognormal(0, 3, (400, 1))
GAPPED = X * (np.arange(400) % 7 != 3)[:, None]  # with rows of zeros
COSINE = {"metric": "cosine", "random_state": 0}
both_forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
both_variants = pytest.mark.parametrize("Estimator", [MiniBatchKMeans, BisectingKMeans])


@both_variants
@both_forms
@both_floats
@pytest.mark.parametrize("init", ["k-means++", "k-means||", "random", "uniform"])
def test_results_follow_the_cosine(Estimator, form, dtype, init):
    rows, weights = GAPPED.astype(dtype), some_weights()
    model = Estimator(6, init=init, **COSINE).fit(form(rows), sample_weight=weights)
    centers = model.cluster_centers_
    assert centers.dtype == dtype
    assert_allclose(np.linalg.norm(centers, axis=1), 1, rtol=4 * np.finfo(dtype).eps)
    assert_array_equal(model.predict(form(rows)), model.labels_)
    squares, weights = reference.sq_distances(unit_rows(rows), centers), weights * rows.any(1)
    assert model.inertia_ == pytest.approx(weights @ squares[range(400), model.labels_])
    assert_allclose(model.transform(form(rows)) ** 2, squares, atol=1e-4)
    assert model.score(form(rows)) == pytest.approx(-squares.min(axis=1) @ rows.any(axis=1))


@both_variants
@both_forms
@both_floats
def test_the_length_of_a_row_does_not_count(Estimator, form, dtype):
    longer = GAPPED * 2.0 ** rng(2).integers(-9, 9, (400, 1))
    first, second = (
        Estimator(6, **COSINE).fit(form(A.astype(dtype))) for A in (GAPPED, longer)
    )
    assert_array_equal(first.cluster_centers_, second.cluster_centers_)


@both_forms
@both_floats
def test_a_center_is_the_direction_of_all_the_rows_it_was_given(form, dtype):
    model = MiniBatchKMeans(5, init=X[:5], reassignment_ratio=0, **COSINE)
    centers, sums = unit_rows(X[:5]), np.zeros((5, 11))
    batches = np.split(GAPPED.astype(dtype), 8), np.split(some_weights(), 8)
    for rows, weights in zip(*batches, strict=True):
        units = unit_rows(rows)
        np.add.at(sums, reference.assign(units, centers), weights[:, None] * units)
        centers = model.partial_fit(form(rows), sample_weight=weights).cluster_centers_
        assert_allclose(centers, unit_rows(sums), atol=8 * np.finfo(dtype).eps)


@both_floats
def test_reassigned_centers_are_never_rows_of_zeros(dtype):
    model = MiniBatchKMeans(12, reassignment_ratio=0.9, **COSINE)
    for rows in np.split(GAPPED.astype(dtype), 4) * 3:
        assert_allclose(
            np.linalg.norm(model.partial_fit(rows).cluster_centers_, axis=1), 1, 1e-6
        )


def test_a_mean_that_cancels_out_keeps_its_center_and_goes_on():
    model = MiniBatchKMeans(1, init=[[0, 2]], **COSINE)
    for _ in range(2):
        assert model.partial_fit([[1, 0], [-3, 0]]).cluster_centers_.tolist() == [[0, 1]]
    assert_allclose(model.partial_fit([[3, -4]]).cluster_centers_, [[0.6, -0.8]])
    model = BisectingKMeans(1, **COSINE).fit([[0, 0], [2, 0], [-3, 0]])
    assert (model.cluster_centers_.tolist(), model.inertia_) == ([[1, 0]], 4)


def test_batches_go_on_from_replaced_centers_and_another_metric():
    model = MiniBatchKMeans(1, **COSINE).partial_fit([[5, 0]])
    model.cluster_centers_ = [[0, 7]]
    assert_allclose(model.partial_fit([[-2, 0]]).cluster_centers_, unit_rows([[-1, 1]]))
    model = MiniBatchKMeans(1).partial_fit([[50, 0]]).set_params(metric="cosine")
    assert_allclose(model.partial_fit([[0, 3]]).cluster_centers_, unit_rows([[1, 1]]))


def test_what_has_no_direction_is_refused():
    with pytest.raises(ValueError, match="Row 1 of init is all zeros"):
        MiniBatchKMeans(2, init=[[1, 0], [0, 0]], **COSINE).fit(X[:, :2])
    model = MiniBatchKMeans(2, **COSINE).partial_fit(X)
    for fit in model.partial_fit, model.fit, BisectingKMeans(2, **COSINE).fit:
        with pytest.raises(ValueError, match="needs a row that has a direction"):
            fit(0 * X)
    assert model.n_steps_ == 1


@both_forms
@pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])
def test_bisecting_ends_at_the_directions_of_its_leaves(form, strategy):
    model = BisectingKMeans(7, tol=0, bisecting_strategy=strategy, **COSINE)
    expected = model.fit(form(X)).cluster_centers_
    sums = [unit_rows(X)[model.labels_ == leaf].sum(axis=0) for leaf in range(7)]
    assert_allclose(expected, unit_rows(sums), atol=1e-14)
    padded = np.vstack([X, np.zeros((900, 11))])
    assert_array_equal(model.fit(form(padded)).cluster_centers_, expected)


@both_variants
@both_floats
def test_fewer_directions_than_clusters(Estimator, dtype):
    rows = np.outer(2.0 ** np.arange(6), [1, 2, 3, 3, -1, 7]).reshape(12, 3).astype(dtype)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        model = Estimator(4, **COSINE).fit(rows)
    assert_allclose(model.cluster_centers_[model.labels_], unit_rows(rows), rtol=1e-6)
    assert model.score(rows) == -model.inertia_


def test_k_means_is_the_estimator():
    model = KMeans(5, **COSINE).fit(X)
    expected = model.cluster_centers_, model.labels_, model.inertia_
    np.testing.assert_equal(k_means(X, 5, **COSINE), expected)


@both_forms
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
def test_kmeans_plusplus_equals_the_reference(form, dtype):
    rows, weights = (100 * GAPPED).astype(dtype), some_weights()
    centers, indices = kmeans_plusplus(form(rows), 20, sample_weight=weights, **COSINE)
    random = np.random.RandomState(0)
    assert list(indices) == reference.kmeans_plusplus(
        rows, 20, random, weights, metric="cosine"
    )
    assert centers.dtype == ("f4" if dtype == "f4" else "f8")
    assert_allclose(centers, unit_rows(rows[indices]), rtol=2 * np.finfo(centers.dtype).eps)
