"""NumPy's .npy files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import release
from kmeansx._files import table
from kmeansx._files.table import BadRowError, Batch, Column, Job, Request


class NpyTable:
    has_names = False

    def __init__(self, path: Path) -> None:
        self.path = path
        array = self.array()
        self.is_empty = not array.size
        self.columns = [
            Column(table.numbered_name(index), array.dtype) for index in range(array.shape[1])
        ]

    def array(self) -> np.memmap:
        """Mapped anew for each use, since a map holds its file open."""
        try:
            array = np.load(self.path, mmap_mode="r")
        except (ValueError, EOFError, SyntaxError, TokenError) as error:
            raise ValueError(f"{self.path} is not a whole array of numbers: {error}") from None
        if array.ndim not in (1, 2) or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{self.path} must hold rows of real numbers, not an array of shape "
                f"{array.shape} and dtype {array.dtype}."
            )
        rows: np.memmap = array[:, None] if array.ndim == 1 else array
        return rows

    def jobs(self, request: Request) -> Iterator[Job]:
        array = self.array()
        size = 1 + table.BATCH_BYTES // array[0].nbytes
        for first in range(0, len(array), size):
            job = partial(self._read, array[first : first + size], request)
            yield job, min(1, (first + size) / len(array))

    def _read(self, part: NDArray[Any], request: Request) -> Batch:
        is_whole = list(request.columns) == list(range(part.shape[1]))
        picked = part if is_whole else part[:, request.columns]
        values = np.array(picked, request.dtype, order="C")
        release(part)
        good = table.good_rows(values)
        if not (request.skip_bad or good.all()):
            row, place = np.argwhere(~table.usable(values))[0]
            raise BadRowError(
                f", column {request.columns[place] + 1}: {table.fault(values[row, place])}.",
                row,
            )
        return table.to_batch(values, good)
