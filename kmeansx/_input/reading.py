"""Files as input to a model: parsed once for a fit, and streamed for a prediction."""

import copy
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import Budget, Spool, working_bytes
from kmeansx._files.files import DATA_NAME, Files, listed
from kmeansx._files.npy import NpyTable
from kmeansx._files.selection import Selection
from kmeansx._files.table import Batch
from kmeansx._input.budget import free_bytes
from kmeansx._progress import ticking
from kmeansx._typing import Data

Model = TypeVar("Model")


def is_files(X: Data) -> bool:
    if type(X) is np.ndarray:
        return False
    if isinstance(X, list | tuple) and X and isinstance(X[0], str):
        return bool(DATA_NAME.search(X[0]))
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, str | os.PathLike | Files)


def to_files(X: Data) -> Files:
    if isinstance(X, Files):
        return X
    return Files(*X) if isinstance(X, list | tuple) else Files(X)


def left_out(selection: Selection) -> list[str]:
    return [f"{column.name} ({column.unfit})" for column in selection.left_out]


def select_to_fit(X: Data) -> Selection:
    selection = Selection(to_files(X))
    if names := left_out(selection):
        warnings.warn(f"These columns are left out: {listed(names)}.", stacklevel=4)
    return selection


def select_for(model: Any, files: Files, id_column: str | None = None) -> Selection:
    """The columns that a fitted model expects: by name, if both sides have names."""
    names = getattr(model, "feature_names_in_", None)
    selection = Selection(files, None if names is None else list(names), id_column)
    if len(selection.features) != model.n_features_in_:
        raise ValueError(
            f"{files.paths[0]} has {len(selection.features)} columns of numbers, but the "
            f"model has {model.n_features_in_}."
        )
    return selection


def read(selection: Selection, progress: bool, skip_bad: bool = False) -> Iterator[Batch]:
    with ticking("Reading", progress) as tick:
        yield from selection.batches(skip_bad, tick)


def gather(parts: Iterable[NDArray[Any]], budget: Budget) -> NDArray[Any]:
    """Rows as one array: in memory if a fit to them can be, and otherwise mapped.

    It is a memmap by type either way, so that the fit does not depend on which.
    """
    spool = None
    for part in parts:
        if spool is None:
            n_rows = min(budget.size, free_bytes()) // working_bytes(part)
            spool = Spool(n_rows * part.shape[1] * part.itemsize, budget.folder)
        spool.append(part)
    if spool is None or not spool.n_rows:
        raise ValueError("There is no row in which every column has a number.")
    return spool.finish().view(np.memmap)


def to_array(selection: Selection, batches: Iterable[Batch], budget: Budget) -> NDArray[Any]:
    """The good rows. A whole .npy file is only checked, and then mapped where it lies."""
    table, *others = selection.tables
    if not others and isinstance(table, NpyTable) and selection.columns == table.columns:
        array = table.array()
        if array.flags.c_contiguous and array.dtype == selection.dtype:
            if sum(len(batch.values) for batch in batches) == len(array):
                return array
            batches = selection.batches(skip_bad=True)
    return gather((batch.values for batch in batches), budget)


def unnamed(model: Model) -> Model:
    """The model for plain arrays, whose columns are already in its order."""
    plain = copy.copy(model)
    vars(plain).pop("feature_names_in_", None)
    return plain
