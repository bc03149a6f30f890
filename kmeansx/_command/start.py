"""--init: a strategy, a file of centers, or a model to go on from."""

from pathlib import Path

import numpy as np

from kmeansx._command.options import Options
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._files.files import Files
from kmeansx._files.selection import Selection
from kmeansx._input import reading
from kmeansx._model.file import load_model
from kmeansx._model.model import Model
from kmeansx._model.preparation import Scaling
from kmeansx._model.settings import Settings


def start_file(options: Options) -> Path | None:
    if options.init is None or options.init in STRATEGIES:
        if options.k is None:
            raise ValueError("Give the number of clusters, as in -k 8.")
        return None
    if not Path(options.init).is_file():
        raise ValueError(
            f"--init must be a file or one of {', '.join(STRATEGIES)}, not {options.init!r}."
        )
    return Path(options.init)


def read_start(
    path: Path | None, files: Files, options: Options
) -> tuple[Selection, Model | None]:
    """What --init settles, before any rows are read. A file of centers has no scaling."""
    if path is None:
        return reading.select(files, ids=options.ids), None
    if path.suffix.lower() == ".npz":
        model = load_model(path)
        selection = reading.select(
            files, model.features, options.ids, model.preparation.fill_values is not None
        )
        if options.columns and {c.name for c in selection.columns} != set(options.columns):
            raise ValueError(f"--columns differs from the columns of the model {path}.")
    else:
        selection = reading.select(files, ids=options.ids)
        given = reading.select(Files(path), selection.names or len(selection.features))
        model = Model(np.concatenate([batch.values for batch in given.batches()]))
    if options.k not in (None, k := len(model.centers)):
        raise ValueError(f"-k is {options.k}, but {options.init} has {k} centers.")
    return selection, model


def starting_from(model: Model, settings: Settings, scaling: Scaling | None) -> Settings:
    """`scaling` is that of the rows."""
    centers = model.centers
    if scaling and not model.preparation.scaling:
        centers = scaling.apply(centers.astype(np.float64))
    return settings._replace(n_clusters=len(centers), init=centers)
