"""``kmeansx fit``."""

import importlib
import shlex
import time
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import kmeansx
from kmeansx._command import inputs, outputs, report
from kmeansx._command.inputs import Loaded, Scaling
from kmeansx._command.model import Model
from kmeansx._command.options import Options
from kmeansx._engine.scratch import Budget
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._estimators import large, reading
from kmeansx._estimators.validation import standardized
from kmeansx._files.files import Files, Selection
from kmeansx._typing import Floating


class Start(NamedTuple):
    """What --init settles, before any rows are read."""

    selection: Selection
    centers: Floating | None = None  # scaled if there is a scaling
    scaling: Scaling | None = None
    metric: str = "euclidean"


def start_file(options: Options) -> Path | None:
    if options.init is None or options.init in STRATEGIES:
        return None
    if not Path(options.init).is_file():
        raise ValueError(
            f"--init must be a file or one of {', '.join(STRATEGIES)}, not {options.init!r}."
        )
    return Path(options.init)


def read_start(path: Path | None, files: Files, options: Options) -> Start:
    if path is None:
        return Start(Selection(files, id_column=options.id))
    if path.suffix.lower() == ".npz":
        model = kmeansx.load(path)
        selection = reading.select_for(model, files, options.id)
        if options.columns and {c.name for c in selection.columns} != set(options.columns):
            raise ValueError(f"--columns differs from the columns of the model {path}.")
        scaling = Scaling(model.offset_, model.scale_) if hasattr(model, "scale_") else None
        return Start(
            selection, model.cluster_centers_, scaling, getattr(model, "metric", "euclidean")
        )
    selection = Selection(files, id_column=options.id)
    given = Selection(Files(path), selection.names)
    centers = np.concatenate([batch.values for batch in given.batches()])
    if centers.shape[1] != len(selection.features):
        raise ValueError(
            f"The centers in {path} have {centers.shape[1]} columns, but the data has "
            f"{len(selection.features)}."
        )
    return Start(selection, centers)


def count_clusters(start: Start, options: Options) -> int:
    if start.centers is None:
        if options.k is None:
            raise ValueError("Give the number of clusters, as in -k 8.")
        return int(options.k)
    if options.k not in (None, len(start.centers)):
        raise ValueError(
            f"-k is {options.k}, but {options.init} has {len(start.centers)} centers."
        )
    return len(start.centers)


def choose_init(start: Start, data: Loaded, options: Options, budget: Budget) -> Any:
    """The default goes by the data's size alone, so no budget changes the result."""
    if start.centers is None:
        if options.init not in (None, "k-means++"):
            return options.init
        is_small = large.fits(data.X, budget if options.init else Budget(inputs.LEAST_BUDGET))
        return "k-means++" if is_small else "k-means||"
    if data.scaling and not start.scaling:
        return standardized(start.centers.astype(np.float64), *data.scaling)
    return start.centers


def complete(model: Model, selection: Selection, scaling: Scaling | None) -> None:
    """Add what lets the model take raw rows, and drop what is about this run."""
    vars(model).update(memory=None, scratch=None, progress=False)
    model.n_features_in_ = len(selection.features)
    if selection.names:
        model.feature_names_in_ = np.array(selection.names, object)
    if scaling:
        model.offset_, model.scale_ = scaling


def rescue(model: Model, options: Options) -> str:
    """Save an unfinished model under a new name, so that it replaces no finished one."""
    beside = options.model or options.labels or options.centers or Path("kmeansx")
    names = (f"{beside.stem}.interrupted{n if n > 1 else ''}.npz" for n in count(1))
    path = next(path for path in map(beside.with_name, names) if not path.exists())
    model.save(path, labels=False)
    return f"The centers so far are saved: go on with --init {shlex.quote(str(path))}"


def run(options: Options) -> None:
    began, files, init_path = (
        time.perf_counter(),
        inputs.open_files(options),
        start_file(options),
    )
    targets = {
        "--labels": (options.labels, outputs.TABLES),
        "--centers": (options.centers, outputs.TABLES),
        "--model": (options.model, [".npz"]),
    }
    outputs.check_outputs(targets, [*files.paths, *filter(None, [init_path])])
    outputs.check_id(options.labels, options.id)
    start = read_start(init_path, files, options)
    selection, k = start.selection, count_clusters(start, options)
    if options.model:  # saving needs it, so its memory must come off the budget
        importlib.import_module("kmeansx._estimators.kmeans")
    budget = inputs.find_budget(options)
    data = inputs.load(selection, options, budget, start.scaling)
    if len(data.X) < k:
        raise ValueError(
            f"There are {len(data.X):,} rows of numbers, too few for {k:,} clusters."
        )

    model = Model(
        k,
        init=choose_init(start, data, options, budget),
        n_init=options.n_init,
        max_iter=options.max_iter,
        tol=options.tol,
        random_state=options.seed,
        refine=options.refine,
        metric=options.metric or start.metric,
        progress=options.progress,
        memory=budget.size,
        scratch=budget.folder,
    )
    try:
        model.fit(data.X)
        complete(model, selection, data.scaling)
        summary = publish(model, selection, data, options)
    except KeyboardInterrupt as interrupt:
        if hasattr(interrupt, "centers"):
            model.cluster_centers_ = interrupt.centers
        if hasattr(model, "cluster_centers_"):
            complete(model, selection, data.scaling)
            interrupt.add_note(rescue(model, options))
        raise
    summary["seconds"] = time.perf_counter() - began
    report.show(summary, selection.features, options.json)


def publish(
    model: Model, selection: Selection, data: Loaded, options: Options
) -> report.Summary:
    """Write the outputs, smallest first: if the disk fills, the fit itself is safe."""
    centers = model.cluster_centers_
    if data.scaling:
        centers = centers * data.scaling.scale + data.scaling.offset
    if options.model:
        model.save(options.model, labels=False)
    if options.centers:
        outputs.write_centers(options.centers, centers, selection.features)
    labeled = data.roster.spread(model.labels_)
    counts = outputs.write_labels(options.labels, labeled, options.id, len(centers))
    return report.describe_rows(selection, counts) | {
        "centers": centers.tolist(),
        "inertia": model.inertia_,
        "iterations": model.n_iter_,
        "max_iter": model.max_iter,
        "init": model.init if isinstance(model.init, str) else options.init,
        "metric": model.metric,
        "scaled": data.scaling is not None,
    }
