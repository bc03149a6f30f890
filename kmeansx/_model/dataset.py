"""The rows to train on, with their weights and what a model keeps of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.bisecting import Tree
from kmeansx._engine.limits.transport import LIMITED_BYTES
from kmeansx._engine.rows import Rows
from kmeansx._engine.scratch import Budget, Spool, working_bytes
from kmeansx._engine.source import MemorySource, Source
from kmeansx._files.selection import Selection
from kmeansx._files.table import BATCH_BYTES, Batch
from kmeansx._input import frames, reading
from kmeansx._input.arrays import (
    checked_block,
    checked_matrix,
    to_matrix,
    to_weights,
    with_weights,
)
from kmeansx._input.budget import fixed_bytes, frame_slices, has_budget, is_large, to_budget
from kmeansx._input.shuffles import check_lined_up
from kmeansx._input.tensors import viewed
from kmeansx._model.model import Model
from kmeansx._model.preparation import NO_PREPARATION, Preparation, each_slice, fixed_slices
from kmeansx._model.settings import Settings
from kmeansx._typing import Data, Doubles
from kmeansx._warnings import warn_of_one_thread


@dataclass(frozen=True)
class Dataset:
    """On this machine. A subclass may keep its rows elsewhere."""

    X: Data
    sample_weight: Any = None
    columns: Sequence[Any] = ()  # their names, if they have any
    preparation: Preparation = NO_PREPARATION  # which X has been through
    good: NDArray[np.bool_] | None = None  # which rows of the files X has, if not all
    #: Of the user's columns. The others are zeros, and count in a variance.
    kept_share: float = 1

    def rows(self, settings: Settings) -> Rows:
        """All at once, with their values checked."""
        matrix = to_matrix(self.X, settings.estimator)
        weights = to_weights(self.sample_weight, matrix.shape[0])
        rows = checked_block(matrix, weights, None, settings.metric == "cosine", self.columns)
        rows.summary.check_scale()
        warn_of_one_thread(matrix.size)
        return rows

    def sample_budget(self, settings: Settings) -> int | None:
        """The bytes that a search's sample must fit, if any. What is free has no say in it."""
        is_limited = has_budget if settings.memory else is_large
        return fixed_bytes(settings.memory) if is_limited(self.X, settings.memory) else None

    def source(self, settings: Settings) -> Source:
        """All rows in memory or, beyond the budget, a block at a time."""
        X, large = self.X, is_large(self.X, settings.memory)
        budget = has_budget(X, settings.memory) and to_budget(settings.memory, settings.scratch)
        extra = LIMITED_BYTES if settings.has_limits else 0
        if not budget or len(X) * (working_bytes(X) + extra) <= budget.size:
            return MemorySource(self.rows(settings), is_large=large)
        from kmeansx._engine.blocks.local import LocalBlocks  # which imports SciPy, slowly

        weights = to_weights(self.sample_weight, len(X))
        blocks = LocalBlocks(X, weights, settings.metric == "cosine", budget, large, prepare)
        blocks.summary.check_scale()
        warn_of_one_thread(X.size)
        return blocks

    def model(self, centers: Any, settings: Settings, tree: Tree | None = None) -> Model:
        has_names = len(self.columns) and all(isinstance(name, str) for name in self.columns)
        names = self.columns if has_names else None
        return Model(centers, settings.metric, self.preparation, names, tree)

    def labels(self, model: Model, found: Any) -> Any:
        """Those to publish, given the ones that the run has `found`."""
        return found if self.good is None else reading.with_gaps(found, self.good, -1)


def prepare(part: Data, weights: Doubles | None, exponent: int, spherical: bool) -> Rows:
    return checked_block(to_matrix(part), weights, exponent, spherical)


def open_dataset(X: Data, sample_weight: Any, settings: Settings) -> Dataset:
    """From what users pass. Files, and a frame's vectors, are read here."""
    check_lined_up(X, sample_weight, "sample_weight")
    if reading.is_files(X):
        return open_files(X, sample_weight, settings)
    if places := frames.vector_columns(X):
        X, names = frames.vectors_to_fit(X, places)
        return Dataset(X, sample_weight, names)
    if parts := frame_slices(X, settings.memory):
        matrix = reading.gather(
            map(checked_matrix, parts), to_budget(settings.memory, settings.scratch)
        )
        return Dataset(matrix, sample_weight, frames.column_names(X))
    return Dataset(viewed(X, "X"), sample_weight, frames.column_names(X))


def open_files(
    X: Data, sample_weight: Any, settings: Settings, model: Model | None = None
) -> Dataset:
    """A fitted `model` settles the columns, and their preparation."""
    files, budget = reading.to_files(X), to_budget(settings.memory, settings.scratch)
    selection = model.select(files) if model else reading.select(files)
    if not model:
        reading.warn_of_left_out(selection.left_out)
    flags = []

    def batches() -> Iterator[Batch]:
        for batch in reading.warn_of_empty_rows(reading.read(selection, settings.progress)):
            if files.skip_bad:
                flags.append(batch.good)
            yield batch

    known = model.preparation if model else NO_PREPARATION
    dataset = gather_rows(selection, with_weights(batches(), sample_weight), budget, known)
    return replace(dataset, good=np.concatenate(flags)) if flags else dataset


def gather_rows(
    selection: Selection,
    batches: Iterable[Batch],
    budget: Budget,
    known: Preparation,
    scale: bool = False,
) -> Dataset:
    """The good rows, prepared. A step that is `known` takes the place of the rows' own."""
    spool = Spool(BATCH_BYTES, budget.folder)

    def noting_weights() -> Iterator[Batch]:
        for batch in batches:
            if batch.weights is not None:
                spool.append(batch.weights)
            yield batch

    will_copy = scale or selection.keep_missing or known.is_needed
    room = budget._replace(size=budget.size // 3) if will_copy else budget
    X = reading.to_array(selection, noting_weights(), room)
    weights = to_weights(np.asarray(spool.finish()), len(X)) if spool.n_rows else None
    each = partial(each_slice, X, weights)
    steps = known.completed(each, selection.features, selection.keep_missing, scale)
    if steps.is_needed:
        X = reading.gather(map(steps.apply, fixed_slices(X)), budget)
    return Dataset(X, weights, selection.names or (), steps)
