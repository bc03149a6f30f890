"""kmeansx and its peers, each set up to do the same work at its best."""

import importlib
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pytest

import kmeansx

DISTRIBUTIONS = [
    "numpy",
    "scikit-learn",
    "scikit-learn-intelex",
    "faiss-cpu",
    "superkmeans",
    "k-means-constrained",
    "dask",
    "dask-ml",
]


class Fit(NamedTuple):
    """The result of a call that returns no estimator."""

    cluster_centers_: np.ndarray
    n_iter_: int | None = None


def require(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        pytest.skip(f"peer {module}: {error}")


def api(library: str) -> ModuleType:
    """The module that holds a library's version of ``sklearn.cluster``."""
    modules = {"sklearn": "sklearn.cluster", "intelex": "sklearnex.cluster"}
    return require(modules.get(library, library))


# Each of these returns the call to time: n_iter iterations on all of X from start.


def estimator(
    library: str, X: np.ndarray, start: np.ndarray, n_iter: int, **options: Any
) -> Callable[[], Any]:
    KMeans = partial(api(library).KMeans, n_init=1, tol=0, **options)
    return lambda: KMeans(len(start), init=start, max_iter=n_iter).fit(X)


def faiss(X: np.ndarray, start: np.ndarray, n_iter: int) -> Callable[[], Fit]:
    Kmeans = require("faiss").Kmeans
    X, start = X.astype(np.float32), start.astype(np.float32)
    k, d = start.shape

    def call() -> Fit:
        model = Kmeans(d, k, niter=n_iter, max_points_per_centroid=len(X))
        model.train(X, init_centroids=start)
        return Fit(model.centroids, len(model.iteration_stats))

    return call


def superkmeans(X: np.ndarray, start: np.ndarray, n_iter: int) -> Callable[[], Fit]:
    """It takes no start, and draws its own."""
    SuperKMeans = require("superkmeans").SuperKMeans
    X = X.astype(np.float32)

    def call() -> Fit:
        model = SuperKMeans(
            *start.shape,
            hierarchical=False,
            quantizer="f32",
            iters=n_iter,
            sampling_fraction=1.0,
            max_points_per_cluster=len(X),
            early_termination=False,
        )
        return Fit(model.train(X), len(model.iteration_stats))

    return call


FROM_START = {
    "kmeansx": partial(estimator, "kmeansx"),
    "sklearn": partial(estimator, "sklearn"),
    "elkan": partial(estimator, "sklearn", algorithm="elkan"),
    # Its threads are TBB's, which ignore OMP_NUM_THREADS.
    "intelex": partial(estimator, "intelex", n_jobs=kmeansx.config()["threads"]),
    "faiss": faiss,
    "superkmeans": superkmeans,
}
