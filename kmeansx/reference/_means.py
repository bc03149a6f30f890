"""Centers go to the means of their rows."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from kmeansx.reference._assignment import Array, sq_distances


def mean(X: Array, weights: Array) -> list[float]:
    """The weighted mean, from exact sums of the float64 products.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The rows, as float64.
    weights : ndarray of shape (n_samples,)
        Their weights, as float64 and not all zero.

    Returns
    -------
    list of float
        The mean of each column.

    Examples
    --------
    >>> import numpy as np
    >>> from kmeansx import reference
    >>> reference.mean(np.array([[1e16], [3.0], [-1e16]]), np.ones(3))
    [1.0]
    """
    total = sum(map(Fraction, weights))
    return [float(sum(map(Fraction, weights * column)) / total) for column in X.T]


def direction(point: list[float], otherwise: Array) -> Array:
    """Scale a point to unit length.

    Parameters
    ----------
    point : list of float
        Its coordinates.
    otherwise : ndarray of shape (n_features,)
        What to return if the point has no length, and so no direction.

    Returns
    -------
    ndarray of shape (n_features,)
        The unit vector, or `otherwise`.

    Examples
    --------
    >>> import numpy as np
    >>> from kmeansx import reference
    >>> reference.direction([3.0, 4.0], np.array([1.0, 0.0])).tolist()
    [0.6, 0.8]
    """
    length = math.sqrt(math.fsum(value * value for value in point))
    return np.divide(point, length) if length else otherwise


def move_centers(
    X: Array, weights: Array, labels: Array, centers: Array, metric: str = "euclidean"
) -> Array:
    """Refill empty clusters with the farthest rows, and then take each one's mean.

    Of rows that are equally far, the later comes first.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The rows, from `prepare`.
    weights : ndarray of shape (n_samples,)
        Their weights, from `prepare`.
    labels : ndarray of shape (n_samples,)
        Each row's cluster.
    centers : ndarray of shape (n_clusters, n_features)
        The centers that the rows were assigned to.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Returns
    -------
    ndarray of shape (n_clusters, n_features)
        The new centers, in the dtype of the old ones.

    Examples
    --------
    >>> import numpy as np
    >>> from kmeansx import reference
    >>> X, weights = reference.prepare([[1], [3], [10]], None)
    >>> centers = np.array([[0.0], [99.0]])  # no row is nearest to the second
    >>> reference.move_centers(X, weights, reference.assign(X, centers), centers).tolist()
    [[2.0], [10.0]]
    """
    k, members = len(centers), labels.copy()
    empty = np.flatnonzero(np.bincount(labels, weights, k) == 0)
    own = sq_distances(X, centers)[np.arange(len(X)), labels]
    far = [i for i in np.argsort(own, kind="stable")[::-1] if weights[i] > 0][: len(empty)]
    theirs = centers[labels[far]].astype(np.float64)
    rounding = 4 * np.finfo(np.float64).eps * np.abs(theirs)
    if (np.abs(X[far] - theirs) > rounding).any():
        members[far] = empty[: len(far)]

    totals = [sum(map(Fraction, weights[members == c])) for c in range(k)]
    heaviest = int(np.argmax([float(total) for total in totals]))
    sources = [c if totals[c] else heaviest for c in range(k)]
    means = [mean(X[members == c], weights[members == c]) for c in sources]
    if metric == "cosine":
        units = [direction(m, centers[c]) for m, c in zip(means, sources, strict=True)]
        return np.array(units, centers.dtype)
    return np.array(means, centers.dtype)
