"""Plots made of cells: centers as images, and clusters against known classes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.impute import SimpleImputer

from kmeansx._analysis.clustering import drawn_model
from kmeansx._drawing.style import (
    MAX_NUMBERED,
    MAX_WRITTEN_CELLS,
    axes_or_new,
    ink_on,
    plain_text,
)
from kmeansx._estimators.foreign import split_pipeline
from kmeansx._typing import Doubles
from kmeansx._words import counted

#: More classes than this are measurements or identifiers, passed by mistake.
MAX_CELLS = 10**7


def center_images(
    model: Any,
    shape: tuple[int, ...] | None = None,
    *,
    ax: Axes | None = None,
    cmap: str = "gray_r",
) -> Axes:
    """Draw each center as an image, on one scale, with its number above it.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means estimator, or a pipeline that ends in one. The pipeline's other steps,
        such as scaling or PCA, are undone as far as they can be.
    shape : tuple of int, default=None
        (height, width), or (height, width, 3) for color. By default the images are square,
        so centers of three columns become color swatches. Colors run from 0 to 1 or from
        0 to 255, and are stretched to fit if they do neither.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    cmap : str, default="gray_r"
        The matplotlib colormap for images without color.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from kmeansx import KMeans, plot
    >>> model = KMeans(10, random_state=0).fit(load_digits().data)
    >>> plot.center_images(model, (8, 8)).get_title()
    '10 centers, in the order of their clusters'
    """
    centers = centers_as_rows(model)
    k, d = centers.shape
    images = centers.reshape(k, *image_shape(d, shape))
    if images.ndim == 4:
        images = to_colors(images)
    height, width = images.shape[1:3]
    zoom = max(1, 24 // max(height, width))  # lets the gaps be thinner than a pixel
    images = images.repeat(zoom, axis=1).repeat(zoom, axis=2)
    height, width = images.shape[1:3]

    is_numbered = k <= MAX_NUMBERED
    gap = max(1, max(height, width) // 12)
    header = 4 * gap if is_numbered else gap
    n_columns = k if k <= 5 else math.ceil(math.sqrt(2 * k))
    n_rows = -(-k // n_columns)
    size = n_rows * (header + height), n_columns * (width + gap) - gap
    sheet = np.full((*size, *images.shape[3:]), np.nan)
    ax = axes_or_new(ax, (6.4, min(6.4, 0.5 + 6.2 * sheet.shape[0] / sheet.shape[1])))
    for number, image in enumerate(images):
        row, column = divmod(number, n_columns)
        top, left = row * (header + height) + header, column * (width + gap)
        sheet[top : top + height, left : left + width] = image
        if is_numbered:
            ax.text(left + (width - 1) / 2, top - 1, str(number), ha="center", va="bottom")
    if sheet.ndim == 3:
        sheet = np.dstack([np.nan_to_num(sheet), ~np.isnan(sheet[..., 0])])
    ax.imshow(sheet, cmap=cmap, interpolation="nearest")
    ax.set_axis_off()
    ax.set_title(counted(k, "center") + ", in the order of their clusters")
    return ax


def centers_as_rows(fitted: Any) -> Doubles:
    model = drawn_model(fitted)
    centers = model.preparation.undo(model.centers)
    for transformer in reversed(split_pipeline(fitted)[0]):
        if hasattr(transformer, "inverse_transform") and not isinstance(
            transformer, SimpleImputer
        ):
            centers = transformer.inverse_transform(centers)
    return np.asarray(centers, np.float64)


def image_shape(d: int, shape: tuple[int, ...] | None) -> tuple[int, ...]:
    squares = [(math.isqrt(d),) * 2, (math.isqrt(d // 3), math.isqrt(d // 3), 3)]
    for option in squares if shape is None else [tuple(np.ravel(shape).tolist())]:
        if math.prod(option) == d and len(option) >= 2 and option[2:] in [(), (1,), (3,)]:
            return option[:2] if option[2:] == (1,) else option
    raise ValueError(
        f"Centers of {d} features are not images of shape {shape or 'square'}. Pass shape="
        f"(height, width) or (height, width, 3), with a product of {d}."
    )


def to_colors(images: Doubles) -> Doubles:
    low, high = images.min(), images.max()
    if low >= 0 and high <= 255:
        return images / 255 if high > 1 else images
    colors: Doubles = (images - low) / (high - low or 1)
    return colors


def against_classes(labels: ArrayLike, classes: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows of each known class fell into each cluster.

    Clusters are ordered by their most frequent class, so agreement shows as a diagonal.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    classes : array-like of shape (n_samples,)
        Each row's known class, as a number or a name.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from kmeansx import plot
    >>> ax = plot.against_classes([1, 1, 0, 0], ["cat", "cat", "cat", "dog"])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['cat', 'dog']
    """
    labels, classes = np.asarray(labels), np.asarray(classes)
    if labels.ndim != 1 or labels.shape != classes.shape or not len(labels):
        raise ValueError(
            "labels and classes must each hold one value a row, but their shapes are "
            f"{labels.shape} and {classes.shape}."
        )
    if classes.dtype == object:
        classes = classes.astype(str)  # text and missing values cannot be sorted together
    cluster_names, columns = np.unique(labels, return_inverse=True)
    class_names, rows = np.unique(classes, return_inverse=True)
    n_rows, n_columns = len(class_names), len(cluster_names)
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"A table of {n_rows:,} classes by {n_columns:,} clusters is too large to draw."
        )
    cells = np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns)
    counts = cells.reshape(n_rows, n_columns)
    order = np.lexsort((-counts.max(axis=0), counts.argmax(axis=0)))
    counts, cluster_names = counts[:, order], cluster_names[order]

    ax = axes_or_new(ax)
    image = ax.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="rows", ticks=MaxNLocator(integer=True))
    if counts.size <= MAX_WRITTEN_CELLS:
        size = min(10, 400 / (n_columns * len(f"{counts.max():,}")))
        for (row, column), count in np.ndenumerate(counts):
            ink = ink_on(image.cmap(count / counts.max())) if count else "gray"
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=size)
    for axis, names in (ax.xaxis, cluster_names), (ax.yaxis, class_names):
        ticks = range(0, len(names), -(-len(names) // 25))
        axis.set_ticks(ticks, [plain_text(names[tick]) for tick in ticks])
    ax.set(xlabel="cluster", ylabel="known class", title="Clusters against known classes")
    return ax
