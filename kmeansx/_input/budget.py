"""How much memory a call may take."""

import math
import os
import re
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path

import numpy as np

from kmeansx._engine.scratch import Budget, block_rows, working_bytes
from kmeansx._extras import is_installed
from kmeansx._system import rooms
from kmeansx._typing import Data

SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
#: Without a stated budget, this share of the free memory is taken.
FREE_SHARE = 0.75
#: Without a stated budget, a fit of up to this many bytes is an ordinary one, in memory.
ORDINARY = 1 << 31


def to_bytes(size: object) -> int:
    """The bytes in a size such as 1000, "500MB" or "1.5 GiB"; 0 if it is none."""
    if isinstance(size, Integral):
        return int(size)
    if not isinstance(size, str) or not (match := SIZE.fullmatch(size)):
        return 0
    number, prefix, binary = match.groups()
    power = " kmgt".index((prefix or " ").lower())
    return int(float(number) * (1024 if binary else 1000) ** power)


def free_bytes() -> int:
    """Without psutil, just enough for an ordinary fit is assumed."""
    if not is_installed("psutil"):
        return math.ceil(ORDINARY / FREE_SHARE)
    import psutil

    return max(0, min([int(psutil.virtual_memory().available), *rooms()]))


def to_budget(memory: int | str | None, scratch: str | Path | None) -> Budget:
    if scratch is not None and not Path(scratch).is_dir():
        raise ValueError(f"The scratch folder {str(scratch)!r} does not exist.")
    size = int(FREE_SHARE * free_bytes()) if memory is None else to_bytes(memory)
    return Budget(size, scratch)


def usable_folder(scratch: str | Path | None) -> str | Path | None:
    """A model outlives its scratch folder, and then takes the temporary one."""
    is_usable = scratch and Path(scratch).is_dir() and os.access(scratch, os.W_OK)
    return scratch if is_usable else None


def fixed_bytes(memory: int | str | None) -> int:
    """The budget for whatever shapes a result, in which what is free must have no say."""
    return ORDINARY if memory is None else to_bytes(memory)


def has_budget(X: Data, memory: int | str | None) -> bool:
    """Whether X is an array that is taken in blocks if it does not fit."""
    is_limited = isinstance(X, np.memmap) or (memory is not None and type(X) is np.ndarray)
    return is_limited and X.ndim == 2 and X.size > 0


def is_large(X: Data, memory: int | str | None) -> bool:
    """Whether X exceeds `memory`. This decides the start."""
    return has_budget(X, memory) and len(X) * working_bytes(X) > fixed_bytes(memory)


def frame_slices(X: Data, memory: int | str | None) -> Iterator[Data] | None:
    """A dense frame in runs of rows, if with a converted copy its fit would exceed `memory`."""
    if (
        memory is None
        or not (hasattr(X, "iloc") or hasattr(X, "to_series"))
        or len(X.shape) != 2
    ):
        return None
    (n, d), allowed = X.shape, to_bytes(memory)
    converted = np.empty((1, d))
    if not isinstance(n, int) or n * working_bytes(converted) <= allowed or is_sparse_frame(X):
        return None
    size, rows = block_rows(converted, Budget(allowed)), X.iloc if hasattr(X, "iloc") else X
    return (rows[first : first + size] for first in range(0, n, size))


def is_sparse_frame(X: Data) -> bool:
    return all(hasattr(dtype, "fill_value") for dtype in X.dtypes)
