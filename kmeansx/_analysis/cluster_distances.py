"""Each row's summed distance to its own cluster, and least mean distance to another."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from kmeansx._engine.sums import Sums
from kmeansx._input.sparse import issparse, only_columns, used_columns
from kmeansx._typing import Doubles, Floating, Indices, Labels, Matrix

type Metric = str | Callable[..., float]
#: For a slice of the rows, their summed distances to each cluster.
type Totals = Callable[[slice], Doubles]

ALIASES = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}
BOOLEAN_METRICS = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
METRICS = [
    *("euclidean", "sqeuclidean", "cosine", "precomputed", *ALIASES),
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "hamming"),
    *("mahalanobis", "minkowski", "seuclidean", *BOOLEAN_METRICS),
]
#: The most distances, or densified values, held at once.
BLOCK_VALUES = 1 << 19
#: A tile of distances stays in the cache, and repays packing its band.
BAND_ROWS, TILE_ROWS = 192, 2304
#: Wide dense rows are not packed, and a thin band measures few pairs twice.
WIDE_BAND_ROWS = 16


def own_and_nearest(
    X: Matrix, labels: Labels, sizes: Indices, metric: Metric, options: dict[str, Any]
) -> tuple[Doubles, Doubles]:
    metric = ALIASES.get(metric, metric) if isinstance(metric, str) else metric
    if (
        metric in ("euclidean", "sqeuclidean", "cosine")
        and issparse(X)
        and X.nnz
        and not options
    ):
        X = only_columns(X, used_columns(X))  # empty ones would only slow the means
    if metric in ("sqeuclidean", "cosine") and not options:
        return squared_sums(Rows(X, spherical=metric == "cosine"), labels, sizes)
    order, starts = np.argsort(labels, kind="stable"), np.r_[0, np.cumsum(sizes)]
    if metric == "euclidean" and not options:
        sums = np.empty((2, len(labels)))
        sums[:, order] = euclidean_sums(X[order], labels[order], starts)
        return sums[0], sums[1]
    measure = None if metric == "precomputed" else scipy_distances(X, metric, options)

    def totals(block: slice) -> Doubles:
        dists = measure(block) if measure else dense(X[block])
        sums: Doubles = np.add.reduceat(dists.take(order, 1), starts[:-1], 1, np.float64)
        return sums

    return reduce_blocks(totals, labels, sizes, max(X.shape))


def euclidean_sums(X: Matrix, labels: Labels, starts: Indices) -> Doubles:
    """For rows sorted by cluster. Each band of them meets itself and the rows after it."""
    n = len(labels)
    if not isinstance(X, np.ndarray):
        X = X.astype(np.float64, copy=False)
    rows = Rows(X)
    rows.summary.check_scale()
    # The distances between floats may lie outside the range of floats.
    dtype = rows.dtype if 1e-20 < rows.summary.largest < 1e30 else np.float64
    sums = np.zeros((3, n))
    sums[2] = np.inf
    band_rows = BAND_ROWS * (2 if rows.is_sparse else 1)
    if not rows.is_sparse and X.shape[1] > _core.WIDE_COLUMNS:
        band_rows = WIDE_BAND_ROWS
    for band_start in range(0, n, band_rows):
        measure = distances_to(X[band_start : band_start + band_rows], dtype)
        for first in range(band_start, n, TILE_ROWS):
            tile = Rows(measure(Rows(X[first : first + TILE_ROWS])))
            _core.tally_tile(tile.core, first, band_start, labels, starts, sums)
    return sums[1:]


def distances_to(band: Matrix, dtype: type) -> Callable[[Rows], Floating]:
    if isinstance(band, np.ndarray):
        points = band.astype(np.float64, copy=False)
        return lambda rows: rows.distances(points, dtype)
    sides = Rows(band).core, Rows(band.T.tocsr()).core

    def measure(rows: Rows) -> Floating:
        dists = np.empty((rows.shape[0], band.shape[0]))
        _core.pair_sparse(rows.core, *sides, dists)
        return dists

    return measure


def reduce_blocks(
    totals: Totals, labels: Any, sizes: Any, width: int, starts: Any = (0,)
) -> tuple[Doubles, Doubles]:
    """`width` is how many values `totals` holds for each row.

    `labels` may have a row for each of several fits, whose clusters begin at these `starts`.
    """
    own, nearest = np.empty((2, *labels.shape))
    step = max(16, BLOCK_VALUES // width)
    for start in range(0, labels.shape[-1], step):
        block = slice(start, start + step)
        sums = totals(block)
        cells = np.arange(len(sums)), labels[..., block]
        own[..., block], sums[cells] = sums[cells], np.inf
        nearest[..., block] = np.minimum.reduceat(sums / sizes, starts, axis=1).T
    return own, nearest


def silhouettes_of(own_sums: Doubles, nearest: Doubles, others: Any) -> Doubles:
    """`others` is the weight of the rest of each row's cluster. A row on its own gets 0."""
    own = own_sums / np.where(others > 0, others, 1)
    larger, values = np.maximum(own, nearest), np.zeros(own.shape)
    is_defined = (others > 0) & (larger > 0) & (larger < np.inf)
    np.divide(nearest - own, larger, out=values, where=is_defined)
    return values


def squared_sums(rows: Rows, labels: Labels, sizes: Indices) -> tuple[Doubles, Doubles]:
    """The means of wide rows are large, and so the clusters are taken a few at a time."""
    if not rows.spherical:
        rows.summary.check_scale()
    own, nearest = np.zeros(len(labels)), np.full(len(labels), np.inf)
    step = max(16, BLOCK_VALUES // rows.shape[1])
    for first in range(0, len(sizes), step):
        counts = sizes[first : first + step]
        is_taken = (first <= labels) & (labels < first + step)
        places = np.where(is_taken, labels - first, -1).astype(np.int32)
        totals = squared_totals(rows, places, counts)
        sums, means = reduce_blocks(totals, places, np.append(counts, 1), len(counts))
        own[is_taken], nearest = sums[is_taken], np.minimum(nearest, means)
    return own, nearest


def squared_totals(rows: Rows, labels: Labels, sizes: Indices) -> Totals:
    """Squared distances to a cluster add up to size * |x - mean|^2 + its scatter.

    Between unit rows they are twice the cosine distance. A row of zeros, which has no
    weight, is at cosine distance 1 from every other row. Rows of the label -1 get a last,
    infinite total for their own.
    """
    k, d = len(sizes), rows.shape[1]
    sums = Sums.of(rows, labels, MemorySource(rows).grid, k)
    means, counts, *_ = sums.means(np.zeros((k, d)), np.float64)
    is_zero = np.zeros(len(labels), bool) if rows.weights is None else rows.weights == 0
    members = np.flatnonzero((labels >= 0) & ~is_zero)
    sq_gaps = rows.pick(members).sq_dists(means, labels[members]) if len(members) else None
    scatter = np.bincount(labels[members], sq_gaps, k)

    def totals(block: slice) -> Doubles:
        dists = rows.subset(block, weighted=False).distances(means)
        sums = np.full((len(dists), k + 1), np.inf)
        sums[:, :k] = np.square(dists) * counts + (scatter + 2 * (sizes - counts))
        zeros = np.flatnonzero(is_zero[block])
        sums[zeros, :k] = 2 * sizes
        sums[zeros, labels[block][zeros]] -= 2
        return sums

    return totals


def dense(X: Matrix) -> Matrix:
    return X if isinstance(X, np.ndarray) else X.toarray()


def scipy_distances(
    X: Matrix, metric: Metric, options: dict[str, Any]
) -> Callable[[slice], Doubles]:
    """From a slice of the rows to all of them."""
    from scipy.spatial.distance import cdist  # slow to import

    # Left to itself, cdist would estimate these from each block anew.
    if metric == "seuclidean" and "V" not in options:
        options = {**options, "V": np.var(dense(X), axis=0, ddof=1, dtype=np.float64)}
    if metric == "mahalanobis" and "VI" not in options:
        options = {**options, "VI": np.linalg.inv(np.atleast_2d(np.cov(dense(X).T))).T}
    if metric in BOOLEAN_METRICS:
        X = X.astype(bool)
    step = max(1, BLOCK_VALUES // X.shape[1])

    def measure(block: slice) -> Doubles:
        some = dense(X[block])
        parts = (dense(X[start : start + step]) for start in range(0, X.shape[0], step))
        dists = np.hstack([cdist(some, part, metric, **options) for part in parts])
        np.fill_diagonal(dists[:, block], 0)
        return dists

    return measure
