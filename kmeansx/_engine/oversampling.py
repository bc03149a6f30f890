"""Weighted k-means|| (Bahmani et al. 2012): a start from a few passes over any source.

Each round draws many candidates in proportion to weight times squared distance. The
candidates, weighted by the rows nearest to them, are then clustered in memory.

A round keeps the rows with the highest share / u (priority sampling; Duffield et al.
2007), where the uniform u depends on the row's number alone. So it needs no total, takes
one pass, and draws the same rows however they are divided among threads and blocks.
"""

import operator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import PCG64, Generator, RandomState

from kmeansx._engine.lloyd import Result, best_of, run_lloyd
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import Block, FarRows, MemorySource, Source, highest_rows, keeping
from kmeansx._engine.sums import Grid, Sums
from kmeansx._typing import Doubles, Indices, Labels, Tick

ROUNDS = 5
DRAWS_PER_CLUSTER = 2  # in each round
#: The candidates are clustered again for each time that they fit this often into the rows.
ROWS_PER_TRY = 100
MAX_TRIES = 10
MAX_ITERATIONS = 30


class Nearest(NamedTuple):
    """Each row's nearest candidate so far; the earliest on ties."""

    sq_dists: Doubles
    owners: Labels


def approach(rows: Rows, state: Nearest | None, points: Doubles, n_earlier: int) -> Nearest:
    """Take new candidates into account."""
    owners = rows.nearest(points) if len(points) > 1 else np.zeros(rows.shape[0], np.int32)
    sq_dists = rows.sq_dists(points, owners)
    if state is not None:
        owners = np.where(sq_dists < state.sq_dists, owners + n_earlier, state.owners)
        np.minimum(sq_dists, state.sq_dists, out=sq_dists)
    return Nearest(sq_dists, owners)


def uniforms(block: Block, seed: int) -> Doubles:
    """From [0, 1), one for each row. It depends on the row's number alone."""
    stream = PCG64(seed)
    stream.advance(block.first)
    return Generator(stream).random(block.rows.shape[0])


def priorities(block: Block, sq_dists: Doubles | None, seed: int) -> Doubles:
    """Without distances, weight alone counts."""
    weights, ranks = block.rows.weights, uniforms(block, seed)
    np.subtract(1, ranks, out=ranks)
    np.divide(1 if weights is None else weights, ranks, out=ranks)
    if sq_dists is not None:
        with np.errstate(over="ignore"):
            ranks *= sq_dists
    return ranks


def draw(block: Block, state: Nearest | None, count: int, seed: int) -> FarRows:
    """The block's rows of highest priority."""
    ranks = priorities(block, None if state is None else state.sq_dists, seed)
    drawn = highest_rows(ranks, np.broadcast_to(np.int32(-1), ranks.shape), count, above=0)
    return drawn._replace(indices=drawn.indices + block.first)


def approach_and_draw(
    block: Block, state: Nearest | None, points: Doubles, n_earlier: int, count: int, seed: int
) -> tuple[Nearest, FarRows]:
    state = approach(block.rows, state, points, n_earlier)
    return state, draw(block, state, count, seed)


def approach_and_weigh(
    block: Block, state: Nearest | None, points: Doubles, n_earlier: int, grid: Grid
) -> Sums:
    """The exact weight nearest to each candidate, as the sums of a column of ones."""
    owners = approach(block.rows, state, points, n_earlier).owners
    ones = Rows(np.ones((len(owners), 1), np.uint8), block.rows.weights, exponent=0)
    return Sums.of(ones, owners, grid, n_earlier + len(points))


def new_seed(random: RandomState) -> int:
    return int.from_bytes(random.bytes(16))


def draw_by_weight(source: Source, count: int, random: RandomState) -> Indices:
    """Up to `count` different rows."""
    task = partial(draw, count=count, seed=new_seed(random))
    return source.fold(task, keeping(count)).indices


def dense_rows(source: Source, indices: Indices) -> Doubles:
    return source.subset(indices).take(np.arange(len(indices)))


def find_candidates(source: Source, k: int, random: RandomState, tick: Tick | None) -> Rows:
    count, states = DRAWS_PER_CLUSTER * k, None
    earlier, new = np.empty(0, np.int64), draw_by_weight(source, 1, random)
    for done in range(1, ROUNDS + 1):
        task = partial(
            approach_and_draw,
            points=dense_rows(source, new),
            n_earlier=len(earlier),
            count=count,
            seed=new_seed(random),
        )
        states, drawn = source.update(task, keeping(count), states)
        if tick:
            tick(done, ROUNDS + 1)
        if not len(drawn.indices):  # every row is at a candidate
            break
        earlier, new = np.concatenate([earlier, new]), drawn.indices

    summary = source.summary
    grid = Grid.covering(replace(summary, largest=1, finest_bit=summary.finest_weight_bit))
    points = dense_rows(source, new)
    weigh = partial(approach_and_weigh, points=points, n_earlier=len(earlier), grid=grid)
    sums, indices = source.fold(weigh, operator.add, states), np.concatenate([earlier, new])
    weights = sums.means(np.zeros((len(indices), 1)), np.float64).weights
    if len(indices) < k:
        indices, weights = np.resize(indices, k), np.resize(weights, k)
    return Rows(source.subset(indices).X, weights, spherical=source.spherical)


def oversample(source: Source, k: int, random: RandomState, tick: Tick | None) -> Doubles:
    candidates = MemorySource(find_candidates(source, k, random, tick))

    def attempt() -> Result:
        start = plusplus(candidates.rows, k, random).astype(source.dtype).astype(np.float64)
        return run_lloyd(candidates, start, MAX_ITERATIONS)

    affordable = source.shape[0] // (ROWS_PER_TRY * candidates.shape[0])
    centers = best_of(min(1 + affordable, MAX_TRIES), attempt).centers
    if tick:
        tick(ROUNDS + 1, ROUNDS + 1)
    return centers
