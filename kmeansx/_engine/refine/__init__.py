"""Goes on from Lloyd's local optimum to a better one. docs/refine.md has the method."""

import math
from contextlib import suppress

from numpy.random import RandomState

from kmeansx._engine.lloyd import Result, run_lloyd
from kmeansx._engine.refine.line import optimal_labels
from kmeansx._engine.refine.swaps import suits_swaps, swap
from kmeansx._engine.search.partition import MAX_ROWS, BlurredError
from kmeansx._engine.search.rounds import Search
from kmeansx._engine.source import MemorySource
from kmeansx._engine.sums import Sums
from kmeansx._typing import Labels

#: A round that gains less than this share has failed.
MIN_GAIN, MAX_FAILURES, MAX_ROUNDS = 1e-3, 7, 30
#: A round relocates this share of the clusters even at a loss, and fewer after each failure.
FIRST_DEPTH, SHRINKAGE = 0.1, 0.6
#: A smaller gain may be that of the same clusters, under other numbers.
ROUNDING = 1e-5
#: Lloyd's iteration ends by itself; this only guards against a cycle made by rounding.
UNTIL_FIXED = 10_000


def refine(source: MemorySource, plain: Result, random: RandomState) -> Result:
    """Never ends above `plain`, and ends on a Lloyd fixed point."""
    labels = better_labels(source, plain, random)
    sums = Sums.of(source.rows, labels, source.grid, len(plain.centers))
    centers = sums.means(plain.centers, source.dtype, source.spherical).centers
    for start in centers, plain.centers:
        result = run_lloyd(source, start, UNTIL_FIXED)
        if result.inertia <= plain.inertia:
            return result._replace(n_iter=plain.n_iter)
    return plain  # a fixed point already, to the rounding of the inertia


def better_labels(source: MemorySource, plain: Result, random: RandomState) -> Labels:
    rows, k = source.rows, len(plain.centers)
    labels: Labels = plain.labels
    if k == 1 or plain.inertia == 0:
        return labels
    if rows.shape[1] == 1 and not rows.spherical:
        optimal = optimal_labels(rows, k, plain.inertia)
        return labels if optimal is None else optimal
    if rows.shape[0] <= MAX_ROWS:
        labels = take_rounds(source, labels, k, random)
    return swap(rows, labels, k, random) if suits_swaps(rows, k) else labels


def take_rounds(source: MemorySource, labels: Labels, k: int, random: RandomState) -> Labels:
    search, least, failures = Search(source.rows, k, random), math.inf, 0
    labels = labels.copy()
    with suppress(BlurredError):
        search.go_on_from(labels)
        while failures < MAX_FAILURES and search.n_rounds < MAX_ROUNDS:
            inertia = search.run_round(forced=math.ceil(k * FIRST_DEPTH * SHRINKAGE**failures))
            failures += not inertia < least * (1 - MIN_GAIN)
            if inertia < least * (1 - ROUNDING):
                least, labels[search.order] = inertia, search.partition.labels
    return labels
