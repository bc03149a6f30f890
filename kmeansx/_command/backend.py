"""Reads the rows for a fit, and writes their labels."""

from pathlib import Path

from kmeansx._command import inputs, outputs
from kmeansx._command.options import Options
from kmeansx._command.row_index import Flaws, Measure, spread
from kmeansx._files.selection import Selection
from kmeansx._input.budget import is_large
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit
from kmeansx._model.preparation import NO_PREPARATION, Preparation
from kmeansx._model.settings import Settings


class Backend:
    """On this machine. `cluster.Cluster` does the same on Dask."""

    flaws: Flaws  # that `load` met

    def __init__(self, options: Options) -> None:
        self.options, self.budget = options, inputs.find_budget(options)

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

    def _measure(self, fit: Fit) -> Measure:
        """For the rows of the fit, which are prepared already."""
        model = fit.model._replace(preparation=NO_PREPARATION)
        return model.own_distances if self.options.distances else None
