"""Mini-batch k-means (Sculley 2010): running means, and when to stop updating them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.sampling import RowSampler
from kmeansx._typing import Doubles, Floating, Labels

#: Light centers are looked for after this many rows a center.
ROWS_BETWEEN_REASSIGNMENTS = 10
#: A sample of this size mostly spares a pass in the search for unused clusters.
SAMPLED_ROWS_PER_CENTER = 50
MAX_FLOAT32 = float(np.finfo(np.float32).max)


def total_weight(rows: Rows) -> float:
    scaled = rows.shape[0] if rows.weights is None else float(rows.weights.sum())
    return scaled * 2.0**rows.exponent


def count_used(labels: Labels, k: int) -> int:
    """How many of the k clusters have a row. Mostly a sample shows that all do."""
    step = 1 + len(labels) // (SAMPLED_ROWS_PER_CENTER * k)
    if np.bincount(labels[::step], minlength=k).all():
        return k
    return int(np.count_nonzero(np.bincount(labels)))


def may_lack_distinct_rows(rows: Rows, centers: Doubles) -> bool:
    """False if a sample proves that there are as many distinct rows of weight as centers."""
    n, size = rows.shape[0], SAMPLED_ROWS_PER_CENTER * len(centers)
    if rows.weights is None:
        sample = np.arange(0, n, 1 + n // size)
    else:
        sample = np.flatnonzero(rows.weights)[:: 1 + rows.summary.count // size].copy()
    sq_dists = rows.pick(sample).sq_dists_from(centers[0])
    return len(np.unique(sq_dists)) < len(centers)


class RunningMeans:
    """Each mean covers all the rows it has been given. The arrays change in place.

    Rows are assigned to the `centers`, which are the means in the output dtype: small updates
    would vanish in a float32 mean. For spherical rows only they have unit length.
    """

    def __init__(
        self, means: Doubles, counts: Doubles, centers: Floating, rows_seen: int = 0
    ) -> None:
        """The two are one array, where they would be equal."""
        self.means, self.counts, self.centers = means, counts, centers
        self.rows_seen = rows_seen  # since light centers were last looked for

    @classmethod
    def starting_at(cls, start: Doubles, rows: Rows) -> Self:
        means = start.copy()
        return cls(means, np.zeros(len(start)), means.astype(rows.dtype, copy=rows.spherical))

    def check_room(self, batch: Rows) -> None:
        """Refuse a batch that would overflow the counts or the centers."""
        if math.isinf(float(self.counts.max()) + total_weight(batch)):
            raise ValueError("The sum of the sample weights overflows: scale them down.")
        if self.centers.dtype == np.float32 and batch.summary.largest > MAX_FLOAT32:
            raise ValueError(
                f"Input X contains a value of size {batch.summary.largest:.3g}, too large "
                "for this model's float32 centers. Train it on float64 from the start."
            )

    def absorb(
        self, batch: Rows, labels: Labels, batch_size: int, ratio: float, random: RandomState
    ) -> int:
        """Add the rows, as a batch of that size, and count the centers that are reassigned."""
        self.rows_seen += batch_size
        enough = ROWS_BETWEEN_REASSIGNMENTS * len(self.counts)
        is_due = self.rows_seen >= enough or not self.counts.all()
        centers = None if self.centers is self.means else Rows(self.centers).core
        state = self.means, self.counts, centers, batch.spherical
        _core.absorb(batch.core, 2.0**batch.exponent, labels, *state)
        if not is_due:
            return 0
        self.rows_seen = 0
        return self._reassign_light(batch, ratio, random)

    def _reassign_light(self, batch: Rows, ratio: float, random: RandomState) -> int:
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
            self.means[light] = self.centers[light] = points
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


class Schedule(NamedTuple):
    batch_size: int
    max_steps: int
    reassignment_ratio: float
    tol: float  # on a step's summed squared shift; 0 turns it off
    patience: float  # the steps without a new low in the smoothed inertia


class BatchStep(NamedTuple):
    number: int  # from 1
    inertia: float  # of a row of the batch, before the update
    smoothed: float
    n_reassigned: int
    stop: Literal["tolerance", "plateau"] | None


def train(
    state: RunningMeans, rows: Rows, schedule: Schedule, random: RandomState
) -> Iterator[BatchStep]:
    """Update `state` with batches that are drawn by weight."""
    n, (size, max_steps, ratio, tol, patience) = rows.shape[0], schedule
    sampler, plateau = RowSampler(n, rows.weights), Plateau(min(1, 2 * size / (n + 1)))
    for number in range(1, max_steps + 1):
        batch = rows.pick(sampler.draw(size, random), weighted=False)
        before = state.centers.astype(np.float64, copy=bool(tol))
        labels = batch.nearest(before)
        inertia = batch.inertia(before, labels) / size
        n_reassigned = state.absorb(batch, labels, size, ratio, random)
        step = BatchStep(number, inertia, inertia, n_reassigned, None)
        if number > 1:  # the first batch's inertia is that of the start
            plateau.record(inertia)
            step = step._replace(smoothed=plateau.smoothed)
            if tol and np.square(state.centers - before).sum() <= tol:
                step = step._replace(stop="tolerance")
            elif plateau.steps >= patience:
                step = step._replace(stop="plateau")
        yield step
        if step.stop:
            return
