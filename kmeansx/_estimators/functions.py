"""scikit-learn's two k-means functions."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from kmeansx._engine.plusplus import plusplus_indices
from kmeansx._environment import default_environment
from kmeansx._estimators.kmeans import KMeans
from kmeansx._input import parameters
from kmeansx._input.arrays import check_enough_rows
from kmeansx._input.parameters import COUNT, NONE, check_parameters, random_stream
from kmeansx._model.dataset import open_dataset
from kmeansx._model.settings import LLOYD_RULES, Init, Settings
from kmeansx._public import public
from kmeansx._typing import Data, Floating, Indices, Labels, Seed

#: The centers, labels and inertia, and perhaps the number of iterations.
type Clustering = tuple[Floating, Labels, float] | tuple[Floating, Labels, float, int]

K_MEANS_RULES = {**LLOYD_RULES, "return_n_iter": parameters.BOOLEAN}
PLUSPLUS_RULES = {
    "n_clusters": (COUNT,),
    "x_squared_norms": (parameters.ARRAY, NONE),
    "random_state": parameters.SEED,
    "n_local_trials": (COUNT, NONE),
    "metric": LLOYD_RULES["metric"],
}


@public
def k_means(
    X: Data,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    init: Init = "k-means++",
    n_init: int | str = "auto",
    max_iter: int = 300,
    verbose: bool = False,
    tol: float = 1e-4,
    random_state: Seed = None,
    copy_x: bool = True,
    algorithm: str = "lloyd",
    return_n_iter: bool = False,
    metric: str = "euclidean",
) -> Clustering:
    """Fit `KMeans`, and return its results.

    Parameters
    ----------
    X : array-like, sparse matrix or files, of shape (n_samples, n_features)
        The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
    n_clusters : int
        The number of clusters.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    init : str, array or callable, default="k-means++"
        How to start, as for `KMeans`.
    n_init : "auto" or int, default="auto"
        How many starts to try, as for `KMeans`.
    max_iter : int, default=300
        The most iterations from one start.
    verbose : bool, default=False
        Print the inertia at each iteration.
    tol : float, default=1e-4
        How little the centers must move for the fit to stop, as for `KMeans`.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan", "fast"}, default="lloyd"
        As for `KMeans`.
    return_n_iter : bool, default=False
        Whether to return `n_iter` too.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `KMeans`: ``"cosine"`` scales rows and centers to unit length.

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
        The centers.
    labels : ndarray of shape (n_samples,)
        The nearest center to each row.
    inertia : float
        The weighted sum of squared distances to the nearest centers.
    n_iter : int
        The iterations of the winning start; only with `return_n_iter`.

    Examples
    --------
    >>> from kmeansx import k_means
    >>> centers, labels, inertia = k_means([[1], [2], [10], [11]], 2, random_state=0)
    >>> centers.tolist(), labels.tolist(), inertia
    ([[10.5], [1.5]], [1, 1, 0, 0], 1.0)
    """
    arguments = locals()
    check_parameters("k_means", K_MEANS_RULES, arguments)
    model = KMeans(**{name: arguments[name] for name in LLOYD_RULES})
    model.fit(X, sample_weight=sample_weight)
    result = model.cluster_centers_, model.labels_, model.inertia_
    return (*result, model.n_iter_) if return_n_iter else result


@public
@default_environment
def kmeans_plusplus(
    X: Data,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    x_squared_norms: ArrayLike | None = None,
    random_state: Seed = None,
    n_local_trials: int | None = None,
    metric: str = "euclidean",
) -> tuple[NDArray[Any], Indices]:
    """Choose rows of X as initial centers, by greedy k-means++.

    Parameters
    ----------
    X : array-like, sparse matrix or files, of shape (n_samples, n_features)
        The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
    n_clusters : int
        The number of centers to choose.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    x_squared_norms : array-like of shape (n_samples,), default=None
        Has no effect, but its length is checked.
    random_state : int, RandomState, Generator or None, default=None
        The source of the draws. An int draws what it draws in scikit-learn.
    n_local_trials : int, default=None
        Each center is the best of this many candidates; by default
        ``2 + int(log(n_clusters))``.
    metric : {"euclidean", "cosine"}, default="euclidean"
        ``"cosine"`` reads the rows at unit length, and never chooses a row of zeros.

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
        The chosen rows, in the dtype of X. For cosine they have unit length, and are
        float32 if X is, and otherwise float64.
    indices : ndarray of shape (n_clusters,)
        Their row numbers.

    Examples
    --------
    >>> from kmeansx import kmeans_plusplus
    >>> centers, indices = kmeans_plusplus([[1], [2], [10], [11]], 2, random_state=0)
    >>> centers.tolist(), indices.tolist()
    ([[10], [2]], [2, 1])
    """
    check_parameters("kmeans_plusplus", PLUSPLUS_RULES, locals())
    settings = Settings(metric=metric)
    dataset = open_dataset(X, sample_weight, settings)
    rows = dataset.rows(settings)
    n = rows.shape[0]
    check_enough_rows(n, n_clusters)
    if x_squared_norms is not None and (length := len(np.atleast_1d(x_squared_norms))) != n:
        raise ValueError(
            f"The length of x_squared_norms {length} should be equal to the length of "
            f"n_samples {n}."
        )
    random = random_stream(random_state)
    indices = plusplus_indices(rows, int(n_clusters), random, n_local_trials)
    places = indices if dataset.good is None else np.flatnonzero(dataset.good)[indices]
    if sparse.issparse(X) and not rows.spherical:
        return rows.take(indices).astype(X.dtype), places
    is_as_given = not (rows.is_sparse or rows.spherical)
    if is_as_given and (picked := np.asarray(dataset.X)[indices]).dtype.kind in "biuf":
        return picked, places
    return rows.take(indices).astype(rows.dtype), places
