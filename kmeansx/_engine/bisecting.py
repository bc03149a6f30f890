"""Bisecting k-means (Steinbach et al. 2000): a tree, grown by splitting one leaf in two."""

import copy
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.lloyd import Lloyd
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from kmeansx._typing import Doubles, Indices, Labels

#: A later try at a split must beat the best inertia by this factor.
IMPROVEMENT = 1 - 1e-6
#: The score of a leaf with fewer than two rows of positive weight. Others are at least 0.
INDIVISIBLE = -1.0
#: Which rows go left, and which go right.
Sides = tuple[NDArray[np.bool_], NDArray[np.bool_]]


class Split(NamedTuple):
    centers: Doubles
    sides: Sides
    inertias: list[float]  # of each side, on the scale of the rows' weights

    @classmethod
    def of(cls, rows: Rows, lloyd: Lloyd) -> "Split":
        labels = lloyd.settle()
        sides, terms = sides_of(labels), rows.sq_dists(lloyd.centers, labels)
        if rows.weights is not None:
            terms *= rows.weights
        return cls(lloyd.centers, sides, [float((terms * side).sum()) for side in sides])

    def beats(self, other: "Split") -> bool:
        return sum(self.inertias) < sum(other.inertias) * IMPROVEMENT

    def score(self, side: int, weights: Doubles | None, by_size: bool) -> float:
        inside = self.sides[side]
        if np.count_nonzero(inside if weights is None else inside & (weights > 0)) < 2:
            return INDIVISIBLE
        return float(np.count_nonzero(inside)) if by_size else self.inertias[side]


class Leaf(NamedTuple):
    members: Indices
    center: Doubles
    score: float  # the highest is split next


class Tree(NamedTuple):
    """For each split, its leaf's place among the leaves at the time, and its two centers."""

    places: Indices
    pairs: Doubles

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
        return number_leaves(leaves, n)


def grow(
    rows: Rows, k: int, bisect: Callable[[MemorySource], Split], by_size: bool
) -> tuple[Tree, Doubles, Labels]:
    """The tree, its leaves' centers from left to right, and each row's leaf."""

    def divide(leaf: Leaf) -> list[Leaf]:
        if leaf.score == INDIVISIBLE:  # there are fewer rows with weight than clusters
            return [leaf, leaf._replace(members=np.arange(0))]
        part = part_of(rows, leaf.members)
        split = bisect(MemorySource(part, rows.summary))
        scores = [split.score(side, part.weights, by_size) for side in (0, 1)]
        return list(map(Leaf, halves(leaf.members, split.sides), split.centers, scores))

    n, d = rows.shape
    score = 0.0 if rows.summary.count > 1 else INDIVISIBLE
    center = weighted_mean(rows) if k == 1 or score == INDIVISIBLE else np.zeros(d)
    leaves = [Leaf(np.arange(n), center, score)]
    tree = Tree(np.empty(k - 1, np.int64), np.empty((k - 1, 2, d)))
    for number in range(k - 1):
        scores = [leaf.score for leaf in leaves]
        place = scores.index(max(scores))
        left, right = leaves[place : place + 1] = divide(leaves[place])
        tree.places[number], tree.pairs[number] = place, (left.center, right.center)
    centers = np.array([leaf.center for leaf in leaves])
    return tree, centers, number_leaves((leaf.members for leaf in leaves), n)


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
    lloyd = Lloyd(MemorySource(rows), np.zeros((1, rows.shape[1])), max_iter=1, tol=0)
    next(iter(lloyd))
    return lloyd.centers.ravel()
