"""kmeansx and its peers, each set up to do the same work at its best."""

import importlib
import pickle
import subprocess
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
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
    "k-means-constrained",
    "dask",
    "dask-ml",
]
#: SuperKMeans has no wheel for our Python, so `make bench` gives it an environment of its own.
SUPERKMEANS = Path(__file__).parents[1] / ".venv-superkmeans"
#: Its compressed modes take a multiple of so many columns, and pay from so many on.
COLUMN_MULTIPLES = {"sq8": 1, "lvq4": 2, "rabitq": 8}
MIN_QUANTIZED_COLUMNS = 64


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


def superkmeans_call(X: np.ndarray, k: int, **options: Any) -> Callable[[], Fit]:
    """A fit with its labels. The other process has read the rows before the first call."""
    if not (SUPERKMEANS / "ready").exists():
        pytest.skip("peer SuperKMeans: its environment is missing")
    multiple, d = COLUMN_MULTIPLES.get(options["quantizer"]), X.shape[1]
    if multiple and (d < MIN_QUANTIZED_COLUMNS or d % multiple):
        pytest.skip("SuperKMeans's compressed modes on narrow rows, or on widths they refuse")
    program = SUPERKMEANS / "bin/python", Path(__file__).with_name("superkmeans_child.py")
    child = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(request: bytes) -> Any:
        child.stdin.write(request)
        child.stdin.flush()
        return pickle.load(child.stdout)

    def call() -> Fit:
        return Fit(*ask(b"."))

    weakref.finalize(call, child.communicate)
    ask(pickle.dumps((X.astype(np.float32), k, options)))
    return call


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


def faiss_super(X: np.ndarray, start: np.ndarray, n_iter: int) -> Callable[[], Fit]:
    """faiss's version of SuperKMeans. Both take no start, and draw their own."""
    SuperKmeans, X, (k, d) = require("faiss").SuperKmeans, X.astype(np.float32), start.shape
    if d < 2 * require("faiss").SuperKMeansParameters().d_prime_min:
        pytest.skip("faiss's SuperKmeans on narrow rows, which it refuses")

    def call() -> Fit:
        model = SuperKmeans(d, k, niter=n_iter, max_points_per_centroid=len(X))
        model.train(X)
        return Fit(model.centroids, len(model.iteration_stats))

    return call


def superkmeans(
    quantizer: str, X: np.ndarray, start: np.ndarray, n_iter: int
) -> Callable[[], Fit]:
    return superkmeans_call(
        X,
        len(start),
        hierarchical=False,
        quantizer=quantizer,
        full_precision_final_centroids=True,
        iters=n_iter,
        sampling_fraction=1.0,
        max_points_per_cluster=len(X),
        early_termination=False,
    )


#: A report counts these only where their inertia is within 1% of ours.
QUANTIZED = {f"superkmeans-{name}": name for name in COLUMN_MULTIPLES}
FROM_START = {
    "kmeansx": partial(estimator, "kmeansx"),
    "sklearn": partial(estimator, "sklearn"),
    "elkan": partial(estimator, "sklearn", algorithm="elkan"),
    # Its threads are TBB's, which ignore OMP_NUM_THREADS.
    "intelex": partial(estimator, "intelex", n_jobs=kmeansx.config()["threads"]),
    "faiss": faiss,
    "faiss-super": faiss_super,
    "superkmeans": partial(superkmeans, "f32"),
    **{library: partial(superkmeans, name) for library, name in QUANTIZED.items()},
}
