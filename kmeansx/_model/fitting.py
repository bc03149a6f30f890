"""From data and settings to a fitted model."""

from kmeansx._environment import default_environment
from kmeansx._model.bisecting import fit_bisecting
from kmeansx._model.dataset import Dataset
from kmeansx._model.kmeans import Fitting
from kmeansx._model.minibatch import fit_minibatch
from kmeansx._model.model import Fit
from kmeansx._model.narrowing import narrowed, widened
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
