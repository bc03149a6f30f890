"""Mini-batch k-means (Sculley 2010): running means, and when to stop updating them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Labels

#: Light centers are looked for after this many rows a center.
ROWS_BETWEEN_REASSIGNMENTS = 10
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def total_weight(rows: Rows) -> float:
    scaled = rows.shape[0] if rows.weights is None else float(rows.weights.sum())
    return scaled * 2.0**rows.exponent


class RunningMeans:
    """Each mean covers all the rows it has been given. The arrays change in place."""

    def __init__(
        self, means: Doubles, counts: Doubles, dtype: type, rows_seen: int = 0
    ) -> None:
        self.means, self.counts, self.dtype = means, counts, dtype
        #: What rows are assigned to. Small updates would vanish in a float32 mean.
        self.centers = means.astype(dtype, copy=False).astype(np.float64, copy=False)
        self.rows_seen = rows_seen  # since light centers were last looked for

    @classmethod
    def starting_at(cls, start: Doubles, dtype: type) -> Self:
        return cls(start.copy(), np.zeros(len(start)), dtype)

    def check_room(self, batch: Rows) -> None:
        """Refuse a batch that would overflow the counts or the centers."""
        if math.isinf(float(self.counts.max()) + total_weight(batch)):
            raise ValueError("The sum of the sample weights overflows: scale them down.")
        if self.dtype is np.float32 and batch.summary.largest > LARGEST_FLOAT32:
            raise ValueError(
                f"Input X contains a value of size {batch.summary.largest:.3g}, too large "
                "for this model's float32 centers. Train it on float64 from the start."
            )

    def count_batch(self, batch_size: int) -> bool:
        """Count the coming batch, and say whether its step should look for light centers."""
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
            # The default sort orders equal counts by what the CPU supports.
            light = np.sort(counts.argsort(kind="stable")[: len(usable) // 2])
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
