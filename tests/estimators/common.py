"""What the estimator tests share."""

import numpy as np
import pytest
import sklearn.cluster

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans
from tests.support.data import blobs, rng

ESTIMATORS = KMeans, MiniBatchKMeans, BisectingKMeans
each_estimator = pytest.mark.parametrize("Estimator", ESTIMATORS)


def theirs(ours):
    """scikit-learn's class or function of the same name."""
    return getattr(sklearn.cluster, ours.__name__)


def tieless(n=400, d=7, seed=0):
    """Overlapping groups with a third of the values zero, and no two distances equal."""
    X = blobs(n, d, spread=1.5, seed=seed)
    X[:, 2:] *= rng(seed).random((n, d - 2)) < 0.6
    return X


def some_weights(n=400):
    return rng(1).uniform(0.2, 5, n)


def first_rows(X, n_clusters, random_state):
    """A callable init that draws, and picks the same rows whether or not X is centered."""
    rows = X[random_state.permutation(X.shape[0])[:n_clusters]]
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def assert_same_model(model, expected):
    """The same public attributes: floats up to the order of their sums, the rest exactly."""
    names = {name for name in vars(expected) if name.endswith("_")}
    assert {name for name in vars(model) if name.endswith("_")} == names
    for name in names:
        value, wanted = getattr(model, name), getattr(expected, name)
        if name in ("cluster_centers_", "inertia_"):
            np.testing.assert_allclose(value, wanted, rtol=1e-9, atol=1e-11, err_msg=name)
        else:
            np.testing.assert_array_equal(value, wanted, err_msg=name)


def model_bytes(model):
    return {
        name: np.asarray(value).tobytes()
        for name, value in vars(model).items()
        if name.endswith("_")
    }
