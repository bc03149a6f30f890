"""Each row's few nearest centers, the same on every instruction set."""

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Labels

#: The most distances held at once.
BLOCK_VALUES = 1 << 21


def shortlists(
    rows: Rows, centers: Doubles, length: int, scales: Doubles | None = None
) -> Labels:
    """In index order. A center's distances count times its scale, from 1/2 to 1.

    For float32 rows the centers must hold float32 values.
    """
    n, k = rows.shape[0], len(centers)
    lists = np.empty((n, min(length, k)), np.int32)
    scales = np.ones(k) if scales is None else scales
    # Each block pays for a pass over the centers, which sparse rows are slow to repay.
    step = max(BLOCK_VALUES // k, 256, rows.shape[1] if rows.is_sparse else 0)
    for start in range(0, n, step):
        block = rows if n <= step else rows.subset(slice(start, start + step), weighted=False)
        dists = block.distances(centers, rows.dtype)
        _core.shortlist(block.core, centers, scales, dists, lists[start : start + step])
    return lists
