"""Exact, reproducible k-means: a faster drop-in for scikit-learn's."""

import importlib
from typing import TYPE_CHECKING, Any

from kmeansx import _core  # noqa: F401  (chooses the instruction set)
from kmeansx._version import __version__ as __version__

if TYPE_CHECKING:
    from kmeansx import patch as patch
    from kmeansx import plot as plot
    from kmeansx import reference as reference
    from kmeansx._analysis.choice import Choice as Choice
    from kmeansx._analysis.choose_k import choose_k as choose_k
    from kmeansx._analysis.silhouette import silhouette_samples as silhouette_samples
    from kmeansx._analysis.silhouette import silhouette_score as silhouette_score
    from kmeansx._config import config as config
    from kmeansx._config import show_config as show_config
    from kmeansx._estimators.bisecting import BisectingKMeans as BisectingKMeans
    from kmeansx._estimators.functions import k_means as k_means
    from kmeansx._estimators.functions import kmeans_plusplus as kmeans_plusplus
    from kmeansx._estimators.kmeans import KMeans as KMeans
    from kmeansx._estimators.minibatch import MiniBatchKMeans as MiniBatchKMeans
    from kmeansx._estimators.model_file import load as load
    from kmeansx._estimators.sklearn_models.reading import from_sklearn as from_sklearn
    from kmeansx._estimators.steps import Step as Step
    from kmeansx._estimators.steps import Walk as Walk
    from kmeansx._estimators.steps import steps as steps
    from kmeansx._files.files import Files as Files
    from kmeansx._report.describe import describe as describe
    from kmeansx._report.description import Description as Description

# Loaded on first use, because scikit-learn takes a second to import.
_HOMES = {
    "BisectingKMeans": "_estimators.bisecting",
    "Choice": "_analysis.choice",
    "Description": "_report.description",
    "Files": "_files.files",
    "KMeans": "_estimators.kmeans",
    "MiniBatchKMeans": "_estimators.minibatch",
    "Step": "_estimators.steps",
    "Walk": "_estimators.steps",
    "_needs_kmeansx_0_2": "_estimators.base",
    "choose_k": "_analysis.choose_k",
    "config": "_config",
    "describe": "_report.describe",
    "from_sklearn": "_estimators.sklearn_models.reading",
    "k_means": "_estimators.functions",
    "kmeans_plusplus": "_estimators.functions",
    "load": "_estimators.model_file",
    "show_config": "_config",
    "silhouette_samples": "_analysis.silhouette",
    "silhouette_score": "_analysis.silhouette",
    "steps": "_estimators.steps",
}
__all__ = [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name in ("patch", "plot", "reference"):  # not listed, as plot needs an extra
        return importlib.import_module(f"kmeansx.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'kmeansx' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"kmeansx.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
