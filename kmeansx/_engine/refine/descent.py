"""From a search's proposal to centers, labels and inertia that are exact."""

import numpy as np

from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.source import MemorySource
from kmeansx._engine.sums import Sums
from kmeansx._typing import Doubles, Labels

#: Lloyd's iteration ends by itself; this only guards against a cycle made by rounding.
UNTIL_FIXED = 10_000


def descend(source: MemorySource, start: Doubles, max_iter: int = UNTIL_FIXED) -> Result:
    lloyd = Lloyd(source, start, max_iter, tol=0)
    for _ in lloyd:
        pass
    return lloyd.finish()


def centers_of(source: MemorySource, labels: Labels, old: Doubles) -> Doubles:
    """An empty cluster keeps its `old` center."""
    sums = Sums.zeros(source.grid, *old.shape)
    sums.move(source.rows, np.full_like(labels, -1), labels)
    return sums.means(old, source.dtype, source.spherical).centers
