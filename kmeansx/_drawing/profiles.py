"""A table of clusters against columns, colored by how far each mean is from the overall one."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from kmeansx._drawing.style import MAX_WRITTEN_CELLS, ink_on, plain_text
from kmeansx._typing import Doubles, Indices

#: Colors end at this many standard deviations.
MAX_SCORE = 2
#: More clusters than this are numbered in steps.
MAX_TICKS = 50


def figure_size(k: int, n_columns: int) -> tuple[float, float]:
    return max(5, 2.6 + 0.62 * n_columns), min(11, 2.4 + 0.3 * k)


def draw(
    ax: Axes,
    scores: Doubles,
    titles: Sequence[str],
    sizes: Indices,
    text: Callable[[int, int], str],
) -> Axes:
    """`text` gives a cell's mean, from its row and column."""
    k, n_columns = scores.shape
    image = ax.imshow(scores, cmap="RdBu_r", vmin=-MAX_SCORE, vmax=MAX_SCORE, aspect="auto")
    image.set_interpolation("nearest")
    label = "standard deviations\nfrom the overall mean"
    ax.figure.colorbar(image, ax=ax, label=label, extend="both", shrink=min(1, 30 / k + 0.15))
    if scores.size <= MAX_WRITTEN_CELLS and k <= MAX_TICKS:
        room = ax.bbox.width * 72 / ax.figure.dpi / n_columns
        for (row, column), score in np.ndenumerate(scores):
            if not np.isnan(score):
                cell, ink = text(row, column), ink_on(image.to_rgba(np.array(score)))
                lines = re.split(r"(?<=^\d{4}-)| (?=\S+:)", cell)  # dates and times are long
                look = {
                    "color": ink,
                    "size": np.clip(1.4 * room / max(map(len, lines)), 5.5, 9),
                }
                ax.text(column, row, "\n".join(lines), look, ha="center", va="center")
    names = [plain_text(title, 32) for title in titles]
    ax.set_xticks(range(n_columns), names, rotation=35, ha="right", rotation_mode="anchor")
    ticks = range(0, k, -(-k // MAX_TICKS))
    ax.set_yticks(ticks, [f"{cluster} ({sizes[cluster]:,})" for cluster in ticks])
    ax.tick_params(labelsize="small", length=0)
    ax.set(ylabel="cluster (rows)", title="Each cluster's means")
    return ax
