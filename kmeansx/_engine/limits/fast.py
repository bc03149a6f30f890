"""`algorithm="fast"` under size limits: a free search, then iterations within the limits."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.limits.run import LimitedSource
from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.search.fast import GAIN_PER_TOL, FastRun, Round
from kmeansx._engine.source import MemorySource
from kmeansx._typing import Doubles, Indices

#: A small cluster splits a large one if their sizes are beyond these multiples of the mean,
#: and one of them is also that far beyond the limits.
SMALL, LARGE = 0.5, 1.5
#: A center that joins another lies this share of the way to one of its rows.
NUDGE = 0.1


class LimitedFastRun(FastRun):
    def __init__(
        self,
        source: LimitedSource,
        sample: MemorySource,
        k: int,
        max_iter: int,
        tol: float,
        random: RandomState,
    ) -> None:
        super().__init__(source.plain, sample, k, max_iter, tol, random)
        self.limited = source

    def __iter__(self) -> Iterator[Round]:
        yield from super().__iter__()
        self.free, limits, least = super().finish(), self.limited.limits, math.inf
        sizes, start = np.bincount(self.free.labels, minlength=self.k), self.free.centers
        if self.start is None:
            order = limits.matching(sizes)
            sizes, start = sizes[order], start[order]
            labels = order.argsort().astype(np.int32)[self.free.labels]
            self.free = self.free._replace(centers=start, labels=labels)
        if not (off := limits.off(sizes)):
            return
        start = self._evened(sizes)
        source = LimitedSource(self.limited.plain, limits, off)
        self.lloyd = Lloyd(source, start, self.max_iter, tol=0)
        for step in self.lloyd:
            self.found, inertia = self.lloyd.centers, self.lloyd.run.inertia()
            yield Round(step.number, inertia, 1, keeps_limits=True)
            if inertia >= least * (1 - GAIN_PER_TOL * self.tol):
                return
            least = inertia

    def _evened(self, sizes: Indices) -> Doubles:
        """The smallest clusters' centers go to split the largest, as iterations cannot."""
        limits, centers = self.limited.limits, self.free.centers.copy()
        mean, parts, members = limits.n / self.k, np.ones(self.k), {}
        for small in sizes.argsort(kind="stable"):
            large = (sizes / parts).argmax()
            low, high = sizes[small] / SMALL, sizes[large] / parts[large] / LARGE
            if not (
                low < mean < high and (low < limits.least.min() or high > limits.most.max())
            ):
                break
            if large not in members:
                members[large] = np.flatnonzero(self.free.labels == large)
            [row] = self.limited.rows.take(self.random.choice(members[large], 1))
            centers[small] = centers[large] + NUDGE * (row - centers[large])
            parts[large] += 1
        return centers

    def finish(self) -> Result:
        return (
            self.lloyd.finish() if self.lloyd else self.free._replace(prices=np.zeros(self.k))
        )
