"""Two named columns of X as the page, in their own units."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs, first_fitting
from kmeansx._drawing.style import plain_text
from kmeansx._engine.rows import Rows
from kmeansx._input.arrays import to_matrix
from kmeansx._input.frames import column_names
from kmeansx._typing import Doubles, Floating, Indices, Labels
from kmeansx._words import suggestion
from kmeansx.plot._view import Plane


def locate(columns: Sequence[Any], names: list[Any]) -> list[int]:
    """The places of columns that are given by name or position."""
    places = []
    for column in [columns] if isinstance(columns, str) else columns:
        if column in names:
            places.append(names.index(column))
        elif isinstance(column, Integral) and -len(names) <= int(column) < len(names):
            places.append(int(column) % len(names))
        else:
            raise ValueError(f"X has no column {column!r} to draw. {suggestion(column, names)}")
    return places


class ColumnView(Plane):
    def __init__(
        self,
        fitted: Any,
        inputs: Inputs,
        clustering: Clustering,
        picked: Indices,
        columns: Sequence[Any],
    ) -> None:
        X, self.fitted, self.taken, self.clustering = inputs.X, fitted, inputs.names, clustering
        if names := column_names(X):
            self.cells: Any = nw.from_native(X, eager_only=True)
        else:
            self.cells = to_matrix(X)
            names = first_fitting([inputs.names], self.cells.shape[1])
        self.places = locate(columns, names)
        if len(self.places) != 2:
            raise ValueError(f"columns must name two columns, not {len(self.places)}.")
        self.values = np.column_stack([self._column(j, names[j]) for j in self.places])
        self.points = self.values[picked]
        self.names = [plain_text(names[place]) for place in self.places]
        is_direct = not inputs.transformers and clustering.model.metric == "euclidean"
        own = list(clustering.names) if is_direct else []
        #: Where the centers have these columns, if they do.
        self.features = [own.index(names[j]) for j in self.places if names[j] in own]

    def _column(self, place: int, name: Any) -> Doubles:
        column = self.cells[:, place]
        if isinstance(column, nw.Series):
            if not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
                raise ValueError(f"Column {name!r} cannot be drawn: it holds no numbers.")
            column = column.cast(nw.Float64).to_numpy()
        return np.ravel(column.toarray() if sparse.issparse(column) else column).astype(float)

    def place_centers(self, centers: Floating, labels: Labels | None) -> Doubles:
        """Where centers lack these columns, they stand at the mean of their rows.

        Those that have no rows yet, as at the start of a fit, stand at their nearest row.
        """
        model, k = self.clustering.model, len(centers)
        if len(self.features) == 2:
            return np.asarray(model.preparation.undo(centers), np.float64)[:, self.features]
        if labels is None:
            return self.values[[self._nearest_row(center) for center in centers]]
        is_known = np.isfinite(self.values)
        sums = [
            np.bincount(labels, np.where(*pair, 0), k)
            for pair in zip(is_known.T, self.values.T, strict=True)
        ]
        counts = [np.bincount(labels, flags, k) for flags in is_known.T]
        with np.errstate(invalid="ignore"):
            return np.divide(sums, counts).T

    def _nearest_row(self, point: Floating) -> int:
        model = self.clustering.model
        rows = Rows(model.prepare(self.clustering.matrix), spherical=model.metric == "cosine")
        return int(rows.sq_dists_from(point.astype(np.float64)).argmin())

    def predict(self, points: Doubles) -> Labels:
        """With the other columns as in the row that is nearest the middle."""
        sizes = np.bincount(
            self.clustering.labels, minlength=len(self.clustering.model.centers)
        )
        middle = self._nearest_row(np.average(self.clustering.model.centers, 0, sizes))
        labels = []
        for part in np.array_split(points, 1 + len(points) * self.cells.shape[1] // (1 << 22)):
            rows = self.cells[np.full(len(part), middle)]
            if isinstance(rows, nw.DataFrame):
                names = [rows.columns[place] for place in self.places]
                new = (
                    nw.new_series(n, v, backend=rows.implementation)
                    for n, v in zip(names, part.T, strict=True)
                )
                rows = nw.maybe_reset_index(rows).with_columns(*new).to_native()
            else:
                rows = rows.toarray() if sparse.issparse(rows) else rows
                rows = rows.astype(np.result_type(rows, np.float32))
                rows[:, self.places] = part
            inputs = Inputs.of(self.fitted, rows, self.taken)
            labels.append(self.clustering.model.predict(inputs.transformed()))
        return np.concatenate(labels)
