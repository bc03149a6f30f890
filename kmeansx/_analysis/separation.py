"""Whether neighboring clusters are two groups, or one group that was cut in two.

The rows of two neighbors are placed on the line through their means. Two groups leave a
valley in the density along that line; the halves of one group meet at its peak, whatever
its shape or spread. Separation is the valley's depth in standard errors.
"""

import math

import numpy as np

from kmeansx._typing import Doubles, Floating, Labels

#: Where the density is taken: from one mean, at 0, to the other, at 1.
STOPS = np.linspace(0, 1, 11)
#: The stops at which the valley may lie.
VALLEY = slice(3, 8)
#: A row counts toward the stops within this reach, the less the farther they are.
REACH = 0.25
#: Clusters of fewer rows have no density to speak of. They are set aside as strays, if
#: together they hold at most this share of the rows.
FEWEST_ROWS, STRAY_SHARE = 5, 0.05
#: A column counts as rounded if it takes at least this many values, mostly evenly spaced,
#: and each occurs this often on average.
FEWEST_LEVELS, FEWEST_REPEATS = 5, 3
ROWS_FOR_UNITS = 1000


def rounding_units(X: Floating) -> Doubles:
    """For each column the unit that it was rounded to, or 0."""
    gaps = np.diff(np.sort(X.astype(np.float64), axis=0), axis=0)
    is_gap = gaps > 0
    units = gaps.min(axis=0, where=is_gap, initial=np.inf)
    n_levels, n_even = is_gap.sum(axis=0) + 1, (is_gap & (gaps < 1.01 * units)).sum(axis=0)
    repeats = (n_levels >= FEWEST_LEVELS) & (n_levels * FEWEST_REPEATS <= len(X))
    return np.where(repeats & (2 * n_even >= n_levels), units, 0)


def unrounded(X: Floating) -> Floating:
    """X with rounded values spread over their unit: no valley lies between 3 and 4 stars."""
    units = rounding_units(X[:: -(-len(X) // ROWS_FOR_UNITS)])
    if not units.any():
        return X
    spread = np.random.default_rng(0).uniform(-0.5, 0.5, X.shape)
    spread *= units
    spread += X
    return spread


def valley_depth(places: Doubles, weights: Doubles) -> float:
    """How far the density falls below the lower of the peaks on either side."""
    counts = np.maximum(0, 1 - np.abs(places - STOPS[:, None]) / REACH) * weights
    density, variance = counts.sum(axis=1), np.square(counts).sum(axis=1)
    valley = VALLEY.start + density[VALLEY].argmin()
    peaks = density[:valley].argmax(), valley + 1 + density[valley + 1 :].argmax()
    peak = min(peaks, key=lambda stop: density[stop])
    high, low, scatter = density[peak], density[valley], variance[peak] + variance[valley]
    if not scatter:
        return 0.0
    # The square root of a count has a standard error of 1/2, however small the count.
    return (math.sqrt(high) - math.sqrt(low)) * math.sqrt(2 * (high + low) / scatter)


def separation(
    dists: Floating, labels: Labels, weights: Doubles, totals: Doubles, sq_gaps: Doubles
) -> float:
    """The shallowest valley between any cluster and its nearest neighbor.

    `dists`, `labels` and `weights` describe some rows; `dists` are to each cluster's
    mean. `totals` are the weights of the whole clusters, and `sq_gaps` the squared
    distances between their means. It is infinite if all clusters but one are strays.
    """
    sizes = np.bincount(labels, minlength=len(totals))
    is_stray = sizes < FEWEST_ROWS
    if totals[is_stray].sum() > STRAY_SHARE * totals.sum():
        is_stray[:] = False
    kept = np.flatnonzero(~is_stray)
    if len(kept) < 2:
        return math.inf
    neighbors = kept[sq_gaps[np.ix_(kept, kept)].argmin(axis=1)]
    pairs = {(min(a, b), max(a, b)) for a, b in zip(kept, neighbors, strict=True)}

    # A row pulls its own mean toward itself, which in many dimensions would open a
    # valley in pure noise. So it is measured from the mean of its cluster's other rows.
    rest = totals[labels] - weights
    stretch = np.divide(totals[labels], rest, out=np.ones(len(rest)), where=rest > 0)
    own = np.square(dists[np.arange(len(labels)), labels] * stretch)

    members = np.split(labels.argsort(kind="stable"), sizes.cumsum()[:-1])
    depths = []
    for a, b in pairs:
        left, right = members[a], members[b]
        leads = np.concatenate(
            [own[left] - np.square(dists[left, b]), np.square(dists[right, a]) - own[right]]
        )
        places = 0.5 + leads / (2 * sq_gaps[a, b] or math.inf)
        depths.append(valley_depth(places, weights[np.concatenate([left, right])]))
    return min(depths)
