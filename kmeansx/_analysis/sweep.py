"""Fits for many k that share their rows, and start from each other's centers.

The sweep starts at twice the largest k and works down, each time merging the two clusters
that cost least to merge (Ward's rule). Spare centers make it unlikely that a small group
is missed, and merging then removes those that were not needed.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import RandomState
from scipy.special import entr

from kmeansx._engine.lloyd import Result, run_lloyd
from kmeansx._engine.merging import AllPairs
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.refine import refine
from kmeansx._engine.source import MemorySource
from kmeansx._model.starts import fit_start
from kmeansx._typing import Doubles, Indices

Fits = dict[int, Result]

#: The fit with spare centers only has to find the groups, not settle between them.
SPARE_ITERATIONS = 6
#: The likelihood's costs all shift as the scatter grows. Above this many clusters, the pairs
#: are ranked anew only once it has grown by this factor.
FEW_CLUSTERS, RANKING_GROWTH = 100, 1.1


def lost_likelihood(merger: AllPairs, d: int, scatter: float, clusters: Indices) -> Doubles:
    """For each row. A merge adds to the scatter, and saves some entropy of the labels."""
    own, others = merger.weights[clusters, None], merger.weights
    with np.errstate(over="ignore"):
        added = d / 2 * np.log1p(merger.added_scatter(clusters) / scatter)
    costs: Doubles = added - (entr(others) + entr(own) - entr(own + others))
    return costs


class Sweep:
    """Makes the fits. They are kept without labels, which would take n for each k."""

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
        seeds = self._seed(min(ks[-1] + 2, source.shape[0]))
        halves = self._halve(self._run_lloyd(seeds, SPARE_ITERATIONS))
        self.spare = self._run_lloyd(halves[: source.shape[0]], SPARE_ITERATIONS)

    def fit_all(self) -> Fits:
        """For each k the better of two fits: merged from the k above, and seeded anew."""
        fits, fit = {}, self.spare
        for k in reversed(self.ks):
            fit = self._merge_to(k, fit)
            if k > 1:
                fresh = self._run_lloyd(self._seed(k), self.max_iter)
                fit = fresh if fresh.inertia < fit.inertia else fit
            fits[k] = fit._replace(labels=None)
        return self._without_rises(fits)

    def with_fit(self, fits: Fits, fit: Result) -> Fits:
        """`fits` with this one in its place, and others made again to keep the order."""
        k = len(fit.centers)
        fits = fits | {k: fit}
        for below in reversed(self.ks[: self.ks.index(k)]):
            if fits[below].inertia >= fit.inertia:
                break
            fit = fits[below] = self._merge_to(below, self.labelled(fit))._replace(labels=None)
        return self._without_rises(fits)

    def likeliest(self) -> Result:
        """The fit of the lowest BIC on a path of merges that each lose least likelihood.

        The least inertia may halve a large group rather than part two small ones. The
        likelihood also pays for the labels, and so keeps large groups whole.
        """
        rows = self.source.rows
        merger, (n, d) = self._merger(self.spare), rows.shape
        total = n if rows.weights is None else math.ldexp(rows.weights.sum(), rows.exponent)
        scatter = self.spare.inertia / total
        center_cost = (d + 1) * math.log(n) / (2 * n)
        start, loss, least = self.spare.centers, 0.0, math.inf  # losses are per row
        ranked_at = 0.0
        for k in range(len(start) - 1, self.ks[0] - 1, -1) if scatter else ():
            if k <= FEW_CLUSTERS or scatter > RANKING_GROWTH * ranked_at:
                merger.rank_by(partial(lost_likelihood, merger, d, ranked_at := scatter))
            if merger.least.min() == math.inf:
                break
            kept, gone = merger.cheapest()
            loss += lost_likelihood(merger, d, scatter, np.array([kept]))[0, gone] - center_cost
            scatter += merger.added_scatter(np.array([kept]))[0, gone]
            merger.merge(kept, gone)
            if loss < least and k in self.ks:
                start, least = merger.centers[merger.is_left], loss
        return self._run_lloyd(start, self.max_iter)._replace(labels=None)

    def refined(self, fit: Result) -> Result:
        fit = refine(self.source, self.labelled(fit), self.random)
        return fit._replace(labels=None)

    def labelled(self, fit: Result) -> Result:
        return fit._replace(labels=self.source.rows.nearest(fit.centers))

    def _without_rises(self, fits: Fits) -> Fits:
        """Fit again, from the k below it, each k whose inertia is above that one's."""
        fits = dict(sorted(fits.items()))
        for below, k in pairwise(self.ks):
            lower = fits[below]
            if fits[k].inertia > lower.inertia:
                # Repeated centers start out empty, and so move to the farthest rows.
                start = lower.centers[np.arange(k) % below]
                fit = self._run_lloyd(start, self.max_iter)
                if fit.inertia > lower.inertia:  # by rounding alone
                    fit = lower._replace(centers=start)
                fits[k] = fit._replace(labels=None)
        return fits

    def _merge_to(self, k: int, fit: Result) -> Result:
        merger = self._merger(fit)
        merger.rank_by(merger.added_scatter)
        for _ in range(len(fit.centers) - k):
            merger.merge(*merger.cheapest())
        return self._run_lloyd(merger.centers[merger.is_left], self.max_iter)

    def _merger(self, fit: Result) -> AllPairs:
        totals = np.bincount(fit.labels, self.source.rows.weights, len(fit.centers))
        return AllPairs(fit.centers, totals.astype(np.float64))

    def _seed(self, k: int) -> Doubles:
        return plusplus(self.source.rows, k, self.random)

    def _halve(self, fit: Result) -> Doubles:
        """Two centers for each, a little toward and away from its farthest row.

        Seeding goes where the inertia is, and can leave two small groups with one center.
        """
        rows, k = self.source.rows, len(fit.centers)
        sq_dists = rows.sq_dists(fit.centers, fit.labels)
        if rows.weights is not None:
            sq_dists[rows.weights == 0] = 0
        largest, farthest = np.zeros(k), np.zeros(k, np.int64)
        np.maximum.at(largest, fit.labels, sq_dists)
        at_largest = np.flatnonzero(sq_dists == largest[fit.labels])
        np.maximum.at(farthest, fit.labels[at_largest], at_largest)
        nudges = (rows.take(farthest) - fit.centers) / 16
        return np.concatenate([fit.centers - nudges, fit.centers + nudges])

    def _run_lloyd(self, start: Doubles, max_iter: int) -> Result:
        return run_lloyd(self.source, fit_start(start, self.source), max_iter, self.tol)
