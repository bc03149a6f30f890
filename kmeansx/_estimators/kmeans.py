"""KMeans."""

import warnings
from typing import ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from kmeansx._engine.lloyd import Lloyd, Result, Step, best_run
from kmeansx._engine.refine import refine
from kmeansx._engine.source import MemorySource, Source
from kmeansx._estimators.base import BaseKMeans, Init, check_enough_rows, checked_rows
from kmeansx._estimators.parameters import BOOLEAN, LLOYD_RULES, Rules, random_stream
from kmeansx._estimators.validation import to_matrix
from kmeansx._typing import Data, Doubles, Seed


def report_step(lloyd: Lloyd, step: Step) -> None:
    index = step.number - 1
    print(f"Iteration {index}, inertia {lloyd.run.inertia()}.")
    if step.stop == "labels":
        print(f"Converged at iteration {index}: strict convergence.")
    elif step.stop == "tolerance":
        print(
            f"Converged at iteration {index}: center shift {step.sq_shift} within "
            f"tolerance {lloyd.tol}."
        )


def solve(source: Source, start: Doubles, max_iter: int, tol: float, verbose: int) -> Result:
    lloyd = Lloyd(source, start, max_iter, tol)
    for step in lloyd:
        if verbose:
            report_step(lloyd, step)
    return lloyd.finish()


class KMeans(BaseKMeans):
    """K-means clustering by Lloyd's algorithm, with exact and reproducible results.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str, array or callable, default="k-means++"
        How to start: ``"k-means++"``; ``"random"``, for rows drawn by weight;
        ``"uniform"``, for points drawn in the bounding box of the data; an array of
        shape (n_clusters, n_features); or ``init(X, n_clusters, random_state=...)``.
    n_init : "auto" or int, default="auto"
        How many starts to try; the lowest inertia wins. ``"auto"`` is 10 for
        ``"random"``, ``"uniform"`` or a callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations from one start.
    tol : float, default=1e-4
        Stop when the summed squared movement of the centers is at most this, times
        the mean variance of the columns.
    verbose : int, default=0
        Print the inertia at each iteration.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts. An int draws what it draws in scikit-learn.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both names take the fastest path to the same result.
    refine : bool, default=False
        Search on from the best start's local optimum for a lower inertia. On one
        column the result is the true optimum.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Float32 for float32 input, and otherwise float64.
    labels_ : ndarray of shape (n_samples,)
        The nearest center to each row.
    inertia_ : float
        The weighted sum of squared distances to the nearest centers.
    n_iter_ : int
        The iterations of the winning start.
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

    _rules: ClassVar[Rules] = {**LLOYD_RULES, "refine": BOOLEAN}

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

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, each counted by its weight. `y` is ignored."""
        source = self._open(X, sample_weight)
        random = random_stream(self.random_state)
        n_starts = self._count_starts(default=10)
        starts = (
            self._draw_start(source.rows, self.n_clusters, random) for _ in range(n_starts)
        )
        best = best_run(source, starts, lambda start: self._solve(source, start))
        if self.refine:
            best = refine(source, best, self.max_iter, random)
        return self._publish(X, source, best)

    def _open(self, X: Data, sample_weight: ArrayLike | None) -> MemorySource:
        """Check the parameters and the input."""
        self._check_parameters()
        rows = checked_rows(to_matrix(X, self), sample_weight)
        check_enough_rows(rows.shape[0], self.n_clusters)
        if self.algorithm == "elkan" and self.n_clusters == 1:
            warnings.warn(
                "algorithm='elkan' doesn't make sense for a single cluster. "
                "Using 'lloyd' instead.",
                RuntimeWarning,
                stacklevel=3,
            )
        return MemorySource(rows)

    def _solve(self, source: Source, start: Doubles) -> Result:
        if self.verbose:
            print("Initialization complete")
        tol = self.tol * source.summary.variance
        return solve(source, start, self.max_iter, tol, self.verbose)

    def _publish(self, X: Data, source: Source, result: Result) -> Self:
        if result.n_distinct < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({result.n_distinct}) found smaller than "
                f"n_clusters ({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._note_features(X, source.shape[1], reset=True)
        self.cluster_centers_ = result.centers.astype(source.dtype, copy=False)
        self.labels_, self.inertia_, self.n_iter_ = result.labels, result.inertia, result.n_iter
        return self
