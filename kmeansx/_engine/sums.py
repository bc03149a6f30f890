"""Cluster sums that are exact, and so the same in any order; see src/kernels/sums/sums.h."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.summary import Summary
from kmeansx._typing import Doubles, Indices, Labels


def count_strips(d: int) -> int:
    """The weight takes one more column."""
    return d // _core.STRIP + 1


class Grid(NamedTuple):
    """Ladders of fixed-point limbs that hold any sum over one data set exactly."""

    splitters: Doubles
    unit: float  # a weight is summed times this, which puts it in the values' range
    starts: Indices | None = None  # each strip's first limb, unless all have the one ladder

    @classmethod
    def covering(cls, summary: Summary) -> Grid:
        unit = math.frexp(summary.largest)[1]
        top = unit + 1  # weights are below 2
        bottom = min(summary.finest_bit, unit + summary.finest_weight_bit)
        limb_bits = min(50, 52 - summary.count.bit_length())
        n_limbs = max(1, math.ceil((top - max(bottom, -1074)) / limb_bits))
        steps = [top - limb_bits * (limb + 1) for limb in range(n_limbs)]
        return cls(np.array([math.ldexp(1.5, step + 52) for step in steps]), 2.0**unit)

    def used_limbs(self, rows: Rows) -> NDArray[np.bool_]:
        """Of the one ladder, for each strip of columns."""
        is_used = np.zeros((count_strips(rows.shape[1]), len(self.splitters)), bool)
        _core.mark_limbs(rows.core, self, is_used.view(np.uint8))
        return is_used

    def thinned(self, is_used: NDArray[np.bool_]) -> Grid:
        """Without the limbs that would stay 0, which changes no sum."""
        is_kept = is_used.copy()
        is_kept[:, 0] |= ~is_used.any(axis=1)
        starts = np.append(0, is_kept.sum(axis=1).cumsum())
        return Grid(self.splitters[is_kept.nonzero()[1]], self.unit, starts)

    def first_limb(self, strip: int) -> int:
        return strip * len(self.splitters) if self.starts is None else int(self.starts[strip])


class Means(NamedTuple):
    centers: Doubles
    weights: Doubles
    n_empty: int
    sq_shift: float  # summed over the centers


class Sums:
    """Each cluster's weight and weighted sum. Sums on one grid add exactly."""

    def __init__(self, grid: Grid, limbs: Doubles, n_features: int) -> None:
        self.grid, self.limbs, self.n_features = grid, limbs, n_features
        self.core = _core.Sums(limbs, grid)

    @classmethod
    def zeros(cls, grid: Grid, k: int, n_features: int) -> Sums:
        size = grid.first_limb(count_strips(n_features)) * _core.STRIP
        return cls(grid, np.zeros((k, size)), n_features)

    @classmethod
    def of(cls, rows: Rows, labels: Labels, grid: Grid, k: int) -> Sums:
        sums = cls.zeros(grid, k, rows.shape[1])
        sums.move(rows, np.full_like(labels, -1), labels)
        return sums

    def __reduce__(self) -> tuple[Any, tuple[Grid, Doubles, int]]:
        return Sums.restore, (self.grid, self.limbs, self.n_features)

    @classmethod
    def restore(cls, grid: Grid, limbs: Doubles, n_features: int) -> Sums:
        """Arrays that were sent may arrive read-only."""
        return cls(grid, np.require(limbs, requirements="W"), n_features)

    def __add__(self, other: Sums) -> Sums:
        return Sums(self.grid, self.limbs + other.limbs, self.n_features)

    def copy(self) -> Sums:
        return Sums(self.grid, self.limbs.copy(), self.n_features)

    def all_have_weight(self) -> bool:
        strip, place = divmod(self.n_features, _core.STRIP)
        first = self.grid.first_limb(strip) * _core.STRIP + place
        return bool(self.limbs[:, first :: _core.STRIP].any(axis=1).all())

    def move(self, rows: Rows, sources: Labels, targets: Labels) -> None:
        """Move each row from one cluster to another; -1 stands for none."""
        _core.move(rows.core, sources, targets, self.core)

    def means(self, old: Doubles, dtype: type, spherical: bool = False) -> Means:
        """The means, rounded to `dtype`. An empty cluster keeps its old center."""
        centers, figures = np.empty(old.shape), np.empty((2, len(old)))
        n_empty, sq_shift = _core.means(
            self.core, spherical, dtype is np.float32, old, centers, figures
        )
        return Means(centers, figures[0], n_empty, sq_shift)
