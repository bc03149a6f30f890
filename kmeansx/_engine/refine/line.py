"""The true optimum on one column, where clusters are runs of the sorted values.

The core finds the best runs if each costs a penalty. The least scatter is convex in the
number of runs, so some penalty makes k of them best (Aggarwal, Schieber and Tokuyama
1994), and a few passes find it, whatever k.
"""

import math
from typing import NamedTuple

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices, Labels


class Runs(NamedTuple):
    ends: Indices
    scatter: float


def optimal_labels(rows: Rows, k: int, inertia: float) -> Labels | None:
    """None if there are fewer than k values. `inertia` is a guess at the optimum."""
    column = rows.take(np.arange(rows.shape[0])).ravel()
    values, places = np.unique(column, return_inverse=True)
    weights = np.bincount(places, rows.weights).astype(np.float64)
    values, weights = values[weights > 0], weights[weights > 0]
    if len(values) < k:
        return None
    exponent = math.frexp(rows.summary.largest)[1]
    guess = math.ldexp(inertia, -2 * exponent - rows.exponent)
    ends = best_runs(np.ldexp(values, -exponent), weights, k, guess)
    return values[ends[:-1]].searchsorted(column, side="right").astype(np.int32)


def best_runs(values: Doubles, weights: Doubles, k: int, guess: float) -> Indices:
    """Where each of the k runs ends."""
    n, k = len(values), int(k)
    ends = np.empty(n, np.int64)
    few, many = Runs(np.array([n]), math.nan), Runs(np.arange(1, n + 1), 0)
    # On smooth data the scatter falls as 1 / k^2, and the penalty that suits k as 1 / k^3.
    penalty, is_chord, misses = 2 * guess / k, False, 0
    while len(few.ends) < k < len(many.ends):
        count, scatter = _core.segment(values, weights, penalty, ends)
        is_new = len(few.ends) < count < len(many.ends)
        if is_chord and not is_new:
            return splice(few.ends, many.ends, k)
        if len(few.ends) <= count <= len(many.ends):
            found = Runs(ends[:count][::-1].copy(), scatter)
            few, many = (found, many) if count <= k else (few, found)
        is_bracketed = len(few.ends) > 1 and len(many.ends) <= 2 * len(few.ends)
        misses += not is_new
        is_chord = is_bracketed or misses > 2
        if not is_chord:
            penalty *= count ** (3 + 3 * misses) / k ** (3 + 3 * misses)
            continue
        if math.isnan(few.scatter):  # a penalty above all scatter leaves one run
            few = Runs(few.ends, _core.segment(values, weights, 8.0 * weights.sum(), ends)[1])
        # At this penalty both cost the same, and any better count lies between them.
        penalty = (few.scatter - many.scatter) / (len(many.ends) - len(few.ends))
    return few.ends if len(few.ends) == k else many.ends


def splice(few: Indices, many: Indices, k: int) -> Indices:
    """Two cuts that are best at one penalty stay so if they trade their tails, at a run
    of one that lies within a run of the other."""
    extra = k - len(few)
    place = int(np.argmax(many[extra:k] <= few))
    return np.concatenate([many[: place + extra], few[place:]])
