"""K-means in plain Python and NumPy: slow, obvious, and the specification.

It shares no code with the rest of kmeansx, whose results must equal these bit for bit
on dense input. Centers are float32 if X is, and float64 otherwise. It checks no input.

Examples
--------
>>> from kmeansx import reference
>>> for step in reference.lloyd([[1], [2], [3], [10], [11], [12]], [[1], [2]]):
...     print(step.labels, step.centers.ravel())
[0 1 1 1 1 1] [1.  7.6]
[0 0 0 1 1 1] [ 2. 11.]
[0 0 0 1 1 1] [ 2. 11.]
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Step(NamedTuple):
    """One iteration of `lloyd`.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        Each row's nearest center, before the centers moved.
    centers : ndarray of shape (n_clusters, n_features)
        The centers after they moved.

    Examples
    --------
    >>> from kmeansx import reference
    >>> next(reference.lloyd([[1], [3], [10]], [[0], [9]])).centers.tolist()
    [[2.0], [10.0]]
    """

    labels: Array
    centers: Array


class Result(NamedTuple):
    """What `fit` found.

    Attributes
    ----------
    centers : ndarray of shape (n_clusters, n_features)
        The final centers.
    labels : ndarray of shape (n_samples,)
        The nearest of them to each row.
    inertia : float
        The weighted sum of squared distances to the nearest centers.
    n_iter : int
        The number of iterations.

    Examples
    --------
    >>> from kmeansx import reference
    >>> result = reference.fit([[1], [3], [10]], [[0], [9]])
    >>> result.inertia, result.n_iter
    (2.0, 2)
    """

    centers: Array
    labels: Array
    inertia: float
    n_iter: int


def sq_distances(X: ArrayLike, centers: ArrayLike) -> Array:
    """The squared distance from each row to each center, by float64 differences.

    The order of the additions is part of the definition, because it can break a near tie.
    Column j goes to running sum j % 8, and the eight sums are added in pairs. The last
    ``n_features % 8`` columns are then added one by one.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    centers : array-like of shape (n_clusters, n_features)
        The centers.

    Returns
    -------
    ndarray of shape (n_samples, n_clusters)
        The squared distances.

    Examples
    --------
    >>> from kmeansx import reference
    >>> reference.sq_distances([[0, 0]], [[3, 4], [1, 0]]).tolist()
    [[25.0, 1.0]]
    """
    gaps = np.asarray(X, np.float64)[:, None] - np.asarray(centers, np.float64)
    squares = list(np.moveaxis(gaps * gaps, 2, 0))
    whole = len(squares) // 8 * 8
    s = [sum(squares[chain:whole:8]) for chain in range(8)]
    total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    return np.asarray(sum(squares[whole:], total))


def assign(X: ArrayLike, centers: ArrayLike) -> Array:
    """Each row's nearest center; the lowest index on ties.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    centers : array-like of shape (n_clusters, n_features)
        The centers.

    Returns
    -------
    ndarray of shape (n_samples,)
        The labels.

    Examples
    --------
    >>> from kmeansx import reference
    >>> reference.assign([[1], [5], [9]], [[0], [10]]).tolist()
    [0, 0, 1]
    """
    labels: Array = sq_distances(X, centers).argmin(axis=1)
    return labels


def nearest(
    X: ArrayLike, centers: ArrayLike, n: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """Each row's `n` nearest centers: the nearest first, and the lowest index on ties.

    The order is that of the squares, before the root and its rounding.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    centers : array-like of shape (n_clusters, n_features)
        The centers. For cosine they have unit length, as those of a fit do.
    n : int, default=1
        How many centers to find for each row.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Returns
    -------
    distances : ndarray of shape (n_samples, n)
        Float32 if X and the centers both are, and otherwise float64.
    indices : ndarray of shape (n_samples, n)
        The numbers of the centers, as int32.

    Examples
    --------
    >>> from kmeansx import reference
    >>> distances, indices = reference.nearest([[5], [19]], [[0], [10], [20]], 2)
    >>> distances.tolist(), indices.tolist()
    ([[5.0, 5.0], [1.0, 9.0]], [[0, 1], [2, 1]])
    """
    squares = sq_distances(unit_rows(X) if metric == "cosine" else X, centers)
    indices = squares.argsort(axis=1, kind="stable")[:, :n]
    distances = np.sqrt(np.take_along_axis(squares, indices, axis=1))
    is_single = np.asarray(X).dtype == np.asarray(centers).dtype == np.float32
    return distances.astype(np.float32 if is_single else np.float64), indices.astype(np.int32)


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


def unit_rows(X: ArrayLike) -> Array:
    """Each row times the inverse of its length. A row of zeros stays as it is.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples, n_features)
        The rows at unit length, as float64.

    Examples
    --------
    >>> from kmeansx import reference
    >>> reference.unit_rows([[0, 4], [0, 0]]).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    rows = np.asarray(X, np.float64)
    lengths = np.sqrt(sq_distances(rows, np.zeros((1, rows.shape[1]))))
    return np.asarray(rows * (1 / np.where(lengths > 0, lengths, 1)))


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
    far = [i for i in np.argsort(-own, kind="stable") if weights[i] > 0][: len(empty)]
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


def prepare(
    X: ArrayLike, sample_weight: ArrayLike | None, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """Convert rows and weights to float64.

    For cosine, rows get unit length, and rows of zeros lose their weight.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    sample_weight : array-like of shape (n_samples,) or None
        How many times each row counts; with None, once.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Returns
    -------
    rows : ndarray of shape (n_samples, n_features)
        The rows to cluster.
    weights : ndarray of shape (n_samples,)
        Their weights.

    Examples
    --------
    >>> from kmeansx import reference
    >>> rows, weights = reference.prepare([[0, 4], [0, 0]], None, "cosine")
    >>> rows.tolist(), weights.tolist()
    ([[0.0, 1.0], [0.0, 0.0]], [1.0, 0.0])
    """
    rows = np.asarray(X, np.float64)
    weights = np.ones(len(rows)) if sample_weight is None else sample_weight
    if metric == "cosine":
        return unit_rows(rows), np.asarray(weights, np.float64) * rows.any(axis=1)
    return rows, np.asarray(weights, np.float64)


def lloyd(
    X: ArrayLike,
    start: ArrayLike,
    sample_weight: ArrayLike | None = None,
    max_iter: int = 300,
    tol: float = 1e-4,
    metric: str = "euclidean",
) -> Iterator[Step]:
    """Lloyd's iterations from `start`, until the labels or the centers settle.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    start : array-like of shape (n_clusters, n_features)
        The initial centers.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    max_iter : int, default=300
        The most iterations.
    tol : float, default=1e-4
        As for `kmeansx.KMeans`.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Yields
    ------
    Step
        The labels and the new centers of each iteration.

    Examples
    --------
    >>> from kmeansx import reference
    >>> [step.centers.tolist() for step in reference.lloyd([[1], [2], [10]], [[1], [2]])]
    [[[1.0], [6.0]], [[1.5], [10.0]], [[1.5], [10.0]]]
    """
    dtype = np.float32 if np.asarray(X).dtype == np.float32 else np.float64
    centers: Array = np.array(unit_rows(start) if metric == "cosine" else start, dtype)
    rows, weights = prepare(X, sample_weight, metric)
    counted = rows[weights > 0]
    enough = tol * (counted - counted[0]).var(axis=0).mean()  # a large mean would round
    previous = None
    for _ in range(max_iter):
        labels = assign(rows, centers)
        moved = move_centers(rows, weights, labels, centers, metric)
        yield Step(labels, moved)
        shift = np.square(moved.astype(np.float64) - centers).sum()
        if (previous is not None and (labels == previous).all()) or shift <= enough:
            return
        centers, previous = moved, labels


def fit(
    X: ArrayLike,
    start: ArrayLike,
    sample_weight: ArrayLike | None = None,
    max_iter: int = 300,
    tol: float = 1e-4,
    metric: str = "euclidean",
) -> Result:
    """Run `lloyd` to its end, and label the rows by the final centers.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    start : array-like of shape (n_clusters, n_features)
        The initial centers.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    max_iter : int, default=300
        The most iterations.
    tol : float, default=1e-4
        As for `kmeansx.KMeans`.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Returns
    -------
    Result
        The centers, labels, inertia and number of iterations.

    Examples
    --------
    >>> from kmeansx import KMeans, reference
    >>> X, start = [[1], [2], [10]], [[1], [2]]
    >>> reference.fit(X, start).inertia, KMeans(2, init=start).fit(X).inertia_
    (0.5, 0.5)
    """
    steps = list(lloyd(X, start, sample_weight, max_iter, tol, metric))
    centers, (rows, weights) = steps[-1].centers, prepare(X, sample_weight, metric)
    inertia = math.fsum(weights * sq_distances(rows, centers).min(axis=1))
    return Result(centers, assign(rows, centers), inertia, len(steps))


def kmeans_plusplus(
    X: ArrayLike,
    k: int,
    random: np.random.RandomState,
    sample_weight: ArrayLike | None = None,
    n_trials: int | None = None,
    metric: str = "euclidean",
) -> list[int]:
    """The rows that greedy k-means++ picks.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    k : int
        The number of rows to pick.
    random : RandomState
        The source of the draws.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    n_trials : int, default=None
        Each row is the best of this many candidates; by default ``2 + int(log(k))``.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `kmeansx.KMeans`.

    Returns
    -------
    list of int
        The numbers of the rows, in the order in which they were picked.

    Examples
    --------
    >>> import numpy as np
    >>> from kmeansx import reference
    >>> reference.kmeans_plusplus([[1], [2], [10], [11]], 2, np.random.RandomState(0))
    [2, 1]
    """
    rows, weights = prepare(X, sample_weight, metric)
    chosen = [int(random.choice(len(rows), p=weights / weights.sum()))]
    nearest = sq_distances(rows, rows[chosen])[:, 0]
    while len(chosen) < k:
        # Draw candidates in proportion to weight * squared distance...
        running = np.cumsum(weights * nearest)
        targets = random.uniform(size=n_trials or 2 + int(math.log(k))) * running[-1]
        candidates = [np.argmax((running >= t) & (weights > 0)) for t in targets]
        # ...and keep the first of those that lower the inertia most, but for rounding.
        options = np.minimum(nearest, sq_distances(rows[candidates], rows))
        gains = np.array([math.fsum(weights * (nearest - option)) for option in options])
        best = np.argmax(gains >= gains.max() * (1 - 2.0**-44))
        chosen.append(int(candidates[best]))
        nearest = options[best]
    return chosen
