"""Fits for many k that share their rows, and start from each other's centers.

The sweep starts above the largest k and works down, each time merging the two clusters
that cost least to merge (Ward's rule). Spare centers make it unlikely that a small group
is missed, and merging then removes those that were not needed.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.lloyd import Result
from kmeansx._engine.refine import refine
from kmeansx._engine.rows import Rows
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._engine.source import MemorySource
from kmeansx._estimators.base import fit_start
from kmeansx._estimators.kmeans import solve
from kmeansx._typing import Doubles

#: The fit with spare centers only has to find the groups, not settle between them.
SPARE_ITERATIONS = 10


def sq_gaps_from(centers: Rows, center: Doubles) -> Doubles:
    return centers.sq_dists(center[None], np.zeros(centers.shape[0], np.int32))


def sq_gaps(centers: Doubles) -> Doubles:
    """The exact squared distances between centers; infinite from one to itself."""
    rows = Rows(centers)
    gaps: Doubles = np.array([sq_gaps_from(rows, center) for center in centers])
    np.fill_diagonal(gaps, np.inf)
    return gaps


def merge_down(centers: Doubles, weights: Doubles, k: int) -> Doubles:
    centers, gaps = centers.copy(), sq_gaps(centers)
    weights = np.maximum(weights / weights.sum(), 1e-300)  # an empty cluster merges for free
    is_left = np.ones(len(centers), bool)
    for _ in range(len(centers) - k):
        costs = gaps / (1 / weights + 1 / weights[:, None])
        kept, gone = divmod(int(costs.argmin()), len(centers))
        weights[kept] += weights[gone]
        centers[kept] += (centers[gone] - centers[kept]) * (weights[gone] / weights[kept])
        is_left[gone] = False
        new_gaps = np.where(is_left, sq_gaps_from(Rows(centers), centers[kept]), np.inf)
        gaps[kept] = gaps[:, kept] = new_gaps
        gaps[gone] = gaps[:, gone] = gaps[kept, kept] = np.inf
    return centers[is_left]


class Sweep:
    """`fits` holds a result for each k, without its labels. Inertia never rises with k."""

    def __init__(
        self,
        source: MemorySource,
        ks: Sequence[int],
        max_iter: int,
        tol: float,
        random: RandomState,
    ) -> None:
        """`ks` ascend. `tol` is scaled by the variance, as in `KMeans`."""
        self.source, self.ks, self.random = source, ks, random
        self.max_iter, self.tol = max_iter, tol * source.summary.variance
        self.fits: dict[int, Result] = {}

        spare = min(ks[-1] * 3 // 2 + 4, source.shape[0])
        start = STRATEGIES["k-means++"](source.rows, spare, random, None)
        fit = self._descend(start, SPARE_ITERATIONS)
        for k in reversed(ks):
            weights = np.bincount(fit.labels, source.rows.weights, len(fit.centers))
            fit = self._descend(merge_down(fit.centers, weights.astype(float), k), max_iter)
            self.fits[k] = fit._replace(labels=None)
        self._flatten_rises()

    def labelled(self, k: int) -> Result:
        fit = self.fits[k]
        return fit._replace(labels=self.source.rows.nearest(fit.centers))

    def refine(self, k: int) -> None:
        fit = refine(self.source, self.labelled(k), self.max_iter, self.random)
        self.fits[k] = fit._replace(labels=None)
        self._flatten_rises()

    def _descend(self, start: Doubles, max_iter: int) -> Result:
        start = fit_start(start, self.source.dtype, self.source.spherical)
        return solve(self.source, start, max_iter, self.tol, verbose=0)

    def _flatten_rises(self) -> None:
        """Fit again, from the k below it, each k that ended above that one."""
        for below, k in pairwise(self.ks):
            lower = self.fits[below]
            if self.fits[k].inertia > lower.inertia:
                # Repeated centers start out empty, and so move to the farthest rows.
                start = lower.centers[np.arange(k) % below]
                fit = self._descend(start, self.max_iter)
                if fit.inertia > lower.inertia:  # by rounding alone
                    fit = lower._replace(centers=start)
                self.fits[k] = fit._replace(labels=None)
