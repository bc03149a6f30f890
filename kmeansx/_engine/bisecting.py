"""Bisecting k-means (Steinbach et al. 2000): a tree, grown by splitting one leaf in two."""

import copy
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.lloyd import Lloyd
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource, farthest_rows
from kmeansx._typing import Doubles, Indices, Labels

#: A later try at a split must beat the best inertia by this factor.
IMPROVEMENT = 1 - 1e-6
#: The score of a leaf whose rows of positive weight are all the same. Others are at least 0.
INDIVISIBLE = -1.0
#: Data of less variance is in small units. It is 1, but for the rounding of standardized data.
UNIT_VARIANCE = 0.999
#: Which rows go left, and which go right.
Sides = tuple[NDArray[np.bool_], NDArray[np.bool_]]


class Split(NamedTuple):
    centers: Doubles
    sides: Sides
    inertias: list[float]  # of each side, on the scale of the rows' weights

    @classmethod
    def of(cls, rows: Rows, centers: Doubles, labels: Labels) -> Split:
        sides, terms = sides_of(labels), rows.sq_dists(centers, labels)
        if rows.weights is not None:
            terms *= rows.weights
        return cls(centers, sides, [float((terms * side).sum()) for side in sides])

    def beats(self, other: Split) -> bool:
        return sum(self.inertias) < sum(other.inertias) * IMPROVEMENT

    def counts(self, weights: Doubles | None) -> list[int]:
        """The rows of positive weight on each side."""
        counted = self.sides if weights is None else (s & (weights > 0) for s in self.sides)
        return [int(np.count_nonzero(side)) for side in counted]

    def scores(self, counts: list[int], by_size: bool, spherical: bool) -> list[float]:
        """A size counts rows of no weight, as in scikit-learn, but not by cosine."""
        sizes = counts if spherical else map(np.count_nonzero, self.sides)
        scores = list(map(float, sizes)) if by_size else self.inertias
        return [s if n > 1 else INDIVISIBLE for s, n in zip(scores, counts, strict=True)]


class Leaf(NamedTuple):
    members: Indices
    center: Doubles
    score: float  # the highest is split next


class Tree(NamedTuple):
    """For each split, its leaf's place among the leaves at the time, and its two centers."""

    places: Indices
    pairs: Doubles
    labels: Labels | None = None  # of the leaves, if they do not count from left to right

    def label(self, rows: Rows) -> Labels:
        """The leaf that each row reaches by going to the nearer side; left on ties."""
        n, d = rows.shape
        if not len(self.places):
            return rows.nearest(np.zeros((1, d)))  # all 0, once the values are checked
        leaves = [np.arange(n)]
        for place, pair in zip(self.places, self.pairs, strict=True):
            members = leaves[place]
            leaves[place : place + 1] = (
                halves(members, sides_of(part_of(rows, members).nearest(pair)))
                if len(members)
                else [members, members]
            )
        places = number_leaves(leaves, n)
        return places if self.labels is None else self.labels[places].astype(np.int32)


def grow(
    rows: Rows, k: int, bisect: Callable[[MemorySource], Split], by_size: bool
) -> tuple[Tree, Doubles, Labels, int]:
    """The tree, its leaves' centers in order, each row's leaf, and the count of used leaves."""

    def divide(leaf: Leaf) -> list[Leaf]:
        """Its two halves; or itself alone, if it turns out to be indivisible."""
        if leaf.score == INDIVISIBLE:  # so are all: there are fewer distinct rows than clusters
            return [leaf, leaf._replace(members=np.arange(0))]
        part = part_of(rows, leaf.members)
        split = bisect(MemorySource(part, rows.summary))
        if not all(counts := split.counts(part.weights)):
            split = split_at_extremes(part)
            if not all(counts := split.counts(part.weights)):
                return [Leaf(leaf.members, split.centers[0], INDIVISIBLE)]
        scores = split.scores(counts, by_size, rows.spherical)
        return list(
            map(Leaf, halves(leaf.members, split.sides), split.centers, scores, strict=True)
        )

    n, d = rows.shape
    score = 0.0 if rows.summary.count > 1 else INDIVISIBLE
    center = weighted_mean(rows) if k == 1 or score == INDIVISIBLE else np.zeros(d)
    leaves = [Leaf(np.arange(n), center, score)]
    tree = Tree(np.empty(k - 1, np.int64), np.empty((k - 1, 2, d)))
    while (number := len(leaves) - 1) < k - 1:
        scores = [leaf.score for leaf in leaves]
        place = scores.index(max(scores))
        parts = leaves[place : place + 1] = divide(leaves[place])
        if len(parts) == 2:
            tree.places[number], tree.pairs[number] = place, [part.center for part in parts]
    centers = np.array([leaf.center for leaf in leaves])
    members = [leaf.members for leaf in leaves]
    return tree, centers, number_leaves(members, n), sum(len(each) > 0 for each in members)


def split_at_extremes(rows: Rows) -> Split:
    """Between the first row of weight and the farthest from it. That parts any that differ."""
    first = first_of_weight(rows)
    far = farthest_rows(rows, first, np.zeros(rows.shape[0], np.int32), 1)
    points = np.vstack([first, rows.take(far.indices)])
    centers = points.astype(rows.dtype).astype(np.float64)  # rows at unit length need rounding
    return Split.of(rows, centers, rows.nearest(centers))


def first_of_weight(rows: Rows) -> Doubles:
    return rows.take(np.array([0 if rows.weights is None else np.argmax(rows.weights > 0)]))


def tolerance_scale(part: MemorySource, kept_share: float) -> float:
    """What `tol` is multiplied by for a split. The part's source has the whole's summary.

    scikit-learn does not scale it, which ends splits early in small units. There the part's
    own variance serves: the whole's may be mostly that between groups which are long split.
    """
    if part.summary.variance * kept_share >= UNIT_VARIANCE:
        return 1
    return min(1, part.rows.summary.variance * kept_share)


def sides_of(labels: Labels) -> Sides:
    return labels == 0, labels == 1


def halves(members: Indices, sides: Sides) -> list[Indices]:
    return [members.compress(side) for side in sides]


def number_leaves(leaves: Iterable[Indices], n: int) -> Labels:
    labels = np.empty(n, np.int32)
    for label, members in enumerate(leaves):
        labels[members] = label
    return labels


def part_of(rows: Rows, members: Indices) -> Rows:
    """Always a new object, so that the screen it builds is freed with it."""
    return copy.copy(rows) if len(members) == rows.shape[0] else rows.pick(members)


def weighted_mean(rows: Rows) -> Doubles:
    """Spherical rows that cancel out have none, and then the first of them stands in."""
    lloyd = Lloyd(MemorySource(rows), first_of_weight(rows), max_iter=1, tol=0)
    next(iter(lloyd))
    return lloyd.centers.ravel()
