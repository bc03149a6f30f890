"""KMeans."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from kmeansx._environment import default_environment
from kmeansx._estimators.base import BaseKMeans
from kmeansx._input import frames
from kmeansx._input.centers import copy_centers
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit, Resources
from kmeansx._model.settings import Init, Size
from kmeansx._public import public
from kmeansx._typing import Seed


@public
class KMeans(BaseKMeans):
    """K-means clustering, with exact and reproducible results.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str, array or callable, default="k-means++"
        How to choose the initial centers:

        - ``"k-means++"`` draws rows that lie far apart. On data that exceeds `memory`
          (2 GiB by default, for files and memory maps), ``"k-means||"`` takes its place.
        - ``"k-means||"`` does much the same in a few passes over the data.
        - ``"random"`` draws rows by their weight.
        - ``"uniform"`` draws points in the bounding box of the data.
        - An array of shape (n_clusters, n_features) gives the centers.
        - A callable is called as ``init(X, n_clusters, random_state=...)``.
    n_init : "auto" or int, default="auto"
        How many starts to try; the lowest inertia wins. ``"auto"`` is 10 for
        ``"random"``, ``"uniform"`` or a callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations from one start; for ``"fast"``, the most rounds.
    tol : float, default=1e-4
        Stop when the summed squared movement of the centers is at most this, times
        the mean variance of the columns. ``"fast"`` stops when a round lowers the
        inertia by less than a share of ``15 * tol``.
    verbose : int, default=0
        Print the inertia at each iteration.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts. An int draws what it draws in scikit-learn.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan", "fast"}, default="lloyd"
        The first two give scikit-learn's result, by the same fastest path. ``"fast"``
        searches for low inertia by other means, and suits 100 clusters or more. It grows
        its own start in place of ``"k-means++"`` and ``"k-means||"``, and ``max_iter=1``
        is its quickest answer. Its labels and inertia are exact for its centers.
    refine : bool, default=False
        After the fit, search for a clustering with a lower inertia. On one column the
        result is the true optimum. The rows must fit in memory.
    metric : {"euclidean", "cosine"}, default="euclidean"
        ``"cosine"`` is spherical k-means: rows and centers are scaled to unit length,
        so a squared distance is ``2 * (1 - cosine)``. Rows of zeros get no weight.
    progress : bool, default=False
        Show bars for reading, seeding and iterating. Needs ``kmeansx[progress]``.
    memory : int, str or None, default=None
        The memory that a call may add, in bytes or as in ``"2GB"``. Files, NumPy
        arrays and frames that need more are taken block by block. By default, files and
        memory maps get three quarters of the free memory (2 GiB without psutil), and other
        input has no limit.
    scratch : path or None, default=None
        The folder for what exceeds `memory`; by default the system's temporary folder.
    size_min, size_max : int, float, list or None, default=None
        The least and the most rows in a cluster: a number of rows, a float share of them,
        or a list with one of those, or None, for each cluster. A share is rounded outwards,
        so ``size_min=size_max=1 / n_clusters`` gives sizes that differ by at most one.
        The rows must fit in memory.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Float32 for float32 input, and otherwise float64.
    labels_ : ndarray of shape (n_samples,)
        The nearest center to each row. Under size limits, the assignment to the centers
        that keeps them at the least inertia.
    inertia_ : float
        The weighted sum of squared distances from the rows to the centers of their labels.
    prices_ : ndarray of shape (n_clusters,)
        Only under size limits. `predict` takes each center's price off its squared
        distances: positive for a cluster that would be too small, negative for too large.
    fill_values_ : ndarray of shape (n_features,)
        Only after a fit to ``Files(..., impute=True)``: the means that fill missing values.
    n_iter_ : int
        The iterations, or rounds, of the winning start.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the columns, if they are all strings.

    Examples
    --------
    >>> from kmeansx import KMeans
    >>> model = KMeans(2, random_state=0).fit([[1], [2], [3], [10], [11], [12]])
    >>> model.cluster_centers_.ravel()
    array([11.,  2.])
    >>> model.predict([[0], [20]])
    array([1, 0], dtype=int32)
    """

    _kind = "KMeans"
    #: For a pickle that holds none, and a subclass that sets only scikit-learn's parameters.
    size_min: Size = None
    size_max: Size = None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        refine: bool = False,
        metric: str = "euclidean",
        progress: bool = False,
        memory: int | str | None = None,
        scratch: str | Path | None = None,
        size_min: Size = None,
        size_max: Size = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.refine = refine
        self.metric = metric
        self.progress = progress
        self.memory = memory
        self.scratch = scratch
        self.size_min = size_min
        self.size_max = size_max

    @classmethod
    @default_environment
    def from_centers(cls, centers: ArrayLike, metric: str = "euclidean", **params: Any) -> Self:
        """Make a model that has these centers, and so needs no fit.

        The centers are also its `init`: a later fit, or that of a clone, starts from them.

        Parameters
        ----------
        centers : array-like of shape (n_clusters, n_features)
            They are copied: as float32 if they are that, and otherwise as float64. The
            names of a frame's columns become `feature_names_in_`.
        metric : {"euclidean", "cosine"}, default="euclidean"
            For ``"cosine"`` the centers are scaled to unit length.
        **params : dict
            Other parameters, such as `memory`, but not `n_clusters` or `init`.

        Returns
        -------
        model : KMeans
            It has no `labels_`, `inertia_` or `n_iter_`, since it has seen no rows.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> KMeans.from_centers([[0, 0], [10, 10]]).predict([[1, 2], [8, 9]]).tolist()
        [0, 1]
        """
        if taken := sorted(params.keys() & {"n_clusters", "init"}):
            raise TypeError(f"from_centers takes no {taken[0]}: the centers settle it.")
        values = copy_centers(centers, metric)
        estimator = cls(n_clusters=len(values), init=values.copy(), metric=metric, **params)
        dataset = Dataset(values, columns=frames.column_names(centers))
        return estimator._publish(Fit(dataset.model(values, estimator._settings()), None, None))

    def _resources(self) -> Resources:
        return Resources(self.memory, self.scratch, self.progress)
