"""A KMeans fit, one iteration at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from kmeansx._engine.lloyd import Result
from kmeansx._engine.source import Source
from kmeansx._environment import default_environment
from kmeansx._estimators.kmeans import KMeans
from kmeansx._model.kmeans import Fitting
from kmeansx._public import public
from kmeansx._typing import Data, Floating, Labels


@public
@dataclass(frozen=True, eq=False)
class Step:
    """One iteration. Its arrays are its own: later steps leave them as they are.

    Attributes
    ----------
    number : int
        Counted from 1.
    old_centers : ndarray of shape (n_clusters, n_features)
        The centers that the rows were assigned to.
    labels : ndarray of shape (n_samples,)
        The nearest of `old_centers` to each row, as far as size limits allow.
    centers : ndarray of shape (n_clusters, n_features)
        Where the centers then moved.
    n_changed : int
        How many labels changed; in the first step, all.
    sq_shift : float
        The summed squared movement of the centers.
    stopped_by : {"labels", "tolerance", "max_iter"} or None
        Why this step is the last, if it is.

    Examples
    --------
    >>> import kmeansx
    >>> step = next(kmeansx.steps(kmeansx.KMeans(2, init=[[0], [9]]), [[1], [3], [10]]))
    >>> step.old_centers.tolist(), step.centers.tolist(), step.sq_shift
    ([[0.0], [9.0]], [[2.0], [10.0]], 5.0)
    """

    number: int
    old_centers: Floating = field(repr=False)
    labels: Labels = field(repr=False)
    centers: Floating = field(repr=False)
    n_changed: int
    sq_shift: float
    stopped_by: Literal["labels", "tolerance", "max_iter"] | None
    _rows: Source = field(repr=False)

    @cached_property
    @default_environment
    def inertia(self) -> float:
        """The inertia before the centers moved. The first use costs a pass over X.

        Returns
        -------
        float
            The weighted sum of squared distances to the `old_centers` of the labels.

        Examples
        --------
        >>> import kmeansx
        >>> walk = kmeansx.steps(kmeansx.KMeans(2, init=[[0], [9]]), [[1], [3], [10]])
        >>> [step.inertia for step in walk]
        [11.0, 2.0]
        """
        return self._rows.inertia(np.array(self.old_centers, np.float64), self.labels)

    def __getstate__(self) -> dict[str, Any]:
        """With the inertia in place of the rows."""
        return vars(self) | {"inertia": self.inertia, "_rows": None}


@public
class Walk:
    """The iterator that `steps` returns. It gives a `Step` for each iteration of a fit.

    Parameters
    ----------
    model : KMeans
        The model to fit.
    X : array-like, sparse matrix or files, of shape (n_samples, n_features)
        The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
    sample_weight : array-like of shape (n_samples,) or None
        How many times each row counts.

    Examples
    --------
    >>> import kmeansx
    >>> walk = kmeansx.steps(kmeansx.KMeans(2, init=[[0], [9]]), [[1], [3], [10]])
    >>> next(walk).stopped_by, next(walk).stopped_by
    (None, 'labels')
    """

    @default_environment
    def __init__(self, model: KMeans, X: Data, sample_weight: ArrayLike | None) -> None:
        settings = model._settings()._replace(verbose=0, progress=False)
        self._model = model
        self._fitting = Fitting(model._open(X, sample_weight, settings), settings)
        self._lloyd = self._fitting.driver(self._fitting.winning_start().copy())
        self._iterations = iter(self._lloyd)
        self._is_over = False

    def __iter__(self) -> Self:
        return self

    @default_environment
    def __next__(self) -> Step:
        if self._is_over:
            raise StopIteration
        lloyd, source = self._lloyd, self._lloyd.source
        old_centers: Floating = lloyd.centers.astype(source.dtype)
        taken = next(self._iterations, None)
        if taken is None:
            raise RuntimeError(
                "This walk was interrupted in a step, and cannot go on. Call its stop() to fit "
                "the model with the centers reached so far."
            )
        labels = np.array(lloyd.run.labels)
        labels.flags.writeable = False  # the core will index the centers with them
        step = Step(
            taken.number,
            old_centers,
            labels,
            lloyd.centers.astype(source.dtype),
            taken.n_changed,
            taken.sq_shift,
            taken.stop,
            source,
        )
        if taken.stop:
            self._end(self._fitting.refined(lloyd.finish()))
        return step

    @default_environment
    def stop(self) -> KMeans:
        """End the walk early. If it has already ended, the model stays as it is.

        Returns
        -------
        model : KMeans
            The model, fitted with the centers reached so far.

        Examples
        --------
        >>> import kmeansx
        >>> walk = kmeansx.steps(kmeansx.KMeans(2, init=[[1], [2]]), [[1], [2], [10]])
        >>> step = next(walk)
        >>> walk.stop().cluster_centers_.tolist()
        [[1.0], [6.0]]
        """
        if not self._is_over:
            # A new run, since an interrupted step may have reached only some of the blocks.
            result = self._fitting.driver(self._lloyd.centers).finish()
            self._end(result._replace(n_iter=self._lloyd.n_iter))
        return self._model

    def _end(self, result: Result) -> None:
        self._is_over = True
        self._model._publish(self._fitting.publish(result))


@public
def steps(model: KMeans, X: Data, sample_weight: ArrayLike | None = None) -> Walk:
    """Fit `model` to X one iteration at a time.

    After the last step the model is fitted, exactly as by ``model.fit(X)``. With several
    starts, all are run first, and the steps are those of the winner.

    Parameters
    ----------
    model : KMeans
        The model to fit. Its `verbose` and `progress` are ignored.
    X : array-like, sparse matrix or files, of shape (n_samples, n_features)
        The rows, in any form that ``model.fit`` takes.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.

    Returns
    -------
    Walk
        An iterator of `Step`. To end sooner, call its ``stop()``. That skips the search
        of ``refine=True``, which comes after the last step.

    Examples
    --------
    >>> import kmeansx
    >>> model = kmeansx.KMeans(2, init=[[1], [2]])
    >>> for step in kmeansx.steps(model, [[1], [2], [3], [10], [11], [12]]):
    ...     print(step.number, step.labels, step.centers.ravel().tolist())
    1 [0 1 1 1 1 1] [1.0, 7.6]
    2 [0 0 0 1 1 1] [2.0, 11.0]
    3 [0 0 0 1 1 1] [2.0, 11.0]
    >>> model.inertia_
    4.0
    """
    check_walkable(model)
    return Walk(model, X, sample_weight)


def check_walkable(model: object) -> None:
    if not isinstance(model, KMeans):
        kind = type(model)
        raise TypeError(
            f"steps needs a kmeansx.KMeans, not {kind.__module__}.{kind.__qualname__}."
        )
    if model.algorithm == "fast":
        raise ValueError(
            "steps shows Lloyd's iterations, which algorithm='fast' does not take. "
            "Set verbose=1 or progress=True to follow its rounds."
        )
