"""From data and settings to a fitted model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kmeansx._environment import default_environment
from kmeansx._model.bisecting import fit_bisecting
from kmeansx._model.dataset import Dataset
from kmeansx._model.kmeans import Fitting
from kmeansx._model.minibatch import fit_minibatch, own_means, take_step
from kmeansx._model.model import Fit, Model
from kmeansx._model.narrowing import kept_columns, narrowed, widened
from kmeansx._model.settings import Settings


@default_environment
def fit(dataset: Dataset, settings: Settings) -> Fit:
    if found := narrowed(dataset, settings):
        narrow, settings, kept = found
        return widened(fit(narrow, settings), kept, dataset.X.shape[1])
    if settings.estimator == "MiniBatchKMeans":
        return fit_minibatch(dataset, settings)
    if settings.estimator == "BisectingKMeans":
        return fit_bisecting(dataset, settings)
    return Fitting(dataset, settings).run()


@default_environment
def fit_batch(
    dataset: Dataset, settings: Settings, model: Model | None, state: Mapping[str, Any]
) -> Fit:
    """`partial_fit`, from a model and `Fit.state`, if there are any yet."""
    if not model and (start := narrowed(dataset, settings)):
        narrow, settings, kept = start
        return widened(take_step(narrow, settings, None, state), kept, dataset.X.shape[1])
    if not model or np.shape(state.get("_means", ())) != np.shape(model.centers):
        return take_step(dataset, settings, model, state)
    # By cosine a mean keeps its length, even if the user has turned its center away.
    points = [model.centers, state["_means"]] if model.metric == "cosine" else [model.centers]
    if not (found := kept_columns(dataset, *points)):
        return take_step(dataset, settings, model, state)

    (narrow, kept), d = found, dataset.X.shape[1]
    model = model._replace(centers=model.centers.take(kept, 1))
    step = take_step(
        narrow, settings, model, {**state, "_means": state["_means"].take(kept, 1)}
    )
    assert step.state is not None
    if not step.state["_owns_means"]:
        return widened(step, kept, d)
    for mean, part in zip(means := own_means(state), step.state["_means"], strict=True):
        mean[kept] = part
    return widened(step._replace(state=None), kept, d)._replace(
        state={**step.state, "_means": means}
    )
