"""The low-precision copy of the rows that rules centers out."""

from typing import TYPE_CHECKING, Any

import numpy as np

from kmeansx import _core
from kmeansx._engine.tuning import first_precision

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows


def writable(array: Any) -> Any:
    """Arrays that were sent may arrive read-only, which the binding refuses."""
    return None if array is None else np.require(array, requirements="W")


class Screen:
    """Stores its records if it is `reused`; otherwise blocks are encoded on the fly."""

    def __init__(self, rows: "Rows", k: int, reused: bool) -> None:
        self.shape, self.reused = rows.shape, reused
        self.is_sparse = rows.is_sparse
        self.origin, self.scale = None, 1.0
        precision = first_precision(rows, k, reused)
        if precision != _core.UNSCREENED:
            self.origin = np.empty(rows.shape[1])
            self.scale = _core.frame(rows.core, self.origin)
        self._start(precision)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"core": (self.core.encoded, self.core.credit)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy shares the records, which are not written to once they are encoded."""
        vars(self).update(state)
        origin, records = writable(self.origin), writable(self.records)
        self.core = _core.Screen(self.precision, origin, self.scale, records, *state["core"])

    def sharpen(self) -> None:
        """Start again one precision finer, after the core found the screen too loose."""
        del self.core, self.records
        self._start(self.precision + 1)

    def _start(self, precision: int) -> None:
        n, d = self.shape
        self.precision = precision
        has_records = precision != _core.UNSCREENED and not self.is_sparse
        self.words = _core.record_words(precision, d) if has_records else 0
        self.records = None
        if has_records and self.reused:
            self.records = np.empty(n * self.words + _core.PADDING, np.int32)
        self.core = _core.Screen(precision, self.origin, self.scale, self.records, False, 0)
