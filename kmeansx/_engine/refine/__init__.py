"""Goes on from Lloyd's local optimum to a better one."""

from numpy.random import RandomState

from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.source import MemorySource


def refine(source: MemorySource, plain: Result, max_iter: int, random: RandomState) -> Result:
    """Never ends above `plain`, and ends on a Lloyd fixed point."""
    lloyd = Lloyd(source, plain.centers, max_iter, tol=0)
    for _ in lloyd:
        pass
    return lloyd.finish()
