"""Array types that all layers share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The dtypes that the core reads as they are. Others are converted to the first.
CORE_DTYPES = [np.dtype(name) for name in ("f8", "f4", "f2", "u1", "i1")]

type Doubles = NDArray[np.float64]
type Floating = NDArray[np.floating[Any]]
type Labels = NDArray[np.int32]
type Indices = NDArray[np.int64]
#: What users pass as X: an array-like, a data frame or a sparse matrix.
type Data = Any
#: X after validation: a C-ordered array, or CSR without duplicates.
type Matrix = Any
#: Is told how much of a total is done.
type Tick = Callable[[int, int], None]
type Seed = int | np.random.RandomState | np.random.Generator | None
