"""The course of a bisecting fit."""

from kmeansx._engine.bisecting import Split, grow, tolerance_scale
from kmeansx._engine.lloyd import Lloyd, best_of
from kmeansx._engine.source import MemorySource
from kmeansx._input.arrays import check_enough_rows
from kmeansx._input.parameters import random_stream
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit
from kmeansx._model.settings import Settings
from kmeansx._model.starts import count_starts, draw_start
from kmeansx._progress import watched
from kmeansx._warnings import warn_of_unused_clusters


def fit_bisecting(dataset: Dataset, settings: Settings) -> Fit:
    rows, k = dataset.rows(settings), int(settings.n_clusters)
    check_enough_rows(rows.shape[0], k)
    random = random_stream(settings.random_state)

    def bisect(source: MemorySource) -> Split:
        tol = settings.tol * tolerance_scale(source, dataset.kept_share)

        def attempt() -> Split:
            start = draw_start(settings.init, source, 2, random)
            lloyd = Lloyd(source, start, settings.max_iter, tol)
            for _ in watched(lloyd, settings.verbose):
                pass
            return Split.of(source.rows, lloyd.centers, lloyd.settle())

        best = best_of(count_starts(settings, default=1), attempt, Split.beats)
        if settings.verbose:
            print(f"New centroids from bisection: {best.centers}")
        return best

    by_size = settings.bisecting_strategy == "largest_cluster"
    tree, centers, labels, n_used = grow(rows, k, bisect, by_size)
    warn_of_unused_clusters(n_used, k)
    model = dataset.model(centers.astype(rows.dtype, copy=False), settings, tree)
    return Fit(model, dataset.labels(model, labels), rows.inertia(centers, labels))
