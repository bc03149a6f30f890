"""Weighted draws of rows. They match ``RandomState.choice``, without its pass over n."""

from functools import cached_property

import numpy as np
from numpy.random import RandomState

from kmeansx._typing import Doubles, Indices


class RowSampler:
    def __init__(self, n: int, weights: Doubles | None) -> None:
        self.n, self.weights = n, weights

    def _shares(self) -> Doubles:
        if self.weights is None:
            return np.full(self.n, 1 / self.n)
        return self.weights / float(self.weights.sum())

    @cached_property
    def _cdf(self) -> Doubles:
        cdf = self._shares()
        np.cumsum(cdf, out=cdf)
        cdf /= cdf[-1]
        return cdf

    def draw(self, size: int, random: RandomState) -> Indices:
        """Rows drawn with replacement."""
        draws = random.random_sample(size)
        if self.weights is not None:
            return self._cdf.searchsorted(draws, side="right")
        # The rounding of the running sum matters only this close to one of its steps.
        margin = self.n**2 * 2.0**-51
        places = draws * self.n
        rows = (places - margin).astype(np.int64)
        unsure = rows != (places + margin).astype(np.int64)
        if unsure.any():
            rows[unsure] = self._cdf.searchsorted(draws[unsure], side="right")
        return rows

    def draw_distinct(self, size: int, random: RandomState) -> Indices:
        """That many rows must have weight."""
        rows = np.array(list(dict.fromkeys(self.draw(size, random).tolist())))
        if len(rows) == size:
            return rows
        shares = self._shares()
        shares[rows] = 0
        rest = random.choice(self.n, size - len(rows), replace=False, p=shares / shares.sum())
        return np.concatenate([rows, rest])
