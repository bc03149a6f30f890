"""Scores against k."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from kmeansx._drawing.style import COLORS, panels_or_new

#: Each column of the table, with its name and the way to read it.
CRITERIA = {
    "inertia": ("inertia", "look for the elbow"),
    "bic": ("BIC", "lower is better"),
    "separation": ("separation", "should be above {}"),
    "variance_ratio": ("variance ratio", "higher is better"),
    "silhouette": ("silhouette", "higher is better"),
    "davies_bouldin": ("Davies-Bouldin", "lower is better"),
}


class Best(NamedTuple):
    k: int
    is_weak: bool
    is_at_edge: bool
    elbow: int | None


def elbow(ks: ArrayLike, inertias: ArrayLike, best: Best | None, ax: Axes) -> Axes:
    draw_curve(ax, ks, inertias, "inertia", best)
    if best:
        ax.legend()
    ax.set_title("The elbow")
    return ax


def criteria(table: NDArray[Any], best: Best, significant: float, ax: Any) -> NDArray[Any]:
    panels = panels_or_new(ax, (2, 3), (3.5, 2.7), sharex=True)
    for panel, (column, (name, hint)) in zip(panels.flat, CRITERIA.items(), strict=True):
        draw_curve(panel, table["k"], table[column], name, best)
        panel.set_title(f"{name}: {hint.format(significant)}", size="medium")
    panels[0, 2].axhline(significant, color="gray", linestyle=":")
    panels[0, 0].legend()
    return panels


def draw_curve(
    ax: Axes, ks: ArrayLike, values: ArrayLike, name: str, best: Best | None
) -> None:
    ax.plot(ks, values, color=COLORS[0], marker="o", markersize=5 if np.size(ks) < 30 else 3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set(xlabel="number of clusters, k", ylabel=name)
    ax.grid(alpha=0.25)
    if best:
        doubts = ["weak evidence"] * best.is_weak + ["edge of the range"] * best.is_at_edge
        label = "\n".join([f"best k = {best.k}", *doubts])
        ax.axvline(best.k, color=COLORS[6], linestyle="--", label=label, zorder=1)
    if best and best.elbow and name == "inertia":
        ax.axvline(best.elbow, color=COLORS[1], linestyle=":", label=f"elbow at {best.elbow}")
