"""The named init strategies. Those that scikit-learn has draw as it does, unless the data
is large: then they take a few passes over its blocks."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.oversampling import dense_rows, draw_by_weight, oversample
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.sampling import RowSampler
from kmeansx._engine.source import CHUNK_ROWS, Block, Source
from kmeansx._typing import Doubles, Tick

Box = tuple[Doubles, Doubles]


def greedy(source: Source, k: int, random: RandomState, tick: Tick | None) -> Doubles:
    """k-means++ would take k passes over large data, so k-means|| stands in for it."""
    if (rows := source.rows_to_seed()) is None:
        return oversample(source, k, random, tick)
    return plusplus(rows, k, random, tick)


def random_rows(source: Source, k: int, random: RandomState, tick: Tick | None) -> Doubles:
    if (available := source.summary.count) < k:
        raise ValueError(
            f"init='random' needs {k} rows of positive weight, but there are {available}."
        )
    if (rows := source.rows_to_seed()) is None:
        return dense_rows(source, draw_by_weight(source, k, random))
    return rows.take(RowSampler(rows.shape[0], rows.weights).draw_distinct(k, random))


def bounding_box(block: Block, state: None) -> Box:
    """Each column's least and greatest value, over the rows of positive weight."""
    rows = block.rows
    n, d = rows.shape
    counted = np.arange(n) if rows.weights is None else np.flatnonzero(rows.weights)
    low, high = np.full(d, np.inf), np.full(d, -np.inf)
    step = max(1, 16 * CHUNK_ROWS // (rows.mean_length + 1))
    for start in range(0, len(counted), step):
        picked = counted[start : start + step]
        if rows.is_sparse:
            part = rows.X[picked]
            if rows.factors is not None:
                part = part.multiply(rows.factors[picked, None])
            extremes = [part.min(axis=0).toarray().ravel(), part.max(axis=0).toarray().ravel()]
        else:
            part = rows.take(picked)
            extremes = [part.min(axis=0), part.max(axis=0)]
        low, high = np.minimum(low, extremes[0]), np.maximum(high, extremes[1])
    return low, high


def join_boxes(first: Box, second: Box) -> Box:
    return np.minimum(first[0], second[0]), np.maximum(first[1], second[1])


def uniform(source: Source, k: int, random: RandomState, tick: Tick | None) -> Doubles:
    low, high = source.fold(bounding_box, join_boxes)
    points: Doubles = low + (high - low) * random.random_sample((k, len(low)))
    return points


STRATEGIES: dict[str, Callable[[Source, int, RandomState, Tick | None], Doubles]] = {
    "k-means++": greedy,
    "k-means||": oversample,
    "random": random_rows,
    "uniform": uniform,
}
