"""What the driver needs from a source of rows, and the source for rows in memory."""

import operator
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from kmeansx._engine.assignment import Assignment
from kmeansx._engine.rows import Rows
from kmeansx._engine.summary import Summary
from kmeansx._engine.sums import Grid, Sums
from kmeansx._typing import Doubles, Indices, Labels

CHUNK_ROWS, SAMPLE_STEP = 1 << 16, 61
#: Ordinary data needs no more limbs than this in its sums.
USUAL_LIMBS = 4

type Merge[T] = Callable[[T, T], T]


class Block(NamedTuple):
    """Consecutive rows of a source. Rows in memory are one block."""

    rows: Rows
    first: int  # the number of its first row


class FarRows(NamedTuple):
    """Rows of positive weight, farthest from their centers first; the later on ties."""

    sq_dists: Doubles
    indices: Indices
    labels: Labels

    def merge(self, other: FarRows, count: int) -> FarRows:
        sq_dists = np.concatenate([self.sq_dists, other.sq_dists])
        indices = np.concatenate([self.indices, other.indices])
        labels = np.concatenate([self.labels, other.labels])
        kept = np.lexsort((-indices, -sq_dists))[:count]
        return FarRows(sq_dists[kept], indices[kept], labels[kept])


def keeping(count: int) -> Merge[FarRows]:
    return partial(FarRows.merge, count=count)


NO_ROWS = FarRows(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int32))


class Run(Protocol):
    """A source's labels during one run. All but `assign` describe its last call."""

    sums: Sums

    @property
    def labels(self) -> Any: ...

    def assign(self, centers: Doubles) -> int:
        """Label the rows, update `sums`, and count the labels that changed."""

    def farthest(self, count: int) -> FarRows: ...

    def inertia(self) -> float: ...

    def sizes(self) -> Indices:
        """How many rows each cluster has."""

    def prices(self) -> Doubles | None:
        """Under size limits, what each cluster takes off a squared distance."""


class Source(Protocol):
    """Rows in memory, blocks of a file, or a Dask array."""

    shape: tuple[int, int]
    dtype: type
    spherical: bool
    summary: Summary

    def subset(self, indices: Indices) -> Rows:
        """These rows in memory, with their weights on the source's scale."""

    def rows_to_seed(self, any_size: bool = False) -> Rows | None:
        """All the rows at once, for a start that is drawn from them.

        None for large data, even where memory happens to hold it: what is free must not
        change a start. With `any_size`, rows that are in memory are always given.
        """

    def start(self, k: int) -> Run: ...

    def inertia(self, centers: Doubles, labels: Labels) -> float: ...

    def fold[T](
        self, task: Callable[[Block, Any], T], merge: Merge[T], states: Any = None
    ) -> T:
        """Merge `task(block, state)` over the blocks, in any order and grouping.

        `states` is what `update` returned. Without it, each state is None.
        """

    def update[T](
        self, task: Callable[[Block, Any], tuple[Any, T]], merge: Merge[T], states: Any = None
    ) -> tuple[Any, T]:
        """As `fold`, for a task that first returns a new state. It uses up `states`."""

    def labels(self, states: Any) -> Any:
        """The `labels` of all the states, end to end."""

    def same_partition(self, labels: Any, others: Any, k: int) -> bool:
        """Whether `others` is `labels` with the clusters renumbered."""


def used_limbs(block: Block, state: None, grid: Grid) -> Any:
    return grid.used_limbs(block.rows)


def find_grid(source: Source) -> Grid:
    """Values of very different sizes take a pass, so that only their columns pay for them."""
    grid = Grid.covering(source.summary)
    if len(grid.splitters) <= USUAL_LIMBS:
        return grid
    return grid.thinned(source.fold(partial(used_limbs, grid=grid), operator.or_))


def farthest_rows(rows: Rows, centers: Doubles, labels: Labels, count: int) -> FarRows:
    sq_dists = rows.sq_dists(centers, labels)
    if rows.weights is not None:
        sq_dists[rows.weights == 0] = -1
    return highest_rows(sq_dists, labels, count, above=-1)


def farthest_in(block: Block, state: Any, centers: Doubles, count: int) -> FarRows:
    """By the `labels` of the state."""
    far = farthest_rows(block.rows, centers, state.labels, count)
    return far._replace(indices=far.indices + block.first)


def highest_rows(scores: Doubles, labels: Labels, count: int, above: float) -> FarRows:
    far = NO_ROWS
    for start in reversed(range(0, len(labels), CHUNK_ROWS)):
        chunk = scores[start : start + CHUNK_ROWS]
        nearest_kept = far.sq_dists[-1] if len(far.indices) == count else above
        if len(sample := chunk[::SAMPLE_STEP]) >= count:  # rules out most at once
            floor = np.nextafter(np.partition(sample, -count)[-count], -np.inf)
            nearest_kept = max(nearest_kept, floor)
        picked = np.flatnonzero(chunk > nearest_kept)
        if len(picked) > count:
            picked = picked[chunk[picked] >= np.partition(chunk[picked], -count)[-count]]
        far = far.merge(FarRows(chunk[picked], start + picked, labels[start + picked]), count)
    return far


def is_renumbering(parts: Callable[[], Iterable[tuple[Labels, Labels]]], k: int) -> bool:
    """Whether rows that share a label in one labeling share one in the other."""
    renumbered = np.zeros(k, np.int32)
    for labels, others in parts():
        renumbered[labels] = others
    return all(np.array_equal(renumbered[labels], others) for labels, others in parts())


class MemoryRun:
    def __init__(self, rows: Rows, grid: Grid, k: int) -> None:
        self.rows, self.k = rows, k
        self.centers: Doubles = np.empty((0, rows.shape[1]))  # of the last step
        self.assignment = Assignment(rows, k)
        self.labels = self.assignment.labels
        self.sums = Sums.zeros(grid, k, rows.shape[1])

    def assign(self, centers: Doubles) -> int:
        self.centers = centers
        return self.assignment.update(centers, self.sums)

    def farthest(self, count: int) -> FarRows:
        return farthest_rows(self.rows, self.centers, self.labels, count)

    def inertia(self) -> float:
        return self.rows.inertia(self.centers, self.labels)

    def sizes(self) -> Indices:
        return np.bincount(self.labels, minlength=self.k)

    def prices(self) -> Doubles | None:
        return None


class MemorySource:
    def __init__(
        self, rows: Rows, summary: Summary | None = None, *, is_large: bool = False
    ) -> None:
        """The `summary` of a data set saves a pass over rows that are part of it."""
        self.rows, self.summary, self.is_large = rows, summary or rows.summary, is_large
        self.shape, self.dtype, self.spherical = rows.shape, rows.dtype, rows.spherical

    @cached_property
    def grid(self) -> Grid:
        return find_grid(self)

    def subset(self, indices: Indices) -> Rows:
        return self.rows.subset(indices)

    def rows_to_seed(self, any_size: bool = False) -> Rows | None:
        return self.rows if any_size or not self.is_large else None

    def start(self, k: int) -> MemoryRun:
        return MemoryRun(self.rows, self.grid, k)

    def inertia(self, centers: Doubles, labels: Labels) -> float:
        return self.rows.inertia(centers, labels)

    def fold[T](
        self, task: Callable[[Block, Any], T], merge: Merge[T], states: Any = None
    ) -> T:
        return task(Block(self.rows, 0), states)

    def update[T](
        self, task: Callable[[Block, Any], tuple[Any, T]], merge: Merge[T], states: Any = None
    ) -> tuple[Any, T]:
        return task(Block(self.rows, 0), states)

    def labels(self, states: Any) -> Any:
        return states.labels

    def same_partition(self, labels: Labels, others: Labels, k: int) -> bool:
        return is_renumbering(lambda: [(labels, others)], k)
