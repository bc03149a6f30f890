"""Cluster sums that are exact, and so the same in any order; see src/kernels/sums/sums.h."""

import math
from typing import Any, NamedTuple

import numpy as np

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._engine.summary import Summary
from kmeansx._typing import Doubles, Labels


class Grid(NamedTuple):
    """A ladder of fixed-point limbs that holds any sum over one data set exactly."""

    splitters: Doubles
    unit: float  # a weight is summed times this, which puts it in the values' range

    @classmethod
    def covering(cls, summary: Summary) -> Grid:
        unit = math.frexp(summary.largest)[1]
        top = unit + 1  # weights are below 2
        bottom = min(summary.finest_bit, unit + summary.finest_weight_bit)
        limb_bits = min(50, 52 - summary.count.bit_length())
        n_limbs = max(1, math.ceil((top - max(bottom, -1074)) / limb_bits))
        steps = [top - limb_bits * (limb + 1) for limb in range(n_limbs)]
        return cls(np.array([math.ldexp(1.5, step + 52) for step in steps]), 2.0**unit)


class Means(NamedTuple):
    centers: Doubles
    weights: Doubles
    n_empty: int
    sq_shift: float  # summed over the centers


class Sums:
    """Each cluster's weight and weighted sum. Sums on one grid add exactly."""

    def __init__(self, grid: Grid, limbs: Doubles, n_features: int) -> None:
        self.grid, self.limbs, self.n_features = grid, limbs, n_features
        self.core = _core.Sums(limbs, *grid)

    @classmethod
    def zeros(cls, grid: Grid, k: int, n_features: int) -> Sums:
        width = n_features // 8 * 8 + 8
        return cls(grid, np.zeros((k, len(grid.splitters), width)), n_features)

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
        return bool(self.limbs[:, :, self.n_features].any(axis=1).all())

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
