"""The rows that a search runs on, drawn alike however they are divided among blocks."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.oversampling import new_seed, uniforms
from kmeansx._engine.rows import Rows
from kmeansx._engine.search import outliers
from kmeansx._engine.search.partition import MAX_ROWS
from kmeansx._engine.source import Block, MemorySource, Source
from kmeansx._typing import Doubles, Indices

#: Rows for each cluster. More would hardly move its center, and fewer would not place it.
MAX_SIZE, MIN_SIZE = 2000, 8
#: In few columns, Lloyd's iterations over all rows are cheaper than a search on more than this.
SIZE_PER_COLUMN = 120
#: The rows are drawn one by one, and too small a sample could come out empty.
MIN_ROWS = 256
#: What a search takes for each row, beside its values.
ROW_BYTES = 176
#: Weights are counted in whole multiples of this, so that their total is exact.
GRAIN = 2.0**-20


class Census(NamedTuple):
    levels: Indices  # how many rows have each
    grains: int

    def merge(self, other: Census) -> Census:
        return Census(self.levels + other.levels, self.grains + other.grains)


class Odds(NamedTuple):
    bulk: Doubles
    chances: Doubles  # by level, for a row of the mean weight
    mean_weight: float


def sample_size(source: Source, k: int, budget: int | None) -> int:
    count, size = source.summary.count, min(MAX_SIZE, SIZE_PER_COLUMN * source.shape[1]) * k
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
    task: Callable[[Block, None], list[tuple[Indices, Doubles]]]
    if size < source.summary.count:
        task = partial(draw, odds=find_odds(source, size), seed=new_seed(random))
    elif isinstance(source, MemorySource):
        return source
    else:
        task = draw_all
    indices, weights = map(np.concatenate, zip(*source.fold(task, operator.add), strict=True))
    indices, weights = indices[order := indices.argsort()], weights[order]
    rows = (
        source.rows.pick(indices)
        if isinstance(source, MemorySource)
        else source.subset(indices)
    )
    return MemorySource(rows.reweighted(weights))


def find_odds(source: Source, size: int) -> Odds:
    count = source.summary.count
    bulk = outliers.bulk_mean(source.subset(outliers.probe(source.shape[0])))
    census = source.fold(partial(take_census, bulk=bulk), Census.merge)
    chances = size / count * outliers.boosts_by_level(census.levels, size / count)
    return Odds(bulk, chances, census.grains * GRAIN / count)


def weights_of(rows: Rows) -> Doubles:
    return np.broadcast_to(1.0, rows.shape[0]) if rows.weights is None else rows.weights


def take_census(block: Block, state: None, bulk: Doubles) -> Census:
    weights, levels = weights_of(block.rows), outliers.levels_of(block.rows, bulk)
    grains = np.ceil(weights / GRAIN).astype(np.int64).sum()
    return Census(outliers.count_levels(levels[weights > 0]), int(grains))


def draw(block: Block, state: None, odds: Odds, seed: int) -> list[tuple[Indices, Doubles]]:
    """The block's rows that are drawn, and their weights over the chances that they had."""
    weights, chances = (
        weights_of(block.rows),
        odds.chances[outliers.levels_of(block.rows, odds.bulk)],
    )
    if block.rows.weights is not None:
        chances *= (1 + weights / odds.mean_weight) / 2
    drawn = np.flatnonzero((uniforms(block, seed) < chances) & (weights > 0))
    return [(drawn + block.first, weights[drawn] / chances[drawn].clip(0, 1))]


def draw_all(block: Block, state: None) -> list[tuple[Indices, Doubles]]:
    drawn = np.flatnonzero(weights := weights_of(block.rows))
    return [(drawn + block.first, weights[drawn])]
