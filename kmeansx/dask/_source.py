"""The source for rows on Dask: each pass is a task for each group of blocks, and a tree."""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import chain, starmap
from typing import Any

import numpy as np

from kmeansx._engine.blocks.source import BlockRun, BlockSource
from kmeansx._engine.source import Block, Merge
from kmeansx._engine.summary import Summary
from kmeansx._typing import Doubles, Indices, Labels
from kmeansx.dask._pieces import Pieces, title_of

#: Each state comes from the one before, so the scheduler remembers every step, and would
#: replay them all for a lost block. The states are made afresh after this many.
MAX_CHAIN = 64
#: A worker spills a group whole, so one holds about this many values at most.
MAX_GROUP_VALUES = 1 << 26


def named[T](call: Callable[..., T], task: Callable[..., Any]) -> Callable[..., T]:
    vars(call)["__name__"] = title_of(task)
    return call


def states_of(blocks: list[Block], pair: Any) -> Iterator[tuple[Block, Any]]:
    """States stay paired with the result that they came with, which saves a task."""
    return zip(blocks, pair[0] if pair else [None] * len(blocks), strict=True)


def fold_group[T](
    task: Callable[[Block, Any], T], merge: Merge[T], blocks: list[Block], pair: Any = None
) -> T:
    return reduce(merge, starmap(task, states_of(blocks, pair)))


def update_group[T](
    task: Callable[[Block, Any], tuple[Any, T]],
    merge: Merge[T],
    blocks: list[Block],
    pair: Any = None,
) -> tuple[list[Any], T]:
    states = []

    def keeping_state(block: Block, state: Any) -> T:
        state, found = task(block, state)
        states.append(state)
        return found

    return states, fold_group(keeping_state, merge, blocks, pair)


def result[T](pair: tuple[Any, T]) -> T:
    return pair[1]


def labels_of(pair: tuple[list[Any], Any]) -> list[Labels]:
    return [state.labels for state in pair[0]]


def label_pairs(labels: list[Labels], others: list[Labels], k: int) -> Indices:
    return np.unique(np.concatenate(labels) * np.int64(k) + np.concatenate(others))[: k + 1]


def join_pairs(first: Indices, second: Indices, k: int) -> Indices:
    """More than k pairs would prove no more than k + 1 do."""
    return np.union1d(first, second)[: k + 1]


def describe(block: Block) -> tuple[Summary, set[type]]:
    return block.rows.summary, {block.rows.dtype}


def join_descriptions(first: Any, second: Any) -> tuple[Summary, set[type]]:
    return first[0] + second[0], first[1] | second[1]


def plan_groups(blocks: Pieces, lengths: list[int], d: int) -> list[list[int]]:
    """About as many rows in each, and one for each thread, of blocks that lie together."""
    holders, n_threads = blocks.holders()
    order = np.argsort(holders, kind="stable")
    sizes = np.take(lengths, order)
    count = n_threads * math.ceil(sum(lengths) * d / MAX_GROUP_VALUES / n_threads)
    numbers = (sizes.cumsum() - sizes / 2) * count // sizes.sum()
    return [group.tolist() for group in np.split(order, 1 + np.flatnonzero(np.diff(numbers)))]


class DaskLabels:
    def __init__(self, groups: Pieces, places: list[list[int]]) -> None:
        self.groups, self.places = groups, places

    def __array__(self, dtype: Any = None, copy: Any = None) -> Labels:
        found = dict(zip(chain(*self.places), chain(*self.groups.compute()), strict=True))
        return np.concatenate([found[place] for place in sorted(found)])


class DaskSource(BlockSource):
    """Only the summary depends on the order of its merges, so groups change no result."""

    def __init__(self, blocks: Pieces, lengths: list[int], d: int, spherical: bool) -> None:
        blocks = blocks.persist()
        summary, dtypes = blocks.map(describe).fold(join_descriptions)
        self.places = plan_groups(blocks, lengths, d)
        self.groups = blocks.grouped(self.places).persist()
        super().__init__((sum(lengths), d), np.result_type(*dtypes).type, spherical, summary)

    def _run(self, call: Callable[..., Any], states: Pieces | None) -> Pieces:
        return self.groups.map(call, *([states] if states else []))

    def fold[T](
        self, task: Callable[[Block, Any], T], merge: Merge[T], states: Pieces | None = None
    ) -> T:
        return self._run(named(partial(fold_group, task, merge), task), states).fold(merge)

    def update[T](
        self,
        task: Callable[[Block, Any], tuple[Any, T]],
        merge: Merge[T],
        states: Pieces | None = None,
    ) -> tuple[Pieces, T]:
        pairs = self._run(named(partial(update_group, task, merge), task), states)
        return pairs.update(result, merge, spent=states)

    def labels(self, states: Pieces) -> DaskLabels:
        return DaskLabels(states.map(labels_of).persist(), self.places)

    def same_partition(self, labels: DaskLabels, others: DaskLabels, k: int) -> bool:
        found = labels.groups.map(partial(label_pairs, k=k), others.groups)
        pairs = found.fold(partial(join_pairs, k=k))
        return len(np.unique(pairs // k)) == len(pairs)

    def start(self, k: int) -> DaskRun:
        return DaskRun(self, k)


class DaskRun(BlockRun):
    takes_bounds = True
    n_steps = 0

    def assign(self, centers: Doubles) -> int:
        if self.n_steps and self.n_steps % MAX_CHAIN == 0:
            self.states, fresh = None, BlockRun(self.source, self.k)
            fresh.assign(self.centers)  # the same centers give the same labels
            self.states = fresh.states
        self.n_steps += 1
        return super().assign(centers)
