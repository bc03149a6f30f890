"""The work on one block, and the run that adds it up.

A task's result depends only on a block and its last state. Blocks, states, tasks and
results all pickle, so a subclass of `BlockSource` may keep and run them anywhere.
"""

import copy
import math
import operator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from kmeansx._engine.assignment import Assignment
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import Block, FarRows, Source, farthest_in, find_grid, keeping
from kmeansx._engine.summary import Summary
from kmeansx._engine.sums import Grid, Sums
from kmeansx._typing import Doubles, Indices, Labels


def step(
    block: Block,
    state: Assignment | None,
    centers: Doubles,
    previous: Doubles | None,
    grid: Grid,
    take_bounds: bool = False,
) -> tuple[Assignment, tuple[Sums, int]]:
    """The new state, the change in the sums, and the count of labels that changed."""
    rows = copy.copy(block.rows)  # or the block would keep the screen
    resumed = state and state.resumed(rows, previous, take_bounds)
    assignment = resumed or Assignment(rows, len(centers))
    change = Sums.zeros(grid, *centers.shape)
    n_changed = assignment.update(centers, change)
    return assignment.suspended(), (change, n_changed)


def add_steps(first: tuple[Sums, int], second: tuple[Sums, int]) -> tuple[Sums, int]:
    return first[0] + second[0], first[1] + second[1]


def inertia(block: Block, state: Assignment, centers: Doubles) -> list[float]:
    return block.rows.inertia_terms(centers, state.labels)


def inertia_of_labels(
    block: Block, state: None, centers: Doubles, labels: Labels
) -> list[float]:
    own = np.array(labels[block.first : block.first + block.rows.shape[0]])
    return block.rows.inertia_terms(centers, own)


def sizes(block: Block, state: Assignment, k: int) -> Indices:
    return np.bincount(state.labels, minlength=k)


def pick(block: Block, state: None, indices: Indices) -> list[tuple[Indices, Rows]]:
    """Which of the `indices` lie in the block, and their rows."""
    local = indices - block.first
    places = np.flatnonzero((local >= 0) & (local < block.rows.shape[0]))
    return [(places, block.rows.subset(local[places]))] if len(places) else []


class BlockSource(Source):
    """A source that only has to run tasks on its blocks, and hand out labels.

    No block is empty, and all share one dtype and weight exponent.
    """

    def __init__(
        self, shape: tuple[int, int], dtype: type, spherical: bool, summary: Summary
    ) -> None:
        self.shape, self.dtype, self.spherical, self.summary = shape, dtype, spherical, summary
        self.grid = find_grid(self)

    def subset(self, indices: Indices) -> Rows:
        picked = self.fold(partial(pick, indices=indices), operator.add)
        places, parts = zip(*picked, strict=True)
        order, first = np.argsort(np.concatenate(places)), parts[0]
        values = [part.X for part in parts]
        X = sparse.vstack(values, "csr") if first.is_sparse else np.concatenate(values)
        if (order != np.arange(len(order))).any():
            X = X[order]
        found = [part.user_weights(slice(None)) for part in parts]
        if all(weights is None for weights in found):
            return Rows(X, spherical=self.spherical)
        # Under the cosine metric, only the blocks with a row of zeros may have weights.
        filled = [
            np.ones(part.shape[0]) if weights is None else weights
            for part, weights in zip(parts, found, strict=True)
        ]
        weights = np.concatenate(filled)[order]
        return Rows(X, weights, exponent=first.exponent, spherical=self.spherical)

    def rows_to_seed(self, any_size: bool = False) -> Rows | None:
        return None

    def start(self, k: int) -> BlockRun:
        return BlockRun(self, k)

    def inertia(self, centers: Doubles, labels: Labels) -> float:
        task = partial(inertia_of_labels, centers=centers, labels=labels)
        return math.fsum(self.fold(task, operator.add))


class BlockRun:
    #: Whether the source lets a step overwrite the bounds of the state before.
    takes_bounds = False

    def __init__(self, source: BlockSource, k: int) -> None:
        self.source, self.k = source, k
        self.sums = Sums.zeros(source.grid, k, source.shape[1])
        self.centers: Any = None  # of the last step
        self.states: Any = None

    @property
    def labels(self) -> Any:
        return self.source.labels(self.states)

    def assign(self, centers: Doubles) -> int:
        task = partial(step, centers=centers, previous=self.centers, grid=self.source.grid)
        task = partial(task, take_bounds=self.takes_bounds)
        self.states, (change, n_changed) = self.source.update(task, add_steps, self.states)
        self.centers, self.sums = centers, self.sums + change
        return n_changed

    def farthest(self, count: int) -> FarRows:
        task = partial(farthest_in, centers=self.centers, count=count)
        return self.source.fold(task, keeping(count), self.states)

    def inertia(self) -> float:
        task = partial(inertia, centers=self.centers)
        return math.fsum(self.source.fold(task, operator.add, self.states))

    def sizes(self) -> Indices:
        return self.source.fold(partial(sizes, k=self.k), operator.add, self.states)

    def prices(self) -> None:
        return None
