"""Clusters of sketched rows, and the moves that improve them. The core does the work."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices, Labels

#: A sketch is too rough once its errors could make this share of the inertia.
MAX_BLUR = 0.02
#: A sketch starts in floats, in shorts or, for still more columns, in bytes.
MAX_FLOAT_COLUMNS, MAX_SHORT_COLUMNS = 4, 24
#: The core numbers twice as many changes in 32 bits.
MAX_ROWS = 2**30 - 1
#: The centers follow their rows this often in a sweep.
BATCHES = 4
#: Centers of larger clusters than this run ahead of their means, by a share of their last step.
MOMENTUM, MIN_MOMENTUM_SIZE = 0.8, 32


class BlurredError(Exception):
    """Even floats cannot tell the rows of a cluster apart, or nothing can."""


class Splits(NamedTuple):
    sides: NDArray[np.uint8]  # which rows would leave their clusters
    gains: Doubles


class Partition:
    """Of the first rows, as many as there are labels. The core reads the attributes."""

    def __init__(self, rows: Rows, labels: Labels, k: int) -> None:
        d = rows.shape[1]
        self.rows, self.spherical, self.labels = rows, rows.spherical, labels
        self.means, self.weights = np.zeros((k, d), np.float32), np.zeros(k)
        #: Where a row may go in a sweep: by its cluster, and by itself.
        self.neighbors: Labels = np.empty((k, 0), np.int32)
        self.shortlists: Labels = np.empty((len(labels), 0), np.int32)
        #: From the last sweep: what each cluster's rows would lose without it, and where to.
        self.losses, self.runners_up = np.zeros(k), np.arange(k, dtype=np.int32)
        if rows.is_sparse or d <= MAX_FLOAT_COLUMNS:
            self._draw_sketch(_core.FLOATS)
        else:
            self._draw_sketch(_core.SHORTS if d <= MAX_SHORT_COLUMNS else _core.BYTES)

    @property
    def may_gain_by_shortlists(self) -> bool:
        """Only sketches of integers read them."""
        return self.precision != _core.FLOATS and self.neighbors.shape[1] < len(self.means)

    def extend(self, n: int) -> None:
        """Let more rows enter, up to n."""
        n = min(n, self.rows.shape[0])
        if (extra := n - len(self.labels)) > 0:
            self.labels = np.pad(self.labels, (0, extra))
            self.shortlists = np.pad(self.shortlists, ((0, extra), (0, 0)))
            self._place(np.arange(n - extra, n))

    def survey(self, rows: Indices, length: int) -> Labels:
        """Near clusters for each of these rows, out of all. The nearest comes first."""
        lists = np.empty((len(rows), length), np.int32)
        _core.survey(self.rows.core, self, rows.astype(np.int32), lists)
        return lists

    def link(self, count: int) -> None:
        """Give each cluster its nearest as neighbors. Sparse rows need none."""
        k = len(self.means)
        if self.rows.is_sparse:
            self.neighbors = np.empty((k, 0), np.int32)
        elif k <= count:
            self.neighbors = np.tile(np.arange(k, dtype=np.int32), (k, 1))
        else:
            means = Rows(self.means, spherical=self.spherical)
            _, self.neighbors = means.neighbors(means.take(np.arange(k)), count)

    def sweep(self, boldness: list[float], random: RandomState) -> float:
        """One sweep for each boldness. Returns the inertia that the last one started from."""
        k, seed = len(self.means), int(random.randint(2**31))
        scatters, self.losses = figures = np.empty((2, k))
        self.runners_up = np.arange(k, dtype=np.int32)
        momentum = (
            MOMENTUM if len(boldness) > 2 and len(self.labels) > MIN_MOMENTUM_SIZE * k else 0
        )
        pace = np.array(boldness, np.float64), momentum, BATCHES, seed
        _core.sweep(
            self.rows.core,
            self,
            *pace,
            self.neighbors,
            self.shortlists,
            figures,
            self.runners_up,
        )
        return float(scatters.sum())

    def grow(self, k: int) -> None:
        """Split clusters until there are k that have rows."""
        if extra := k - len(self.means):
            self.means = np.pad(self.means, ((0, extra), (0, 0)))
            self.weights = np.pad(self.weights, (0, extra))
        while not self.weights.all():
            splits = self.find_splits()
            if not splits.gains.max() > 0:
                raise BlurredError
            self._split(splits, np.flatnonzero(self.weights == 0))

    def relocate(self, eagerness: float, forced: int) -> None:
        """Dissolve the clusters that the last sweep needed least, and split others instead.

        That goes on while a split's gain, times the eagerness, exceeds the loss, and for the
        `forced` first ones in any case.
        """
        splits, losses = self.find_splits(), self.losses
        order = losses.argsort(kind="stable")
        ranks = order.argsort()
        spare = order[
            (ranks < ranks[self.runners_up])[order]
        ]  # no cluster goes with its runner-up
        gains = np.sort(splits.gains)[::-1][: len(spare)]
        pays = gains * eagerness > losses[spare]
        pays[:forced] = gains[:forced] > 0
        spare = spare[pays & (splits.gains[spare] <= gains)]  # or it is better split itself
        if not len(spare):
            return
        is_spare = np.zeros(len(losses), bool)
        is_spare[spare], splits.gains[spare] = True, 0
        displaced = np.flatnonzero(is_spare.take(self.labels))
        self.labels[displaced], splits.sides[displaced] = -1, 0
        self._split(splits, spare)
        self._place(displaced)
        self.grow(len(losses))  # in case there were too few others to split

    def _place(self, rows: Indices) -> None:
        self.labels[rows] = self.survey(rows, 1).ravel()
        self._recenter()

    def _split(self, splits: Splits, empty: Indices) -> None:
        """Fill empty clusters with the halves of those that gain most."""
        best = (-splits.gains).argsort(kind="stable")[: len(empty)]
        best = best[splits.gains[best] > 0]
        steps = np.zeros(len(splits.gains), np.int32)
        steps[best] = empty[: len(best)] - best
        self.labels += splits.sides * steps.take(self.labels)
        self._recenter()

    def find_splits(self) -> Splits:
        """This sees all the rows, and so also decides when they need a finer sketch."""
        sides = np.empty(len(self.labels), np.uint8)
        gains, scatters, blurs = figures = np.empty((3, len(self.means)))
        while True:
            _core.find_splits(self.rows.core, self, sides, figures)
            if blurs.sum() <= MAX_BLUR * scatters.sum() < np.inf:
                return Splits(sides, gains)
            if self.precision == _core.FLOATS:
                raise BlurredError
            self._draw_sketch(self.precision + 1)

    def _draw_sketch(self, precision: int) -> None:
        self.precision, self.sketch = precision, _core.State()
        scale = _core.sketch(self.rows.core, precision, self.spherical, self.sketch)
        self.sq_unit = 1 / scale / scale
        self._recenter()

    def _recenter(self) -> None:
        _core.recenter(self.rows.core, self)
