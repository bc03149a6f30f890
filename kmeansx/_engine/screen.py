"""The low-precision copy of the rows that rules centers out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.tuning import Use, boxes_pay, first_precision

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
    """Stores its records, unless it serves one pass or boxes: those encode as they go."""

    def __init__(self, rows: "Rows", k: int, use: Use) -> None:
        self.shape, self.is_sparse = rows.shape, rows.is_sparse
        self.is_reused = use is not Use.ONE_PASS
        self.origin, self.scale = None, 1.0
        precision = first_precision(rows, k, use)
        if precision != _core.UNSCREENED:
            self.origin = np.empty(rows.shape[1])
            self.scale = _core.frame(rows.core, self.origin)
        self._start(precision, precision == _core.FLOATS and boxes_pay(rows, k, use))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"core": (self.core.encoded, self.core.credit)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy shares the records, which are not written to once they are encoded."""
        vars(self).update(state)
        self.origin, records = writable(self.origin), writable(self.records)
        self.core = _core.Screen(
            self.precision, self.origin, self.scale, records, *state["core"]
        )
        if self.format != (self.precision, self.is_boxed, _core.isa()):  # on another CPU
            self._start(self.precision, self.is_boxed)

    def prepare(self, rows: "Rows", k: int, use: Use) -> None:
        """Become what this use wants, though never coarser."""
        wanted = first_precision(rows, k, use)
        precision = (
            self.precision if wanted == _core.UNSCREENED else max(wanted, self.precision)
        )
        is_boxed = precision == _core.FLOATS and boxes_pay(rows, k, use)
        if (precision, is_boxed) != (self.precision, self.is_boxed):
            self._start(precision, is_boxed)

    def run(self, call: Callable[[], None]) -> None:
        """Repeat a call into the core, one precision finer each time that it is too loose."""
        while True:
            try:
                return call()
            except _core.LooseScreenError:
                pass
            self._start(self.precision + 1, is_boxed=False)

    def _start(self, precision: int, is_boxed: bool) -> None:
        n, d = self.shape
        vars(self).pop("core", None)  # frees the old records first
        self.precision, self.is_boxed, self.records = precision, is_boxed, None
        #: Records, and all that is built on them, serve one instruction set only.
        self.format = precision, is_boxed, _core.isa()
        has_records = precision != _core.UNSCREENED and not self.is_sparse
        self.words = _core.record_words(precision, d) if has_records else 0
        if has_records and self.is_reused and not is_boxed:
            self.records = empty_records(precision, n * self.words)
        self.core = _core.Screen(precision, self.origin, self.scale, self.records, False, 0)
