"""Goes on from Lloyd's local optimum to a better one. docs/refine.md has the method."""

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.refine.line import optimal_labels
from kmeansx._engine.refine.moves import hartigan, swaps
from kmeansx._engine.source import MemorySource
from kmeansx._engine.sums import Sums
from kmeansx._typing import Doubles, Labels

#: Lloyd's iteration ends by itself; this only guards against a cycle made by rounding.
MOST_FINAL_ITERATIONS = 10_000


def refine(source: MemorySource, plain: Result, max_iter: int, random: RandomState) -> Result:
    """Never ends above `plain`, and ends on a Lloyd fixed point."""
    for start in search(source, plain, max_iter, random), plain.centers:
        result = converge(source, start)
        if result.inertia <= plain.inertia:
            return result._replace(n_iter=plain.n_iter)
    return plain  # a fixed point, to the rounding of the inertia


def search(source: MemorySource, plain: Result, max_iter: int, random: RandomState) -> Doubles:
    rows, k = source.rows, len(plain.centers)
    if k == 1 or plain.inertia == 0:
        return plain.centers
    if rows.shape[1] == 1 and not rows.spherical:
        labels = optimal_labels(rows, k, plain.inertia)
        return plain.centers if labels is None else means(source, labels, plain.centers)
    if not rows.is_sparse and rows.shape[0] * rows.shape[1] < 1e6:
        return means(source, swaps(rows, k, plain.labels, random), plain.centers)
    return means(source, hartigan(rows, plain.centers, plain.labels), plain.centers)


def means(source: MemorySource, labels: Labels, old: Doubles) -> Doubles:
    sums = Sums.zeros(source.grid, *old.shape)
    sums.move(source.rows, np.full_like(labels, -1), labels)
    return sums.means(old, source.dtype, source.spherical).centers


def converge(source: MemorySource, start: Doubles) -> Result:
    lloyd = Lloyd(source, start, MOST_FINAL_ITERATIONS, tol=0)
    for _ in lloyd:
        pass
    return lloyd.finish()
