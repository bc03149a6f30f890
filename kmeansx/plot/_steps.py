"""The assign and move steps of a fit, as panels or an animation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs, Names, first_fitting
from kmeansx._analysis.samples import pick_rows
from kmeansx._drawing import style
from kmeansx._estimators.foreign import split_pipeline
from kmeansx._estimators.steps import Walk, check_walkable
from kmeansx._input.arrays import to_matrix
from kmeansx._model.model import Model
from kmeansx._typing import Data, Doubles, Labels
from kmeansx._words import counted
from kmeansx.plot._columns import ColumnView
from kmeansx.plot._view import Plane, View

#: Every panel and frame draws the rows again, so there are fewer than in one plot.
MAX_ROWS = 5000
MAX_COLUMNS = 4


class Snapshot(NamedTuple):
    """A step, as it lies on the page."""

    number: int
    n_changed: int
    labels: Labels
    old_centers: Doubles
    centers: Doubles


class History:
    """The steps of a fit by a copy of the model."""

    def __init__(
        self,
        model: Any,
        X: Data,
        columns: Names,
        sample_weight: ArrayLike | None,
        feature_names: Names,
        max_rows: int,
    ) -> None:
        fresh = clone(model, safe=False)
        transformers, estimator = split_pipeline(fresh)
        check_walkable(estimator)
        inputs = Inputs.of(
            model if hasattr(model, "feature_names_in_") else fresh, X, feature_names
        )
        inputs = inputs._replace(transformers=transformers)
        matrix = to_matrix(inputs.transformed("fit_transform"))
        preparation = Model.of(None, "", vars(split_pipeline(model)[1])).preparation
        fit, (n, d) = Walk(estimator, preparation.apply(matrix), sample_weight), matrix.shape
        if not transformers and feature_names is not None and len(feature_names) != d:
            raise ValueError(f"X has {d} features, but feature_names has {len(feature_names)}.")
        unfitted = Model(None, estimator.metric, preparation)
        names = first_fitting([inputs.transformed_names()], d)
        unlabeled = Clustering(unfitted, matrix, np.zeros(n, np.int32), names)
        picked = pick_rows(n, max_rows)
        view: Plane
        if columns is None:
            view = View(unlabeled.subset(picked), np.ones(len(picked)))
        else:
            view = ColumnView(model, inputs, unlabeled, picked, columns)
        self.view, self.snapshots, centers = view, list[Snapshot](), None
        for step in fit:
            old = view.place_centers(step.old_centers, None) if centers is None else centers
            centers = view.place_centers(step.centers, step.labels)
            labels = step.labels[picked]
            self.snapshots.append(Snapshot(step.number, step.n_changed, labels, old, centers))
        self.styles = style.assign_styles(self.snapshots[-1].centers)
        stops = [self.snapshots[0].old_centers, *(each.centers for each in self.snapshots)]
        everything = np.concatenate([view.points, *stops])
        self.corners = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)

    def draw(self, ax: Axes, snapshot: Snapshot, moved: bool) -> None:
        ax.update_datalim(self.corners)  # all snapshots share their limits
        ax.margins(0.08)
        style.draw_rows(ax, self.view.points, snapshot.labels, self.styles)
        if moved:
            paths = np.stack([snapshot.old_centers, snapshot.centers], axis=1)
            ax.add_collection(LineCollection(list(paths), colors=style.ink(ax), linewidths=1.2))
            xs, ys = snapshot.old_centers.T
            ax.scatter(
                xs, ys, s=30, color=style.paper(ax), edgecolors=style.ink(ax), zorder=2.5
            )
            title = "move the centers"
        elif snapshot.number == 1:
            title = "assign the rows"
        else:
            title = f"assign, {counted(snapshot.n_changed, 'row')} changed"
        style.draw_centers(ax, snapshot.centers if moved else snapshot.old_centers, self.styles)
        self.view.label(ax)
        ax.set_title(f"Step {snapshot.number}: {title}", size="medium")


def steps(
    model: Any,
    X: Data,
    *,
    columns: Sequence[Any] | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Any = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
) -> NDArray[Any]:
    """Draw how `model` would fit X: a column a step, assigning above and moving below.

    If the fit has more steps than there are columns, the first ones and the last are drawn.

    Parameters
    ----------
    model : KMeans or Pipeline
        Fitted or not. A copy of it is fitted.
    X : frame, array-like or sparse matrix
        The rows.
    columns : pair of names or positions, default=None
        Two columns of X to draw, in their own units.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    ax : array of Axes, of shape (2, n_columns), default=None
        Where to draw; by default on a new figure, in up to four columns.
    feature_names : list of str, default=None
        Names for the columns of X; by default those of a data frame.
    max_rows : int, default=5000
        Of more rows than this, a sample is drawn. The fit uses them all.

    Returns
    -------
    ndarray of Axes
        The two rows of axes, with a column for each step that was drawn.

    Examples
    --------
    >>> from kmeansx import KMeans, plot
    >>> panels = plot.steps(KMeans(2, init=[[0], [9]]), [[1], [3], [10]])
    >>> [ax.get_title() for ax in panels[:, 0]]
    ['Step 1: assign the rows', 'Step 1: move the centers']
    """
    if ax is not None and (np.size(ax) % 2 or not np.size(ax)):
        raise ValueError(f"ax must hold two rows of axes, not {np.size(ax)} in all.")
    history = History(model, X, columns, sample_weight, feature_names, max_rows)
    n_columns = min(len(history.snapshots), MAX_COLUMNS) if ax is None else np.size(ax) // 2
    snapshots = [*history.snapshots[:-1][: n_columns - 1], history.snapshots[-1]]
    panels = style.panels_or_new(ax, (2, n_columns), history.view.size(3.1, 3.1))
    for unused in panels[:, len(snapshots) :].flat:
        unused.set_axis_off()
    for (above, below), snapshot in zip(panels.T, snapshots, strict=False):
        history.draw(above, snapshot, moved=False)
        history.draw(below, snapshot, moved=True)
    for panel in panels.flat:
        panel.xaxis.label.set_size("small")
        panel.yaxis.label.set_size("small")
        panel.label_outer()
    return panels[:, : len(snapshots)]


def animation(
    model: Any,
    X: Data,
    *,
    columns: Sequence[Any] | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    max_rows: int = MAX_ROWS,
    interval: float = 700,
) -> FuncAnimation:
    """Animate how `model` would fit X, in two frames a step: assigning and moving.

    Parameters
    ----------
    model : KMeans or Pipeline
        Fitted or not. A copy of it is fitted.
    X : frame, array-like or sparse matrix
        The rows.
    columns : pair of names or positions, default=None
        Two columns of X to draw, in their own units.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts; by default once.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    feature_names : list of str, default=None
        Names for the columns of X; by default those of a data frame.
    max_rows : int, default=5000
        Of more rows than this, a sample is drawn. The fit uses them all.
    interval : float, default=700
        How long each frame lasts, in milliseconds.

    Returns
    -------
    FuncAnimation
        Keep it in a variable while it plays. Its ``save`` writes a file, and its
        ``to_jshtml()`` gives a player for a notebook.

    Examples
    --------
    >>> from kmeansx import KMeans, plot
    >>> movie = plot.animation(KMeans(2, init=[[0], [9]]), [[1], [3], [10]])
    >>> movie.save("fit.gif", writer="pillow")
    """
    history = History(model, X, columns, sample_weight, feature_names, max_rows)
    stage = style.axes_or_new(ax, history.view.size(6.4, 4.8))
    scenery = set(stage.get_children())

    def draw(frame: int) -> list[Artist]:
        for artist in {*stage.collections, *stage.texts} - scenery:
            artist.remove()
        history.draw(stage, history.snapshots[frame // 2], moved=bool(frame % 2))
        return []

    draw(0)
    figure: Any = stage.figure.figure  # the whole figure, also from a subfigure
    return FuncAnimation(figure, draw, frames=2 * len(history.snapshots), interval=interval)
