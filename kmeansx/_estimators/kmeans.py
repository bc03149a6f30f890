"""KMeans."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from kmeansx._engine.lloyd import Lloyd, Result, Step, best_run
from kmeansx._engine.local_blocks import block_rows
from kmeansx._engine.refine import refine
from kmeansx._engine.scratch import slices
from kmeansx._engine.seeding import BLOCK_STRATEGIES
from kmeansx._engine.source import MemorySource, Source
from kmeansx._estimators import large, parameters, reading
from kmeansx._estimators.base import (
    BaseKMeans,
    Init,
    check_enough_rows,
    check_start_shape,
    checked_rows,
    fit_start,
)
from kmeansx._estimators.budget import to_budget
from kmeansx._estimators.parameters import BOOLEAN, LLOYD_RULES, NONE, Rules, random_stream
from kmeansx._estimators.progress import open_bar, ticking
from kmeansx._estimators.validation import to_centers, to_matrix
from kmeansx._typing import Data, Doubles, Floating, Labels, Seed, Tick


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


def with_bar(lloyd: Lloyd) -> Iterator[Step]:
    with open_bar("Iterating", total=lloyd.max_iter) as bar:
        for step in lloyd:
            bar.set_postfix_str(f"{step.n_changed:,} rows moved", refresh=False)
            if step.stop:
                bar.total = step.number
            bar.update()
            yield step


def solve(
    source: Source,
    start: Doubles,
    max_iter: int,
    tol: float,
    verbose: int,
    progress: bool = False,
) -> Result:
    """A KeyboardInterrupt carries the centers so far, as its `centers`."""
    lloyd = Lloyd(source, start, max_iter, tol)
    try:
        for step in with_bar(lloyd) if progress else lloyd:
            if verbose:
                report_step(lloyd, step)
        return lloyd.finish()
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["centers"] = lloyd.centers.astype(source.dtype)
        raise


class KMeans(BaseKMeans):
    """K-means clustering by Lloyd's algorithm, with exact and reproducible results.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str, array or callable, default="k-means++"
        How to start: ``"k-means++"``; ``"k-means||"``, which needs few passes, and
        stands in for it beyond the memory budget; ``"random"``, for rows drawn by weight;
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
    metric : {"euclidean", "cosine"}, default="euclidean"
        ``"cosine"`` is spherical k-means: rows and centers are scaled to unit length,
        so a squared distance is ``2 * (1 - cosine)``. Rows of zeros get no weight.
    progress : bool, default=False
        Show bars for reading, seeding and iterating.
    memory : int, str or None, default=None
        The memory that a call may add, in bytes or as in ``"2GB"``. Beyond it, files
        and arrays are taken block by block. None follows the free memory for files and
        memory maps, and sets no limit for other input.
    scratch : path or None, default=None
        The folder for what exceeds the budget; by default the temporary one.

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

    _rules: ClassVar[Rules] = {
        **LLOYD_RULES,
        "refine": BOOLEAN,
        "metric": (parameters.one_of("euclidean", "cosine"),),
        "progress": BOOLEAN,
        "memory": (NONE, parameters.SIZE),
        "scratch": (NONE, parameters.PATH),
    }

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

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, each counted by its weight. `y` is ignored.

        X may also be a path, a glob pattern, a list of paths, or `Files`.
        """
        if reading.is_files(X):
            return self._fit_files(X, sample_weight)
        source = self._source(X, sample_weight)
        if self.refine and not isinstance(source, MemorySource):
            raise ValueError(
                "refine=True needs all the rows in memory, and these come in blocks. "
                "Give the fit more memory, or set refine=False."
            )
        random = random_stream(self.random_state)
        n_starts = self._count_starts(default=10)
        starts = (self._start(source, random) for _ in range(n_starts))
        best = best_run(source, starts, lambda start: self._solve(source, start))
        if self.refine and isinstance(source, MemorySource):
            best = refine(source, best, self.max_iter, random)
        return self._publish(X, source, best)

    def predict(self, X: Data) -> Labels:
        """The nearest center to each row; the lowest index on ties."""
        if (parts := self._in_parts(X)) is None:
            return super().predict(X)
        plain = self._for_parts()
        labels = (plain.predict(part) for part in parts)
        return large.join_labels(labels, to_budget(self.memory, self.scratch))

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of squared distances to the nearest centers."""
        if (parts := self._in_parts(X)) is None:
            return super().score(X, y, sample_weight)
        return large.add_scores(self._for_parts(), parts, sample_weight)

    def _distances(self, X: Data) -> Floating:
        if (parts := self._in_parts(X)) is None:
            return super()._distances(X)
        return np.concatenate(list(map(self._for_parts()._distances, parts)))

    def _in_parts(self, X: Data) -> Iterator[NDArray[Any]] | None:
        """New rows a part at a time, if they are in files or beyond the budget."""
        if reading.is_files(X):
            check_is_fitted(self)
            selection = reading.select_for(self, reading.to_files(X))
            return (batch.values for batch in reading.read(selection, self.progress))
        if large.has_budget(X, self.memory):
            budget = to_budget(self.memory, self.scratch)
            if not large.fits(X, budget):
                return slices(X, block_rows(X, budget))
        return None

    def _for_parts(self) -> Self:
        plain = reading.unnamed(self)
        plain.memory = None
        return plain

    def _fit_files(self, X: Data, sample_weight: ArrayLike | None) -> Self:
        self._check_parameters()
        budget, selection = to_budget(self.memory, self.scratch), reading.select_to_fit(X)
        rows = reading.to_array(selection, reading.read(selection, self.progress), budget)
        self.fit(rows, sample_weight=sample_weight)
        if selection.names:
            self.feature_names_in_ = np.array(selection.names, object)
        return self

    @property
    def _spherical(self) -> bool:
        return self.metric == "cosine"

    def _source(self, X: Data, sample_weight: ArrayLike | None) -> Source:
        """Check the parameters and the input. A subclass may supply another source."""
        if large.has_budget(X, self.memory):
            self._check_parameters()
            budget = to_budget(self.memory, self.scratch)
            if not large.fits(X, budget):
                check_enough_rows(len(X), self.n_clusters)
                return large.open_blocks(X, sample_weight, self._spherical, budget)
        return self._open(X, sample_weight)

    def _open(self, X: Data, sample_weight: ArrayLike | None) -> MemorySource:
        """Check the parameters and the input, and take all its rows into memory."""
        self._check_parameters()
        rows = checked_rows(to_matrix(X, self), sample_weight, self._spherical)
        check_enough_rows(rows.shape[0], self.n_clusters)
        if self.algorithm == "elkan" and self.n_clusters == 1:
            warnings.warn(
                "algorithm='elkan' doesn't make sense for a single cluster. "
                "Using 'lloyd' instead.",
                RuntimeWarning,
                stacklevel=4,
            )
        return MemorySource(rows)

    def _start(self, source: Source, random: RandomState) -> Doubles:
        if not self.progress:
            return self._seed(source, random, None)
        with ticking("Seeding") as tick:
            return self._seed(source, random, tick)

    def _seed(self, source: Source, random: RandomState, tick: Tick | None) -> Doubles:
        init, k = self.init, int(self.n_clusters)
        if isinstance(source, MemorySource):
            return self._draw_start(source.rows, k, random, tick)
        if callable(init):
            raise ValueError(
                "A callable init needs all the rows in memory, and these come in blocks. "
                "Pass its centers as an array, or use init='k-means||'."
            )
        if isinstance(init, str):
            start = BLOCK_STRATEGIES[init](source, k, random, tick)
        else:
            start = to_centers(init, "init")
            check_start_shape(start, k, source.shape[1])
        return fit_start(start, source.dtype, source.spherical)

    def _solve(self, source: Source, start: Doubles) -> Result:
        if self.verbose:
            print("Initialization complete")
        tol = self.tol * source.summary.variance
        return solve(source, start, self.max_iter, tol, self.verbose, self.progress)

    def _publish(self, X: Data, source: Source, result: Result) -> Self:
        if result.n_distinct < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({result.n_distinct}) found smaller than "
                f"n_clusters ({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._note_features(X, source.shape[1], reset=True)
        if "scale_" in self.__dict__:  # of a loaded model's earlier fit
            del self.offset_, self.scale_
        self.cluster_centers_ = result.centers.astype(source.dtype, copy=False)
        self.labels_, self.inertia_, self.n_iter_ = result.labels, result.inertia, result.n_iter
        return self
