"""Assertions of exactness, against values computed in float64 or long double."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

EPS = np.finfo(np.float64).eps


def f64(a):
    return np.asarray(a, dtype=np.float64)


def sq_distances(X, centers):
    """Sums of squared float64 differences, with no dot-product shortcut."""
    return cdist(f64(X), f64(centers), "sqeuclidean")


def assert_nearest(X, centers, labels, exact=False):
    """Each label is the nearest center, and the lowest index among equals.

    Adding the squares in another order moves a distance by up to d roundings, so
    that much is allowed, unless the data make every step ``exact``.
    """
    assert np.isfinite(centers).all()
    table, labels = sq_distances(X, centers), np.asarray(labels)
    assert labels.shape == (len(table),)
    assert labels.min() >= 0 and labels.max() < len(centers)
    if exact:
        wrong = labels != table.argmin(axis=1)
    else:
        slack = 1 + 2 * (centers.shape[1] + 2) * EPS
        wrong = table[np.arange(len(table)), labels] > slack * table.min(axis=1)
        first_copies = np.unique(centers, axis=0, return_index=True)[1]
        wrong |= ~np.isin(labels, first_copies)
    count = int(wrong.sum())
    assert count == 0, f"{count} of {len(labels)} labels are not the nearest center"


def assert_means(X, labels, centers, weights=None, clusters=None):
    """Each center is its rows' mean, to the worst case of a float64 sum.

    Centers for float32 or float16 input may be stored rounded to float32.
    """
    narrow_input = X.dtype in (np.float32, np.float16)
    assert centers.dtype == np.float64 or (narrow_input and centers.dtype == np.float32)
    weights = np.ones(len(X)) if weights is None else f64(weights)
    usual_size = np.quantile(np.abs(f64(X)), 0.99, axis=0)
    for j in np.unique(labels[weights > 0]) if clusters is None else clusters:
        rows = X[labels == j].astype(np.longdouble)
        share = weights[labels == j, None].astype(np.longdouble)
        share /= share.sum()
        mean = (share * rows).sum(axis=0)
        size = np.maximum((share * np.abs(rows)).sum(axis=0), usual_size)
        allowed = (len(rows) + 64) * EPS * size + np.spacing(np.abs(centers[j]))
        error = np.abs(centers[j] - mean)
        assert (error <= allowed).all(), f"center {j} is off by {error.max():.3g}"


def assert_inertia(X, centers, inertia, weights=None):
    nearest = sq_distances(X, centers).min(axis=1)
    expected = math.fsum(nearest if weights is None else f64(weights) * nearest)
    rel = 1e-6 if X.dtype in (np.float32, np.float16) else 1e-9
    assert float(inertia) == pytest.approx(expected, rel=rel, abs=0)


def assert_consistent(X, model, weights=None):
    """labels_ and inertia_ are the ones that belong to cluster_centers_."""
    assert model.cluster_centers_.shape == (model.n_clusters, X.shape[1])
    assert_nearest(X, model.cluster_centers_, model.labels_)
    assert_inertia(X, model.cluster_centers_, model.inertia_, weights)


def assert_one_step(X, start, model, weights=None):
    """The model is one Lloyd step on from ``start``."""
    labels = sq_distances(X, start).argmin(axis=1)
    assert_means(X, labels, model.cluster_centers_, weights)
    assert_nearest(X, model.cluster_centers_, model.labels_)


def assert_distances(X, centers, distances):
    rtol = 1e-5 if np.float32 in (X.dtype, centers.dtype) else 1e-8
    np.testing.assert_allclose(distances, np.sqrt(sq_distances(X, centers)), rtol=rtol)
