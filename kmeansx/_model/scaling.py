"""Standardized columns: each one's mean and standard deviation, and rows in those units."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from kmeansx._engine.summary import Moments
from kmeansx._environment import default_environment
from kmeansx._input.sparse import issparse
from kmeansx._typing import Doubles, Matrix


@default_environment
def column_moments(X: Matrix, anchor: Doubles) -> Moments:
    """Measured from one of the rows, so that those of a constant column are exactly 0."""
    gaps = X - anchor
    mean = gaps.mean(axis=0)
    gaps -= mean
    return Moments(len(X), mean, np.square(gaps, out=gaps).sum(axis=0))


class Scaling(NamedTuple):
    offset: Doubles
    scale: Doubles  # 1 for a constant column

    @classmethod
    def of(cls, parts: Iterable[Moments], anchor: Doubles) -> Scaling:
        total = reduce(Moments.merge, parts)
        deviation = np.sqrt(total.scatter / total.n_rows)
        return cls(anchor + total.mean, np.where(deviation > 0, deviation, 1))

    @default_environment
    def apply(self, X: Matrix) -> Matrix:
        """As float32 if X is, and otherwise as float64."""
        if issparse(X):
            raise ValueError("This model scales its columns, which needs dense X.")
        values = X - self.offset
        values /= self.scale
        return values.astype(np.float32) if X.dtype == np.float32 else values

    def undo(self, X: Matrix) -> Matrix:
        return X * self.scale + self.offset
