"""The rows to train on, with their weights and what a model keeps of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kmeansx._engine.bisecting import Tree
from kmeansx._engine.limits.transport import LIMITED_BYTES
from kmeansx._engine.rows import Rows
from kmeansx._engine.scratch import working_bytes
from kmeansx._engine.source import MemorySource, Source
from kmeansx._input import frames, reading
from kmeansx._input.arrays import checked_block, to_matrix, to_weights
from kmeansx._input.budget import fixed_bytes, has_budget, is_large, to_budget
from kmeansx._input.shuffles import check_lined_up
from kmeansx._input.tensors import viewed
from kmeansx._model.model import Model
from kmeansx._model.scaling import Scaling
from kmeansx._model.settings import Settings
from kmeansx._typing import Data, Doubles


@dataclass(frozen=True)
class Dataset:
    """On this machine. A subclass may keep its rows elsewhere."""

    X: Data
    sample_weight: Any = None
    columns: Sequence[Any] = ()  # their names, if they have any
    scaling: Scaling | None = None  # which X has been through

    def rows(self, settings: Settings) -> Rows:
        """All at once, with their values checked."""
        matrix = to_matrix(self.X, settings.estimator)
        weights = to_weights(self.sample_weight, matrix.shape[0])
        rows = checked_block(matrix, weights, None, settings.metric == "cosine", self.columns)
        rows.summary.check_scale()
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
        return blocks

    def model(self, centers: Any, settings: Settings, tree: Tree | None = None) -> Model:
        has_names = len(self.columns) and all(isinstance(name, str) for name in self.columns)
        names = self.columns if has_names else None
        return Model(centers, settings.metric, self.scaling, names, tree)

    def labels(self, model: Model, found: Any) -> Any:
        """Those to publish, given the ones that the run has `found`."""
        return found


def prepare(part: Data, weights: Doubles | None, exponent: int, spherical: bool) -> Rows:
    return checked_block(to_matrix(part), weights, exponent, spherical)


def open_dataset(X: Data, sample_weight: Any, settings: Settings) -> Dataset:
    """From what users pass. Files, and a frame's vectors, are read here."""
    check_lined_up(X, sample_weight, "sample_weight")
    if reading.is_files(X):
        budget = to_budget(settings.memory, settings.scratch)
        selection = reading.select(reading.to_files(X))
        reading.warn_of_left_out(selection.left_out)
        batches = reading.warn_of_empty_rows(reading.read(selection, settings.progress))
        X = reading.to_array(selection, batches, budget)
        return Dataset(X, sample_weight, selection.names or ())
    if places := frames.vector_columns(X):
        X, names = frames.vectors_to_fit(X, places)
        return Dataset(X, sample_weight, names)
    return Dataset(viewed(X, "X"), sample_weight, frames.column_names(X))
