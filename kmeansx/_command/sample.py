"""A sample of the rows, for the work that needs them all in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._command.scaling import fixed_slices


def sample_rows(X: NDArray[Any], count: int, seed: int) -> NDArray[Any]:
    """Up to `count` rows in their order. Of a memory map, little is resident at a time."""
    if len(X) <= count:
        return np.asarray(X)
    picked = np.sort(np.random.default_rng(seed).choice(len(X), count, replace=False))
    parts, first = [], 0
    for part in fixed_slices(X):
        low, high = picked.searchsorted([first, first + len(part)])
        parts.append(part[picked[low:high] - first])
        first += len(part)
    return np.concatenate(parts)
