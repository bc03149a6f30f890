"""BisectingKMeans."""

import copy
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from kmeansx._engine.lloyd import Lloyd, Result
from kmeansx._engine.rows import Rows
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._engine.source import MemorySource
from kmeansx._estimators import parameters
from kmeansx._estimators.base import BaseKMeans
from kmeansx._estimators.fitting import solve
from kmeansx._estimators.parameters import Rules, one_of, random_stream
from kmeansx._estimators.starting import Init, check_enough_rows, checked_rows
from kmeansx._estimators.validation import naming_bad_values, to_matrix
from kmeansx._typing import Data, Doubles, Indices, Labels, Seed

#: A later try at a split must beat the best inertia by this factor.
IMPROVEMENT = 1 - 1e-6
#: The score of a leaf with fewer than two rows of positive weight. Others are at least 0.
INDIVISIBLE = -1.0


class Leaf(NamedTuple):
    members: Indices
    center: Doubles
    score: float  # the highest is split next


def halves(members: Indices, sides: Labels) -> list[Indices]:
    return [members.compress(sides == 0), members.compress(sides == 1)]


def number_leaves(leaves: Iterable[Indices], n: int) -> Labels:
    labels = np.empty(n, np.int32)
    for label, members in enumerate(leaves):
        labels[members] = label
    return labels


def part_of(rows: Rows, members: Indices) -> Rows:
    """Always a new object, so that the screen it builds is freed with it."""
    return copy.copy(rows) if len(members) == rows.shape[0] else rows.pick(members)


def weighted_mean(rows: Rows) -> Doubles:
    origin = np.zeros((1, rows.shape[1]))
    lloyd = Lloyd(MemorySource(rows), origin, max_iter=1, tol=0)
    next(iter(lloyd))
    return lloyd.centers


class BisectingKMeans(BaseKMeans):
    """Clustering by repeated 2-means splits.

    Labels number the leaves of the tree from left to right. `predict` walks down the
    tree, so it can differ from the nearest center; `transform` and `score` use the
    centers alone.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str or callable, default="random"
        How each split starts: as for `KMeans`, but not an array.
    n_init : int, default=1
        How many starts each split tries.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts.
    max_iter : int, default=300
        The most iterations of one split.
    verbose : int, default=0
        Print each iteration and split.
    tol : float, default=1e-4
        A split stops when the summed squared movement of its centers is at most this.
        As in scikit-learn, it is not scaled by the variance.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both names take the fastest path to the same result.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Which cluster to split next.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_features_in_, feature_names_in_
        As for `KMeans`, with labels that follow the tree.
    """

    _rules: ClassVar[Rules] = {
        **parameters.LLOYD_RULES,
        "init": (one_of(*STRATEGIES), parameters.CALLABLE),
        "n_init": (parameters.COUNT,),
        "bisecting_strategy": (one_of("biggest_inertia", "largest_cluster"),),
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "random",
        n_init: int = 1,
        random_state: Seed = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, each counted by its weight. `y` is ignored."""
        self._check_parameters()
        rows = checked_rows(to_matrix(X, self), sample_weight)
        (n, d), k = rows.shape, int(self.n_clusters)
        check_enough_rows(n, k)
        random = random_stream(self.random_state)

        score = 0.0 if rows.summary.count > 1 else INDIVISIBLE
        needs_center = k == 1 or score == INDIVISIBLE
        center = weighted_mean(rows)[0] if needs_center else np.zeros(d)
        leaves = [Leaf(np.arange(n), center, score)]  # from left to right
        places, pairs = np.empty(k - 1, np.int64), np.empty((k - 1, 2, d))
        for split in range(k - 1):
            scores = [leaf.score for leaf in leaves]
            place = scores.index(max(scores))
            left, right = leaves[place : place + 1] = self._split(rows, leaves[place], random)
            places[split], pairs[split] = place, (left.center, right.center)

        flat = np.array([leaf.center for leaf in leaves])
        labels = number_leaves((leaf.members for leaf in leaves), n)
        inertia = rows.inertia(flat, labels)
        self._note_features(X, d, reset=True)
        self.cluster_centers_ = flat.astype(rows.dtype, copy=False)
        self.labels_, self.inertia_ = labels, inertia
        # The tree: for each split, its leaf's place at the time, and the two centers.
        self._split_places, self._split_centers = places, pairs
        return self

    def predict(self, X: Data) -> Labels:
        """The leaf that each row reaches by going to the nearer side; left on ties."""
        X, _ = self._new_input(X)
        rows, leaves = Rows(X), [np.arange(X.shape[0])]
        with naming_bad_values(X):
            if not len(self._split_places):
                return rows.nearest(np.zeros((1, X.shape[1])))  # all 0, once checked
            for place, pair in zip(self._split_places, self._split_centers, strict=True):
                members = leaves[place]
                leaves[place : place + 1] = (
                    halves(members, part_of(rows, members).nearest(pair))
                    if len(members)
                    else [members, members]
                )
        return number_leaves(leaves, X.shape[0])

    def _split(self, rows: Rows, leaf: Leaf, random: RandomState) -> list[Leaf]:
        if leaf.score == INDIVISIBLE:  # there are fewer rows with weight than clusters
            return [leaf, leaf._replace(members=np.arange(0))]
        part = part_of(rows, leaf.members)
        best = self._bisect(MemorySource(part, rows.summary), random)
        scores = self._score_halves(part, best)
        return list(map(Leaf, halves(leaf.members, best.labels), best.centers, scores))

    def _bisect(self, source: MemorySource, random: RandomState) -> Result:
        def attempt() -> Result:
            start = self._draw_start(source.rows, 2, random)
            return solve(source, start, self.max_iter, self.tol, self.verbose)

        best = attempt()
        for _ in range(int(self.n_init) - 1):
            if (result := attempt()).inertia < best.inertia * IMPROVEMENT:
                best = result
        if self.verbose:
            print(f"New centroids from bisection: {best.centers}")
        return best

    def _score_halves(self, rows: Rows, split: Result) -> list[float]:
        right = split.labels.astype(bool)
        terms = None
        if self.bisecting_strategy == "biggest_inertia":
            terms = rows.sq_dists(split.centers, split.labels)
            if rows.weights is not None:
                terms *= rows.weights
        scores = []
        for side in (~right, right):
            counted = side if rows.weights is None else side & (rows.weights > 0)
            score = np.count_nonzero(side) if terms is None else (terms * side).sum()
            scores.append(float(score) if np.count_nonzero(counted) > 1 else INDIVISIBLE)
        return scores
