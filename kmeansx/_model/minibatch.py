"""The course of a mini-batch fit, and of one more batch. The draws are scikit-learn 1.9's."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from kmeansx._engine import minibatch
from kmeansx._engine.lloyd import best_of
from kmeansx._engine.minibatch import BatchStep, RunningMeans, Schedule
from kmeansx._engine.rows import Rows
from kmeansx._engine.sampling import RowSampler
from kmeansx._engine.scratch import slices
from kmeansx._engine.source import MemorySource
from kmeansx._input.arrays import check_enough_rows
from kmeansx._input.centers import (
    check_features,
    copy_centers,
    facing,
    output_dtype,
    unit_centers,
    unit_slack,
)
from kmeansx._input.parameters import random_stream
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit, Model
from kmeansx._model.settings import Settings
from kmeansx._model.starts import count_starts, draw_start
from kmeansx._typing import Doubles, Floating, Labels
from kmeansx._warnings import DUPLICATES, warn, warn_of_unused_clusters

REASONS = {"tolerance": "small centers change", "plateau": "lack of improvement in inertia"}
STRANDED = "The batches left the other centers without rows. KMeans would refill them."
#: Centers are compared with the means in runs that stay in the cache.
RUN_VALUES = 1 << 15


class Start(NamedTuple):
    centers: Doubles
    inertia: float


def fit_minibatch(dataset: Dataset, settings: Settings) -> Fit:
    rows, random = dataset.rows(settings), random_stream(settings.random_state)
    n, patience = rows.shape[0], settings.max_no_improvement
    batch_size, init_size = choose_sizes(n, settings)
    means = RunningMeans.starting_at(best_start(rows, init_size, settings, random), rows)
    schedule = Schedule(
        batch_size,
        max_steps=int(settings.max_iter) * n // batch_size,
        reassignment_ratio=settings.reassignment_ratio,
        tol=settings.tol * rows.summary.variance * dataset.kept_share,
        patience=math.inf if patience is None else patience,
    )
    for step in minibatch.train(means, rows, schedule, random):
        if settings.verbose:
            report_step(step, schedule.max_steps)

    state = {"_batch_size": batch_size, "_stream": None, "n_steps_": step.number}
    fit = publish(dataset, settings, rows, means, state)
    warn_of_unused(*facing(rows, means.centers), fit.labels if dataset.good is None else None)
    if not settings.compute_labels:
        fit = fit._replace(inertia=step.smoothed * minibatch.total_weight(rows))
    return fit._replace(n_iter=-(-step.number * batch_size // n))


def take_step(
    dataset: Dataset, settings: Settings, model: Model | None, state: Mapping[str, Any]
) -> Fit:
    """One step on all the rows, from a model and `Fit.state`, if there are any yet."""
    rows = dataset.rows(settings)
    random = state.get("_stream") or random_stream(settings.random_state)
    if model and "_means" in state:
        batch_size, means = state["_batch_size"], resume(model, rows.shape[1], state)
    else:
        batch_size, init_size = choose_sizes(rows.shape[0], settings)
        count_starts(settings, default=1)  # for its warning: there is only ever one start
        if model:
            settings = settings._replace(init=model.checked_centers(rows.shape[1]))
        start = sampled_start(rows, init_size, settings, random)
        means = RunningMeans.starting_at(start, rows)
    means.check_room(rows)
    labels = Rows.nearest(*facing(rows, means.centers))
    n_reassigned = means.absorb(rows, labels, batch_size, settings.reassignment_ratio, random)
    if settings.verbose:
        report_reassigned(n_reassigned)
    n_steps = state.get("n_steps_", 0) + 1
    progress = {"_batch_size": batch_size, "_stream": random, "n_steps_": n_steps}
    progress["_owns_means"] = means.means is not means.centers or None
    fit = publish(dataset, settings, rows, means, progress)
    if not (model and "_means" in state):
        return fit
    inertia = fit.inertia if settings.compute_labels else state.get("inertia_")
    named = fit.model._replace(names=model.names)
    return fit._replace(model=named, inertia=inertia, n_iter=state.get("n_iter_"))


def publish(
    dataset: Dataset, settings: Settings, rows: Rows, means: RunningMeans, state: dict[str, Any]
) -> Fit:
    model = dataset.model(means.centers, settings)
    state = dict(state, _means=means.means, _counts=means.counts, _rows_seen=means.rows_seen)
    if not settings.compute_labels:
        return Fit(model, None, None, state=state)
    rows, centers = facing(rows, means.centers)
    labels = rows.nearest(centers)
    inertia = rows.inertia(centers, labels)
    return Fit(model, dataset.labels(model, labels), inertia, state=state)


def own_means(state: Mapping[str, Any]) -> Doubles:
    """To write to. Those that no step has made for this model alone, such as loaded ones or the
    public centers, are copied."""
    return np.array(
        state["_means"], np.float64, order="C", copy=None if state.get("_owns_means") else True
    )


def resume(model: Model, width: int, state: Mapping[str, Any]) -> RunningMeans:
    """The stored state, with a copy of the centers. The means follow those set by hand."""
    centers = copy_centers(model.centers, model.metric, "cluster_centers_")
    check_features(centers, width)
    means = state["_means"]
    if centers.shape != means.shape:
        raise ValueError(
            f"cluster_centers_ has shape {centers.shape}, but the model was "
            f"trained with {means.shape}."
        )
    if model.metric == "cosine":
        means, size = own_means(state), 1 + RUN_VALUES // width
        for own, directions in zip(slices(means, size), slices(centers, size), strict=True):
            own[:] = turned(own, directions, output_dtype(centers))
    elif centers.dtype == np.float64:
        means = centers
    else:
        means = own_means(state)
        runs = (slices(each.reshape(-1), RUN_VALUES) for each in (means, centers))
        for own, given in zip(*runs, strict=True):
            if (is_replaced := own.astype(np.float32) != given).any():
                own[is_replaced] = given[is_replaced]
    return RunningMeans(means, state["_counts"].copy(), centers, state["_rows_seen"])


def turned(means: Doubles, directions: Floating, dtype: type) -> Doubles:
    """Means of unit rows, in these directions. Those that point there keep their bits."""
    sq_lengths = Rows(means).sq_dists_from(np.zeros(means.shape[1]))
    lengths = np.sqrt(sq_lengths.clip(max=1))[:, None]  # longer ones are from another metric
    along = directions * lengths
    is_kept = np.abs(means - along).max(axis=1, keepdims=True) <= unit_slack(dtype) * lengths
    return np.where(is_kept, means, along)


def choose_sizes(n: int, settings: Settings) -> tuple[int, int]:
    """The rows in a batch, and in the sample for a start."""
    k, batch_size = int(settings.n_clusters), min(int(settings.batch_size), n)
    check_enough_rows(n, k)
    init_size = int(settings.init_size or 3 * batch_size)
    if init_size < k and settings.init_size is not None:
        warn(
            f"init_size={init_size} should be larger than n_clusters={k}. "
            "Setting it to min(3*n_clusters, n_samples)",
            RuntimeWarning,
        )
    return batch_size, min(3 * k if init_size < k else init_size, n)


def sampled_start(rows: Rows, size: int, settings: Settings, random: RandomState) -> Doubles:
    n, k = rows.shape[0], settings.n_clusters
    sample = rows.subset(random.randint(0, n, size)) if size < n else rows
    lacks_weight = sample.weights is not None and np.count_nonzero(sample.weights) < k
    if lacks_weight and size < n and isinstance(settings.init, str):
        sample = rows.subset(RowSampler(n, rows.weights).draw(size, random), weighted=False)
    start = draw_start(settings.init, MemorySource(sample), k, random)
    # No batch need ever move a center, so each must have a direction from the start.
    return unit_centers(start, rows.dtype, "init") if rows.spherical else start


def best_start(rows: Rows, size: int, settings: Settings, random: RandomState) -> Doubles:
    """The start with the lowest inertia on one more sample, which is always drawn."""
    count, picked = count_starts(settings, default=3), random.randint(0, rows.shape[0], size)
    if count == 1 and not settings.verbose:
        return sampled_start(rows, size, settings, random)
    held_out, numbers = rows.subset(picked), itertools.count(1)

    def attempt() -> Start:
        place = f"{next(numbers)}/{count}"
        if settings.verbose:
            print(f"Init {place} with method {settings.init!s}")
        centers = sampled_start(rows, size, settings, random)
        inertia = held_out.inertia(centers, held_out.nearest(centers))
        if settings.verbose:
            print(f"Inertia for init {place}: {inertia}")
        return Start(centers, inertia)

    return best_of(count, attempt).centers


def warn_of_unused(rows: Rows, centers: Doubles, labels: Labels | None) -> None:
    """Without labels, only a hint of duplicate rows is worth a pass to look for them."""
    if labels is None and minibatch.may_lack_distinct_rows(rows, centers):
        labels = rows.nearest(centers)
    k = len(centers)
    if labels is not None and (n_used := minibatch.count_used(labels, k)) < k:
        cause = DUPLICATES if minibatch.may_lack_distinct_rows(rows, centers) else STRANDED
        warn_of_unused_clusters(n_used, k, cause)


def report_reassigned(count: int) -> None:
    if count:
        print(f"[MiniBatchKMeans] Reassigning {count} cluster centers.")


def report_step(step: BatchStep, max_steps: int) -> None:
    report_reassigned(step.n_reassigned)
    place = f"step {step.number}/{max_steps}"
    ewa = f", ewa inertia: {step.smoothed}" if step.number > 1 else ""
    print(f"Minibatch {place}: mean batch inertia: {step.inertia}{ewa}")
    if step.stop:
        print(f"Converged ({REASONS[step.stop]}) at {place}")
