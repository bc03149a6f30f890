"""Array types that all layers share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Floating: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.int64]
#: What users pass as X: an array-like, a data frame or a sparse matrix.
Data: TypeAlias = Any
#: X after validation: a C-ordered array, or CSR without duplicates.
Matrix: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
