"""The low-precision copy of the rows that rules centers out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.tuning import Use, first_precision

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows

LINE_WORDS = 16


def writable(array: Any) -> Any:
    """Arrays that were sent may arrive read-only, which the binding refuses."""
    return None if array is None else np.require(array, requirements="W")


def empty_records(precision: int, words: int) -> NDArray[np.int32]:
    """The first values start a cache line: long records then read a tenth faster."""
    memory = np.empty(words + _core.PADDING + LINE_WORDS, np.int32)
    first_value = memory.__array_interface__["data"][0] // 4 + _core.record_words(precision, 0)
    return memory[-first_value % LINE_WORDS :]


class Screen:
    """Stores its records, unless it serves one pass: then blocks are encoded on the fly."""

    def __init__(self, rows: "Rows", k: int, use: Use) -> None:
        self.shape, self.is_sparse = rows.shape, rows.is_sparse
        self.is_stored = use is not Use.ONE_PASS
        self.origin, self.scale = None, 1.0
        precision = first_precision(rows, k, use)
        if precision != _core.UNSCREENED:
            self.origin = np.empty(rows.shape[1])
            self.scale = _core.frame(rows.core, self.origin)
        self._start(precision)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"core": (self.core.encoded, self.core.credit)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy shares the records, which are not written to once they are encoded."""
        vars(self).update(state)
        self.origin, records = writable(self.origin), writable(self.records)
        self.core = _core.Screen(
            self.precision, self.origin, self.scale, records, *state["core"]
        )
        if self.format != (self.precision, _core.isa()):  # a Dask worker with another CPU
            self._start(self.precision)

    def prepare(self, rows: "Rows", k: int, use: Use) -> None:
        """Become as fine as this use wants. A screen never gets coarser."""
        precision = first_precision(rows, k, use)
        if self.precision < precision < _core.UNSCREENED:
            self._start(precision)

    def run(self, call: Callable[[], None]) -> None:
        """Repeat a call into the core, one precision finer each time that it is too loose."""
        while True:
            try:
                return call()
            except _core.LooseScreenError:
                pass
            self._start(self.precision + 1)

    def _start(self, precision: int) -> None:
        n, d = self.shape
        vars(self).pop("core", None)  # frees the old records first
        self.precision, self.records = precision, None
        #: Records, and all that is built on them, serve one instruction set only.
        self.format = precision, _core.isa()
        has_records = precision != _core.UNSCREENED and not self.is_sparse
        self.words = _core.record_words(precision, d) if has_records else 0
        if has_records and self.is_stored:
            self.records = empty_records(precision, n * self.words)
        self.core = _core.Screen(precision, self.origin, self.scale, self.records, False, 0)
