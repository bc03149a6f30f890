"""From centers to a result, in one exact pass over any source. No cluster stays empty that
could be filled."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from kmeansx._engine.lloyd import Result
from kmeansx._engine.oversampling import dense_rows, priorities
from kmeansx._engine.source import Block, Source, highest_rows
from kmeansx._typing import Doubles, Indices, Labels


class Labeled(NamedTuple):
    """A block's state."""

    labels: Labels


class Tally(NamedTuple):
    inertia_terms: list[float]
    has_weight: Indices  # for each cluster, the rows that have

    def merge(self, other: Tally) -> Tally:
        return Tally(
            self.inertia_terms + other.inertia_terms, self.has_weight + other.has_weight
        )


class DistinctRows(NamedTuple):
    """Each stands for its copies, which share its fingerprints."""

    priorities: Doubles
    indices: Indices
    fingerprints: Doubles  # two for each

    def highest(self, count: int) -> DistinctRows:
        order = np.lexsort((self.indices, -self.priorities))
        _, firsts = np.unique(self.fingerprints[order], axis=0, return_index=True)
        kept = order[np.sort(firsts)[:count]]
        return DistinctRows(self.priorities[kept], self.indices[kept], self.fingerprints[kept])

    def merge(self, other: DistinctRows, count: int) -> DistinctRows:
        both: Any = map(np.concatenate, zip(self, other, strict=True))
        return DistinctRows(*both).highest(count)


def draw_distinct(block: Block, state: Labeled, centers: Doubles, count: int) -> DistinctRows:
    """By their share of the inertia, with that of their copies."""
    rows = block.rows
    sq_dists = rows.sq_dists(centers, state.labels)
    point = RandomState(0).random(rows.shape[1]) * np.abs(centers).max()
    fingerprints = np.column_stack([sq_dists, rows.sq_dists_from(point)])
    ranks, length = priorities(block, sq_dists, seed=0), count
    while True:  # mostly the first few differ
        top = highest_rows(ranks, state.labels, length, above=0).indices
        drawn = DistinctRows(ranks[top], top + block.first, fingerprints[top]).highest(count)
        if len(drawn.indices) == count or len(top) < length:
            return drawn
        length *= 8


def tallied(block: Block, centers: Doubles, labels: Labels) -> tuple[Labeled, Tally]:
    rows = block.rows
    counted = labels if rows.weights is None else labels[rows.weights > 0]
    sizes = np.bincount(counted, minlength=len(centers))
    return Labeled(labels), Tally(rows.inertia_terms(centers, labels), sizes)


def label(block: Block, state: None, centers: Doubles) -> tuple[Labeled, Tally]:
    return tallied(block, centers, block.rows.nearest(centers))


def relabel(
    block: Block, state: Labeled, centers: Doubles, moved: Indices
) -> tuple[Labeled, Tally]:
    """Only the rows that a moved center has lost, or may have won, meet all the centers."""
    rows, labels = block.rows, state.labels.copy()
    rivals = centers[moved]
    may_change = rows.sq_dists(rivals, rows.nearest(rivals)) <= rows.sq_dists(centers, labels)
    if len(unsure := np.flatnonzero(may_change | np.isin(labels, moved))):
        labels[unsure] = rows.pick(unsure).nearest(centers)
    return tallied(block, centers, labels)


def label_and_fill(source: Source, centers: Doubles, n_iter: int) -> Result:
    """Empty clusters move to far rows, for as long as that helps."""
    start, before = centers, math.inf
    states, tally = source.update(partial(label, centers=centers), Tally.merge)
    while (
        0 < (inertia := math.fsum(tally.inertia_terms)) < before and not tally.has_weight.all()
    ):
        before, empty = inertia, np.flatnonzero(tally.has_weight == 0)
        task = partial(draw_distinct, centers=centers, count=len(empty))
        far = source.fold(task, partial(DistinctRows.merge, count=len(empty)), states)
        centers, moved = centers.copy(), empty[: len(far.indices)]
        centers[moved] = dense_rows(source, far.indices).astype(source.dtype)
        states, tally = source.update(
            partial(relabel, centers=centers, moved=moved), Tally.merge, states
        )
    n_distinct = int(np.count_nonzero(tally.has_weight))
    return Result(centers, source.labels(states), inertia, n_iter, n_distinct, start)
