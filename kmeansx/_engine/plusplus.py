"""Greedy k-means++, with the draws of scikit-learn's."""

import math

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.sampling import RowSampler
from kmeansx._typing import Doubles, Indices, Tick

#: How often progress is reported.
TICKS = 20


def plusplus_indices(
    rows: Rows,
    k: int,
    random: RandomState,
    n_trials: int | None = None,
    tick: Tick | None = None,
) -> Indices:
    """The rows that greedy k-means++ picks."""
    n = rows.shape[0]
    chosen = np.empty(k, np.int64)
    chosen[:1] = RowSampler(n, rows.weights).draw(1, random)
    draws = random.random_sample((k - 1, n_trials or 2 + int(math.log(k))))

    padded = n + _core.PADDING
    state = np.empty(padded), np.empty(padded, np.float32), np.empty(padded, np.int32)
    screen, done = rows.screen(k), 0
    while k > 1 and done < k:
        goal = min(k, done + 2 + k // TICKS) if tick else k
        done = _core.seed(rows.core, screen.core, draws, chosen[:goal], done, *state)
        if done < goal:
            screen.sharpen()
        elif tick:
            tick(done, k)
    return chosen


def plusplus(rows: Rows, k: int, random: RandomState, tick: Tick | None = None) -> Doubles:
    return rows.take(plusplus_indices(rows, k, random, tick=tick))
