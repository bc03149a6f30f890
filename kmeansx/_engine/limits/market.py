"""Prices at which rows keep the limits, if they may go only to their listed centers."""

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.limits.shortlists import Shortlists
from kmeansx._engine.limits.sizes import Limits
from kmeansx._typing import Doubles, Indices

TINY = float(np.finfo(np.float64).tiny)
#: Prices may be off by this share of a usual margin.
ROUNDING = 2.0**-44
#: For each cluster, this many rows tell its rate.
PROBED_ROWS = 32

#: A price steps by this share of its rate. That is then multiplied by the first factor while
#: the cluster errs to one side, and by the second when it changes sides.
FIRST_PACE, FASTER, SLOWER = 0.8, 1.25, 0.5
#: A step costs as much as this many paths, and one more for so many listed centers. With this
#: many clusters, a path costs twice as much.
PATHS_PER_STEP, LISTED_PER_PATH, MANY_CLUSTERS = 40, 2000, 100
#: Steps end after this many in a row that were not worth their cost.
MAX_IDLE_STEPS = 3
#: Prices are pinned if those at the end of their radius have this share of the errors.
PINNED_SHARE = 0.05

#: Paths may use about this many of a cluster's moves, two more for each row that it is off, and
#: a share of this many for all clusters.
MIN_MOVES, SHARED_MOVES = 12, 1000
#: That reach grows by this factor in each try, and after this many tries it has no end.
REACH_GROWTH, MAX_TRIES = 3, 16
#: Clusters get exits after this many tries in a row that found no way out of them.
TRIES_BEFORE_EXITS = 3


class Market:
    """`off` counts the rows that clusters have too many or too few, for their prices."""

    def __init__(
        self, lists: Shortlists, limits: Limits, prices: Doubles, held: Indices
    ) -> None:
        """`held` counts each cluster's rows that are not on the lists."""
        self.lists, self.limits, self.prices, self.held = lists, limits, prices, held
        self.min_gain = TINY
        self.choose()
        self.rates = self._find_rates()
        #: How far steps may take each price. At first that is about where the lists end.
        self.radius = self.rates * (limits.n / len(prices))

    def choose(self) -> None:
        self.sizes = self.held + self.lists.choose(self.prices, self.min_gain)
        self.errors = self.limits.quotas(self.prices, self.sizes) - self.sizes
        self.off = int(np.abs(self.errors).sum())

    def step_prices(self) -> bool:
        """That moves many rows at once, but does not end exactly at the limits.

        Returns whether the prices are pinned, and would go on with new lists.
        """
        paths = PATHS_PER_STEP + self.lists.costs.size / LISTED_PER_PATH
        worth = paths / (1 + len(self.prices) / MANY_CLUSTERS)
        if self.off <= 2 * worth:
            return False
        low, high = self.prices - self.radius, self.prices + self.radius
        least, best, labels = self.off, self.prices, self.lists.labels.copy()
        paces, idle = FIRST_PACE * self.rates, 0
        while least > 2 * worth and idle < MAX_IDLE_STEPS:
            signs = np.sign(self.errors)
            self.prices = self.limits.stepped(self.prices, self.sizes, paces).clip(low, high)
            self.choose()
            paces *= np.array([1, FASTER, SLOWER]).take(signs * np.sign(self.errors))
            idle = 0 if self.off < least - worth else idle + 1
            if self.off < least:
                least, best = self.off, self.prices
        if best is not self.prices:
            self.prices, self.lists.labels = best, labels  # only the labels part tied rows
            self.choose()
        is_pinned = (best <= low) | (best >= high)
        self.radius[is_pinned] *= 2
        return bool(np.abs(self.errors[is_pinned]).sum() > PINNED_SHARE * self.off)

    def clear(self) -> None:
        """End exactly at the limits, by shortest paths.

        A path must be within reach: a long one would take the prices far past where unlisted
        centers matter. Where there is none, the reach grows, and then the lists get exits.
        It ends, since at worst all centers are listed and within reach.
        """
        shared = (SHARED_MOVES + 2 * self.off) / len(self.prices)
        reach = self.rates * (MIN_MOVES + shared + 2 * np.abs(self.errors))
        tries = failures = 0
        while before := self.off:
            is_enclosed = self._augment(reach)
            tries, failures = tries + 1, failures + 1 if is_enclosed.any() else 0
            if not self.off:
                return
            least = reach.mean() / 16 if tries < MAX_TRIES else np.inf
            reach = np.maximum(REACH_GROWTH * reach, least)
            if failures >= TRIES_BEFORE_EXITS:
                depth = 2 ** (failures - TRIES_BEFORE_EXITS)
                margins = self.lists.add_exits(is_enclosed, self.prices, depth)
                rank = min(self.off, len(margins) - 1)
                reach[is_enclosed] += max(0, np.partition(margins, rank)[rank])
                self.choose()
            elif not failures and tries > 1 and self.off >= before:
                # Near a price of 0, the rounding of other prices can undo tied rows' moves.
                least = ROUNDING * float(np.median(self.radius))
                self.min_gain = max(least, self.min_gain * (2 if tries > MAX_TRIES else 1))

    def _augment(self, reach: Doubles) -> NDArray[np.bool_]:
        """Returns the clusters from which no path led on."""
        lists, limits, is_enclosed = self.lists, self.limits, np.zeros(len(reach), bool)
        self.prices = limits.leveled(self.prices)
        quotas = limits.quotas(self.prices, self.sizes)
        counts = np.array([limits.least, limits.most, self.sizes, quotas])
        results = self.prices, lists.labels, is_enclosed.view(np.uint8)
        _core.augment(lists.centers, lists.costs, counts, reach, *results)
        self.prices = limits.leveled(self.prices)  # a common offset would hide the costs
        self.choose()
        return is_enclosed

    def _find_rates(self) -> Doubles:
        """By how much each cluster's price must change to win or lose a row, roughly."""
        lists, k = self.lists, len(self.prices)
        step = 1 + len(lists.labels) // (PROBED_ROWS * k)
        margins = lists.nets[1, ::step] - lists.nets[0, ::step]
        typical = np.partition(margins, middle := len(margins) // 2)[middle]
        near = lists.centers[::step, :2].ravel()
        totals = np.bincount(near, margins.repeat(2), k) + typical
        counts = np.bincount(near, minlength=k) + 1
        rates: Doubles = (
            totals / counts / np.maximum(counts * (step / 2), len(lists.labels) / k)
        )
        return rates
