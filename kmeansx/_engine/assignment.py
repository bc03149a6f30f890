"""The labels of prepared rows, kept up to date as the centers move."""

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.screen import Screen
from kmeansx._engine.sums import Sums
from kmeansx._typing import Doubles, Labels

#: Of the 48 bytes that a row may take beyond 4 * d, what is left for its record and
#: lower bounds. Labels, the best restart's labels, weights and upper bounds take the rest.
SPARE_WORDS = 7


def choose_group_size(screen: Screen, k: int) -> int:
    """Small groups skip more, but each costs a row a bound, and a gather when it fails."""
    if not screen.words:
        return k
    most_groups = screen.shape[1] + SPARE_WORDS - screen.words
    fastest = 32 if screen.words <= 12 else 16
    n_groups = max(1, min(most_groups, round(k / fastest)))
    return -(-k // (4 * n_groups)) * 4


class Assignment:
    """Labels, and the distance bounds that let the next update skip most of its work."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.labels: Labels = np.full(rows.shape[0], -1, np.int32)
        self.centers: Doubles | None = None  # those that the bounds describe
        self.bounds: NDArray[np.float32] | None = None
        self.order: Labels | None = None
        self.group_size = 0
        #: Distances taken so far, by the screen and exactly.
        self.screened = self.measured = 0

    def update(self, centers: Doubles, sums: Sums | None = None) -> int:
        """Assign the rows, move them in `sums`, and count the labels that changed.

        `centers` is kept until the next update, and must not be written to.
        """
        if self.centers is None:
            self.screen = self.rows.screen(len(centers))
        screen, total = self.screen, 0
        while True:
            if self.centers is None or self.precision != screen.precision:
                self._reset_bounds(centers)
            complete, changed, screened, measured = _core.assign(
                self.rows.core,
                screen.core,
                centers,
                self.labels,
                self.group_size,
                self.order,
                self.bounds,
                self.centers,
                sums and sums.core,
            )
            total += changed
            self.screened += screened
            self.measured += measured
            if complete:
                self.centers = centers
                return total
            self.bounds = None
            screen.sharpen()

    def _reset_bounds(self, centers: Doubles) -> None:
        k, n = len(centers), len(self.labels)
        self.centers, self.order, self.precision = None, None, self.screen.precision
        self.group_size = choose_group_size(self.screen, k)
        if self.group_size < k:
            self.order = np.empty(k, np.int32)
            _core.group_centers(centers, self.group_size, self.order)
        shape = 1 - (-k // self.group_size), n + -n % _core.PADDING
        self.bounds = np.empty(shape, np.float32)
