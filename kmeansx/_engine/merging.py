"""Merges clusters in pairs, by what that adds to the scatter (Ward 1963)."""

import numpy as np

from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles


def sq_gaps(centers: Doubles) -> Doubles:
    """The exact squared distances between centers; infinite from one to itself."""
    rows = Rows(centers)
    gaps: Doubles = np.array([rows.sq_dists_from(center) for center in centers])
    np.fill_diagonal(gaps, np.inf)
    return gaps


class AllPairs:
    """Clusters that are merged one pair at a time. Their weights add up to 1."""

    def __init__(self, centers: Doubles, totals: Doubles) -> None:
        self.centers, self.weights = centers.copy(), np.maximum(totals / totals.sum(), 1e-300)
        self.is_left = np.ones(len(totals), bool)  # not merged into another
        self.rows = Rows(self.centers)  # a view, which follows the merges
        self.gaps = sq_gaps(centers)

    def added_scatter(self) -> Doubles:
        own, others = self.weights[:, None], self.weights
        costs: Doubles = self.gaps * own * (others / (own + others))
        return costs

    def cheapest(self, costs: Doubles) -> tuple[int, int]:
        first, second = sorted(divmod(int(costs.argmin()), len(costs)))
        return first, second

    def merge(self, kept: int, gone: int) -> None:
        centers, weights = self.centers, self.weights
        weights[kept] += weights[gone]
        centers[kept] += (centers[gone] - centers[kept]) * (weights[gone] / weights[kept])
        self.is_left[gone] = False
        gaps = np.where(self.is_left, self.rows.sq_dists_from(centers[kept]), np.inf)
        self.gaps[kept] = self.gaps[:, kept] = gaps
        self.gaps[gone] = self.gaps[:, gone] = self.gaps[kept, kept] = np.inf
