"""Merges clusters in pairs, by what that adds to the scatter (Ward 1963)."""

from collections.abc import Callable

import numpy as np

from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices

#: For some clusters, the cost of merging each with every cluster.
type Costs = Callable[[Indices], Doubles]


def sq_gaps(centers: Doubles) -> Doubles:
    """The exact squared distances between centers; infinite from one to itself."""
    rows = Rows(centers)
    gaps: Doubles = np.array([rows.sq_dists_from(center) for center in centers])
    np.fill_diagonal(gaps, np.inf)
    return gaps


class AllPairs:
    """Clusters that are merged one pair at a time. Their weights add up to 1.

    Each knows its cheapest partner, so a merge takes about k steps, and not k squared.
    """

    def __init__(self, centers: Doubles, totals: Doubles) -> None:
        self.centers, self.weights = centers.copy(), np.maximum(totals / totals.sum(), 1e-300)
        self.is_left = np.ones(len(totals), bool)  # not merged into another
        self.rows = Rows(self.centers)  # a view, which follows the merges
        self.gaps = sq_gaps(centers)
        self.partners, self.least = (
            np.zeros(len(totals), np.int64),
            np.full(len(totals), np.inf),
        )

    def added_scatter(self, clusters: Indices) -> Doubles:
        own, others = self.weights[clusters, None], self.weights
        costs: Doubles = self.gaps[clusters] * own * (others / (own + others))
        return costs

    def rank_by(self, costs: Costs) -> None:
        """A pair's cost must depend on its two clusters alone, until the next call."""
        self.costs = costs
        self._find_partners(np.flatnonzero(self.is_left))

    def cheapest(self) -> tuple[int, int]:
        one = int(self.least.argmin())
        first, second = sorted([one, int(self.partners[one])])
        return first, second

    def merge(self, kept: int, gone: int) -> None:
        centers, weights = self.centers, self.weights
        weights[kept] += weights[gone]
        centers[kept] += (centers[gone] - centers[kept]) * (weights[gone] / weights[kept])
        self.is_left[gone], self.least[gone] = False, np.inf
        gaps = np.where(self.is_left, self.rows.sq_dists_from(centers[kept]), np.inf)
        self.gaps[kept] = self.gaps[:, kept] = gaps
        self.gaps[gone] = self.gaps[:, gone] = self.gaps[kept, kept] = np.inf
        # Any other pair that is now cheaper has the merged cluster, which will name it.
        is_stale = (self.partners == kept) | (self.partners == gone)
        is_stale[kept] = True
        self._find_partners(np.flatnonzero(is_stale & self.is_left))

    def _find_partners(self, clusters: Indices) -> None:
        costs = self.costs(clusters)
        self.partners[clusters], self.least[clusters] = costs.argmin(axis=1), costs.min(axis=1)
