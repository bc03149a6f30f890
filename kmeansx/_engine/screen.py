"""The low-precision copy of the rows that rules centers out, and how coarse it starts.

The choices here change speed alone. The constants come from the benchmark's sweep.
"""

from typing import TYPE_CHECKING

import numpy as np

from kmeansx import _core

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows

#: Below this many cycles a pass, measuring every distance beats setting up a screen.
SMALLEST_SCREENED_PASS = 20_000
MOST_FLOAT_COLUMNS = 4
MOST_SHORT_COLUMNS = 24
#: One pass over this few centers does not repay turning the rows into integers.
MOST_FLOAT_CENTERS = 12


def first_precision(rows: "Rows", k: int, reused: bool) -> int:
    n, d = rows.shape
    if n < 4 or n * k * (10 + rows.mean_length // 2) < SMALLEST_SCREENED_PASS:
        return _core.UNSCREENED
    if (
        rows.is_sparse
        or d <= MOST_FLOAT_COLUMNS
        or (k <= MOST_FLOAT_CENTERS and not reused)
    ):
        return _core.FLOATS
    return _core.SHORTS if d <= MOST_SHORT_COLUMNS else _core.coarsest_precision()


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
        self.core = _core.Screen(
            precision, self.origin, self.scale, self.records, False, 0
        )
