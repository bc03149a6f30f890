"""Reads the rows for a fit or a prediction, and writes their labels."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from kmeansx._command import inputs, outputs
from kmeansx._command.options import Options
from kmeansx._command.row_index import Flaws, Labeled, Measure, spread
from kmeansx._engine.scratch import Budget
from kmeansx._files.selection import Selection
from kmeansx._files.table import Batch
from kmeansx._input import reading
from kmeansx._input.budget import is_large
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit, Model
from kmeansx._model.preparation import NO_PREPARATION, Preparation
from kmeansx._model.settings import Settings


def write_predictions(
    path: Path | None, batches: Iterable[Batch], model: Model, ids: list[str], distances: bool
) -> tuple[list[int], Flaws]:
    """One pass, which holds a few batches at a time. Counts each label, from -1 on."""
    flaws, measure = Flaws(), model.own_distances if distances else None

    def labeled() -> Iterator[Labeled]:
        for batch in batches:
            labels = model.predict(batch.values) if len(batch.values) else np.empty(0, np.int32)
            flaws.add(batch)
            yield Labeled.of((batch.good, batch.ids), batch.values, labels, measure)

    return outputs.write_labels(path, labeled(), ids, len(model.centers)), flaws


class Backend:
    """On this machine. `cluster.Cluster` does the same on Dask."""

    flaws: Flaws  # that `load` met

    def __init__(self, options: Options) -> None:
        self.options = options

    @cached_property
    def budget(self) -> Budget:
        return inputs.find_budget(self.options)

    def check_outputs(self, targets: outputs.Targets, sources: list[Path]) -> None:
        outputs.check_outputs(targets, sources)

    def load(self, selection: Selection, known: Preparation) -> Dataset:
        dataset, self.row_index = inputs.load(selection, self.options, self.budget, known)
        self.flaws = self.row_index.flaws
        return dataset

    def adapt(self, settings: Settings, dataset: Dataset) -> Settings:
        """With the budget that is left for the rows, and the start that will run."""
        memory = settings.memory and self.budget.size
        is_replaced = settings.init == "k-means++" and is_large(dataset.X, memory)
        init = "k-means||" if is_replaced else settings.init
        return settings._replace(memory=memory, init=init)

    def write_labels(self, fit: Fit, dataset: Dataset, ids: list[str]) -> list[int]:
        """Also counts the rows of each label, from -1 on."""
        labeled = spread(self.row_index, dataset.X, fit.labels, self._measure(fit))
        return outputs.write_labels(self.options.labels, labeled, ids, len(fit.model.centers))

    def predict(self, model: Model, selection: Selection) -> tuple[list[int], Flaws]:
        options, batches = self.options, reading.read(selection, self.options.progress)
        return write_predictions(
            options.labels, batches, model, selection.ids, options.distances
        )

    def _measure(self, fit: Fit) -> Measure:
        """For the rows of the fit, which are prepared already."""
        model = fit.model._replace(preparation=NO_PREPARATION)
        return model.own_distances if self.options.distances else None
