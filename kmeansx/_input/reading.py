"""Files as input to a model: parsed once for a fit, and streamed for a prediction."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import Budget, Spool, working_bytes
from kmeansx._files.files import Files, open_tables
from kmeansx._files.folders import DATA_NAME
from kmeansx._files.npy import NpyTable
from kmeansx._files.selection import Selection
from kmeansx._files.table import Batch
from kmeansx._input.budget import free_bytes
from kmeansx._progress import ticking
from kmeansx._typing import Data
from kmeansx._warnings import warn
from kmeansx._words import listed

NO_GOOD_ROW = "There is no row in which every column has a number."


def is_files(X: Data) -> bool:
    if type(X) is np.ndarray:
        return False
    if isinstance(X, list | tuple) and X and isinstance(X[0], str):  # or texts, by mistake
        return bool(DATA_NAME.search(X[0]) or (X[0].isprintable() and any(glob.iglob(X[0]))))  # noqa: PTH207
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, str | os.PathLike | Files)


def refuse_files(X: Data) -> None:
    if is_files(X):
        raise TypeError("X is a path, but this call reads no files. Pass the rows themselves.")


def to_files(X: Data) -> Files:
    paths = X if isinstance(X, list | tuple) else [X]
    files = X if isinstance(X, Files) else Files(*paths)
    if names := list(map(str, files.passed_over)):
        warn(f"These files hold none of the data, and are passed over: {listed(names)}.")
    return files


def warn_of_left_out(reasons: Mapping[str, str]) -> None:
    if names := [f"{name} ({why})" for name, why in reasons.items()]:
        warn(f"These columns are left out: {listed(names)}.")


def select(
    files: Files,
    expected: Sequence[str] | int | None = None,
    ids: Sequence[str] = (),
    impute: bool = False,
) -> Selection:
    """`expected` has a fitted model's features: their names, or else their number."""
    tables = open_tables(files, expected if isinstance(expected, Sequence) else ())
    return Selection(
        *(tables, files.columns, files.exclude, ids, expected),
        weight=files.weight,
        skip_bad=files.skip_bad,
        keep_missing=impute or files.impute,
    )


def read(selection: Selection, progress: bool) -> Iterator[Batch]:
    with ticking("Reading", progress) as tick:
        yield from selection.batches(tick)


def with_gaps(values: NDArray[Any], good: NDArray[np.bool_], gap: float) -> NDArray[Any]:
    """For all rows, given those of the good ones."""
    if len(values) == len(good):
        return values
    filled = np.full((len(good), *values.shape[1:]), gap, values.dtype)
    filled[good] = values
    return filled


def warn_of_empty_rows(batches: Iterable[Batch]) -> Iterator[Batch]:
    n_empty = 0
    for batch in batches:
        n_empty += batch.n_empty
        if len(batch.good):
            yield batch
    if n_empty:
        warn(f"Empty rows are passed over, and get no label. The files have {n_empty:,}.")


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
        raise ValueError(NO_GOOD_ROW)
    return spool.finish().view(np.memmap)


def to_array(selection: Selection, batches: Iterable[Batch], budget: Budget) -> NDArray[Any]:
    """The good rows. A whole array file is only checked, and then mapped where it lies."""
    table, *others = selection.tables
    if not others and isinstance(table, NpyTable) and selection.columns == table.columns:
        array = table.array()
        if array.flags.c_contiguous and array.dtype == selection.dtype:
            if sum(len(batch.values) for batch in batches) == len(array):
                return array
            batches = selection.batches()
    return gather((batch.values for batch in batches), budget)
