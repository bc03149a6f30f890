"""Corners of an iteration where KMeans departs from scikit-learn's on purpose."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from kmeansx import KMeans
from tests.estimators.common import assert_same_model, tieless
from tests.support.checks import assert_consistent


def column(*values):
    return np.array(values, float)[:, None]


def test_labels_match_the_centers_after_a_refill():
    X = column(6, 4, 2, 6, 4)
    model = KMeans(3, init=column(9, -3, 2)).fit(X)
    assert_consistent(X, model)
    assert model.inertia_ == 0


def test_an_empty_center_that_cannot_be_refilled_joins_the_heaviest():
    with pytest.warns(ConvergenceWarning):
        model = KMeans(3, init=column(99, 5, 1), max_iter=1).fit(column(5, 5, 5, 1))
    assert model.cluster_centers_.ravel().tolist() == [5, 5, 1]


def test_a_row_without_weight_refills_no_cluster():
    model = KMeans(2, init=column(1, -99), max_iter=1)
    model.fit(column(0, 1, 5, 1000), sample_weight=[1, 1, 1, 0])
    assert model.cluster_centers_.ravel().tolist() == [0.5, 5]


def test_a_row_without_weight_does_not_loosen_tol():
    X = tieless()
    padded = KMeans(6, init=X[:6]).fit(np.vstack([X, X[0] + 1e6]), None, [1] * len(X) + [0])
    padded.labels_ = padded.labels_[:-1]
    assert_same_model(padded, KMeans(6, init=X[:6]).fit(X))


def test_weights_stay_float64_beside_float32_rows():
    model = KMeans(1).fit(column(0, 4).astype("float32"), sample_weight=[1e-60, 3e-60])
    assert model.cluster_centers_.item() == 3
    assert model.inertia_ == pytest.approx(12e-60, rel=1e-12, abs=0)
