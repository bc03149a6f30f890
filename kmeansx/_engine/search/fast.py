"""`algorithm="fast"`: a search on all rows or a sample, and a few exact passes over all."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.labeling import label_and_fill
from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.search.partition import BlurredError
from kmeansx._engine.search.rounds import Search
from kmeansx._engine.source import MemorySource, Source
from kmeansx._typing import Doubles, Labels, Tick

#: A round must lower the inertia by this share for each unit of `tol`.
GAIN_PER_TOL = 15
#: After a search on a sample, all rows get a Lloyd iteration; or this many, if the sample had
#: fewer than this many rows for each cluster.
ITERATIONS_IF_SCANT, SCANT_SIZE = 3, 256


class Round(NamedTuple):
    number: int  # from 1
    inertia: float  # an estimate
    share: float  # of the search's rows, which have entered
    keeps_limits: bool = False


class FastRun:
    """Call `seed`, iterate over it to take rounds, and then `finish`.

    Lloyd's iterations stand in for a search that is needless, or cannot tell the rows apart.
    """

    def __init__(
        self,
        source: Source,
        sample: MemorySource,
        k: int,
        max_iter: int,
        tol: float,
        random: RandomState,
    ) -> None:
        self.source, self.sample, self.k = source, sample, k
        self.max_iter, self.tol, self.random = max_iter, tol, random
        self.search = Search(sample.rows, k, random)
        self.start: Doubles | None = None
        self.best: Labels | None = None  # the search's labels after its best round
        self.lloyd: Lloyd | None = None
        self.found: Doubles | None = None  # the centers, once the rounds are over
        self.n_iter = 0

    def seed(self, start: Doubles | None, tick: Tick | None) -> None:
        """Without a start, one is grown."""
        self.start = start
        try:
            if not 1 < self.k <= self.sample.summary.count:
                self._turn_to_lloyd()
            elif start is None:
                self.search.grow(tick)
            else:
                self.search.start_at(start)
        except BlurredError:
            self._turn_to_lloyd()

    def __iter__(self) -> Iterator[Round]:
        try:
            if not self.lloyd:
                yield from self._rounds()
        except BlurredError:
            self._turn_to_lloyd()
        if lloyd := self.lloyd:
            for step in lloyd:
                self.n_iter = step.number
                yield Round(step.number, lloyd.run.inertia(), 1)

    @property
    def centers(self) -> Doubles:
        """The best so far, once there has been a round."""
        if self.found is not None:
            return self.found
        if self.lloyd:
            return self.lloyd.centers
        assert self.best is not None
        return self.search.centers(self.best)

    def finish(self) -> Result:
        self.found = self.centers
        self._free_search()
        self.lloyd = None
        if (sampled := self.sample.summary.count) < self.source.summary.count:
            count = ITERATIONS_IF_SCANT if sampled < SCANT_SIZE * self.k else 1
            for _ in (lloyd := Lloyd(self.source, self.found, count, tol=0)):
                self.found = lloyd.centers
            del lloyd
        return label_and_fill(self.source, self.found, self.n_iter)

    def _rounds(self) -> Iterator[Round]:
        search, least, is_last = self.search, math.inf, False
        while not is_last:
            inertia, share = search.run_round(), search.share_entered
            self.n_iter = search.n_rounds
            gains_little = least < math.inf and inertia >= least * (1 - GAIN_PER_TOL * self.tol)
            if is_last := gains_little or self.n_iter >= self.max_iter:
                search.let_all_enter()
            if not inertia > least:
                self.best = search.partition.labels.copy()
            least = inertia if share == 1 else math.inf  # fewer rows are fitted too well
            yield Round(self.n_iter, search.in_own_units(inertia) / share, share)

    def _free_search(self) -> None:
        """Its memory serves the exact passes."""
        vars(self).pop("search", None)
        self.best = None

    def _turn_to_lloyd(self) -> None:
        self._free_search()
        sample, start = self.sample, self.start
        if start is None:
            start = plusplus(sample.rows, self.k, self.random)
        start = start.astype(sample.dtype).astype(np.float64)
        self.lloyd = Lloyd(sample, start, self.max_iter, self.tol * sample.summary.variance)
