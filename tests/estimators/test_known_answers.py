"""Results that can be checked by hand, or stand in textbooks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs

from kmeansx import KMeans, reference

POINTS = np.array([[1.0], [2], [3], [10], [11], [12]])
ROUNDS = [[1, 7.6], [2, 11], [2, 11]]


def test_six_points_take_three_rounds():
    for max_iter, centers in enumerate(ROUNDS, start=1):
        model = KMeans(2, init=POINTS[:2], max_iter=max_iter).fit(POINTS)
        assert model.cluster_centers_.ravel().tolist() == centers
    assert KMeans(2, init=POINTS[:2]).fit(POINTS).n_iter_ == 3


def test_the_reference_takes_the_same_rounds():
    steps = reference.lloyd(POINTS, POINTS[:2])
    assert [step.centers.ravel().tolist() for step in steps] == ROUNDS
    assert reference.fit(POINTS, POINTS[:2]).inertia == 4


def test_three_blobs():
    X, _ = make_blobs(200, centers=3, cluster_std=1.2, random_state=42)
    model = KMeans(3, n_init=10, random_state=0).fit(X)
    order = model.cluster_centers_[:, 0].argsort()
    expected = [(-6.72, -6.85), (-2.69, 8.95), (4.63, 2.13)]
    assert_allclose(model.cluster_centers_[order], expected, atol=0.005)
    assert_array_equal(np.bincount(model.labels_)[order], [66, 67, 67])


def test_iris_species():
    X, species = load_iris(return_X_y=True)
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(X)
    table = [np.bincount(labels[species == s], minlength=3) for s in range(3)]
    assert_array_equal(table, [[0, 50, 0], [48, 0, 2], [14, 0, 36]])


def test_body_weights():
    X = np.array([11, 19, 22, 25, 26, 67, 68, 72, 73, 74]).reshape(-1, 1)
    model = KMeans(2, random_state=0).fit(X)
    assert model.cluster_centers_.ravel().tolist() == [70.8, 20.6]
    assert model.inertia_ == pytest.approx(184, rel=1e-15)


def test_the_later_of_equally_far_rows_refill_empty_clusters():
    """KBinsDiscretizer's start. 0, 2 and 10 are each 1 from their centers."""
    model = KMeans(5, init=[[1], [3], [5], [7], [9]]).fit([[0], [0.5], [2], [3], [9], [10]])
    assert model.cluster_centers_.ravel().tolist() == [0.25, 3, 10, 2, 9]
