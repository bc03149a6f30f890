"""Which rows a plot shows, and where on the page they go."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from kmeansx._engine.rows import Rows
from kmeansx._input.arrays import standardized, to_matrix
from kmeansx._input.parameters import COUNT, check_parameters
from kmeansx._typing import Data, Doubles, Floating, Indices, Labels, Matrix
from kmeansx.plot._style import counted, plain_text

#: More points than this add time to a scatter plot, but nothing to see.
MOST_ROWS = 20_000
#: A sample keeps this many rows of each cluster, so that none drops out of sight.
LEAST_PER_CLUSTER = 20
#: Principal axes are found from about this many rows at most.
MOST_ROWS_FOR_AXES = 4000


def fitted_centers(model: Any) -> Floating:
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    if not hasattr(model, "cluster_centers_"):
        raise TypeError(
            "The first argument must be a fitted k-means model, such as KMeans(3).fit(X) or "
            f"choose_k(X).model, not {type(model).__name__}."
        )
    return np.asarray(model.cluster_centers_)


def pick_rows(n: int, max_rows: int, labels: Labels | None = None) -> Indices:
    """A fixed random sample, topped up for the clusters that it nearly misses."""
    check_parameters("kmeansx.plot", {"max_rows": (COUNT,)}, {"max_rows": max_rows})
    if n <= max_rows:
        return np.arange(n)
    random = np.random.default_rng(0)
    picked = random.choice(n, max_rows, replace=False)
    if labels is None:
        return np.sort(picked)
    sizes = np.bincount(labels)
    least = min(LEAST_PER_CLUSTER, max(1, max_rows // len(sizes)))
    is_scarce = np.bincount(labels[picked], minlength=len(sizes)) < least
    spare = random.permutation(np.flatnonzero(is_scarce[labels]))
    spare = spare[labels[spare].argsort(kind="stable")]
    rank = np.arange(len(spare)) - labels[spare].searchsorted(labels[spare])
    return np.union1d(picked, spare[rank < least])


def sample_note(shown: int, n: int) -> str:
    return f"{shown:,} of {n:,} rows shown" if shown < n else counted(n, "row")


def is_cosine(model: Any) -> bool:
    return getattr(model, "metric", None) == "cosine"


def is_standardized(model: Any) -> bool:
    return hasattr(model, "scale_")


def model_rows(model: Any, X: Matrix) -> Matrix:
    """X in the units of the centers: a model file may hold a scaling of the columns."""
    return standardized(X, model.offset_, model.scale_) if is_standardized(model) else X


def principal_axes(X: Matrix, mean: Doubles) -> Doubles:
    """The two directions of most variance, as columns, by subspace iteration."""
    n, d = X.shape
    if not sparse.issparse(X):
        X, mean = X - mean, np.zeros(d)  # sparse rows are centered within each product
    basis = np.random.default_rng(0).normal(size=(d, min(d, 10)))
    for _ in range(8):
        scores = np.linalg.qr(X @ basis - mean @ basis)[0]
        basis = np.linalg.qr(X.T @ scores - np.outer(mean, scores.sum(axis=0)))[0]
    if n < 2:
        return np.eye(d, 2)
    turn = np.linalg.svd(X @ basis - mean @ basis, full_matrices=False)[2]
    axes: Doubles = basis @ turn[:2].T
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])


class View:
    """Some rows of X on a plane: a strip, their own two columns, or principal axes."""

    def __init__(
        self, model: Any, X: Data, picked: Indices, feature_names: Sequence[str] | None
    ) -> None:
        matrix = to_matrix(X)
        self.n_features = d = matrix.shape[1]
        self.note = sample_note(len(picked), matrix.shape[0])
        names = getattr(X, "columns", None) if feature_names is None else feature_names
        if names is not None and len(names) != d:
            raise ValueError(f"X has {d} features, but feature_names has {len(names)}.")
        shown = model_rows(model, matrix[picked].astype(np.float64))
        if is_cosine(model):
            shown = sparse.diags(Rows(shown, spherical=True).factors) @ shown
        if d > 2:
            self._project(shown)
            return
        self.points = self.place(shown.toarray() if sparse.issparse(shown) else shown)
        if d == 1:  # spread out below the centers, so that nothing is hidden
            self.points[:, 1] = np.random.default_rng(0).uniform(-3, -0.7, len(picked))
        self.names = [
            plain_text(f"feature {i}" if names is None else list(names)[i])
            + " (standardized)" * is_standardized(model)
            + " (rows at unit length)" * is_cosine(model)
            for i in range(d)
        ]

    def _project(self, shown: Matrix) -> None:
        summary = Rows(shown).summary
        self.mean = summary.mean
        stride = -(-shown.shape[0] // MOST_ROWS_FOR_AXES)
        self.axes = principal_axes(shown[::stride], self.mean)
        self.points = self.place(shown)
        shares = np.square(self.points).sum(axis=0) / (summary.scatter or np.inf)
        self.names = [
            f"principal component {i} ({share:.0%} of variance)"
            for i, share in enumerate(shares, start=1)
        ]

    def place(self, rows: Matrix) -> Doubles:
        """Where rows or centers lie on the page."""
        if self.n_features <= 2:
            return np.pad(np.asarray(rows, np.float64), ((0, 0), (0, 2 - self.n_features)))
        points: Doubles = rows @ self.axes - self.mean @ self.axes
        return points

    def heights(self, centers: Floating) -> Doubles:
        """How far each center is from the plane of the principal axes."""
        heights: Doubles = np.linalg.norm(
            centers - self.mean - self.place(centers) @ self.axes.T, axis=1
        )
        return heights

    def size(self, width: float, height: float) -> tuple[float, float]:
        return width, height / 2 if self.n_features == 1 else height

    def label(self, ax: Axes) -> None:
        ax.set_xlabel(self.names[0])
        if self.n_features == 1:
            ax.set(ylim=(-3.5, 0.8), yticks=[])
        else:
            ax.set_ylabel(self.names[1])
