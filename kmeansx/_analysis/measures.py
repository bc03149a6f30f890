"""A user's table as numbers that have a mean: values, times, and flags for categories."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import first_fitting
from kmeansx._extras import require
from kmeansx._files.identifiers import is_id_name
from kmeansx._input.arrays import to_matrix
from kmeansx._input.frames import as_frame, column_names
from kmeansx._input.tensors import viewed
from kmeansx._typing import Data, Indices, Matrix

require("pandas", "report", "Describing clusters")

import pandas as pd  # noqa: E402

#: A column's rarer values are pooled.
MAX_LEVELS = 200
OTHER, MISSING = "(other)", "(missing)"
#: What pandas calls columns of Python objects that are numbers.
NUMBERS = "integer", "floating", "mixed-integer-float", "decimal"
ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d\S*)?"


class Measure(NamedTuple):
    """A column of numbers or times, or the share of one value of any other column."""

    column: Any
    level: Any = None
    origin: Any = None  # times are in seconds from it

    @property
    def title(self) -> str:
        return str(self.column) if self.level is None else f"{self.column} = {self.level}"

    def in_own_units(self, values: Any) -> Any:
        return values if self.origin is None else self.origin + to_durations(values)


def to_durations(seconds: Any) -> Any:
    """In microseconds, which span all the years from 1 to 9999."""
    durations = np.round(np.multiply(seconds, 1e6)).astype("m8[us]")
    return pd.TimedeltaIndex(durations) if np.ndim(durations) else pd.Timedelta(durations)


class Measured(NamedTuple):
    measures: list[Measure]
    values: Matrix  # a column for each


class Columns(NamedTuple):
    """X, as a pandas frame or as a matrix."""

    cells: Any
    names: Sequence[Any]
    clustered: Sequence[Any]  # the names of those that the model, or its pipeline, takes

    @classmethod
    def of(cls, X: Data, clustered: Sequence[Any]) -> Columns:
        X = as_frame(viewed(X, "X"))
        if column_names(X):
            frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
            if repeated := list(frame.columns[frame.columns.duplicated()]):
                raise ValueError(f"X has several columns named {repeated[0]!r}.")
            return cls(frame, list(frame.columns), clustered)
        is_array = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
        cells = to_matrix(X) if is_array or sparse.issparse(X) else pd.DataFrame(X)
        names = first_fitting([clustered], cells.shape[1])
        if isinstance(cells, pd.DataFrame):
            cells = cells.set_axis(names, axis=1).infer_objects()
        return cls(cells, names, names)

    def measured(self, clustering: Clustering) -> Iterator[Measured]:
        """Free text and vectors have no mean. With nothing else, the model's columns serve."""
        if not isinstance(self.cells, pd.DataFrame):
            yield Measured(list(map(Measure, self.names)), self.cells)
            return
        clustered, is_empty = set(self.clustered), True
        for name, column in self.cells.items():
            is_id = is_id_name(str(name)) and not is_category(column)
            if found := measure_column(name, column, is_id and name not in clustered):
                is_empty = False
                yield found
        if is_empty:
            yield Measured(list(map(Measure, clustering.names)), clustering.matrix)

    def rows(self, picked: Indices) -> Any:
        """As a frame, with their own index or else their positions."""
        if isinstance(self.cells, pd.DataFrame):
            return self.cells.iloc[picked]
        rows = self.cells[picked]
        return pd.DataFrame(
            rows.toarray() if sparse.issparse(rows) else rows, picked, self.names
        )


def is_category(column: Any) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def plain(column: Any) -> Any:
    """In NumPy's types where it holds numbers or dates in another form."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.array.__arrow_array__().to_pandas(date_as_object=False)
    kind = pd.api.types.infer_dtype(column)
    if column.dtype == object and kind in NUMBERS:
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    if kind == "date":
        return pd.Series(column.to_numpy(object, na_value=None).astype("M8[us]"))
    if kind == "string" and column.dropna().head(100).str.fullmatch(ISO_DATE).all():
        dates = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
        return dates.dt.tz_localize(None) if dates.count() == column.count() else column
    return column


def measure_column(name: Any, column: Any, is_id: bool) -> Measured | None:
    if (column := plain(column)).dtype.kind in "mM":
        column = column.dt.as_unit("us")
        origin = column.min() if column.dtype.kind == "M" else pd.Timedelta(0).as_unit("us")
        seconds = (column - origin).to_numpy() / np.timedelta64(1, "s")
        return Measured([Measure(name, origin=origin)], seconds) if column.count() else None
    if column.dtype.kind in "iuf" and not is_id:
        return Measured([Measure(name)], column.to_numpy(float, na_value=np.nan))
    return measure_levels(name, column)


def measure_levels(name: Any, column: Any) -> Measured | None:
    """None where values hardly repeat, as with names and identifiers, or are lists."""
    try:
        codes, levels = pd.factorize(column, sort=is_category(column))
    except TypeError, NotImplementedError:
        return None
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    if not len(levels) or (2 * len(levels) > counts.sum() + 2 and not is_category(column)):
        return None
    kept = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    kept = np.sort(kept) if is_category(column) and column.cat.ordered else kept
    names = [*levels[kept].tolist(), *[OTHER] * (len(kept) < len(levels))]
    places = np.full(len(levels) + 1, len(kept))
    places[kept], places[-1] = np.arange(len(kept)), len(names)
    names += [MISSING] * bool(codes.min() < 0)
    n = len(codes)
    flags = sparse.csr_array((np.ones(n), places[codes], np.arange(n + 1)), (n, len(names)))
    return Measured([Measure(name, level) for level in names], flags)
