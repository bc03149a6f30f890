"""Plots that judge a clustering: the elbow, the other criteria for k, and silhouettes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from kmeansx._analysis.choice import Choice
from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs
from kmeansx._analysis.samples import pick_rows, stands_for, topped_up
from kmeansx._analysis.silhouette import silhouette_samples
from kmeansx._drawing import curves
from kmeansx._drawing.style import COLORS, MAX_NUMBERED, axes_or_new, ink, panels_or_new
from kmeansx._typing import Data
from kmeansx.plot._view import sample_note

#: A row is compared with a sample of each cluster. Of many rough mean distances the least
#: is too low, so small clusters are topped up: to this many rows in all, within these bounds.
COMPARED_ROWS, COMPARED_PER_CLUSTER = 20_000, (20, 200)


def elbow(choice: Choice | Mapping[int, float], *, ax: Axes | None = None) -> Axes:
    """Draw inertia against k. A bend in the curve suggests a number of clusters.

    Parameters
    ----------
    choice : Choice or dict
        A result of `choose_k`, or your own ``{k: inertia}``.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from kmeansx import plot
    >>> plot.elbow({1: 680.0, 2: 150.0, 3: 80.0, 4: 57.0}).get_ylabel()
    'inertia'
    """
    if not isinstance(choice, Choice | Mapping):
        raise TypeError(
            "elbow needs a result of choose_k or a dict {k: inertia}, "
            f"not {type(choice).__name__}."
        )
    if isinstance(choice, Choice):
        return cast(Axes, choice.plot(axes_or_new(ax)))
    ks = sorted(choice)
    return curves.elbow(ks, [choice[k] for k in ks], None, axes_or_new(ax))


def criteria(choice: Choice, *, ax: Any = None) -> NDArray[Any]:
    """Draw each of the six scores of `choose_k` against k.

    Parameters
    ----------
    choice : Choice
        A result of `choose_k`.
    ax : array of six Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    ndarray of Axes, of shape (2, 3)
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kmeansx import choose_k, plot
    >>> plot.criteria(choose_k(load_iris().data, random_state=0)).shape
    (2, 3)
    """
    if not isinstance(choice, Choice):
        raise TypeError(f"criteria needs a result of choose_k, not {type(choice).__name__}.")
    return cast(NDArray[Any], choice.plot(panels_or_new(ax, (2, 3), (3.5, 2.7), sharex=True)))


def silhouettes(model: Any, X: Data, *, ax: Axes | None = None, max_rows: int = 10_000) -> Axes:
    """Draw each row's silhouette as a bar, sorted within its cluster, and their mean.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means estimator with two or more clusters, or a pipeline that ends in one.
    X : frame, array-like or sparse matrix
        The rows. A frame may have columns that were not clustered.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    max_rows : int, default=10000
        Of more rows than this, a sample is measured and drawn. Each cluster keeps the
        height of its full size, and the mean estimates that of all rows.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kmeansx import KMeans, plot
    >>> X = load_iris().data
    >>> plot.silhouettes(KMeans(3, random_state=0).fit(X), X).get_title()
    'Silhouettes, 150 rows'
    """
    fitted, matrix, labels, _ = Clustering.of(model, Inputs.of(model, X))
    k = len(fitted.centers)
    if k < 2:
        raise ValueError("Silhouettes compare clusters, but the model has only one.")
    picked, sizes = pick_rows(len(labels), max_rows, labels), np.bincount(labels)
    measured = topped_up(picked, labels, np.clip(COMPARED_ROWS // k, *COMPARED_PER_CLUSTER))
    rows = fitted.prepare(matrix[measured])
    values = silhouette_samples(rows, labels[measured], metric=fitted.metric)
    mean = float(np.average(values, weights=stands_for(labels[measured], sizes)))
    values = values[measured.searchsorted(picked)]
    note = sample_note(len(picked), len(labels))

    ax = axes_or_new(ax)
    numbers, middles, top = np.flatnonzero(sizes), [], 0.0
    gap = len(labels) / max(50, 5 * len(numbers))
    for number in numbers:
        bars = np.sort(values[labels[picked] == number])[::-1]
        edges = top + np.linspace(0, sizes[number], len(bars) + 1)
        color = COLORS[number % len(COLORS)]
        ax.fill_betweenx(edges, np.append(bars, bars[-1]), step="post", color=color, lw=0)
        middles.append(top + sizes[number] / 2)
        top = edges[-1] + gap
    ax.axvline(0, color=ink(ax), linewidth=0.8)
    ax.axvline(mean, color=ink(ax), linestyle="--", label=f"mean {mean:.2f}")
    stride = -(-2 * len(numbers) // MAX_NUMBERED)
    ax.set_yticks(middles[::stride], map(str, numbers[::stride]))
    ax.set(xlim=(min(-0.1, values.min() - 0.05), 1), ylim=(top, -gap))
    ax.set(xlabel="silhouette", ylabel="cluster", title=f"Silhouettes, {note}")
    ax.legend(loc="lower right")
    return ax
