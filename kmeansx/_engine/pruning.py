"""What an assignment keeps between passes, to rule centers out without scoring them."""

from typing import TypeAlias

import numpy as np

from kmeansx import _core
from kmeansx._engine.screen import Screen
from kmeansx._engine.tuning import choose_boxed_rows, choose_group_size, choose_trail_length
from kmeansx._typing import Doubles, Labels

#: The arguments that all of the core's assignments start with.
Pass: TypeAlias = tuple[
    _core.Matrix, _core.Screen, Doubles, Labels, _core.Work, _core.Sums | None
]


class Bounds:
    """Each row's bounds on its distance to its own center, and to each group of others."""

    def __init__(self, screen: Screen, centers: Doubles) -> None:
        k, (n, d) = len(centers), screen.shape
        self.format, self.group_size = screen.format, choose_group_size(screen, k)
        self.order: Labels | None = None
        if self.group_size < k:
            self.order = np.empty(k, np.int32)
            _core.group_centers(centers, self.group_size, self.order)
        n_groups = -(-k // self.group_size)
        self.bounds = np.empty((1 + n_groups, n + -n % _core.PADDING), np.float32)
        length = choose_trail_length(screen, k, n_groups)
        self.trail = np.empty((k, length, d), np.float32) if length else None
        self.passes = 0

    def assign(self, job: Pass, previous: Doubles | None) -> None:
        """`previous` holds the centers of the last pass, unless this is the first."""
        groups = self.group_size, self.order
        _core.assign(*job, *groups, self.bounds, previous, self.passes, self.trail)
        self.passes += 1


class Boxes:
    """Narrow rows in spatial order, under trees of bounding boxes."""

    def __init__(self, screen: Screen) -> None:
        n, d = screen.shape
        self.format, self.block_rows = screen.format, choose_boxed_rows(n)
        shape = -(-n // self.block_rows), _core.tree_words(self.block_rows, d)
        self.trees = np.empty(shape, np.int32)

    def assign(self, job: Pass, previous: Doubles | None) -> None:
        _core.assign_boxed(*job, self.block_rows, self.trees, previous is not None)
