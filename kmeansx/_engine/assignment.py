"""The labels of prepared rows, kept up to date as the centers move."""

import copy

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.sums import Sums
from kmeansx._engine.tuning import choose_group_size
from kmeansx._typing import Doubles, Labels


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
                sums.core if sums else None,
            )
            total += changed
            self.screened += screened
            self.measured += measured
            if complete:
                self.centers = centers
                return total
            self.bounds = None
            screen.sharpen()

    def suspended(self) -> "Assignment":
        """Let go of the rows and the centers, to be stored or sent without them."""
        del self.rows, self.centers
        return self

    def resumed(self, rows: Rows, centers: Doubles | None, take: bool = False) -> "Assignment":
        """A copy that goes on from here, given what `suspended` let go of.

        It may `take` the bounds, and save copying them. They only spare work, so a later
        copy, which finds none, still gives the same labels.
        """
        other = copy.copy(self)
        other.rows, other.centers, other.screen = rows, centers, copy.copy(self.screen)
        other.labels = self.labels.copy()
        other.bounds = vars(self).pop("bounds", None) if take else copy.copy(self.bounds)
        if other.bounds is None:
            other.centers = None
        return other

    def _reset_bounds(self, centers: Doubles) -> None:
        k, n = len(centers), len(self.labels)
        self.centers, self.order, self.precision = None, None, self.screen.precision
        self.group_size = choose_group_size(self.screen, k)
        if self.group_size < k:
            self.order = np.empty(k, np.int32)
            _core.group_centers(centers, self.group_size, self.order)
        shape = 1 - (-k // self.group_size), n + -n % _core.PADDING
        self.bounds = np.empty(shape, np.float32)
