"""The rows that a search runs on, drawn alike however they are divided among blocks."""

import operator
from functools import partial

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.oversampling import new_seed, uniforms
from kmeansx._engine.search.outliers import boosts
from kmeansx._engine.search.partition import MAX_ROWS
from kmeansx._engine.source import Block, MemorySource, Source
from kmeansx._engine.summary import Summary
from kmeansx._typing import Doubles, Indices

#: Rows for each cluster. More would hardly move its center, and fewer would not place it.
MAX_SIZE, MIN_SIZE = 2000, 8
#: The rows are drawn one by one, and too small a sample could come out empty.
MIN_ROWS = 256
#: What a search takes for each row, beside its values.
ROW_BYTES = 176
#: Weights are counted in whole multiples of this, so that their total is exact.
GRAIN = 2.0**-20


def sample_size(source: Source, k: int, budget: int | None) -> int:
    count, size = source.summary.count, MAX_SIZE * k
    # A sample of most rows would save less than the iteration over all that must follow it.
    size = min(count if count < 2 * size else size, MAX_ROWS // 2)
    if budget is None:
        return size
    row_bytes = source.fold(count_bytes, operator.add) // source.shape[0] + ROW_BYTES
    return min(size, max(budget // row_bytes, MIN_SIZE * k, MIN_ROWS))


def count_bytes(block: Block, state: None) -> int:
    """Of its values while a sample is put together, or beside their sketch."""
    X = block.rows.X
    stored = X.data.itemsize + 4 if block.rows.is_sparse else X.itemsize
    return int(X.size * (stored + max(stored, 4)))


def draw_sample(source: Source, size: int, random: RandomState) -> MemorySource:
    """About that many rows, which stand for the others. Heavy and far ones are likelier."""
    count = source.summary.count
    if size < count:
        mean_weight = source.fold(count_grains, operator.add) * GRAIN / count
        task = partial(
            draw, chance=size / count, mean_weight=mean_weight, seed=new_seed(random)
        )
    elif isinstance(source, MemorySource):
        return source
    else:
        task = partial(draw, chance=2, mean_weight=1, seed=0)  # all that have weight
    task = partial(task, whole=source.summary)
    indices, weights = map(np.concatenate, zip(*source.fold(task, operator.add), strict=True))
    indices, weights = indices[order := indices.argsort()], weights[order]
    rows = (
        source.rows.pick(indices)
        if isinstance(source, MemorySource)
        else source.subset(indices)
    )
    return MemorySource(rows.reweighted(weights))


def count_grains(block: Block, state: None) -> int:
    rows = block.rows
    if rows.weights is None:
        return round(rows.shape[0] / GRAIN)
    return int(np.ceil(rows.weights / GRAIN).astype(np.int64).sum())


def draw(
    block: Block, state: None, chance: float, mean_weight: float, seed: int, whole: Summary
) -> list[tuple[Indices, Doubles]]:
    """The block's rows that are drawn, and their weights over the chances that they had."""
    rows = block.rows
    weights = np.ones(1) if rows.weights is None else rows.weights
    chances = np.minimum(chance * (1 + weights / mean_weight) / 2 * boosts(rows, whole), 1)
    drawn = np.flatnonzero((uniforms(block, seed) < chances) & (weights > 0))
    return [(drawn + block.first, (weights / chances)[drawn])]
