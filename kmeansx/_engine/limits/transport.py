"""The cheapest assignment that keeps the limits, for one set of centers after another."""

import math

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.limits.bounds import Bounds
from kmeansx._engine.limits.copies import find_depths
from kmeansx._engine.limits.market import Market
from kmeansx._engine.limits.shortlists import Shortlists
from kmeansx._engine.limits.sizes import Limits
from kmeansx._engine.rows import Rows
from kmeansx._engine.search.entry import shuffled
from kmeansx._typing import Doubles, Indices, Labels

#: What a row takes, beyond a plain fit.
LIMITED_BYTES = 300
#: The centers on a shortlist.
WIDTH = 4
#: Prices that are far off are first found on one row in this many, with lists as many times
#: wider, if that leaves this many rows for each cluster.
SAMPLE_STEP, MIN_SAMPLE_SIZE = 4, 2
#: Sizes are far off, or near enough for paths, at these multiples of a sample's error.
FAR, NEAR = 2, 0.25
#: Price steps give way to paths after this many turns that left this share of the errors.
MAX_SLOW_TURNS, SLOW = 4, 0.7
#: Lists double in width each time that paths have twice gone past them. With copies that is
#: usual, and so it takes this many times.
COPIES_PATIENCE = 8
#: The width for sizes that are far off, in clusters that are too small for a sample.
ROUGH_WIDTH = 32
#: A gap between prices of this many times the highest cost takes digits from the costs.
MAX_GAP = 64


class Transport:
    """It keeps its labels and prices, and goes on from them for the next centers."""

    centers: Doubles
    market: Market
    first_prices: Doubles  # the market's
    margins: Doubles  # at those prices, of the rows that are not on its lists
    swing: float  # how far the prices moved apart for the last centers

    def __init__(self, rows: Rows, limits: Limits, prices: Doubles, width: int = WIDTH) -> None:
        self.rows, self.limits, self.prices, self.width = rows, limits, prices, width
        self.labels: Labels = np.full(limits.n, -1, np.int32)
        self.bounds = Bounds(rows)
        #: If there are many copies of a row. Price steps would move them in a flood.
        self.depths: Indices | None = None
        #: About how far the sizes are off at the prices of a sample.
        self.sample_error = math.sqrt(limits.n * len(prices))

    def start(self, centers: Doubles, off: int) -> None:
        """`off` says about how far the sizes are off at the present prices."""
        self.centers = centers
        self._drop_market()
        width = self.width
        if self._is_far(off):
            self.prices = self._better_prices(off)
            width = width if self._has_sample() else max(width, ROUGH_WIDTH)
        self._list_all(width)
        if self.depths is None and (depths := find_depths(self.market.lists)) is not None:
            self.depths = self.market.lists.depths = depths
            self.market.lists.renew(np.flatnonzero(depths), self.prices)
            self.market.choose()
        self._solve()

    def follow(self, centers: Doubles) -> None:
        """Only rows near a boundary get lists, unless the prices then move far."""
        sizes = self.market.sizes
        self._drop_market()
        self.bounds.follow(self.centers, centers, self.labels, self.prices)
        self.centers, self.margins = centers, self.bounds.margins(self.labels, self.prices)
        members = np.flatnonzero(self.margins <= max(self.swing, self.margins.min()))
        held = sizes - np.bincount(self.labels[members], minlength=len(sizes))
        self._open_market(members, held, self.width)
        n_copies = 0 if self.depths is None else np.count_nonzero(self.depths)
        if self._is_far(self.market.off - 2 * int(n_copies)):  # they move at the least change
            self.start(centers, self.market.off)
        else:
            self._solve()

    def _is_far(self, off: int) -> bool:
        return off > min(FAR * self.sample_error, self.limits.n / 2)

    def _has_sample(self) -> bool:
        return self.limits.n >= SAMPLE_STEP * MIN_SAMPLE_SIZE * len(self.prices)

    def _better_prices(self, off: int) -> Doubles:
        n, k, prices = self.limits.n, len(self.prices), self.prices
        step = SAMPLE_STEP if self._has_sample() else 1
        picks, off = np.sort(shuffled(n, RandomState(0))[: n // step]), off // step
        rows, limits = self.rows.pick(picks), self.limits.scaled(len(picks))
        if prices.any():  # those of centers that have since jumped can be worse than none
            unpriced = limits.off(np.bincount(rows.nearest(self.centers), minlength=k))
            prices, off = (np.zeros(k), unpriced) if unpriced < off else (prices, off)
        if step == 1:
            return prices
        sample = Transport(rows, limits, prices, step * self.width)
        sample.start(self.centers, off)
        return sample.prices

    def _drop_market(self) -> None:
        """Before the next one, to keep the peak low."""
        vars(self).pop("market", None)

    def _list_all(self, width: int) -> None:
        self.margins = np.empty(self.limits.n)
        self._open_market(np.arange(self.limits.n), np.zeros(len(self.prices), np.int64), width)

    def _open_market(self, members: Indices, held: Indices, width: int) -> None:
        lists = Shortlists(self.rows, self.centers, min(width, len(held)), self.depths)
        lists.add(members, self.labels[members], self.prices)
        self.margins[members], self.first_prices = np.inf, self.prices
        self.market = Market(lists, self.limits, self.prices, held)

    def _solve(self) -> None:
        self._trade()
        if (closer := without_wide_gaps(self.prices, self.bounds.costs.max())) is not None:
            self.prices = closer
            self._drop_market()
            self._list_all(self.width)
            self._trade()

    def _trade(self) -> None:
        """Until the market is clear and no list needs mending. At worst, lists widen to k."""
        slow_turns, clearings, is_stepping = 0, 0, self.depths is None
        patience = 2 if self.depths is None else COPIES_PATIENCE
        while before := self.market.off:
            is_stepping = is_stepping and self.market.step_prices()
            slow_turns += self.market.off > SLOW * before
            if slow_turns >= MAX_SLOW_TURNS or self.market.off < NEAR * self.sample_error:
                is_stepping = False
            if not is_stepping:
                self.market.clear()
                clearings += 1
            self._mend_lists()
            if self.market.off and clearings and clearings % patience == 0:
                self._widen()
        self._record()

    def _mend_lists(self) -> None:
        """List the rows that an unlisted center may suit better at the market's prices."""
        market, lists = self.market, self.market.lists
        lists.floors -= (market.prices - self.prices).max()
        self.prices = market.prices
        rises = self.prices - self.first_prices
        if len(unsure := np.flatnonzero(lists.nets[0] > lists.floors)):
            lists.renew(unsure, self.prices)
        if len(new := np.flatnonzero(self.margins < (rises.max() - rises).take(self.labels))):
            lists.add(new, self.labels[new], self.prices)
            market.held = market.held - np.bincount(self.labels[new], minlength=len(rises))
            self.margins[new] = np.inf
        if len(unsure) or len(new):
            market.choose()

    def _widen(self) -> None:
        members, width = self.market.lists.members, self.market.lists.width
        self.labels[members] = self.market.lists.labels
        self._drop_market()
        self._list_all(2 * width)

    def _record(self) -> None:
        lists, rises = self.market.lists, self.prices - self.first_prices
        self.labels[lists.members], self.swing = lists.labels, rises.max() - rises.min()
        self.bounds.floors -= rises.max()
        self.bounds.record(lists, self.prices)


def without_wide_gaps(prices: Doubles, highest_cost: float) -> Doubles | None:
    """None if there are none. No row gains by crossing a gap as wide as the highest cost."""
    if np.abs(prices).max() <= MAX_GAP * highest_cost:
        return None
    levels, places = np.unique(np.append(prices, 0), return_inverse=True)
    if (gaps := np.diff(levels, prepend=levels[0])).max() <= MAX_GAP * highest_cost:
        return None
    levels = np.minimum(gaps, 2 * highest_cost).cumsum()
    closer: Doubles = (levels - levels[places[-1]])[places[:-1]]
    return closer
