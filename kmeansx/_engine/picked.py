"""Some of the prepared rows, read where they lie."""

from functools import cached_property

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._typing import Doubles, Indices, Matrix


class PickedRows(Rows):
    """Rows of a dense whole, by index. X is copied out only for those who ask for it."""

    def __init__(self, whole: Rows, picks: Indices, weighted: bool) -> None:
        self.whole, self.picks = whole, picks
        self.shape = len(picks), whole.shape[1]
        self.spherical, self.is_sparse = whole.spherical, False
        self.mean_length, self.dtype = whole.mean_length, whole.dtype
        self.exponent = whole.exponent if weighted else 0
        self.weights = whole.weights[picks] if weighted and whole.weights is not None else None
        self.factors = None if whole.factors is None else whole.factors[picks]
        self._screen = None
        self.core = _core.Matrix(
            whole.X, *self.shape, None, None, self.weights, self.factors, picks
        )

    @cached_property
    def X(self) -> Matrix:
        return self.whole.X[self.picks]

    def take(self, indices: Indices) -> Doubles:
        return self.whole.take(self.picks[indices])


def pick(whole: Rows, indices: Indices, *, weighted: bool = True) -> Rows:
    """Like `whole.subset`, without a copy of dense rows."""
    if whole.is_sparse:
        return whole.subset(indices, weighted=weighted)
    return PickedRows(whole, indices, weighted)
