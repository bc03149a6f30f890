"""Copies of a row tie, and may have to fill more clusters than a shortlist holds."""

import math

import numpy as np

from kmeansx._engine.limits.shortlists import Shortlists
from kmeansx._typing import Doubles, Indices

#: So many rows for each cluster show whether there are any.
PROBED_ROWS = 8


def fingerprints(lists: Shortlists, step: int) -> Doubles:
    """The copies of a row share one, and so do all without weight."""
    found: Doubles = lists.costs[::step, 0] + math.pi * lists.costs[::step, 1]
    if lists.rows.weights is not None:
        found[lists.rows.weights[::step] == 0] = -1
    return found


def find_depths(lists: Shortlists) -> Indices | None:
    """From lists of all rows: how many centers each one's copies need, or 0 if only a few.

    None if no row has more copies than fill a cluster.
    """
    n, k = len(lists.members), len(lists.points)
    step = 1 + n // (PROBED_ROWS * k)
    if step * (np.unique(fingerprints(lists, step), return_counts=True)[1].max() - 1) * k <= n:
        return None
    _, groups, counts = np.unique(
        fingerprints(lists, 1), return_inverse=True, return_counts=True
    )
    depths = np.where(counts * k > n, 1 << np.frexp(counts * k / n + 2)[1], 0)
    return depths.astype(np.int64)[groups]
