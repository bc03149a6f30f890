"""A start, and the two steps in turn."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kmeansx.reference._assignment import Array, assign, sq_distances, unit_rows
from kmeansx.reference._means import move_centers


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
