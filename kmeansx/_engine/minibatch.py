"""Mini-batch k-means (Sculley 2010): running means, and when to stop updating them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Labels

#: Light centers are looked for after this many rows a center.
ROWS_BETWEEN_REASSIGNMENTS = 10


class RunningMeans:
    """Each mean covers all the rows it has been given. The arrays change in place."""

    def __init__(
        self, means: Doubles, counts: Doubles, dtype: type, rows_seen: int = 0
    ) -> None:
        self.means, self.counts, self.dtype = means, counts, dtype
        #: What rows are assigned to. Small updates would vanish in a float32 mean.
        self.centers = means.astype(dtype, copy=False).astype(np.float64, copy=False)
        self.rows_seen = rows_seen  # since light centers were last looked for

    def is_due(self, batch_size: int) -> bool:
        """Whether the coming step should look for light centers."""
        self.rows_seen += batch_size
        enough = ROWS_BETWEEN_REASSIGNMENTS * len(self.counts)
        is_due = self.rows_seen >= enough or not self.counts.all()
        if is_due:
            self.rows_seen = 0
        return is_due

    def absorb(self, batch: Rows, labels: Labels) -> None:
        rounded = None if self.centers is self.means else self.centers
        unit = 2.0**batch.exponent
        _core.absorb(batch.core, unit, labels, self.means, self.counts, rounded)

    def reassign_light(self, batch: Rows, ratio: float, random: RandomState) -> int:
        """Move the centers that hold little weight to rows of the batch; count them."""
        counts, heaviest = self.counts, self.counts.max()
        light = np.flatnonzero(counts < ratio * heaviest)
        if not len(light):
            return 0
        n = batch.shape[0]
        usable = np.arange(n) if batch.weights is None else np.flatnonzero(batch.weights)
        if len(light) > len(usable) // 2:
            light = np.sort(counts.argsort()[: len(usable) // 2])
        if len(light):
            points = batch.take(random.choice(usable, len(light), replace=False))
            self.means[light], self.centers[light] = points, points.astype(self.dtype)
            counts[light] = np.delete(counts, light).min(initial=heaviest)
        return len(light)


@dataclass
class Plateau:
    """Follows an exponentially smoothed inertia, and counts steps without a new low."""

    smoothing: float
    smoothed: float = math.nan
    lowest: float = math.inf
    steps: int = 0

    def record(self, inertia: float) -> None:
        if math.isnan(self.smoothed):
            self.smoothed = inertia
        else:
            self.smoothed = self.smoothed * (1 - self.smoothing) + inertia * self.smoothing
        self.steps = 0 if self.smoothed < self.lowest else self.steps + 1
        self.lowest = min(self.lowest, self.smoothed)
