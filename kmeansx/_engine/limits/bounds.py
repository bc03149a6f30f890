"""Bounds that spare most rows a shortlist once the centers move little (Hamerly 2010)."""

import numpy as np

from kmeansx._engine.limits.shortlists import Shortlists
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Labels

#: Covers the rounding of the bounds, and the tolerance of the costs that they come from.
SLACK = 2.0**-36


class Bounds:
    def __init__(self, rows: Rows) -> None:
        n = rows.shape[0]
        self.root_weights = 1.0 if rows.weights is None else np.sqrt(rows.weights)
        #: No less than each row's cost, and no more than its net cost at any other center.
        self.costs, self.floors = np.zeros(n), np.full(n, -np.inf)

    def record(self, lists: Shortlists, prices: Doubles) -> None:
        highest = prices + SLACK * np.abs(prices)
        self.costs[lists.members] = np.abs(lists.nets[0] + highest.take(lists.labels))
        self.floors[lists.members] = np.minimum(lists.floors, lists.nets[1])

    def follow(self, old: Doubles, new: Doubles, labels: Labels, prices: Doubles) -> None:
        """The centers have moved.

        With the top price added, a net cost is a squared distance in one more column. So its
        root falls by no more than the center has moved.
        """
        drifts = np.sqrt(Rows(new).sq_dists(old, np.arange(len(new), dtype=np.int32)))
        top, uppers, lowers = prices.max(), self.costs, self.floors
        np.sqrt(uppers, out=uppers)
        uppers += self.root_weights * drifts.take(labels)
        uppers *= uppers * (1 + SLACK)
        lowers += top
        np.sqrt(np.maximum(lowers, 0, out=lowers), out=lowers)
        lowers -= self.root_weights * drifts.max()
        lowers *= np.maximum(lowers, 0) * (1 - SLACK)
        lowers -= top + SLACK * abs(top)

    def margins(self, labels: Labels, prices: Doubles) -> Doubles:
        """What each row would lose at least, if it moved."""
        margins: Doubles = self.floors - self.costs + prices.take(labels)
        return margins
