"""Joins what a fitted model says of rows that come a part at a time."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import Budget, Spool
from kmeansx._input.arrays import to_weights
from kmeansx._input.budget import free_bytes
from kmeansx._typing import Labels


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
