"""``kmeansx fit --report``. It reads the files again, for the columns that the fit left out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.measures import Columns
from kmeansx._command.options import Options
from kmeansx._files.arrow import rows_of
from kmeansx._files.cells import read_numbers
from kmeansx._files.identifiers import is_id_name
from kmeansx._files.selection import Selection
from kmeansx._files.table import Column
from kmeansx._files.text import TextTable
from kmeansx._input import reading
from kmeansx._model.model import Fit, Model
from kmeansx._report.findings import find
from kmeansx._typing import Doubles, Indices
from kmeansx._words import listed

#: A sample has about this many rows at most, and this many cells.
MAX_ROWS, MAX_CELLS = 200_000, 1_000_000
#: Small clusters give about this many rows, if that at most doubles the sample.
ROWS_PER_CLUSTER = 200


def write(path: Path, fit: Fit, selection: Selection, sizes: Indices, options: Options) -> None:
    n, model = int(sizes.sum()), fit.model
    width = len(selection.features) + len(selection.tables[0].columns) - len(selection.columns)
    most = min(MAX_ROWS, 1 + MAX_CELLS // width)
    least = min(ROWS_PER_CLUSTER, 1 + most // len(sizes))
    chances = np.maximum(most / n, least / sizes.clip(1)).clip(max=1)
    frame, matrix, labels, weights = read_sample(model, selection, chances, options)
    notes = [f"Means, spreads and shares are weighted by {name}." for name in selection.weight]
    if len(frame) == n:
        labels = np.asarray(fit.labels)  # which keep any size limits
    else:
        notes.append(f"Sizes count all rows. The rest is from a sample of {len(frame):,}.")
    clustering = Clustering(model, matrix, labels, selection.features)
    table = Columns.of(frame, selection.features)
    found = find(clustering, table, clustering.distances(), weights, notes, sizes)
    names = [table.path.name for table in selection.tables]
    found.to_html(path, title=f"Clusters of {listed(names, 2)}")


def read_sample(
    model: Model, selection: Selection, chances: Doubles, options: Options
) -> tuple[Any, Any, Any, Any]:
    """Each row comes with its cluster's chance, and a weight that makes up for it."""
    random, first, parts = np.random.default_rng(0), 1, []
    for number, table in enumerate(selection.tables):
        others = selection.other_columns(number, options.exclude)
        part = selection.of_table(number, [column.name for column in others])
        for batch in reading.read(part, options.progress):
            rows, first = first + np.flatnonzero(batch.good), first + len(batch.good)
            if not len(rows):
                continue
            labels = model.predict(batch.values)
            is_picked = random.random(len(rows)) < chances[labels]
            matrix, labels = batch.values[is_picked], labels[is_picked]
            given = 1 if batch.weights is None else batch.weights[is_picked]
            weights = given / chances[labels]
            flags = reading.with_gaps(is_picked, batch.good, False)
            cells = {
                column.name: to_series(rows_of(ids, flags), column, table)
                for column, ids in zip(others, batch.ids, strict=True)
            }
            own = pd.DataFrame(matrix, columns=selection.features)
            frame = pd.concat([pd.DataFrame(cells), own], axis=1).set_axis(rows[is_picked])
            parts.append((frame, matrix, labels, weights))
    frames, *arrays = zip(*parts, strict=True)
    frame = pd.concat(frames)
    places = {name: j for j, c in enumerate(selection.tables[0].columns) for name in c.features}
    order = sorted(frame.columns, key=lambda name: places.get(name, len(places)))
    matrix, labels, weights = map(np.concatenate, arrays)
    return frame[order], matrix, labels, weights


def to_series(cells: Any, column: Column, table: Any) -> Any:
    """A text file gives every cell as text."""
    if not isinstance(table, TextTable) or not len(cells):
        return cells.to_pandas()
    if column.dtype is not None and not column.unfit and not is_id_name(column.name):
        return pd.Series(read_numbers(cells, table.style))
    texts = cells.to_pandas().str.strip()
    return texts.mask(texts == "")  # NA may be a country
