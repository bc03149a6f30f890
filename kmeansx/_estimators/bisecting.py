"""BisectingKMeans."""

from __future__ import annotations

from kmeansx._estimators.base import BaseKMeans
from kmeansx._model.settings import Init
from kmeansx._public import public
from kmeansx._typing import Seed


@public
class BisectingKMeans(BaseKMeans):
    """Clustering by repeated 2-means splits.

    The splits form a tree, and the labels number its leaves from left to right.

    `predict` walks down that tree, and takes the nearer side of each split. So it can
    give another label than that of the nearest center, and it does not change if you
    replace `cluster_centers_`. `nearest`, `transform` and `score` use the centers alone.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str or callable, default="random"
        How each split starts: as for `KMeans`, but not an array.
    n_init : int, default=1
        How many starts each split tries.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts.
    max_iter : int, default=300
        The most iterations of one split.
    verbose : int, default=0
        Print each iteration and split.
    tol : float, default=1e-4
        A split stops when the summed squared movement of its centers is at most this.
        If the columns of X have a mean variance below 1, `tol` is multiplied by the mean
        variance of the cluster that is being split.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both names take the fastest path to the same result.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Which cluster to split next. A cluster whose rows are all the same is not split.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `KMeans`: ``"cosine"`` scales rows and centers to unit length.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Float32 for float32 input, and otherwise float64.
    labels_ : ndarray of shape (n_samples,)
        Each row's leaf of the tree.
    inertia_ : float
        The weighted sum of squared distances from the rows to their leaves' centers.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the columns, if they are all strings.

    Examples
    --------
    >>> from kmeansx import BisectingKMeans
    >>> model = BisectingKMeans(3, random_state=0).fit([[1], [2], [10], [11], [50]])
    >>> sorted(model.cluster_centers_.ravel().tolist())
    [1.5, 10.5, 50.0]
    """

    _kind = "BisectingKMeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "random",
        n_init: int = 1,
        random_state: Seed = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.metric = metric
