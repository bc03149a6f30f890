"""``kmeansx fit``."""

import shlex
import time
from itertools import count
from pathlib import Path

import numpy as np

from kmeansx._command import inputs, outputs, picture
from kmeansx._command.backend import Backend
from kmeansx._command.connection import open_backend
from kmeansx._command.options import Options
from kmeansx._command.start import read_start, start_file, starting_from
from kmeansx._command.summary import describe_rows, show
from kmeansx._extras import require
from kmeansx._model import file
from kmeansx._model.kmeans import Fitting
from kmeansx._model.model import Fit
from kmeansx._model.preparation import NO_PREPARATION
from kmeansx._model.settings import Settings


def run(options: Options) -> None:
    shared = "algorithm", "n_init", "max_iter", "tol", "refine", "progress", "memory", "scratch"
    settings = Settings(
        n_clusters=options.k,
        init=options.init or ("k-means||" if options.scheduler else "k-means++"),
        random_state=options.seed,
        **{name: getattr(options, name) for name in (*shared, "size_min", "size_max")},
    )
    with open_backend(options, settings) as backend:
        fit_files(options, settings, backend)


def fit_files(options: Options, settings: Settings, backend: Backend) -> None:
    began = time.perf_counter()
    files, init_path = inputs.open_files(options), start_file(options)
    targets = {
        "--labels": (options.labels, outputs.TABLES),
        "--centers": (options.centers, outputs.TABLES),
        "--model": (options.model, [".npz"]),
        "--plot": (options.plot, picture.PICTURES),
        "--report": (options.report, [".html", ".htm"]),
    }
    if options.plot:
        require("matplotlib", "plot", "--plot")
    for module in ("jinja2", "matplotlib", "pandas") if options.report else ():
        require(module, "report", "--report")
    backend.check_outputs(targets, [*files.paths, *filter(None, [init_path])])
    outputs.check_not_next_input(targets, options.data, options.encoding)
    selection, start = read_start(init_path, files, options)
    outputs.check_ids(options.labels, selection)

    dataset = backend.load(selection, start.preparation if start else NO_PREPARATION)
    metric = options.metric or (start.metric if start else "euclidean")
    settings = backend.adapt(settings._replace(metric=metric), dataset)
    init = "splits" if settings.grows_start else settings.init
    if start:
        settings = starting_from(start, settings, dataset.preparation.scaling)
    if (n := len(dataset.X)) < (k := settings.n_clusters):
        raise ValueError(f"There are {n:,} rows of numbers, too few for {k:,} clusters.")

    fitting = Fitting(dataset, settings)
    try:
        fit = fitting.run()
        model = fit.model
        centers = model.preparation.undo(model.centers)
        # The smallest outputs come first: if the disk fills, the fit itself is safe.
        if options.model:
            save(options.model, fit, settings)
        if options.centers:
            outputs.write_centers(options.centers, centers, selection.features)
        counts = backend.write_labels(fit, dataset, selection.ids)
        sizes = np.array(counts[1:])
        if options.plot:
            picture.draw(options.plot, fit, dataset.X, selection.features, sizes)
    except KeyboardInterrupt as interrupt:
        if fitting.latest is not None:
            latest = Fit(fitting.latest_model(), None, None)
            interrupt.add_note(rescue(latest, settings, options))
        raise
    if options.report:
        del dataset, fitting  # the page's libraries need the room
        from kmeansx._command import report

        report.write(options.report, fit, selection, sizes, options)
    summary = describe_rows(files, selection, counts, backend.flaws) | {
        "centers": centers.tolist(),
        "inertia": fit.inertia,
        "iterations": fit.n_iter,
        "max_iter": settings.max_iter,
        "algorithm": settings.algorithm,
        "init": init,
        "metric": metric,
        "scaled": model.preparation.scaling is not None,
        "seconds": time.perf_counter() - began,
    }
    show(summary, selection.features, options.json)


def save(path: Path, fit: Fit, settings: Settings) -> None:
    """Without the settings that are about this run."""
    parameters = settings._replace(memory=None, scratch=None, progress=False)._asdict()
    file.save(path, settings.estimator, parameters | fit.attributes(), labels=False)


def rescue(fit: Fit, settings: Settings, options: Options) -> str:
    """Save an unfinished model under a new name, so that it replaces no finished one."""
    beside = options.model or options.labels or options.centers or Path("kmeansx")
    names = (f"{beside.stem}.interrupted{n if n > 1 else ''}.npz" for n in count(1))
    path = next(path for path in map(beside.with_name, names) if not path.exists())
    save(path, fit, settings)
    return f"The centers so far are saved: go on with --init {shlex.quote(str(path))}"
