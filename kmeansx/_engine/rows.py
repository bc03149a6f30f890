"""Prepared rows: X as the core reads it, with what all passes over it share."""

import math
import sys
from functools import cached_property
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._engine.summary import SMALLEST_SCALE, Summary
from kmeansx._engine.tuning import Plan, choose_plan
from kmeansx._typing import Doubles, Floating, Indices, Labels, Matrix

#: For the one nearest center, the kernel for neighbors is the faster from this many centers
#: on, unless rows have as few columns as this.
MANY_CENTERS, FEW_COLUMNS = 1000, 32


def weight_exponent(heaviest: float) -> int:
    """The power of two by which weights are divided, so that they stay below 2."""
    return math.frexp(heaviest)[1] - 1


def sparse_structure(X: Matrix) -> tuple[Labels, Indices] | tuple[None, None]:
    """The columns of the values, and where each row starts, as the core reads them."""
    if isinstance(X, np.ndarray):
        return None, None
    return np.ascontiguousarray(X.indices, np.int32), np.ascontiguousarray(X.indptr, np.int64)


def roots(sq_dists: Doubles, dtype: type) -> Floating:
    """The squares are overwritten."""
    return np.sqrt(sq_dists, out=sq_dists).astype(dtype, copy=False)


def neighbors_of_one(sq_dists: Doubles, count: int, dtype: type) -> tuple[Floating, Labels]:
    """What `Rows.neighbors` gives for one row, from all of its squared distances."""
    near = (sq_dists <= np.partition(sq_dists, count - 1)[count - 1]).nonzero()[0]
    order = near[sq_dists[near].argsort(kind="stable")[None, :count]]
    return roots(sq_dists[order], dtype), order.astype(np.int32)


class Rows:
    """Validated rows and their weights. X is shared, and never written to.

    `weights` holds the user's weights divided by ``2**exponent``, so that products
    with them stay in range. Blocks of one data set must share one exponent.

    `spherical` rows are read as scaled to unit length. A row of zeros has no
    direction, and so gets no weight.

    Rows from `pick` are read where they lie in the whole: row i is ``whole[picks[i]]``.
    """

    def __init__(
        self,
        X: Matrix,
        weights: Doubles | None = None,
        *,
        exponent: int | None = None,
        spherical: bool = False,
    ) -> None:
        self.whole, self.spherical = X, spherical
        self.picks: Indices | None = None
        self.shape: tuple[int, int] = X.shape
        self.is_sparse = not isinstance(X, np.ndarray)
        self.mean_length: int = X.nnz // X.shape[0] if self.is_sparse else X.shape[1]
        self.structure = sparse_structure(X)
        #: The dtype of the centers.
        self.dtype: type = np.float32 if X.dtype == np.float32 else np.float64

        if exponent is None:
            exponent = 0 if weights is None else weight_exponent(weights.max())
        self.exponent = exponent
        self.weights = None if weights is None else np.ldexp(weights, -exponent)
        self.factors: Doubles | None = None
        self.screen = _core.State()  # seeding, restarts and fits for other k share it
        self.core = self._open()
        if spherical:
            self._scale_to_unit_length()

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares the arrays, but has no screen yet."""
        return vars(self) | {"core": None, "screen": None, "structure": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, structure=sparse_structure(state["whole"]))
        self.core, self.screen = self._open(), _core.State()

    @property
    def X(self) -> Matrix:
        return self.whole if self.picks is None else self.whole[self.picks]

    def _open(self) -> _core.Matrix:
        values = self.whole.data if self.is_sparse else self.whole
        (columns, starts), scales = self.structure, (self.weights, self.factors)
        return _core.Matrix(values, *self.shape, columns, starts, *scales, self.picks)

    def _changed(self, **attributes: Any) -> Rows:
        rows = object.__new__(Rows)
        vars(rows).update(vars(self), screen=_core.State(), **attributes)
        rows.core = rows._open()
        vars(rows).pop("summary", None)
        return rows

    def _scale_to_unit_length(self) -> None:
        d = self.shape[1]
        norms = np.sqrt(self.sq_dists_from(np.zeros(d)))
        if not norms.max() <= _core.MAX_VALUE:
            _core.summarize(self.core, np.empty(d))  # raises for a bad value
        has_direction = norms >= SMALLEST_SCALE
        if self.X.dtype == np.float64 and (self.X[~has_direction] != 0).sum():
            raise ValueError(
                f"X has a row whose values are all smaller than {SMALLEST_SCALE:g}, so its "
                "length underflows. Multiply X by a large number first."
            )
        self.factors = np.divide(1, norms, out=norms, where=has_direction)
        if not has_direction.all():
            ones = math.ldexp(1, -self.exponent)
            self.weights = has_direction * (ones if self.weights is None else self.weights)
        self.core = self._open()

    @cached_property
    def summary(self) -> Summary:
        mean = np.empty(self.shape[1])
        count, largest, smallest, scatter = _core.summarize(self.core, mean)
        lightest, bits = 1.0, 53
        if self.weights is not None:
            lightest = self.weights.min(where=self.weights > 0, initial=1)
        elif not self.spherical and self.whole.dtype != np.float64:
            bits = 24 if self.whole.dtype == np.float32 else 11
        weight_bit = math.frexp(lightest)[1] - 1
        finest = math.frexp(smallest)[1] + weight_bit - bits if largest else math.inf
        weight_bit -= 0 if self.weights is None else 52
        return Summary(count, mean, scatter, largest, finest, weight_bit)

    def plan(self, k: int, use: int) -> Plan:
        is_float32 = self.dtype is np.float32 and not (self.spherical or self.is_sparse)
        return choose_plan(
            *self.shape, k, self.mean_length, self.is_sparse, use, is_float32=is_float32
        )

    def subset(self, indices: Indices | slice, *, weighted: bool = True) -> Rows:
        """These rows on their own, as a copy or, for a slice of an array, a view."""
        X = self._values(indices)
        weights = self.user_weights(indices) if weighted else None
        exponent = None if weights is None else self.exponent
        return Rows(X, weights, exponent=exponent, spherical=self.spherical)

    def pick(self, indices: Indices, *, weighted: bool = True) -> Rows:
        """Like `subset`, without a copy."""
        return self._changed(
            picks=indices if self.picks is None else self.picks[indices],
            shape=(len(indices), self.shape[1]),
            exponent=self.exponent if weighted else 0,
            weights=self.weights[indices] if weighted and self.weights is not None else None,
            factors=None if self.factors is None else self.factors[indices],
        )

    def with_values(self, X: Matrix) -> Rows:
        """Sparse rows that are not picked, in other columns."""
        return self._changed(whole=X, shape=X.shape, structure=sparse_structure(X))

    def reweighted(self, weights: Doubles) -> Rows:
        """With other weights, on the scale of `self.weights`."""
        shift = weight_exponent(weights.max())
        exponent = min(self.exponent + shift, sys.float_info.max_exp - 1)
        return self._changed(exponent=exponent, weights=np.ldexp(weights, -shift))

    def _values(self, indices: Indices | slice) -> Matrix:
        return self.whole[indices if self.picks is None else self.picks[indices]]

    def user_weights(self, indices: Indices | slice) -> Doubles | None:
        return None if self.weights is None else np.ldexp(self.weights[indices], self.exponent)

    def take(self, indices: Indices) -> Doubles:
        """These rows as dense float64, with the values that the core reads."""
        picked = self._values(indices)
        values: Doubles = (picked.toarray() if self.is_sparse else picked).astype(np.float64)
        return values if self.factors is None else values * self.factors[indices, None]

    def nearest(self, centers: Doubles, prices: Doubles | None = None) -> Labels:
        """Each row's nearest center, in a pass that keeps nothing.

        A center's price is taken off its squared distances. Weights have no say.
        """
        if prices is not None and prices.any():
            indices = np.empty((self.shape[0], 1), np.int32)
            rows, plan = self._changed(weights=None), self.plan(len(centers), _core.RANKING)
            _core.neighbors(rows.core, plan, centers, indices, np.empty((1, 0)), prices)
            return indices.ravel()
        if len(centers) >= MANY_CENTERS and self.shape[1] > FEW_COLUMNS and not self.is_sparse:
            return self.neighbors(centers, 1)[1].ravel()
        labels = np.empty(self.shape[0], np.int32)
        plan = self.plan(len(centers), _core.ONE_PASS)
        _core.assign(self.core, plan, _core.State(), centers, labels)
        return labels

    def neighbors(
        self, centers: Doubles, count: int, dtype: type | None = None
    ) -> tuple[Floating, Labels]:
        """The distances to each row's nearest centers, given a dtype, and their numbers.

        The nearest comes first, and the lowest number on ties.
        """
        n = self.shape[0]
        if count == 1 and dtype and self.shape[1] <= FEW_COLUMNS:
            labels = self.nearest(centers)
            return roots(self.sq_dists(centers, labels), dtype)[:, None], labels[:, None]
        dists: Floating = np.empty((n, count if dtype else 0), dtype)
        indices, plan = np.empty((n, count), np.int32), self.plan(len(centers), _core.RANKING)
        _core.neighbors(self.core, plan, centers, indices, dists)
        return dists, indices

    def inertia(self, centers: Doubles, labels: Labels) -> float:
        high, low = _core.measure(self.core, centers, labels)
        return (high + low) * 2.0**self.exponent

    def inertia_terms(self, centers: Doubles, labels: Labels) -> list[float]:
        """The inertia in twice the precision, so that a total over blocks is rounded once."""
        return [term * 2.0**self.exponent for term in _core.measure(self.core, centers, labels)]

    def sq_dists(self, centers: Doubles, labels: Labels) -> Doubles:
        """The exact squared distance from each row to the center it is labelled with."""
        sq_dists = np.empty(self.shape[0])
        _core.measure(self.core, centers, labels, sq_dists)
        return sq_dists

    def sq_dists_from(self, point: Doubles) -> Doubles:
        return self.sq_dists(point[None], np.zeros(self.shape[0], np.int32))

    def distances(self, centers: Doubles, dtype: type = np.float64) -> Floating:
        dists: Floating = np.empty((self.shape[0], len(centers)), dtype)
        _core.transform(self.core, centers, dists)
        return dists
