"""Rows colored by cluster, with the centers and the regions that they rule."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kmeansx._drawing import style
from kmeansx._engine.rows import Rows
from kmeansx._typing import Data, Doubles, Indices, Labels
from kmeansx.plot._view import MAX_ROWS, View, model_of, pick_rows, stands_for

#: Regions are drawn as an image with this many pixels a side.
PIXELS = 700


def clusters(
    model: Any,
    X: Data,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
) -> Axes:
    """Draw the rows of X in the colors of their clusters, with the numbered centers.

    One column is drawn as a strip, and more than two on their first two principal
    components.

    Parameters
    ----------
    model : estimator
        A fitted k-means estimator, from kmeansx or scikit-learn.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    feature_names : list of str, default=None
        Names for the columns; by default those of a data frame, or of the model.
    max_rows : int, default=20000
        Of more rows than this, a sample is drawn, in which every cluster appears.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kmeansx import KMeans, plot
    >>> X = load_iris().data
    >>> plot.clusters(KMeans(3, random_state=0).fit(X), X).get_title()
    '3 clusters, 150 rows'
    """
    return draw_clusters(model, X, ax, feature_names, max_rows)[0]


def regions(
    model: Any,
    X: Data,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
) -> Axes:
    """Draw `clusters` over the regions in which `model` predicts each cluster.

    With more than two columns, the regions are those of `predict` where the
    plane of the principal components cuts them. A row that lies off that plane may
    appear over another cluster's region.

    Parameters
    ----------
    model : estimator
        A fitted k-means estimator, from kmeansx or scikit-learn.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    feature_names : list of str, default=None
        Names for the columns; by default those of a data frame, or of the model.
    max_rows : int, default=20000
        Of more rows than this, a sample is drawn, in which every cluster appears.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from kmeansx import KMeans, plot
    >>> X = [[11], [19], [22], [67], [68], [72]]
    >>> plot.regions(KMeans(2).fit(X), X, feature_names=["weight"]).get_xlabel()
    'weight'
    """
    ax, view, styles = draw_clusters(model, X, ax, feature_names, max_rows)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    middles = (np.arange(PIXELS) + 0.5) / PIXELS
    grid = np.meshgrid(left + (right - left) * middles, bottom + (top - bottom) * middles)
    labels = predict_on_page(model, view, np.dstack(grid).reshape(-1, 2))
    labels = labels.reshape(PIXELS, PIXELS)

    image = (0.75 + 0.25 * style.COLORS)[styles[labels]]
    image[1:][labels[1:] != labels[:-1]] = 0.35
    image[:, 1:][labels[:, 1:] != labels[:, :-1]] = 0.35
    extent = left, right, bottom, top
    ax.imshow(image, extent=extent, origin="lower", aspect=ax.get_aspect(), zorder=0)
    return ax


def draw_clusters(
    model: Any, X: Data, ax: Axes | None, feature_names: Sequence[str] | None, max_rows: int
) -> tuple[Axes, View, Indices]:
    fitted, labels = model_of(model), np.asarray(model.predict(X))
    picked = pick_rows(len(labels), max_rows, labels)
    view = View(fitted, X, picked, stands_for(picked, labels), feature_names)
    centers = view.place(fitted.centers)
    styles = style.assign_styles(centers)

    ax = style.axes_or_new(ax, view.size(6.4, 4.8))
    style.draw_rows(ax, view.points, labels[picked], styles)
    style.draw_centers(ax, centers, styles)
    view.label(ax)
    extra = "\n(a larger share of the small clusters)" * (max_rows < len(picked) < len(labels))
    ax.set_title(f"{style.counted(len(centers), 'cluster')}, {view.note}{extra}")
    return ax, view, styles


def predict_on_page(model: Any, view: View, points: Doubles) -> Labels:
    fitted = model_of(model)
    centers = fitted.centers
    if view.n_features > 2:
        # From within the plane, only a center's place on it and height above it count.
        lifted = np.column_stack([view.place(centers), view.heights(centers)])
        return Rows(np.pad(points, ((0, 0), (0, 1)))).nearest(lifted, fitted.checked_prices())
    rows = points[:, : view.n_features]
    if fitted.scaling:
        rows = fitted.scaling.undo(rows)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return np.asarray(model.predict(rows.astype(centers.dtype)))
