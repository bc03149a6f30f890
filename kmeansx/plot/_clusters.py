"""Rows colored by cluster, with the centers and the regions that they rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs, Names
from kmeansx._analysis.samples import pick_rows, stands_for
from kmeansx._drawing import style
from kmeansx._typing import Data, Doubles, Indices, Labels
from kmeansx._words import counted
from kmeansx.plot._columns import ColumnView
from kmeansx.plot._view import MAX_ROWS, Plane, View, sample_note

#: Regions are drawn as an image with this many pixels a side.
PIXELS = 700


def clusters(
    model: Any,
    X: Data,
    *,
    columns: Sequence[Any] | None = None,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
) -> Axes:
    """Draw the rows of X in the colors of their clusters, with the numbered centers.

    Without `columns`, the rows are drawn as the model sees them: one column as a strip, and
    more than two on their first two principal components.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means model, ours or scikit-learn's, or a pipeline that ends in one.
    X : frame, array-like or sparse matrix
        The rows. A frame may have columns that were not clustered.
    columns : pair of names or positions, default=None
        Two columns of X to draw, in their own units.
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
    return draw_clusters(model, X, columns, ax, feature_names, max_rows)[0]


def regions(
    model: Any,
    X: Data,
    *,
    columns: Sequence[Any] | None = None,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
) -> Axes:
    """Draw `clusters` over the regions in which `model` predicts each cluster.

    With more than two columns, the regions are those of `predict` where the
    plane of the principal components cuts them. With `columns`, the others are held at
    those of the most central row. A row that lies off that plane may appear over another
    cluster's region.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means model, ours or scikit-learn's, or a pipeline that ends in one.
    X : frame, array-like or sparse matrix
        The rows. A frame may have columns that were not clustered.
    columns : pair of names or positions, default=None
        Two columns of X to draw, in their own units.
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
    ax, view, styles = draw_clusters(model, X, columns, ax, feature_names, max_rows)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    middles = (np.arange(PIXELS) + 0.5) / PIXELS
    grid = np.meshgrid(left + (right - left) * middles, bottom + (top - bottom) * middles)
    labels = view.predict(np.dstack(grid).reshape(-1, 2)).reshape(PIXELS, PIXELS)

    paper = style.paper(ax)
    image, border = (0.75 * paper + 0.25 * style.COLORS)[styles[labels]], 0.65 - 0.3 * paper
    image[1:][labels[1:] != labels[:-1]] = border
    image[:, 1:][labels[:, 1:] != labels[:, :-1]] = border
    extent = left, right, bottom, top
    ax.imshow(image, extent=extent, origin="lower", aspect=ax.get_aspect(), zorder=0)
    return ax


def draw_clusters(
    model: Any, X: Data, columns: Names, ax: Axes | None, feature_names: Names, max_rows: int
) -> tuple[Axes, Plane, Indices]:
    inputs = Inputs.of(model, X, feature_names)
    clustering = Clustering.of(model, inputs)
    labels = clustering.labels
    picked = pick_rows(len(labels), max_rows, labels)
    view: Plane
    if columns is None:
        view = View(clustering.subset(picked), stands_for(labels[picked], np.bincount(labels)))
    else:
        view = ColumnView(model, inputs, clustering, picked, columns)
    ax = style.axes_or_new(ax, view.size(6.4, 4.8))
    centers = view.place_centers(clustering.model.centers, labels)
    styles = draw(ax, view, labels[picked], centers, len(labels))
    if max_rows < len(picked) < len(labels):
        ax.set_title(f"{ax.get_title()}\n(a larger share of the small clusters)")
    return ax, view, styles


def draw_sample(sample: Clustering, sizes: Indices, ax: Axes) -> None:
    """Of clusters that have these sizes."""
    view = View(sample, stands_for(sample.labels, sizes))
    draw(ax, view, sample.labels, view.place(sample.model.centers), int(sizes.sum()))


def draw(ax: Axes, view: Plane, labels: Labels, centers: Doubles, n: int) -> Indices:
    styles = style.assign_styles(centers)
    style.draw_rows(ax, view.points, labels, styles)
    style.draw_centers(ax, centers, styles)
    view.label(ax)
    ax.set_title(f"{counted(len(centers), 'cluster')}, {sample_note(len(labels), n)}")
    return styles
