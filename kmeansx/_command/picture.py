"""``kmeansx fit --plot``."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from kmeansx._analysis.samples import pick_rows
from kmeansx._command.inputs import take_rows
from kmeansx._files.whole import whole_file
from kmeansx._model.model import Fit
from kmeansx._typing import Indices

PICTURES = ".png", ".svg", ".pdf"
#: The rows that are drawn hold at most this many values, so they fit the least budget.
MAX_VALUES = 2_000_000


def draw(path: Path, fit: Fit, X: NDArray[Any], names: list[str], sizes: Indices) -> None:
    """X is in the units of the centers, so scaled if the model is."""
    from matplotlib.figure import Figure  # unlike pyplot, it never looks for a display

    from kmeansx._analysis.clustering import Clustering
    from kmeansx.plot._clusters import draw_sample
    from kmeansx.plot._view import MAX_ROWS

    picked = pick_rows(len(X), min(MAX_ROWS, 1 + MAX_VALUES // X.shape[1]))
    rows = fit.model.preparation.undo(take_rows(X, picked))
    figure = Figure(layout="constrained")
    draw_sample(
        Clustering(fit.model, rows, fit.labels[picked], names), sizes, figure.subplots()
    )
    with whole_file(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
