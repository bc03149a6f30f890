"""Whether neighboring clusters are two groups, or one group that was cut in two.

The rows of two neighbors are placed on the line through their means. Two groups leave a
valley in the density along that line; the halves of one group meet at its peak, whatever
its shape or spread. Separation is the valley's depth in standard errors.
"""

import math
from itertools import pairwise

import numpy as np

from kmeansx._analysis.levels import Levels
from kmeansx._engine.merging import AllPairs
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Floating, Indices, Labels

#: Where the density is taken: from one mean, at 0, to the other, at 1.
STOPS = np.linspace(0, 1, 11)
#: The stops at which the valley may lie.
VALLEY = range(3, 8)
#: A row counts toward the stops within this distance, the less the farther they are.
BANDWIDTH = 0.25
#: Clusters of fewer rows have no density to speak of. They are set aside as strays, if
#: together they hold at most this share of the rows, and lie this many radii from the others.
MIN_ROWS, STRAY_SHARE, STRAY_RADII = 5, 0.05, 1.5
#: Within a cluster many valleys are tried, so one must be far beyond chance: this many
#: standard errors below this share of its peaks.
INNER_DEPTH, INNER_SHARE = 2.2, 0.5


def valley_depth(places: Doubles, weights: Doubles, share: float) -> float:
    """How far the density falls below a `share` of the lower of the peaks on either side."""
    counts = np.maximum(0, 1 - np.abs(places - STOPS[:, None]) / BANDWIDTH) * weights
    density = counts.sum(axis=1).tolist()
    at = density.__getitem__
    valley = min(VALLEY, key=at)
    peak = min(max(range(valley), key=at), max(range(valley + 1, len(STOPS)), key=at), key=at)
    high, low = density[peak], density[valley]
    scatter = (np.square(counts[peak]) + np.square(counts[valley])).sum()
    if not scatter:
        return 0.0
    # The square root of a count has a standard error of 1/2, however small the count.
    return (math.sqrt(share * high) - math.sqrt(low)) * math.sqrt(2 * (high + low) / scatter)


def neighbors(
    dists: Floating, labels: Labels, totals: Doubles, sq_gaps: Doubles
) -> set[tuple[int, int]]:
    """Each cluster with its nearest, strays aside. `dists` are from rows to the means."""
    is_stray = np.bincount(labels, minlength=len(totals)) < MIN_ROWS
    if totals[is_stray].sum() > STRAY_SHARE * totals.sum():
        is_stray[:] = False
    if is_stray.any():
        radii, few = np.zeros(len(totals)), is_stray[labels]
        np.maximum.at(radii, labels, dists[np.arange(len(labels)), labels])
        in_tail = (dists[few] < STRAY_RADII * radii)[:, ~is_stray].any(axis=1)
        is_stray[labels[few][in_tail]] = False
    kept = np.flatnonzero(~is_stray)
    nearest = kept[sq_gaps[np.ix_(kept, kept)].argmin(axis=1)]
    pairs = zip(kept.tolist(), nearest.tolist(), strict=True)
    return {(min(a, b), max(a, b)) for a, b in pairs if a != b}


def members_of(labels: Labels, k: int) -> list[Indices]:
    order, ends = labels.argsort(kind="stable"), np.bincount(labels, minlength=k).cumsum()
    return [order[start:end] for start, end in pairwise([0, *ends.tolist()])]


def sq_dists_left_out(
    dists: Floating, labels: Labels, weights: Doubles, totals: Doubles
) -> Doubles:
    """The squares of `dists`, with each row left out of the mean of its own cluster.

    A row pulls that mean toward itself, which in many dimensions would open a valley in
    pure noise. `dists` is overwritten.
    """
    own = totals[labels]
    rest = own - weights
    factors = np.divide(own, rest, out=np.ones(len(own)), where=rest > 0)
    dists[np.arange(len(labels)), labels] *= factors
    dists *= dists
    return np.asarray(dists, np.float64)


class Valleys:
    """Measures valleys on a sample of the rows.

    `labels` are those of the sample. `means` and `totals`, the weights of the clusters,
    are those of all rows.
    """

    def __init__(self, rows: Rows, weights: Doubles, max_k: int) -> None:
        self.rows, self.weights = rows, weights
        self.levels = Levels(rows, weights, max_k)

    def separation(
        self, labels: Labels, means: Doubles, totals: Doubles, sq_gaps: Doubles
    ) -> float:
        """The shallowest valley between neighbors; infinite if all but one are strays."""
        dists, members = self.rows.distances(means), members_of(labels, len(means))
        pairs = neighbors(dists, labels, totals, sq_gaps)
        sq_dists, depths = sq_dists_left_out(dists, labels, self.weights, totals), [math.inf]
        for a, b in pairs:
            both = np.concatenate([members[a], members[b]])
            leads = sq_dists[both, a] - sq_dists[both, b]
            depths.append(self._depth(both, leads, means[b] - means[a], sq_gaps[a, b], 1))
        return min(depths)

    def are_levels(
        self, labels: Labels, means: Doubles, totals: Doubles, sq_gaps: Doubles
    ) -> bool:
        """Whether some neighbors are just different levels of an independent column."""
        pairs = neighbors(self.rows.distances(means), labels, totals, sq_gaps)
        return any(self.levels.explain(means[[a, b]]) for a, b in pairs)

    def lie_within(
        self, labels: Labels, means: Doubles, totals: Doubles, owners: Labels
    ) -> bool:
        """Whether a valley is crossed as small clusters merge into their `owners`."""
        merger, members = AllPairs(means, totals), members_of(labels, len(means))
        apart, total = np.where(owners == owners[:, None], 0, np.inf), totals.sum()
        merger.rank_by(lambda clusters: merger.added_scatter(clusters) + apart[clusters])
        for _ in range(len(means) - len(np.unique(owners))):
            a, b = merger.cheapest()
            sizes = len(members[a]), len(members[b])
            both = members[a] = np.concatenate([members[a], members[b]])
            if min(sizes) >= MIN_ROWS:
                ends, sides = merger.centers[[a, b]], np.arange(2, dtype=np.int32).repeat(sizes)
                dists = self.rows.pick(both).distances(ends)
                pair_totals = merger.weights[[a, b]] * total
                left, right = sq_dists_left_out(dists, sides, self.weights[both], pair_totals).T
                line, sq_gap = ends[1] - ends[0], merger.gaps[a, b]
                depth = self._depth(both, left - right, line, sq_gap, INNER_SHARE)
                if depth >= INNER_DEPTH and not self.levels.explain(ends):
                    return True
            merger.merge(a, b)
        return False

    def _depth(
        self, members: Indices, leads: Doubles, line: Doubles, sq_gap: float, share: float
    ) -> float:
        """`leads` are the squared distances to the line's start, less those to its end."""
        places = 0.5 + (leads / 2 + self.levels.spread(members, line)) / (sq_gap or math.inf)
        return valley_depth(places, self.weights[members], share)
