"""The course of a search: clusters grow by splits, and rounds of moves improve them."""

import math

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.rows import Rows
from kmeansx._engine.search.entry import plan_entry
from kmeansx._engine.search.partition import BlurredError, Partition
from kmeansx._typing import Doubles, Floating, Labels, Tick

#: K-means++ draws this many clusters at most, and each step of growth multiplies them.
FIRST_CLUSTERS, GROWTH = 16, 1.75
#: It draws this many more for each giant, since lesser ones follow.
CLUSTERS_PER_GIANT = 8
#: Single rows move the means of small clusters most. So a search starts with this many rows
#: for each cluster, and each round doubles them.
FIRST_SIZE = 32
#: A row's entry costs a score for each cluster. So if there will be many, rows enter while
#: there are few, up to this many for each that is to come.
MANY_CLUSTERS, FEW_CLUSTERS, EARLY_SIZE = 1024, 200, 256
#: The boldness of the one sweep after each step of growth, the last of which is round 1.
GROWING = [2.0]
#: Other rounds cool down from this boldness to 1; from more for clusters above this size.
SWEEPS, BOLDNESS, BOLD_SIZE = 5, 3.5, 64
#: A split is worth more than it gains at once, since its neighbors then give way.
EAGERNESS = 1.6
#: Of a cluster. Half as many serve growth, rows that have shortlists, and few clusters.
NEIGHBORS = 64
#: If this share of some probed rows cannot reach their best other cluster, all get shortlists.
PROBED_ROWS, MAX_MISSES, SHORTLIST = 1000, 0.06, 8


class Search:
    """Its methods raise `BlurredError` for rows that it cannot tell apart."""

    def __init__(self, rows: Rows, k: int, random: RandomState) -> None:
        self.k, self.random, self.n_rounds = k, random, 0
        self.order, self.n_giants = plan_entry(rows, FIRST_SIZE * k, random)
        weights = np.ones(1) if rows.weights is None else rows.weights[self.order]
        is_even = bool(weights.min() == weights.max())
        self.weight_unit = 2.0**rows.exponent * (float(weights[0]) if is_even else 1)
        self.rows = rows.pick(self.order, weighted=not is_even)

    @property
    def share_entered(self) -> float:
        return len(self.partition.labels) / len(self.order)

    def grow(self, tick: Tick | None) -> None:
        """Start from a few clusters.

        A split frees one giant at a time, and a sample that favors them misses the bulk. So
        for giants, k-means++ draws more clusters, and from all rows.
        """
        steps = [self.k]
        while steps[0] > FIRST_CLUSTERS + CLUSTERS_PER_GIANT * self.n_giants:
            steps.insert(0, math.ceil(steps[0] / GROWTH))
        first = self.rows if self.n_giants else self._first(FIRST_SIZE * FIRST_CLUSTERS)
        self._open(first.nearest(plusplus(first, steps[0], self.random)), steps[0])
        for k in steps[1:]:
            is_early = self.k > MANY_CLUSTERS and k > FEW_CLUSTERS
            self.partition.extend(EARLY_SIZE * self.k if is_early else FIRST_SIZE * k)
            self._fill(k)
            if k < self.k:
                self._sweep_hastily()
            if tick:
                tick(k, self.k)
        if len(steps) == 1:
            self.partition.find_splits()

    def start_at(self, centers: Doubles) -> None:
        self._open(self.rows.nearest(centers), self.k)
        self.partition.find_splits()

    def go_on_from(self, labels: Labels) -> None:
        self._open(labels[self.order], self.k)

    def run_round(self, forced: int = 0) -> float:
        """Returns roughly the inertia of the rows that have entered, in the sketch's units."""
        self.n_rounds += 1
        if self.n_rounds == 1:
            return self._sweep_hastily()
        partition = self.partition
        partition.extend((3 if self.share_entered > 1 / 3 else 2) * len(partition.labels))
        partition.relocate(EAGERNESS, forced)
        self._link(NEIGHBORS // 2 if partition.shortlists.size else NEIGHBORS)
        if self._share_of_misses() > MAX_MISSES:
            partition.shortlists = partition.survey(np.arange(len(partition.labels)), SHORTLIST)
        size = max(1, len(partition.labels) / self.k / BOLD_SIZE)
        first = BOLDNESS * math.sqrt(math.sqrt(size))  # roots round alike everywhere
        cooling = [1 + (first - 1) * left / (SWEEPS - 1) for left in reversed(range(SWEEPS))]
        return partition.sweep(cooling, self.random)

    def let_all_enter(self) -> None:
        self.partition.extend(len(self.order))

    def in_own_units(self, inertia: float) -> float:
        return inertia * self.partition.sq_unit * self.weight_unit

    def centers(self, labels: Labels) -> Doubles:
        """Of the rows themselves, for labels that the partition has had."""
        rows = self._first(len(labels))
        means = np.zeros((self.k, rows.shape[1]))
        centers: Floating = means.astype(rows.dtype)
        _core.absorb(
            rows.core, 1, labels, means, np.zeros(self.k), Rows(centers).core, rows.spherical
        )
        means = centers.astype(np.float64, copy=False)
        if rows.spherical:  # the rows of a cluster may cancel, and leave it no direction
            for cluster in np.flatnonzero(~means.any(axis=1)):
                member = np.flatnonzero(labels == cluster)[:1]
                means[cluster] = rows.take(member).astype(rows.dtype)
        return means

    def _first(self, count: int) -> Rows:
        return self.rows if count >= len(self.order) else self.rows.pick(np.arange(count))

    def _open(self, labels: Labels, k: int) -> None:
        self.partition = Partition(self.rows, labels, k)
        self._fill(k)

    def _fill(self, k: int) -> None:
        """Rows that are yet to enter may be the only ones that differ."""
        try:
            self.partition.grow(k)
        except BlurredError:
            if self.share_entered == 1:
                raise
            self.let_all_enter()
            self.partition.grow(k)

    def _sweep_hastily(self) -> float:
        self._link(NEIGHBORS // 2)
        return self.partition.sweep(GROWING, self.random)

    def _link(self, count: int) -> None:
        """In few columns, few clusters can touch one."""
        d = self.rows.shape[1]
        self.partition.link(min(count, 8 + 2 * d, max(NEIGHBORS // 2, self.k // 3)))

    def _share_of_misses(self) -> float:
        partition = self.partition
        if not partition.may_gain_by_shortlists:
            return 0
        rows = np.arange(min(PROBED_ROWS, len(partition.labels)))
        own, (first, second) = partition.labels[rows], partition.survey(rows, 2).T
        reach = np.hstack([partition.neighbors[own], partition.shortlists[rows]])
        wanted = np.where(first == own, second, first)
        return float((reach != wanted[:, None]).all(axis=1).mean())
