"""From centers to a result, in one exact pass over any source. No cluster stays empty that
could be filled."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kmeansx._engine.lloyd import Result
from kmeansx._engine.oversampling import dense_rows
from kmeansx._engine.source import Block, Source, farthest_in, keeping
from kmeansx._typing import Doubles, Indices, Labels


class Labeled(NamedTuple):
    """A block's state."""

    labels: Labels


class Tally(NamedTuple):
    inertia_terms: list[float]
    has_weight: Indices  # for each cluster, the rows that have

    def merge(self, other: "Tally") -> "Tally":
        return Tally(
            self.inertia_terms + other.inertia_terms, self.has_weight + other.has_weight
        )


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
    """Empty clusters move to the farthest rows, for as long as that helps."""
    start, before = centers, math.inf
    states, tally = source.update(partial(label, centers=centers), Tally.merge)
    while (
        0 < (inertia := math.fsum(tally.inertia_terms)) < before and not tally.has_weight.all()
    ):
        before, empty = inertia, np.flatnonzero(tally.has_weight == 0)
        task = partial(farthest_in, centers=centers, count=len(empty))
        far = source.fold(task, keeping(len(empty)), states)
        centers, moved = centers.copy(), empty[: len(far.indices)]
        centers[moved] = dense_rows(source, far.indices).astype(source.dtype)
        states, tally = source.update(
            partial(relabel, centers=centers, moved=moved), Tally.merge, states
        )
    n_distinct = int(np.count_nonzero(tally.has_weight))
    return Result(centers, source.labels(states), inertia, n_iter, n_distinct, start)
