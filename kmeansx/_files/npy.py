"""Files that are one array: NumPy's, and those of nearest-neighbor benchmarks."""

from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import release
from kmeansx._files import table
from kmeansx._files.table import BadRowError, Batch, Column, Jobs, Request

#: These have no signature. In *vecs an int32 before each row gives its length, and *bin
#: starts with two, for the rows and the columns. All is little-endian.
VECTOR_DTYPES = {
    **{".fvecs": "<f4", ".bvecs": "u1", ".ivecs": "<i4"},
    **{".fbin": "<f4", ".u8bin": "u1", ".i8bin": "i1"},
}


class NpyTable:
    has_names = False

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            array = self.array()
        except (ValueError, EOFError, SyntaxError, TokenError) as error:
            raise ValueError(f"{path} is not a whole array of numbers: {error}") from None
        if array.ndim != 2 or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{path} must hold rows of real numbers, not an array of shape "
                f"{array.shape} and dtype {array.dtype}."
            )
        self.is_empty = not array.size
        names = map(table.numbered_name, range(array.shape[1]))
        self.columns = [Column(name, array.dtype) for name in names]

    def array(self) -> NDArray[Any]:
        """Mapped anew for each use, since a map holds its file open."""
        array: NDArray[Any] = np.load(self.path, mmap_mode="r")
        return array[:, None] if array.ndim == 1 else array

    def id_type(self, index: int) -> Any:
        return self._ids(self.array()[:0], index).type

    def jobs(self, request: Request) -> Jobs:
        array = self.array()
        size = 1 + table.BATCH_BYTES // array[0].nbytes
        for first in range(0, len(array), size):
            job = partial(self._read, array[first : first + size], request)
            yield job, min(1, (first + size) / len(array))

    def _ids(self, part: NDArray[Any], index: int) -> Any:
        import pyarrow as pa

        return pa.array(np.array(part[:, index], part.dtype.newbyteorder("=")))

    def _read(self, part: NDArray[Any], request: Request) -> Batch:
        is_whole = list(request.columns) == list(range(part.shape[1]))
        picked = part if is_whole else part[:, request.columns]
        values = np.array(picked, request.dtype, order="C")
        ids = [self._ids(part, index) for index in request.ids]
        release(part)
        cells = table.accepted(values, request, lambda: True)
        good = table.good_rows(cells)
        if not (request.skip_bad or good.all()):
            row, place = np.argwhere(~cells)[0].tolist()
            raise BadRowError(
                f", column {request.columns[place] + 1}: {table.fault(values[row, place])}.",
                row,
            )
        return Batch(values, good, ids)


class VectorTable(NpyTable):
    def array(self) -> NDArray[Any]:
        suffix, size = self.path.suffix.lower(), self.path.stat().st_size
        dtype, words = np.dtype(VECTOR_DTYPES[suffix]), np.fromfile(self.path, "<u4", 2)
        if suffix.endswith("bin"):
            n, d = map(int, np.resize(words, 2))
            if size != 8 + n * d * dtype.itemsize:
                raise ValueError(f"{size:,} bytes are not its {n:,} rows of {d:,} values.")
            return np.memmap(self.path, dtype, "r", 8, (n, d))
        d = int(words[0]) if len(words) else 0
        if not d or size % (row_bytes := 4 + d * dtype.itemsize):
            raise ValueError(f"{size:,} bytes are not whole rows of {d:,} values.")
        rows = np.memmap(self.path, np.uint8, "r").reshape(-1, row_bytes)
        lengths = rows[:: 1 + len(rows) // 64, :4].view("<u4")  # a fault shifts all later rows
        if (lengths != d).any() or rows[-1, :4].view("<u4") != d:
            raise ValueError("its rows differ in length.")
        return rows[:, 4:].view(dtype)
