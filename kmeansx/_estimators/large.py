"""Input that may exceed the memory budget."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kmeansx._engine.rows import Rows
from kmeansx._engine.scratch import Budget, Spool, working_bytes
from kmeansx._engine.source import MemorySource
from kmeansx._estimators.budget import ORDINARY, free_bytes, to_bytes
from kmeansx._estimators.validation import naming_bad_values, to_matrix, to_weights
from kmeansx._typing import Data, Doubles, Labels

if TYPE_CHECKING:
    from kmeansx._engine.local_blocks import LocalBlocks


class LargeInMemory(MemorySource):
    """Large rows for which memory happens to be free. They start as they would in blocks."""


def has_budget(X: Data, memory: object) -> bool:
    """Whether X is an array that is taken in blocks if it is too large."""
    is_limited = isinstance(X, np.memmap) or (memory is not None and type(X) is np.ndarray)
    return is_limited and X.ndim == 2 and X.size > 0


def fits(X: NDArray[Any], budget: Budget) -> bool:
    return len(X) * working_bytes(X) <= budget.size


def is_large(X: NDArray[Any], memory: int | str | None) -> bool:
    """Whether X may go in blocks. This decides the start, so free memory has no say."""
    return not fits(X, Budget(ORDINARY if memory is None else to_bytes(memory)))


def block_of(
    part: Data, weights: Doubles | None, exponent: int, spherical: bool = False
) -> Rows:
    """One block's rows, with all their values checked."""
    matrix = to_matrix(part)
    with naming_bad_values(matrix):
        rows = Rows(matrix, weights, exponent=exponent, spherical=spherical)
        rows.summary  # noqa: B018  (reads every value)
    return rows


def open_blocks(
    X: NDArray[Any], sample_weight: ArrayLike | None, spherical: bool, budget: Budget
) -> "LocalBlocks":
    from kmeansx._engine.local_blocks import LocalBlocks  # which imports SciPy, slowly

    weights = to_weights(sample_weight, len(X))
    source = LocalBlocks(X, weights, spherical, budget, block_of)
    source.summary.check_scale()
    return source


def join_labels(parts: Iterable[Labels], budget: Budget) -> Labels:
    spool = Spool(min(budget.size, free_bytes()) // 2, budget.folder)
    for part in parts:
        spool.append(part)
    return np.asarray(spool.finish())


def add_scores(model: Any, parts: Iterable[NDArray[Any]], sample_weight: Any) -> float:
    is_per_row = np.ndim(sample_weight) > 0
    weights: Any = to_weights(sample_weight, len(sample_weight)) if is_per_row else None
    scores, n_rows = [], 0
    for part in parts:
        own = weights[n_rows : n_rows + len(part)] if is_per_row else sample_weight
        if not is_per_row or (len(own) == len(part) and own.any()):
            scores.append(model.score(part, sample_weight=own))
        n_rows += len(part)
    to_weights(weights, n_rows)  # only now is their number known
    return math.fsum(scores)
