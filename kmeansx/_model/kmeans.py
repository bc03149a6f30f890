"""The course of a k-means fit: its starts, a run from each, and refinement of the best."""

from functools import partial

from kmeansx._engine.limits.fast import LimitedFastRun
from kmeansx._engine.limits.run import LimitedSource
from kmeansx._engine.lloyd import Lloyd, Result, best_of
from kmeansx._engine.refine import refine
from kmeansx._engine.search.fast import FastRun
from kmeansx._engine.search.sample import draw_sample, sample_size
from kmeansx._engine.source import MemorySource, Source
from kmeansx._input.arrays import check_enough_rows
from kmeansx._input.limits import to_limits
from kmeansx._input.parameters import random_stream
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit, Model
from kmeansx._model.settings import Settings
from kmeansx._model.starts import count_starts, draw_start
from kmeansx._progress import ticking, watched, watched_rounds
from kmeansx._typing import Doubles, Floating
from kmeansx._warnings import warn, warn_of_unused_clusters


def limited(source: Source, settings: Settings) -> LimitedSource:
    n, k = source.shape[0], int(settings.n_clusters)
    limits = to_limits(settings.size_min, settings.size_max, n, k)
    if settings.refine:
        raise ValueError("refine=True does not work with size_min or size_max.")
    if not isinstance(source, MemorySource):
        raise ValueError(
            "size_min and size_max need all the rows in memory, and these come in blocks. "
            "Give the fit more memory."
        )
    return LimitedSource(source, limits)


class Fitting:
    """`run` does it all. A caller may also take the steps itself, or look in after Ctrl-C."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings = dataset, settings
        self.source = source = dataset.source(settings)
        check_enough_rows(source.shape[0], settings.n_clusters)
        if settings.has_limits:
            self.source = source = limited(source, settings)
        if settings.refine and not isinstance(source, MemorySource):
            raise ValueError(
                "refine=True needs all the rows in memory, and these come in blocks. "
                "Give the fit more memory, or set refine=False."
            )
        if settings.algorithm == "elkan" and settings.n_clusters == 1:
            warn(
                "algorithm='elkan' doesn't make sense for a single cluster. "
                "Using 'lloyd' instead.",
                RuntimeWarning,
            )
        self.random = random_stream(settings.random_state)
        self.n_starts = count_starts(settings, default=10)
        #: The latest centers, or the run that works them out when it is asked.
        self.latest: Doubles | FastRun | None = None

    def run(self) -> Fit:
        return self.publish(self.refined(self._best_run()))

    def winning_start(self) -> Doubles:
        return self._draw() if self.n_starts == 1 else self._best_run().start

    def driver(self, start: Doubles) -> Lloyd:
        tol = self.settings.tol * self.source.summary.variance * self.dataset.kept_share
        return Lloyd(self.source, start, self.settings.max_iter, tol)

    def refined(self, result: Result) -> Result:
        if self.settings.refine and isinstance(self.source, MemorySource):
            return refine(self.source, result, self.random)
        return result

    def publish(self, result: Result) -> Fit:
        self.latest = result.centers
        warn_of_unused_clusters(result.n_distinct, self.settings.n_clusters)
        model = self.latest_model()._replace(prices=result.prices)
        labels = self.dataset.labels(model, result.labels)
        return Fit(model, labels, result.inertia, result.n_iter)

    def latest_model(self) -> Model:
        assert self.latest is not None
        latest = self.latest.centers if isinstance(self.latest, FastRun) else self.latest
        centers: Floating = latest.astype(self.source.dtype, copy=False)
        return self.dataset.model(centers, self.settings)

    def _draw(self) -> Doubles:
        init, k = self.settings.init, self.settings.n_clusters
        with ticking("Seeding", self.settings.progress) as tick:
            start = draw_start(init, self.source, k, self.random, tick)
        if isinstance(self.source, LimitedSource) and isinstance(init, str):
            return self.source.matched(start)
        return start

    def _attempt(self) -> Result:
        lloyd = self.driver(self._draw())
        if self.settings.verbose:
            print("Initialization complete")
        for _ in watched(lloyd, self.settings.verbose, self.settings.progress):
            self.latest = lloyd.centers
        return lloyd.finish()

    def _attempt_fast(self, sample: MemorySource) -> Result:
        settings, k = self.settings, int(self.settings.n_clusters)
        start = None if settings.grows_start else self._draw()
        source, task = self.source, (sample, k, settings.max_iter, settings.tol, self.random)
        run = (
            LimitedFastRun(source, *task)
            if isinstance(source, LimitedSource)
            else FastRun(source, *task)
        )
        with ticking("Seeding", settings.progress and start is None) as tick:
            run.seed(start, tick)
        for _ in watched_rounds(run, settings.verbose, settings.progress):
            self.latest = run
        return run.finish()

    def _sample(self) -> MemorySource:
        source = self.source.plain if isinstance(self.source, LimitedSource) else self.source
        budget = self.dataset.sample_budget(self.settings)
        size = sample_size(source, int(self.settings.n_clusters), budget)
        return draw_sample(source, size, self.random)

    def _best_run(self) -> Result:
        def beats(new: Result, best: Result) -> bool:
            """The same partition may have a lower inertia by rounding."""
            labelings, k = (new.labels, best.labels), len(new.centers)
            return new.inertia < best.inertia and not self.source.same_partition(*labelings, k)

        is_fast = self.settings.algorithm == "fast"
        attempt = partial(self._attempt_fast, self._sample()) if is_fast else self._attempt
        return best_of(self.n_starts, attempt, beats)
