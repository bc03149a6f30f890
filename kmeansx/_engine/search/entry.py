"""The order in which rows enter a search."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.rows import Rows
from kmeansx._engine.search import outliers
from kmeansx._typing import Indices

GOLDEN_RATIO = 0.6180339887498949
#: A giant counts for this many rows at least.
MIN_GIANT = 16
#: Giants matter once they have this share of the scatter.
GIANTS_SHARE = 0.25


class Entry(NamedTuple):
    order: Indices  # heavy rows and giants come sooner, and weightless ones never
    n_giants: int  # rows that may each need a cluster; 0 if they do not matter


def shuffled(n: int, random: RandomState) -> Indices:
    """Steps by the golden ratio, so that any run of them is a fair sample."""
    steps = itertools.count(int(n * GOLDEN_RATIO))
    step = next(step for step in steps if math.gcd(step, n) == 1)
    order: Indices = np.arange(n, dtype=np.int64) * step + random.randint(n, dtype=np.int64)
    order -= order // n * n  # NumPy does that faster than a remainder
    return order


def plan_entry(rows: Rows, count: int, random: RandomState) -> Entry:
    """Giants are so heavy or far that they are sure to be among the first `count` rows."""
    order = shuffled(n := rows.summary.count, random)
    if rows.weights is not None:
        order = np.flatnonzero(rows.weights)[order]
    share = min(count / n, 1 / MIN_GIANT)
    bulk = outliers.bulk_mean(rows.pick(order[: outliers.PROBED_ROWS]))
    levels = outliers.levels_of(rows, bulk)[order]
    boosts = outliers.boosts_by_level(outliers.count_levels(levels), share)[levels]
    claims, scatters = np.ones(1), np.ldexp(1.0, levels - levels.max())
    if rows.weights is not None:
        weights = rows.weights[order]
        claims = (1 + weights / weights.mean()) / 2
        scatters *= weights
    is_giant = claims * boosts * share >= 1
    # Lesser boosts would give the tails too many of the early clusters.
    claims = np.where(is_giant, claims * boosts, claims)
    if claims.min() < claims.max():
        order = order[(np.arange(1, n + 1) / claims).argsort(kind="stable")]
    giants = scatters[is_giant]
    return Entry(order, len(giants) if giants.sum() > GIANTS_SHARE * scatters.sum() else 0)
