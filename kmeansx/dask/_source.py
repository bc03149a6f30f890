"""The source for rows on Dask: each pass is a task for each block, and a tree."""

from collections.abc import Callable
from functools import partial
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


def with_state[T](task: Callable[[Block, Any], T]) -> Callable[..., T]:
    """States stay paired with the results that they came with, which saves a task."""
    resumed = partial(resume, task)
    vars(resumed)["__name__"] = title_of(task)
    return resumed


def resume[T](task: Callable[[Block, Any], T], block: Block, pair: Any = (None, None)) -> T:
    return task(block, pair[0])


def result[T](pair: tuple[Any, T]) -> T:
    return pair[1]


def labels_of(pair: tuple[Any, Any]) -> Any:
    return pair[0].labels


def label_pairs(labels: Labels, others: Labels, k: int) -> Indices:
    return np.unique(labels * np.int64(k) + others)[: k + 1]


def join_pairs(first: Indices, second: Indices, k: int) -> Indices:
    """More than k pairs would prove no more than k + 1 do."""
    return np.union1d(first, second)[: k + 1]


def describe(block: Block) -> tuple[Summary, set[type]]:
    return block.rows.summary, {block.rows.dtype}


def join_descriptions(first: Any, second: Any) -> tuple[Summary, set[type]]:
    return first[0] + second[0], first[1] | second[1]


class DaskSource(BlockSource):
    def __init__(self, blocks: Pieces, shape: tuple[int, int], spherical: bool) -> None:
        self.blocks = blocks.persist()
        summary, dtypes = self.blocks.map(describe).fold(join_descriptions)
        super().__init__(shape, np.result_type(*dtypes).type, spherical, summary)

    def _run(self, task: Callable[[Block, Any], Any], states: Pieces | None) -> Pieces:
        return self.blocks.map(with_state(task), *([states] if states else []))

    def fold[T](
        self, task: Callable[[Block, Any], T], merge: Merge[T], states: Pieces | None = None
    ) -> T:
        return self._run(task, states).fold(merge)

    def update[T](
        self,
        task: Callable[[Block, Any], tuple[Any, T]],
        merge: Merge[T],
        states: Pieces | None = None,
    ) -> tuple[Pieces, T]:
        return self._run(task, states).update(result, merge, spent=states)

    def labels(self, states: Pieces) -> Pieces:
        return states.map(labels_of).persist()

    def same_partition(self, labels: Pieces, others: Pieces, k: int) -> bool:
        found = labels.map(partial(label_pairs, k=k), others)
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
