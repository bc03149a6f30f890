"""The named init strategies. Each draws what scikit-learn's of that name draws."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.sampling import RowSampler
from kmeansx._engine.source import CHUNK_ROWS
from kmeansx._typing import Doubles, Indices


def plusplus_indices(
    rows: Rows, k: int, random: RandomState, n_trials: int | None = None
) -> Indices:
    """The rows that greedy k-means++ picks."""
    n = rows.shape[0]
    chosen = np.empty(k, np.int64)
    chosen[:1] = RowSampler(n, rows.weights).draw(1, random)
    draws = random.random_sample((k - 1, n_trials or 2 + int(math.log(k))))

    padded = n + _core.PADDING
    state = np.empty(padded), np.empty(padded, np.float32), np.empty(padded, np.int32)
    screen, done = rows.screen(k), 0
    while (
        k > 1 and (done := _core.seed(rows.core, screen.core, draws, chosen, done, *state)) < k
    ):
        screen.sharpen()
    return chosen


def plusplus(rows: Rows, k: int, random: RandomState) -> Doubles:
    return rows.take(plusplus_indices(rows, k, random))


def random_rows(rows: Rows, k: int, random: RandomState) -> Doubles:
    return rows.take(RowSampler(rows.shape[0], rows.weights).draw_distinct(k, random))


def bounding_box(rows: Rows) -> tuple[Doubles, Doubles]:
    """Each column's least and greatest value, over the rows of positive weight."""
    n, d = rows.shape
    counted = np.arange(n) if rows.weights is None else np.flatnonzero(rows.weights)
    low, high = np.full(d, np.inf), np.full(d, -np.inf)
    step = max(1, 16 * CHUNK_ROWS // (rows.mean_length + 1))
    for start in range(0, len(counted), step):
        picked = counted[start : start + step]
        if rows.is_sparse:
            part = rows.X[picked]
            if rows.factors is not None:
                part = part.multiply(rows.factors[picked, None])
            extremes = [
                part.min(axis=0).toarray().ravel(),
                part.max(axis=0).toarray().ravel(),
            ]
        else:
            part = rows.take(picked)
            extremes = [part.min(axis=0), part.max(axis=0)]
        low, high = np.minimum(low, extremes[0]), np.maximum(high, extremes[1])
    return low, high


def uniform(rows: Rows, k: int, random: RandomState) -> Doubles:
    low, high = bounding_box(rows)
    return low + (high - low) * random.random_sample((k, len(low)))


STRATEGIES: dict[str, Callable[[Rows, int, RandomState], Doubles]] = {
    "k-means++": plusplus,
    "random": random_rows,
    "uniform": uniform,
}
