"""The colors and marks that all plots share."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb, to_rgba
from numpy.typing import NDArray

from kmeansx._typing import Doubles, Indices, Labels
from kmeansx._words import printable

#: Petroff's ten colors, chosen to stay apart under color-vision deficiencies.
PALETTE = "3f90da ffa90e bd1f01 94a4a2 832db6 a96b59 e76300 b9ac70 717581 92dadd"
COLORS = np.array([to_rgb(f"#{code}") for code in PALETTE.split()])
#: Each color has its own shape, so that no plot depends on color alone.
MARKERS = "os^DvP<X>p"
#: Past this many clusters, their numbers would hide the picture.
MAX_NUMBERED = 50
#: A table with more cells than this has no room for their values.
MAX_WRITTEN_CELLS = 400


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def panels_or_new(
    ax: Any, shape: tuple[int, int], size: tuple[float, float], **options: Any
) -> NDArray[Any]:
    """A grid of axes; `size` is that of one."""
    rows, columns = shape
    if ax is None:
        figsize = columns * size[0], rows * size[1]
        ax = plt.subplots(*shape, figsize=figsize, layout="constrained", **options)[1]
    if np.size(ax) != rows * columns:
        raise ValueError(f"ax must hold {rows * columns} axes, not {np.size(ax)}.")
    return np.asarray(ax, dtype=object).reshape(shape)


def assign_styles(centers: Doubles) -> Indices:
    """Each cluster's index into COLORS. Clusters that must share one lie far apart."""
    k, n_styles = len(centers), len(COLORS)
    if k <= n_styles:
        return np.arange(k)
    styles, centers = np.full(k, -1), np.nan_to_num(centers)
    gaps = np.full((k, n_styles), np.inf)  # to the nearest center of each style
    for _ in range(k):
        waiting = np.flatnonzero(styles < 0)
        cluster = waiting[gaps[waiting].max(axis=1).argmin()]  # the most hemmed in
        styles[cluster] = style = gaps[cluster].argmax()
        dists = np.hypot(*(centers - centers[cluster]).T)
        gaps[:, style] = np.minimum(gaps[:, style], dists)
    return styles


def ink_on(color: Any) -> str:
    """The text color that is easier to read on this background."""
    return "black" if np.dot(color[:3], [0.3, 0.59, 0.11]) > 0.5 else "white"


def paper(ax: Axes) -> Doubles:
    """The color behind the marks. If it is see-through, the opposite of the text's."""
    *color, alpha = to_rgba(ax.get_facecolor())
    return np.array(color) if alpha else 1 - np.array(to_rgb(ax.title.get_color()))


def ink(ax: Axes) -> str:
    return ink_on(paper(ax))


def draw_rows(ax: Axes, points: Doubles, labels: Labels, styles: Indices) -> None:
    n, row_styles = len(points), styles[labels]
    for style in np.unique(row_styles):
        ax.scatter(
            points[row_styles == style, 0],
            points[row_styles == style, 1],
            s=np.clip(900 / n**0.6, 4, 45),
            color=COLORS[style],
            marker=MARKERS[style],
            linewidths=0,
            alpha=0.85,
            snap=False,  # snapped to pixels, a small cross has no area
            rasterized=n > 5000,
        )


def draw_centers(ax: Axes, centers: Doubles, styles: Indices) -> None:
    """Discs that hold the clusters' numbers, and so serve as the legend."""
    k, (xs, ys) = len(centers), centers.T
    if k > MAX_NUMBERED:
        ax.scatter(xs, ys, s=min(14, 3000 / k), c=ink(ax), linewidths=0, label="centers")
        return
    size, font = (210, 9) if k <= 20 else (130, 7)
    colors = COLORS[styles]
    ax.scatter(xs, ys, s=size, c=colors, edgecolors=ink(ax), zorder=3, label="centers")
    for number, ((x, y), color) in enumerate(zip(centers, colors, strict=True)):
        look: dict[str, Any] = {"color": ink_on(color), "size": font, "weight": "bold"}
        if np.isfinite([x, y]).all():  # a cluster without rows may have no place
            ax.text(x, y, str(number), ha="center", va="center_baseline", clip_on=True, **look)


def plain_text(value: object, most: int = 80) -> str:
    """A user's name for something, which matplotlib must not read as mathematics."""
    return printable(value, most).replace("$", r"\$")
