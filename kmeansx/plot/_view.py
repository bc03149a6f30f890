"""Where on the page rows and centers go."""

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse
from sklearn.decomposition import PCA

from kmeansx._analysis.clustering import Clustering
from kmeansx._drawing.style import plain_text
from kmeansx._engine.rows import Rows
from kmeansx._input.arrays import to_matrix
from kmeansx._typing import Doubles, Floating, Labels, Matrix
from kmeansx._words import counted

#: More points than this add time to a scatter plot, but nothing to see.
MAX_ROWS = 20_000


def at_unit_length(X: Matrix) -> Matrix:
    X = to_matrix(X.astype(np.float64, copy=False))
    return sparse.diags(Rows(X, spherical=True).factors) @ X


def sample_note(shown: int, n: int) -> str:
    return f"{shown:,} of {n:,} rows shown" if shown < n else counted(n, "row")


def principal_axes(X: Matrix) -> Doubles:
    """The two directions of most variance, as columns."""
    if not Rows(to_matrix(X)).summary.scatter:
        return np.eye(X.shape[1], 2)
    X = X if sparse.issparse(X) else X - X[0]  # some of PCA's solvers lose digits far from 0
    rows = np.resize(np.arange(X.shape[0]), max(X.shape[0], 4))  # another needs three rows
    axes: Doubles = PCA(2, random_state=0).fit(X[rows]).components_.T
    return axes


class Plane:
    """Some rows on a plane, or along a strip if it has one name."""

    points: Doubles
    names: list[str]

    def place_centers(self, centers: Floating, labels: Labels | None) -> Doubles:
        """`labels` are those of all rows, if the centers are their means."""
        raise NotImplementedError

    def predict(self, points: Doubles) -> Labels:
        """The cluster at each of these places."""
        raise NotImplementedError

    def size(self, width: float, height: float) -> tuple[float, float]:
        return width, height / 2 if len(self.names) == 1 else height

    def label(self, ax: Axes) -> None:
        ax.set_xlabel(self.names[0])
        if len(self.names) == 1:
            ax.set(ylim=(-3.5, 0.8), yticks=[])
        else:
            ax.set_ylabel(self.names[1])


class View(Plane):
    """Rows as the model sees them: a strip, their own two columns, or principal axes."""

    def __init__(self, sample: Clustering, counts: Doubles) -> None:
        """`counts` are how many rows each of the sample's stands for."""
        self.model = model = sample.model
        self.n_features = d = sample.matrix.shape[1]
        shown = model.prepare(sample.matrix.astype(np.float64))
        if model.metric == "cosine":
            shown = at_unit_length(shown)
        if d > 2:
            self._project(shown, counts / counts.sum())
            return
        self.points = self.place(shown.toarray() if sparse.issparse(shown) else shown)
        if d == 1:  # spread out below the centers, so that nothing is hidden
            self.points[:, 1] = np.random.default_rng(0).uniform(-3, -0.7, len(counts))
        self.names = [
            plain_text(name)
            + " (standardized)" * bool(model.preparation.scaling)
            + " (rows at unit length)" * (model.metric == "cosine")
            for name in sample.names
        ]

    def _project(self, shown: Matrix, shares: Doubles) -> None:
        rows = Rows(to_matrix(shown))
        self.mean = shown.T @ shares if rows.summary.scatter else rows.summary.mean
        # Each row comes as often as its share calls for, which undoes the topping up.
        places = (np.arange(len(shares)) + 0.5) / len(shares)
        self.axes = principal_axes(shown[shares.cumsum().searchsorted(places)])
        self.points = self.place(shown)
        variance = shares @ rows.sq_dists_from(self.mean)
        explained = shares @ np.square(self.points) / (variance or np.inf)
        self.names = [
            f"principal component {i} ({share:.0%} of variance)"
            for i, share in enumerate(explained, start=1)
        ]

    def place(self, rows: Matrix) -> Doubles:
        """Where rows or centers lie on the page."""
        if self.n_features <= 2:
            return np.pad(np.asarray(rows, np.float64), ((0, 0), (0, 2 - self.n_features)))
        points: Doubles = rows @ self.axes - self.mean @ self.axes
        return points

    def place_centers(self, centers: Floating, labels: Labels | None) -> Doubles:
        return self.place(centers)

    def predict(self, points: Doubles) -> Labels:
        model, centers = self.model, self.model.centers
        if self.n_features <= 2:
            rows = model.preparation.undo(points[:, : self.n_features])
            return model.predict(rows.astype(centers.dtype))
        # From within the plane, only a center's place on it and height above it count.
        rests = centers - self.mean - self.place(centers) @ self.axes.T
        lifted = np.column_stack([self.place(centers), np.linalg.norm(rests, axis=1)])
        return Rows(np.pad(points, ((0, 0), (0, 1)))).nearest(lifted, model.checked_prices())
