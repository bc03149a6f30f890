"""Rows to train on that stay on the workers."""

from typing import Any

from kmeansx._engine.source import Source
from kmeansx._input.budget import ORDINARY
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Model
from kmeansx._model.preparation import NO_PREPARATION
from kmeansx._model.settings import Settings
from kmeansx.dask import _lazy
from kmeansx.dask._inputs import open_source


def refuse_local_settings(settings: Settings) -> None:
    seed_otherwise = "Use init='k-means||', or give the centers."
    limit_otherwise = "Dask manages the workers' memory, and where they spill."
    init, memory, scratch = settings.init, settings.memory, settings.scratch
    is_plusplus = isinstance(init, str) and init == "k-means++" and not settings.grows_start
    for is_given, option, remedy in [
        (is_plusplus, "init='k-means++'", seed_otherwise),
        (callable(init), "A callable init", seed_otherwise),
        (settings.refine, "refine=True", "It needs all the rows in one process."),
        (settings.has_limits, "size_min or size_max", "It needs all the rows in one process."),
        (memory is not None, f"memory={memory!r}", limit_otherwise),
        (scratch is not None, f"scratch={str(scratch)!r}", limit_otherwise),
    ]:
        if is_given:
            raise ValueError(f"{option} does not work on Dask. {remedy}")


class DaskDataset(Dataset):
    def sample_budget(self, settings: Settings) -> int | None:
        return ORDINARY

    def source(self, settings: Settings) -> Source:
        refuse_local_settings(settings)
        source = open_source(self.X, self.sample_weight, settings.metric == "cosine")
        source.summary.check_scale()
        return source

    def labels(self, model: Model, found: Any) -> Any:
        """The run's own would keep its tasks on the cluster."""
        return _lazy.predict(model._replace(preparation=NO_PREPARATION), self.X)
