"""The source for rows beyond the memory budget: one block at a time is resident.

A quarter of the budget is for the block at work, and three eighths for the states of a
run. The blocks' own weights and conversions get an eighth, as do two sets of labels each.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.blocks.source import BlockSource
from kmeansx._engine.blocks.spill_store import SpillStore
from kmeansx._engine.rows import Rows, weight_exponent
from kmeansx._engine.scratch import Budget, Spool, block_rows, release, slices
from kmeansx._engine.source import CHUNK_ROWS, Block, Merge, is_renumbering
from kmeansx._typing import Doubles, Labels, Matrix


class LocalBlocks(BlockSource):
    def __init__(
        self,
        X: NDArray[Any],
        weights: Doubles | None,
        spherical: bool,
        budget: Budget,
        is_large: bool,
        prepare: Callable[[Matrix, Doubles | None, int, bool], Rows],
    ) -> None:
        """`prepare` makes checked rows of a slice of X, given the arguments of `Rows`."""
        self.X, self.budget, self.block_rows = X, budget, block_rows(X, budget)
        self.blocks = SpillStore(budget.size // 8, budget.folder, borrowed=X)
        exponent = 0 if weights is None else weight_exponent(weights.max())
        self.open_whole = None if is_large else lambda: prepare(X, weights, exponent, spherical)
        summary = None
        for index, part in enumerate(slices(X, self.block_rows)):
            first = index * self.block_rows
            own = None if weights is None else weights[first : first + len(part)]
            rows = prepare(part, own, exponent, spherical)
            summary = rows.summary if summary is None else summary + rows.summary
            self.blocks[index] = Block(rows, first)
        assert summary is not None
        super().__init__((X.shape[0], X.shape[1]), rows.dtype, spherical, summary)

    def _run[T](
        self, task: Callable[[Block, Any], T], states: SpillStore | None
    ) -> Iterator[T]:
        for index in range(len(self.blocks)):
            block = self.blocks[index]
            yield task(block, None if states is None else states[index])
            release(self.X[block.first : block.first + self.block_rows])

    def fold[T](
        self, task: Callable[[Block, Any], T], merge: Merge[T], states: SpillStore | None = None
    ) -> T:
        return reduce(merge, self._run(task, states))

    def update[T](
        self,
        task: Callable[[Block, Any], tuple[Any, T]],
        merge: Merge[T],
        states: SpillStore | None = None,
    ) -> tuple[SpillStore, T]:
        store = states or SpillStore(self.budget.size * 3 // 8, self.budget.folder)

        def run_and_keep(block: Block, state: Any) -> T:
            store[block.first // self.block_rows], result = task(block, state)
            return result

        return store, self.fold(run_and_keep, merge, states)

    def rows_to_seed(self, any_size: bool = False) -> Rows | None:
        return self.open_whole() if self.open_whole else None

    def labels(self, states: SpillStore) -> Labels:
        spool = Spool(min(self.budget.size // 8, 4 * self.shape[0]), self.budget.folder)
        for index in range(len(states)):
            spool.append(states[index].labels)
        return np.asarray(spool.finish())

    def same_partition(self, labels: Labels, others: Labels, k: int) -> bool:
        return is_renumbering(
            lambda: zip(slices(labels, CHUNK_ROWS), slices(others, CHUNK_ROWS), strict=True), k
        )
