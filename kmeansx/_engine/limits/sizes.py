"""The limits on the clusters' sizes, and what they ask of prices."""

from typing import NamedTuple

import numpy as np

from kmeansx._typing import Doubles, Indices


class Limits(NamedTuple):
    """In rows, for each cluster. Some assignment of the `n` rows keeps them."""

    least: Indices
    most: Indices
    n: int

    def off(self, sizes: Indices) -> int:
        """How many rows the clusters have too many or too few."""
        return int(np.abs(sizes.clip(self.least, self.most) - sizes).sum())

    @property
    def are_alike(self) -> bool:
        return bool(np.ptp(self.least) == np.ptp(self.most) == 0)

    def matching(self, sizes: Indices) -> Indices:
        """An order of clusters with these sizes, in which the larger get the larger limits."""
        if self.are_alike or not self.off(sizes):
            return np.arange(len(sizes))
        wanted = np.clip(self.n / len(sizes), self.least, self.most)
        return sizes.argsort(kind="stable")[
            np.lexsort((self.most, self.least, wanted)).argsort()
        ]

    def scaled(self, n: int) -> Limits:
        """For a sample of that many rows."""
        return Limits(self.least * n // self.n, -(-self.most * n // self.n), n)

    def quotas(self, prices: Doubles, sizes: Indices) -> Indices:
        """The sizes that would be optimal. A cluster pays for rows only up to its least."""
        free = np.minimum(np.maximum(sizes, self.least), self.most)
        return np.where(prices > 0, self.least, np.where(prices < 0, self.most, free))

    def leveled(self, prices: Doubles) -> Doubles:
        """All shifted alike, which moves no row, so that the quotas can add up to n."""
        order = prices.argsort(kind="stable")
        room, spare = (self.most - self.least)[order].cumsum(), self.n - self.least.sum()
        first, last = room.searchsorted(spare), room.searchsorted(spare, "right")
        return prices - float(prices[order[np.clip(len(order) // 2, first, last)]])

    def stepped(self, prices: Doubles, sizes: Indices, rates: Doubles) -> Doubles:
        """One step of gradient ascent on the dual. `rates` are in prices per row."""
        paying = np.maximum(prices + rates * (self.least - sizes), 0)
        stepped: Doubles = paying + np.minimum(prices + rates * (self.most - sizes), 0)
        return stepped
