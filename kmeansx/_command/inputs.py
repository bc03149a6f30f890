"""From the options to rows that are ready to cluster."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._command.options import Options
from kmeansx._command.row_index import RowIndex
from kmeansx._engine.scratch import Budget
from kmeansx._files.files import Files
from kmeansx._files.selection import Selection
from kmeansx._input import reading
from kmeansx._input.budget import to_budget, to_bytes
from kmeansx._model.dataset import Dataset, gather_rows
from kmeansx._model.preparation import NO_PREPARATION, Preparation, fixed_slices
from kmeansx._typing import Indices
from kmeansx._warnings import warn

#: What Python, its libraries, and the readers and writers take, beside the budget for rows.
RESERVE = 300_000_000
MIN_BUDGET = 64_000_000
#: What the process takes while it makes a page, once the rows are freed.
PAGE_BYTES = 550_000_000


def open_files(options: Options) -> Files:
    names = inspect.getfullargspec(Files).kwonlyargs
    return Files(
        *options.data, **{name: v for name, v in vars(options).items() if name in names}
    )


def find_budget(options: Options) -> Budget:
    """--memory is for the whole process. A fixed share comes off, so that runs repeat."""
    if options.memory is None:
        return to_budget(None, options.scratch)
    if not (allowed := to_bytes(options.memory)):
        raise ValueError(f"--memory must be a size such as 1GB, not {options.memory!r}.")
    least = PAGE_BYTES if getattr(options, "report", None) else RESERVE + MIN_BUDGET
    if allowed < least:
        warn(f"--memory is too low: a run may take {least / 1e6:.0f} MB.")
    return Budget(max(allowed - RESERVE, MIN_BUDGET), options.scratch)


def load(
    selection: Selection, options: Options, budget: Budget, known: Preparation = NO_PREPARATION
) -> tuple[Dataset, RowIndex]:
    """Parse the files, once."""
    row_index = RowIndex(budget)
    batches = row_index.note(reading.read(selection, options.progress))
    return gather_rows(selection, batches, budget, known, options.scale), row_index


def take_rows(X: NDArray[Any], picked: Indices) -> NDArray[Any]:
    """Of a memory map, little is resident at a time."""
    if len(picked) == len(X):
        return np.asarray(X)
    parts, first = [], 0
    for part in fixed_slices(X):
        low, high = picked.searchsorted([first, first + len(part)])
        parts.append(part[picked[low:high] - first])
        first += len(part)
    return np.concatenate(parts)
