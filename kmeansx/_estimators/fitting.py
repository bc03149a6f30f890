"""The course of a `KMeans` fit, apart from the estimator protocol.

The command uses it directly: importing scikit-learn takes longer than most fits.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.random import RandomState
from numpy.typing import ArrayLike

from kmeansx._engine.lloyd import Lloyd, Result, Step, best_run
from kmeansx._engine.refine import refine
from kmeansx._engine.seeding import BLOCK_STRATEGIES
from kmeansx._engine.source import MemorySource, Source
from kmeansx._estimators import large
from kmeansx._estimators.budget import to_budget
from kmeansx._estimators.parameters import random_stream
from kmeansx._estimators.progress import open_bar, ticking
from kmeansx._estimators.starting import (
    Starting,
    check_enough_rows,
    check_start_shape,
    checked_rows,
    fit_start,
)
from kmeansx._estimators.validation import to_centers, to_matrix
from kmeansx._typing import Data, Doubles, Seed, Tick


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


class Fitting(Starting):
    """A subclass supplies the parameters of `KMeans`, and their check."""

    max_iter: int
    tol: float
    verbose: int
    random_state: Seed
    algorithm: str
    refine: bool
    metric: str
    progress: bool
    memory: int | str | None
    scratch: str | Path | None

    if TYPE_CHECKING:

        def _check_parameters(self) -> None: ...

    def _search(self, source: Source) -> Result:
        """The best result from all the starts."""
        if self.refine and not isinstance(source, MemorySource):
            raise ValueError(
                "refine=True needs all the rows in memory, and these come in blocks. "
                "Give the fit more memory, or set refine=False."
            )
        random = random_stream(self.random_state)
        n_starts = self._count_starts(default=10, stacklevel=4)
        starts = (self._start(source, random) for _ in range(n_starts))
        best = best_run(source, starts, lambda start: self._solve(source, start))
        if self.refine and isinstance(source, MemorySource):
            best = refine(source, best, self.max_iter, random)
        return best

    @property
    def _spherical(self) -> bool:
        return self.metric == "cosine"

    def _source(self, X: Data, sample_weight: ArrayLike | None) -> Source:
        """Check the parameters and the input. A subclass may supply another source."""
        if not large.has_budget(X, self.memory):
            return self._open(X, sample_weight)
        self._check_parameters()
        budget = to_budget(self.memory, self.scratch)
        is_large = large.is_large(X, self.memory)
        if large.fits(X, budget):
            source = self._open(X, sample_weight)
            return large.LargeInMemory(source.rows) if is_large else source
        check_enough_rows(len(X), self.n_clusters)
        blocks = large.open_blocks(X, sample_weight, self._spherical, budget)
        if not is_large:  # memory is short today, which must not change the start
            blocks.whole = lambda: checked_rows(to_matrix(X), sample_weight, self._spherical)
        return blocks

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

    def _starts_as_blocks(self, source: Source) -> bool:
        """Whether a named init is drawn in a few passes, with k-means|| for k-means++."""
        is_ordinary = type(source) is MemorySource or getattr(source, "whole", None)
        return not is_ordinary and isinstance(self.init, str)

    def _seed(self, source: Source, random: RandomState, tick: Tick | None) -> Doubles:
        init, k = self.init, int(self.n_clusters)
        if isinstance(source, MemorySource) and not self._starts_as_blocks(source):
            return self._draw_start(source.rows, k, random, tick)
        if whole := getattr(source, "whole", None):
            return self._draw_start(whole(), k, random, tick)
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
