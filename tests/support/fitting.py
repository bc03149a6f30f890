"""Short ways to a fitted model."""

import numpy as np

from kmeansx import KMeans
from tests.support.data import SEED


def fit_from(start, X, sample_weight=None, **params):
    params = {"n_init": 1, "tol": 0} | params
    model = KMeans(len(start), init=start.copy(), **params)
    return model.fit(X, sample_weight=sample_weight)


def fit_seeded(k, X, sample_weight=None, **params):
    params = {"n_init": 1, "random_state": SEED} | params
    return KMeans(k, **params).fit(X, sample_weight=sample_weight)


def model_at(centers):
    """A fitted model with these centers: each is the mean of one row."""
    return fit_from(centers, centers.copy(), max_iter=1)


def result_bytes(model):
    parts = model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_
    return [np.asarray(part).tobytes() for part in parts]
