"""The labels of prepared rows, kept up to date as the centers move."""

import copy

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.sums import Sums
from kmeansx._typing import Doubles, Labels


class Assignment:
    """Labels, and what lets the next update skip most of its work."""

    pruning: _core.State | None = None  # bounds or boxes

    def __init__(self, rows: Rows, k: int) -> None:
        self.rows, self.screen, self.plan = rows, rows.screen, rows.plan(k, _core.ITERATING)
        self.labels: Labels = np.full(rows.shape[0], -1, np.int32)
        self.centers: Doubles | None = None  # those of the last update

    def update(self, centers: Doubles, sums: Sums | None = None) -> int:
        """Assign the rows, move them in `sums`, and count the labels that changed.

        `centers` is kept until the next update, and must not be written to.
        """
        # Ctrl-C must not leave bounds that describe other centers than `self.centers`.
        pruning, self.pruning = self.pruning or _core.State(), None
        job = self.rows.core, self.plan, self.screen, centers, self.labels
        self.work = _core.assign(*job, pruning, self.centers, sums.core if sums else None)
        self.centers, self.pruning = centers, pruning
        return self.work["changed"]

    def __getstate__(self) -> dict[str, object]:
        """A snapshot, since another thread may take the bounds while this is pickled."""
        return vars(self).copy()

    def suspended(self) -> Assignment:
        """Let go of the rows and the centers, to be stored or sent without them."""
        del self.rows, self.centers
        return self

    def resumed(self, rows: Rows, centers: Doubles | None, take: bool = False) -> Assignment:
        """A copy that goes on from here, given what `suspended` let go of.

        It may `take` the bounds, and save copying them. They only spare work, so a later
        copy, which finds none, still gives the same labels.
        """
        other = copy.copy(self)
        other.rows, other.centers, other.screen = rows, centers, copy.copy(self.screen)
        other.labels = self.labels.copy()
        other.pruning = vars(self).pop("pruning", None) if take else copy.deepcopy(self.pruning)
        return other
