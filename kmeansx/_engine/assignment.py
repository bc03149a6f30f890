"""The labels of prepared rows, kept up to date as the centers move."""

import copy

import numpy as np

from kmeansx import _core
from kmeansx._engine.pruning import Bounds, Boxes
from kmeansx._engine.rows import Rows
from kmeansx._engine.screen import Screen
from kmeansx._engine.sums import Sums
from kmeansx._engine.tuning import Use, is_long_run
from kmeansx._typing import Doubles, Labels


class Assignment:
    """Labels, and what lets the next update skip most of its work."""

    def __init__(self, rows: Rows, k: int) -> None:
        self.rows = rows
        self.screen: Screen = rows.screen(k, Use.ITERATING)
        self.labels: Labels = np.full(rows.shape[0], -1, np.int32)
        self.centers: Doubles | None = None  # those of the last update
        self.pruning: Bounds | Boxes | None = None
        self.work = _core.Work()
        self.use, self.passes = Use.ITERATING, 0

    def update(self, centers: Doubles, sums: Sums | None = None) -> int:
        """Assign the rows, move them in `sums`, and count the labels that changed.

        `centers` is kept until the next update, and must not be written to.
        """
        screen, before, k = self.screen, self.work.changed, len(centers)

        def assign() -> None:
            pruning, self.pruning = self.pruning, None  # a pass that stops part way spoils it
            if pruning is None or pruning.format != screen.format:
                pruning = self.centers = None
                pruning = Boxes(screen) if screen.is_boxed else Bounds(screen, centers)
            job = self.rows.core, screen.core, centers, self.labels, self.work
            pruning.assign((*job, sums.core if sums else None), self.centers)
            self.pruning = pruning

        screen.run(assign)
        self.centers, self.passes = centers, self.passes + 1
        changed = self.work.changed - before
        if self.use is Use.ITERATING and is_long_run(
            self.passes, k, changed / len(self.labels)
        ):
            self.use = Use.LONG_RUN
            screen.prepare(self.rows, k, self.use)
        return changed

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
        other.labels, other.work = self.labels.copy(), copy.copy(self.work)
        other.pruning = vars(self).pop("pruning", None) if take else copy.deepcopy(self.pruning)
        return other
