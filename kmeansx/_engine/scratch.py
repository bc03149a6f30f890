"""Room on disk for what does not fit the memory budget.

Scratch files have no name in their folder, so they vanish however the process ends.
"""

import mmap
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._system import drop_pages
from kmeansx._typing import CORE_DTYPES

#: Touching a mapped page can also map its neighbors, up to a huge page away.
NEIGHBORHOOD = 1 << 21
#: Larger blocks are no faster.
MAX_BLOCK_BYTES = 1 << 28
#: A buffer that grows starts no smaller than this.
MIN_BUFFER_BYTES = 1 << 24


class Budget(NamedTuple):
    size: int  # in bytes
    folder: str | Path | None = None  # for scratch files; None for the temporary one


def working_bytes(X: NDArray[Any]) -> int:
    """The most that a row takes in a fit: itself, a converted copy, and its state."""
    is_ready = X.flags.c_contiguous and X.dtype in CORE_DTYPES
    return int(X.shape[1]) * (X.itemsize + (0 if is_ready else 8) + 4) + 48


def block_rows(X: NDArray[Any], budget: Budget) -> int:
    """The core sums inertia in runs of up to 256 rows. Blocks that cut none keep its bits."""
    return 256 * max(1, min(budget.size // 4, MAX_BLOCK_BYTES) // (256 * working_bytes(X)))


def release(part: NDArray[Any]) -> None:
    """Take the pages under this view of a memory map out of the resident set."""
    owner: Any = part
    while isinstance(owner, np.ndarray) and not isinstance(owner.base, mmap.mmap):
        owner = owner.base
    # A copy-on-write map would lose its changes.
    if not isinstance(owner, np.memmap) or owner.mode == "c":
        return
    mapping: Any = owner.base
    start, length = 0, len(mapping)
    if part.flags.c_contiguous:
        offset = part.ctypes.data - np.frombuffer(mapping, np.uint8).ctypes.data
        start = max(0, offset // NEIGHBORHOOD - 1) * NEIGHBORHOOD
        length = part.nbytes + 3 * NEIGHBORHOOD
    drop_pages(mapping, start, length)


def slices(X: NDArray[Any], size: int) -> Iterator[NDArray[Any]]:
    """X in runs of `size` rows. Of a memory map, only the current run is resident."""
    for first in range(0, len(X), size):
        part = np.asarray(X[first : first + size])
        yield part
        release(part)


class ScratchFile:
    def __init__(self, folder: str | Path | None) -> None:
        self.folder = folder or tempfile.gettempdir()
        self.file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def write(self, array: NDArray[Any], offset: int) -> None:
        """Writing through a map would turn a full disk into a crash."""
        rest = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        try:
            self.file.seek(offset)
            while len(rest):
                rest = rest[self.file.write(rest.data) :]
        except OSError as error:
            message = f"{error.strerror} in the scratch folder"
            raise OSError(error.errno, message, str(self.folder)) from None


class Spool:
    """An array that grows by rows: in memory up to `room` bytes, and then on disk."""

    def __init__(self, room: int, folder: str | Path | None) -> None:
        self.room, self.folder, self.buffer = room, folder, np.empty(0, np.uint8)
        self.scratch: ScratchFile | None = None
        self.n_rows = self.n_bytes = 0

    def append(self, part: NDArray[Any]) -> None:
        """All parts have one dtype and row shape."""
        self.dtype, self.row_shape = part.dtype, part.shape[1:]
        end = self.n_bytes + part.nbytes
        if self.scratch is None and end > self.room:
            self.scratch = ScratchFile(self.folder)
            self.scratch.write(self.buffer[: self.n_bytes], 0)
            del self.buffer
        if self.scratch:
            self.scratch.write(part, self.n_bytes)
        else:
            self._reserve(end)
            self.buffer[self.n_bytes : end].view(part.dtype).reshape(part.shape)[:] = part
        self.n_rows, self.n_bytes = self.n_rows + len(part), end

    def _reserve(self, size: int) -> None:
        """Pages cost nothing until they are used. Sizes are the room over a power of four, so
        the old buffer and its copy together never fill more than half of the room."""
        if size > len(self.buffer):
            length = self.room
            while length // 4 >= max(size, MIN_BUFFER_BYTES):
                length //= 4
            old, self.buffer = self.buffer, np.empty(length, np.uint8)
            self.buffer[: self.n_bytes] = old[: self.n_bytes]

    def finish(self) -> NDArray[Any]:
        shape = self.n_rows, *self.row_shape
        if self.scratch:
            return np.memmap(self.scratch.file, self.dtype, "r+", shape=shape)
        self.buffer.resize(self.n_bytes, refcheck=False)
        return self.buffer.view(self.dtype).reshape(shape)
