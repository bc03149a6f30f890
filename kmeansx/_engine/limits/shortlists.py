"""The few centers that some rows may go to while the prices move a little."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices, Labels

ALL = slice(None)


class Shortlists:
    """Of the rows that are its `members`. A row's own center is always on its list.

    Copies of a row would all list the same centers, though they may have to fill many more.
    So if a row has a depth, two of its places are drawn from that many of the cheapest.
    """

    def __init__(self, rows: Rows, points: Doubles, width: int, depths: Indices | None) -> None:
        self.rows, self.points, self.width, self.seed = rows, points, width, 0
        self.depths = depths
        self.members: Indices = np.empty(0, np.int64)
        self.labels: Labels = np.empty(0, np.int32)
        self.centers: Labels = np.empty((0, width), np.int32)
        self.costs: Doubles = np.empty((0, width))
        self.floors: Doubles = np.empty(0)

    def add(self, members: Indices, labels: Labels, prices: Doubles) -> None:
        found: Any = members, labels, *self._list(members, labels, prices, self.width)
        if len(self.members):
            old: Any = self.members, self.labels, self.centers, self.costs, self.floors
            found = [np.concatenate(pair) for pair in zip(old, found, strict=True)]
        self.members, self.labels, self.centers, self.costs, self.floors = found
        #: After `choose`: each row's least net cost, and its next on the list.
        self.nets: Doubles = np.empty((2, len(self.members)))

        if self.depths is not None:
            first = len(self.members) - len(members)
            self.renew(first + np.flatnonzero(self.depths[members]), prices)

    def renew(self, places: Indices, prices: Doubles) -> None:
        depths = np.zeros(1, int) if self.depths is None else self.depths[self.members[places]]
        for depth in np.unique(depths).tolist():
            some = places if self.depths is None else places[depths == depth]
            found = self._list(self.members[some], self.labels[some], prices, self.width, depth)
            self.centers[some], self.costs[some], self.floors[some] = found

    def choose(self, prices: Doubles, min_gain: float) -> Indices:
        """Each row takes its best listed center. Returns how many each center got."""
        sizes = np.empty(len(prices), np.int64)
        _core.choose(self.centers, self.costs, prices, min_gain, self.labels, self.nets, sizes)
        return sizes

    def add_exits(self, is_enclosed: NDArray[np.bool_], prices: Doubles, depth: int) -> Doubles:
        """List a center beyond these clusters for each of their rows. Returns what it adds."""
        inside, beyond = np.flatnonzero(is_enclosed[self.labels]), np.flatnonzero(~is_enclosed)
        if not len(inside) or not len(beyond):
            return np.zeros(1)
        no_labels = np.full(len(inside), -1, np.int32)
        found, costs, _ = self._list(self.members[inside], no_labels, prices, 1, depth, beyond)
        exits, costs = beyond[found[:, 0]], costs[:, 0]
        self.centers = np.column_stack([self.centers, self.labels])
        self.costs = np.column_stack([self.costs, np.full(len(self.labels), np.inf)])
        self.centers[inside, -1], self.costs[inside, -1] = exits, costs
        self.width += 1
        margins: Doubles = costs - prices[exits] - self.nets[0, inside]
        return margins

    def _list(
        self,
        members: Indices,
        labels: Labels,
        prices: Doubles,
        width: int,
        depth: int = 0,
        among: Indices | slice = ALL,
    ) -> tuple[Labels, Doubles, Doubles]:
        rows, points, prices = self.rows.pick(members), self.points[among], prices[among]
        n, k, self.seed = len(members), len(points), self.seed + (1 << 32)
        filled, plan = min(width, k), rows.plan(k, _core.RANKING)
        centers, costs, floors = (
            np.empty((n, filled), np.int32),
            np.empty((n, filled)),
            np.empty(n),
        )
        task = points, prices, labels, min(k, max(depth, width)), self.seed
        _core.shortlist(rows.core, plan, *task, centers, costs, floors)
        if extra := width - filled:  # exits have made the lists wider than k
            centers = np.pad(centers, ((0, 0), (0, extra)), "edge")
            costs = np.pad(costs, ((0, 0), (0, extra)), constant_values=np.inf)
        return centers, costs, floors
