"""Searches that move single rows between clusters; the core does the work."""

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Labels

#: The most distances held at once.
BLOCK_VALUES = 1 << 21
SHORTLIST = 5
MOST_SWEEPS = 30
MOST_WORK = 5e7


def shortlists(rows: Rows, centers: Doubles, length: int) -> Labels:
    """Each row's `length` nearest centers, in index order."""
    n, k = rows.shape[0], len(centers)
    lists = np.empty((n, min(length, k)), np.int32)
    is_float = rows.dtype is np.float32 and np.array_equal(centers, centers.astype(np.float32))
    # Each block pays for a pass over the centers.
    step = max(BLOCK_VALUES // k, 256, rows.shape[1] // 4 if rows.is_sparse else 0)
    for start in range(0, n, step):
        block = rows if n <= step else rows.subset(slice(start, start + step), weighted=False)
        dists = block.distances(centers, np.float32 if is_float else np.float64)
        _core.shortlist(block.core, centers, dists, lists[start : start + step])
    return lists


def hartigan(rows: Rows, centers: Doubles, labels: Labels) -> Labels:
    labels, lists = labels.copy(), shortlists(rows, centers, SHORTLIST)
    _core.hartigan(rows.core, len(centers), rows.spherical, labels, lists, MOST_SWEEPS)
    return labels


def swaps(rows: Rows, k: int, labels: Labels, random: RandomState) -> Labels:
    n, d = rows.shape
    labels, seed = labels.copy(), int(random.randint(2**63, dtype=np.int64))
    work = min(6e4 * k + n * (600 + 25 * k), MOST_WORK) * 40 / (38 + d)
    _core.swap(rows.core, k, rows.spherical, labels, seed, 10 * k, work)
    return labels
