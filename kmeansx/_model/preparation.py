"""What rows go through before they meet the centers: missing values are filled, then scaled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import slices
from kmeansx._engine.summary import Moments
from kmeansx._environment import default_environment
from kmeansx._files.table import BATCH_BYTES
from kmeansx._input.sparse import issparse
from kmeansx._typing import Doubles, Matrix

#: Calls a task with each block of rows and its weights, if any, and gives the results in order.
type Each = Callable[[Callable[[Matrix, Doubles | None], Any]], Iterable[Any]]


class Scaling(NamedTuple):
    offset: Doubles
    scale: Doubles  # 1 for a constant column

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


class Preparation(NamedTuple):
    fill_values: Doubles | None = None
    scaling: Scaling | None = None

    @property
    def is_needed(self) -> bool:
        return self.fill_values is not None or self.scaling is not None

    def apply(self, X: Matrix) -> Matrix:
        X = X if self.fill_values is None else filled(X, self.fill_values)
        return self.scaling.apply(X) if self.scaling else X

    def undo(self, X: Matrix) -> Matrix:
        return self.scaling.undo(X) if self.scaling else X

    def completed(
        self, each: Each, names: Sequence[str], impute: bool, scale: bool
    ) -> Preparation:
        """With the steps that are asked for, and that it lacks, learned from the rows."""
        fill_values, scaling = self
        if impute and fill_values is None:
            fill_values = column_means(each(column_totals), names)
        if scale and not scaling:
            rows = (row for found in each(first_of_weight) for row in found)
            anchor = Preparation(fill_values).apply(next(rows)[None])[0].astype(np.float64)
            parts = each(partial(column_moments, Preparation(fill_values), anchor))
            total = reduce(Moments.merge, filter(None, parts))
            deviation = np.sqrt(total.scatter / total.n_rows)
            scaling = Scaling(anchor + total.mean, np.where(deviation > 0, deviation, 1))
        return Preparation(fill_values, scaling)


NO_PREPARATION = Preparation()


def fixed_slices(X: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Their size does not follow the budget, so neither does the rounding of a sum."""
    return slices(X, 1 + BATCH_BYTES // (8 * X.shape[1]))


def each_slice(X: NDArray[Any], weights: Doubles | None, task: Any) -> Iterator[Any]:
    """An `Each`, for rows on this machine."""
    first = 0
    for part in fixed_slices(X):
        yield task(part, None if weights is None else weights[first : first + len(part)])
        first += len(part)


@default_environment
def filled(X: Matrix, fill_values: Doubles) -> Matrix:
    """A copy without NaN, if X has any."""
    is_missing = np.isnan(X.data if issparse(X) else X)
    if not is_missing.any():
        return X
    X = X.astype(np.float32 if X.dtype == np.float32 else np.float64)
    if issparse(X):
        X.data[is_missing] = np.take(fill_values, X.indices[is_missing])
    else:
        np.copyto(X, fill_values, where=is_missing)
    return X


@default_environment
def column_totals(X: Matrix, weights: Doubles | None) -> Doubles:
    """Of each column's values that have weight: the weight, sum, least and greatest."""
    counted = ~np.isnan(X) * (1.0 if weights is None else weights[:, None])
    own = {"axis": 0, "where": counted > 0}
    ends = X.min(**own, initial=np.inf), X.max(**own, initial=-np.inf)
    return np.array([counted.sum(axis=0), (counted * X).sum(**own), *ends])


def column_means(parts: Iterable[Doubles], names: Sequence[str]) -> Doubles:
    def merge(a: Doubles, b: Doubles) -> Doubles:
        return np.array([*(a[:2] + b[:2]), np.minimum(a[2], b[2]), np.maximum(a[3], b[3])])

    weights, sums, least, greatest = reduce(merge, parts)
    if not weights.all():
        name = names[weights.argmin()]
        raise ValueError(
            f"Column {name!r} has no value, and so no mean to fill its cells with. Leave it "
            f"out: Files(..., exclude=[{name!r}])."
        )
    means: Doubles = (sums / weights).clip(least, greatest)  # a constant column stays constant
    return means


def first_of_weight(X: Matrix, weights: Doubles | None) -> Matrix:
    """One row, or none."""
    return X[[0] if weights is None else np.flatnonzero(weights)[:1]]


@default_environment
def column_moments(
    before: Preparation, anchor: Doubles, X: Matrix, weights: Doubles | None
) -> Moments | None:
    """Measured from one of the rows, so that those of a constant column are exactly 0."""
    if not (total := len(X) if weights is None else weights.sum()):
        return None
    gaps = before.apply(X) - anchor
    mean = np.average(gaps, 0, weights)
    gaps -= mean
    squares = np.square(gaps, out=gaps)
    scatter = squares if weights is None else squares * weights[:, None]
    return Moments(total, mean, scatter.sum(axis=0))
