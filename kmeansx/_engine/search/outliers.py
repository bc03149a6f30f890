"""How much more a row counts for lying far out. A search must not miss such rows.

A row's level is the power of two just above its squared distance from the bulk. Levels can be
counted exactly, however the rows are divided among blocks.
"""

import bisect
import math

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices

#: Rows that tell where the bulk lies.
PROBED_ROWS = 64
#: Far rows may add this share to those that are taken.
MAX_EXTRA = 0.25
DOUBLES = np.finfo(np.float64)
N_LEVELS = DOUBLES.maxexp - DOUBLES.minexp + 1


def probe(n: int) -> Indices:
    return np.unique(np.arange(PROBED_ROWS, dtype=np.int64) * n // PROBED_ROWS)


def bulk_mean(probed: Rows) -> Doubles:
    """Without the farthest quarter, since one giant would pull the mean away from all."""
    probed = probed.pick(np.arange(probed.shape[0]), weighted=False)
    order = probed.sq_dists_from(probed.summary.mean).argsort(kind="stable")
    return probed.pick(order[: len(order) - len(order) // 4]).summary.mean


def levels_of(rows: Rows, bulk: Doubles) -> NDArray[np.intc]:
    sq_dists = rows.sq_dists_from(bulk).clip(DOUBLES.tiny, DOUBLES.max)
    levels: NDArray[np.intc] = np.frexp(sq_dists)[1] - DOUBLES.minexp
    return levels


def count_levels(levels: NDArray[np.intc]) -> Indices:
    return np.bincount(levels, minlength=N_LEVELS)


def boosts_by_level(counts: Indices, share: float) -> Doubles:
    """For taking that share of the rows: 1 for most, and by squared distance for far ones.

    A row that is sure to be taken costs no more for being farther still. So the largest
    outliers do not hide the lesser ones.
    """

    def boosts(unit: int) -> Doubles:
        powers: Doubles = np.ldexp(1.0, (np.arange(N_LEVELS) - unit).clip(-60, 60))
        return powers

    def is_affordable(unit: int) -> bool:
        return math.fsum(counts[used] * boosts(unit)[used].clip(0, 1 / share)) <= budget

    used, budget = np.flatnonzero(counts), MAX_EXTRA * int(counts.sum())
    return boosts(bisect.bisect(range(N_LEVELS), False, key=is_affordable)).clip(1, None)
