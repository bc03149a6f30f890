"""Random swaps (Fränti 2018), the last polish for small data. The core does the work."""

import numpy as np
from numpy.random import RandomState

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Labels

#: In larger clusters a swap is slow to repair.
MAX_SWAPPED_SIZE = 500
#: Swaps suit this many rows of two columns; and a few rows whatever the clusters' size.
MAX_SWAPPED_ROWS, FEW_ROWS = 50_000, 10_000
FAILURES_PER_CLUSTER = 10


def swap(rows: Rows, labels: Labels, k: int, random: RandomState) -> Labels:
    """Each swap is repaired by Hartigan's moves."""
    labels, seed = labels.copy(), int(random.randint(2**63, dtype=np.int64))
    # Distances that take about half as long as ten restarts do in scikit-learn.
    budget = (60_000 * k + rows.shape[0] * (600 + 25 * k)) / distance_cost(rows)
    budget = min(budget, 1000 * MAX_SWAPPED_ROWS)
    _core.swap(rows.core, k, rows.spherical, labels, seed, FAILURES_PER_CLUSTER * k, budget)
    return labels


def distance_cost(rows: Rows) -> float:
    """The time that a swap takes for each distance, as a multiple of that on two columns."""
    return (38 + rows.shape[1]) / 40


def suits_swaps(rows: Rows, k: int) -> bool:
    n = rows.shape[0]
    most = MAX_SWAPPED_ROWS if n <= MAX_SWAPPED_SIZE * k else FEW_ROWS
    return n * distance_cost(rows) <= most and not rows.is_sparse
