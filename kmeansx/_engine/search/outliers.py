"""How much more a row counts for lying far out. A search must not miss such rows."""

import numpy as np

from kmeansx._engine.rows import Rows
from kmeansx._engine.summary import Summary
from kmeansx._typing import Doubles

#: A row is far if its squared distance from the mean is this many times the usual.
FAR = 8


def boosts(rows: Rows, whole: Summary) -> Doubles:
    """1 for most rows, and in proportion to the squared distance for far ones.

    They are powers of two, so that the rounding of a summary in blocks changes none.
    """
    unit = max(FAR * whole.scatter / whole.count, np.finfo(np.float64).tiny)
    with np.errstate(over="ignore"):
        ratios = (rows.sq_dists_from(whole.mean) / unit).clip(0.5, 2.0**60)
    powers: Doubles = np.ldexp(1.0, np.frexp(ratios)[1])
    return powers
