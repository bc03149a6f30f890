"""Columns far from zero cost sparse rows no accuracy, and neither does a far first row."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, reference, silhouette_samples
from kmeansx._engine.rows import Rows
from tests.support.data import rng
from tests.support.marks import each

N = 2000
BASE = rng(0).random((N, 10)) * (rng(1).random((N, 10)) < 0.3)
WEIGHTS = rng(2).random(N) * (np.arange(N) % 7 > 0)
each_column = each(
    {
        "seconds": np.full(N, 1.7e9),
        "milliseconds": np.full(N, 1.7e12),
        "nanoseconds": np.full(N, -1.7e18),
        "huge": np.full(N, 1e100),
        "noisy": 1.7e9 + rng(3).random(N),
        "not in the first row": 1.7e12 * (np.arange(N) != 0),
        "not in the last row": 1.7e12 * (np.arange(N) != N - 1),
    }
)


def scatter(values):
    gaps = values - np.median(values, axis=0)
    return np.square(gaps - gaps.mean(axis=0)).sum()


@each_column
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("spherical", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_summary_is_accurate_whole_and_in_blocks(case, weights, spherical, dtype):
    values = np.c_[BASE, case.clip(max=1e30) if dtype == "float32" else case].astype(dtype)
    rows = Rows(sparse.csr_array(values), weights, spherical=spherical)
    counted = rows.take(np.flatnonzero(np.ones(N) if rows.weights is None else rows.weights))
    assert rows.summary.scatter == pytest.approx(scatter(counted), rel=1e-9, abs=0)
    np.testing.assert_allclose(rows.summary.mean, counted.mean(axis=0), rtol=1e-11)

    first, second, third = (rows.subset(slice(*at)) for at in [(1,), (1, 700), (700, N)])
    if not spherical:  # whose unit column varies by less than the rounding of a block's mean
        merged = first.summary + second.summary + third.summary
        assert merged.scatter == pytest.approx(scatter(counted), rel=1e-8)


def test_long_sparse_input_is_summarized_in_slices():
    values = np.tile(np.c_[BASE, np.full(N, 1.7e12)], (40, 1))
    assert Rows(sparse.csr_array(values)).summary.scatter == pytest.approx(
        scatter(values), 1e-9
    )


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("outlier", [0, 1e6, 1e100])
def test_a_far_first_row_spoils_no_variance(form, outlier):
    values = 1e3 + rng(0).random((200_000, 2))
    values[0] = outlier
    assert Rows(form(values)).summary.scatter == pytest.approx(scatter(values), rel=1e-6)


@each_column
@pytest.mark.parametrize(
    "model",
    [
        KMeans(10, random_state=0),
        KMeans(10, init="k-means||", random_state=0),
        MiniBatchKMeans(10, tol=1e-2, random_state=0),
        BisectingKMeans(10, random_state=0),
    ],
    ids=["k-means++", "k-means||", "mini-batch", "bisecting"],
)
def test_a_sparse_fit_is_the_dense_one(case, model):
    values = np.c_[BASE, case]
    expected = dict(vars(model.fit(values)))
    model.fit(sparse.csr_array(values))
    assert vars(model).get("n_iter_") == expected.get("n_iter_")
    assert model.inertia_ == pytest.approx(expected["inertia_"], rel=1e-6)


def test_the_reference_stops_where_the_core_does():
    values = np.c_[BASE[:300], np.full(300, 1e100)]
    model = KMeans(5, init=values[:5]).fit(values)
    assert reference.fit(values, values[:5]).n_iter == model.n_iter_ > 2


@each_column
def test_distances_are_the_dense_ones(case):
    values = np.c_[BASE, case][::4]
    model, stored = KMeans(5, random_state=0).fit(values), sparse.csr_array(values)
    np.testing.assert_allclose(model.transform(stored), model.transform(values), rtol=2e-8)
    np.testing.assert_allclose(
        silhouette_samples(stored, model.labels_),
        silhouette_samples(values, model.labels_),
        atol=1e-7,
    )


@pytest.mark.parametrize("offset", [1.7e9, 1.7e12, 1e100])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_a_constant_column_does_not_weaken_refinement(offset, weights):
    def inertia(value):
        values = sparse.csr_array(np.c_[BASE, np.full(N, value)])
        model = KMeans(30, refine=True, random_state=0)
        return model.fit(values, sample_weight=weights).inertia_

    assert inertia(offset) == pytest.approx(inertia(0), rel=1e-9)


@pytest.mark.parametrize("offsets", [[1.7e12], [1.7e18, 3e12], [1e100, 1e50, 1e20]])
def test_sparse_rows_that_share_huge_values_with_a_center_keep_their_digits(offsets):
    small = BASE[:200]
    X, center = (
        np.c_[part, np.tile(offsets, (len(part), 1))]
        for part in (small, small[:9].mean(0)[None])
    )
    found = Rows(sparse.csr_array(X)).sq_dists_from(center[0])
    np.testing.assert_allclose(found, np.square(X - center).sum(axis=1), rtol=1e-12)
