"""The clusters' means of every column, and how far they lie from the overall means."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kmeansx._analysis.clustering import BLOCK_VALUES
from kmeansx._analysis.measures import Measure, Measured
from kmeansx._typing import Doubles, Indices, Labels, Matrix

#: Dates that spread over more than this many seconds are given to the day.
MANY_DAYS = 10 * 86_400
#: A share tells little if the clusters explain less than this part of its variance.
LEAST_EXPLAINED = 0.01


class Profile(NamedTuple):
    """It has a row for each cluster, and a column for each measure."""

    measures: list[Measure]
    sizes: Indices
    means: Doubles
    spreads: Doubles  # standard deviations
    overall: Doubles
    overall_spread: Doubles

    @classmethod
    def of(
        cls, columns: Iterable[Measured], labels: Labels, k: int, weights: Doubles | None
    ) -> Profile:
        n = len(labels)
        weights = np.ones(n) if weights is None else weights / weights.max()
        members = sparse.csc_array((weights, labels, np.arange(n + 1)), (k, n))
        with np.errstate(invalid="ignore", divide="ignore"):  # a mean of no values is NaN
            measures, parts = [], []
            for column in columns:
                measures += column.measures
                parts.append(moments(column.values, members))
            totals, means, variances = np.concatenate(parts, axis=2)
            shares, anchor = totals / totals.sum(axis=0), np.fmax.reduce(means)
        overall = anchor + np.nansum(shares * (means - anchor), axis=0)
        variance = np.nansum(shares * (variances + np.square(means - overall)), axis=0)
        sizes = np.bincount(labels, minlength=k)
        return cls(measures, sizes, means, np.sqrt(variances), overall, np.sqrt(variance))

    @property
    def scores(self) -> Doubles:
        """Each mean's distance from the overall mean, in overall standard deviations."""
        units = np.where(self.overall_spread, self.overall_spread, 1)
        return (self.means - self.overall) / units

    def telling(self, most: int) -> Indices:
        """The measures in which the clusters differ most, in their own order.

        A category's values that tell little come last: among many, some differ by chance.
        """
        between = self.sizes @ np.square(np.nan_to_num(self.scores)) / self.sizes.sum()
        is_level = np.array([measure.level is not None for measure in self.measures], bool)
        between = np.where(is_level & (between < LEAST_EXPLAINED), self.overall - 2, between)
        return np.sort(np.argsort(-between, kind="stable")[:most])

    def text(self, place: int, value: float) -> str:
        """A value of a measure, with the digits that its spread calls for."""
        measure, spread = self.measures[place], self.overall_spread[place]
        if np.isnan(value):
            return "-"
        if measure.level is not None:
            return format(value, ".1%" if 0 < value < 0.01 else ".0%")
        if measure.origin is not None:
            time = measure.in_own_units(value)
            time = time.tz_localize(None) if getattr(time, "tz", None) else time
            time = time.floor("D" if spread > MANY_DAYS else "s")
            return str(time).partition(" 00:00:00")[0]
        decimals = 1 - math.floor(math.log10(spread)) if 0 < spread < math.inf else math.inf
        if decimals > 8 or abs(value) >= 1e13:
            return f"{value:.6g}"
        has_marks = abs(value) >= 10_000 or spread >= 1000  # years have none
        return format(value, f"z{',' if has_marks else ''}.{max(decimals, 0)}f")


def moments(values: Matrix, members: Matrix) -> Doubles:
    """Each cluster's weight, mean and variance. `members` has the weights of its rows.

    Values that are not finite count as missing.
    """
    if not sparse.issparse(values):
        return dense_moments(values.reshape(len(values), -1), members)
    values = sparse.csr_array(values, dtype=np.float64, copy=True)
    gaps = values.copy()
    gaps.data = np.float64(~np.isfinite(values.data))
    values.data[gaps.data > 0] = 0
    totals = members.sum(axis=1)[:, None] - (members @ gaps).toarray()
    means, squares = ((members @ v).toarray() / totals for v in (values, values * values))
    return np.array([totals, means, (squares - np.square(means)).clip(0)])


def dense_moments(values: Matrix, members: Matrix) -> Doubles:
    """Means are taken about one of the values, so that a constant column has no spread."""
    (n, d), k = values.shape, members.shape[0]
    size = max(k, BLOCK_VALUES // 16 // d)
    anchor, (totals, sums, squares) = np.full(d, np.nan), np.zeros((3, k, d))
    blocks = [(values[i : i + size], members[:, i : i + size]) for i in range(0, n, size)]
    for block, weights in blocks:
        is_known = np.isfinite(block)
        if (is_new := np.isnan(anchor) & is_known.any(axis=0)).any():
            anchor[is_new] = block[is_known.argmax(axis=0), np.arange(d)][is_new]
        totals += weights @ is_known
        sums += weights @ np.where(is_known, block - anchor, 0)
    means = anchor + sums / totals
    for block, weights in blocks:
        gaps = block - means[weights.indices]
        squares += weights @ np.where(np.isfinite(gaps), np.square(gaps), 0)
    return np.array([totals, means, squares / totals])
