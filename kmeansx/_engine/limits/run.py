"""Rows in memory whose runs keep size limits."""

import numpy as np

from kmeansx._engine.limits.sizes import Limits
from kmeansx._engine.limits.ties import untied
from kmeansx._engine.limits.transport import Transport
from kmeansx._engine.source import MemoryRun, MemorySource
from kmeansx._typing import Doubles, Labels


class LimitedSource(MemorySource):
    def __init__(self, plain: MemorySource, limits: Limits, off: int = 0) -> None:
        """`off` says how far the sizes of a run's start are off, if that is known."""
        super().__init__(plain.rows, plain.summary, is_large=plain.is_large)
        self.plain, self.limits, self.off = plain, limits, off

    def start(self, k: int) -> LimitedRun:
        return LimitedRun(self)

    def matched(self, centers: Doubles) -> Doubles:
        if self.limits.are_alike:
            return centers
        sizes = np.bincount(self.rows.nearest(centers), minlength=len(centers))
        return centers[self.limits.matching(sizes)]


class LimitedRun(MemoryRun):
    """It is a plain run until a limit binds."""

    def __init__(self, source: LimitedSource) -> None:
        super().__init__(source.rows, source.grid, len(source.limits.least))
        self.limits, self.off = source.limits, source.off
        self.transport: Transport | None = None

    def assign(self, centers: Doubles) -> int:
        self.centers = centers
        if self.transport:
            self.transport.follow(centers)
            return self._take(self.transport.labels)
        before = self.labels.copy()
        if not self.off:  # or the source has told it
            super().assign(centers)
            self.off = self.limits.off(self.sizes())
        if self.off:
            del self.assignment
            self.transport = Transport(self.rows, self.limits, np.zeros(self.k))
            self.transport.start(centers, self.off)
            self._take(self.transport.labels)
        return int(np.count_nonzero(self.labels != before))

    def _take(self, labels: Labels) -> int:
        if len(moved := np.flatnonzero(labels != self.labels)):
            self.sums.move(self.rows.pick(moved), self.labels[moved], labels[moved])
            self.labels[moved] = labels[moved]
        return len(moved)

    def prices(self) -> Doubles:
        """For new rows, which have no weights. So uneven ones take a solution without them."""
        if self.transport is None:
            return np.zeros(self.k)
        weights = np.ones(1) if self.rows.weights is None else self.rows.weights
        if weights.min() == weights.max():
            return untied(self.transport.market) / float(weights[0])
        rows = self.rows.pick(np.arange(self.limits.n), weighted=False)
        unweighted = Transport(rows, self.limits, np.zeros(self.k))
        unweighted.start(self.centers, self.off)
        return untied(unweighted.market)
