"""Rows go to centers."""

from __future__ import annotations

from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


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


def assign_within_limits(
    X: ArrayLike,
    centers: ArrayLike,
    size_min: ArrayLike,
    size_max: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> Array:
    """An assignment of the least inertia among those that keep size limits.

    The rows come one by one. Each joins a cluster, from which another row may move on, and
    so on, by the cheapest such chain that ends where there is room. Clusters below their
    least size come first. Where several assignments tie, kmeansx may give another.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    centers : array-like of shape (n_clusters, n_features)
        The centers.
    size_min, size_max : int or array-like of shape (n_clusters,)
        The least and the most rows in each cluster.
    sample_weight : array-like of shape (n_samples,), default=None
        What each row's squared distance is multiplied by. It counts as one row all the same.

    Returns
    -------
    ndarray of shape (n_samples,)
        The labels.

    Examples
    --------
    >>> from kmeansx import reference
    >>> reference.assign_within_limits([[1], [2], [3], [9]], [[0], [10]], 2, 2).tolist()
    [0, 0, 1, 1]
    """
    weights = np.reshape(1 if sample_weight is None else sample_weight, (-1, 1))
    costs = [list(map(Fraction, row)) for row in weights * sq_distances(X, centers)]
    k, labels = len(costs[0]), np.empty(0, int)
    for new, own in enumerate(costs):
        # For each cluster, the cheapest chain that ends there: its cost, and its moves.
        chains, known = [(own[c], {new: c}) for c in range(k)], None
        while chains != known:
            known = chains.copy()
            for (row, label), c in product(enumerate(labels), range(k)):
                cost, moves = chains[label]
                if (cost := cost + costs[row][c] - costs[row][label]) < chains[c][0]:
                    chains[c] = cost, moves | {row: c}
        sizes = np.bincount(labels, minlength=k)
        is_short = sizes < np.asarray(size_min)
        has_room = is_short if is_short.any() else sizes < np.asarray(size_max)
        _, moves = min(
            (chains[c] for c in np.flatnonzero(has_room)), key=lambda chain: chain[0]
        )
        labels = np.append(labels, -1)
        labels[list(moves)] = list(moves.values())
    return labels
