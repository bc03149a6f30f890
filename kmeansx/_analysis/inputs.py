"""Which of a user's columns a model or pipeline takes, and what its steps make of them."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw

from kmeansx._estimators.foreign import split_pipeline
from kmeansx._input import frames
from kmeansx._input.reading import refuse_files
from kmeansx._typing import Data
from kmeansx._warnings import warn
from kmeansx._words import listed

type Names = Sequence[Any] | None


class Inputs(NamedTuple):
    X: Data
    rows: Data  # the columns of X that the first step was fitted to
    names: Names  # of those
    transformers: Sequence[Any]

    @classmethod
    def of(cls, fitted: Any, X: Data, feature_names: Names = None) -> Inputs:
        refuse_files(X)
        if nw.dependencies.is_dask_dataframe(X) or nw.dependencies.is_polars_lazyframe(X):
            raise TypeError("X must be in memory: compute or collect it, or a sample of it.")
        transformers, estimator = split_pipeline(fitted)
        first, rows, columns = [*transformers, estimator][0], X, frames.column_names(X)
        known, d = (
            getattr(first, name, None) for name in ("feature_names_in_", "n_features_in_")
        )
        if feature_names is not None and d not in (None, len(feature_names)):
            raise ValueError(f"X has {d} features, but feature_names has {len(feature_names)}.")
        if known is not None and list(known) != columns and {*known} <= {*columns}:
            columns = list(known)
            rows = nw.from_native(X, eager_only=True)[:, columns].to_native()
        elif known is None and d and columns and not frames.vector_columns(X):
            rows, columns = unnamed_columns(X, d, feature_names)
        names = (columns or known) if feature_names is None else feature_names
        return cls(X, rows, names, transformers)

    @property
    def clustered(self) -> Sequence[Any]:
        """The names, less those that a `ColumnTransformer` drops."""
        names = [] if self.names is None else self.names
        parts = getattr(self.transformers[0], "transformers_", ()) if self.transformers else ()
        dropped = {
            names[column] if isinstance(column, int) else column
            for _, transformer, columns in (parts if len(names) else ())
            if transformer == "drop" and isinstance(columns, list)
            for column in columns
        }
        return [name for name in names if name not in dropped]

    def transformed(self, method: str = "transform") -> Data:
        rows = copy.deepcopy(self.rows) if self.transformers else self.rows  # they may write
        for transformer in self.transformers:
            rows = getattr(transformer, method)(rows)
        return rows

    def transformed_names(self) -> Names:
        """None if a step does not name what it makes."""
        names = self.names
        with suppress(AttributeError, ValueError):
            for transformer in self.transformers:
                is_told = hasattr(transformer, "feature_names_in_")
                names = transformer.get_feature_names_out(None if is_told else names)
            return names
        return None


def unnamed_columns(X: Data, d: int, feature_names: Names) -> tuple[Data, list[Any]]:
    """Those that are named, or else all, or else the numbers: whichever are d."""
    frame = nw.from_native(X, eager_only=True)
    numeric = [name for name, dtype in frame.schema.items() if dtype.is_numeric()]
    for names in [] if feature_names is None else list(feature_names), frame.columns, numeric:
        if len(names) == d and {*names} <= {*frame.columns}:
            if feature_names is None and isinstance(names[0], str):
                warn(
                    f"The model was fitted without column names, and is given {listed(names)} "
                    "in that order. To choose others, pass feature_names=[...]."
                )
            return frame[:, list(map(frame.columns.index, names))].to_numpy(), names
    raise ValueError(
        f"The model was fitted to {d} columns without names, and X has "
        f"{listed(list(map(str, frame.columns)))}. Say which they are: feature_names=[...]."
    )


def first_fitting(choices: Sequence[Names], d: int) -> list[Any]:
    fitting = (list(names) for names in choices if names is not None and len(names) == d)
    return next(fitting, None) or [f"feature {index}" for index in range(d)]
