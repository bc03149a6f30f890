"""A user's rows beside a fitted model, which may be the end of a pipeline."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from kmeansx._estimators.foreign import all_steps, model_of, split_pipeline
from kmeansx._files.table import listed
from kmeansx._input import frames
from kmeansx._input.centers import output_dtype
from kmeansx._input.reading import refuse_files
from kmeansx._model.model import Model
from kmeansx._model.preparation import NO_PREPARATION
from kmeansx._typing import Data, Doubles, Indices, Labels, Matrix

#: Rows are measured about this many values at a time, as preparing them makes a copy.
BLOCK_VALUES = 1 << 22

type Names = Sequence[Any] | None


class Clustering(NamedTuple):
    model: Model  # with its centers as an array
    matrix: Matrix  # the rows as the model gets them, after a pipeline's other steps
    labels: Labels
    names: Sequence[Any]  # of the matrix's columns

    @classmethod
    def of(cls, fitted: Any, X: Data, feature_names: Names = None) -> Clustering:
        model, (transformers, estimator) = drawn_model(fitted), split_pipeline(fitted)
        rows, names = own_columns(fitted, X, feature_names)
        rows = transformed(transformers, rows)
        labels = np.asarray(estimator.predict(rows))
        matrix = model._replace(preparation=NO_PREPARATION).prepare(rows)
        made = names_after(transformers, names), model.names
        found = cls(model, matrix, labels, first_fitting(made, matrix.shape[1]))
        return found if model.prices is None else found.within_limits(estimator)

    def within_limits(self, estimator: Any) -> Clustering:
        """`predict` cannot part tied rows. The inertia tells if these are the fit's own."""
        labels = np.asarray(getattr(estimator, "labels_", ()))
        if labels.shape != self.labels.shape or labels.min() < 0:
            return self
        own = self._replace(labels=labels)
        inertia = float(np.square(own.distances()).sum())
        return own if math.isclose(inertia, estimator.inertia_, rel_tol=1e-6) else self

    def distances(self) -> Doubles:
        """From each row to its center."""
        n = len(self.labels)
        size = 1 + BLOCK_VALUES * n // max(self.matrix.size, 1)
        spans = (slice(first, first + size) for first in range(0, n, size))
        parts = [self.model.own_distances(self.matrix[s], self.labels[s]) for s in spans]
        return np.concatenate(parts, dtype=np.float64)

    def subset(self, picked: Indices) -> Clustering:
        return self._replace(matrix=self.matrix[picked], labels=self.labels[picked])


def drawn_model(fitted: Any) -> Model:
    model = model_of(fitted)
    return model._replace(centers=model.checked_centers().astype(output_dtype(model.centers)))


def own_columns(fitted: Any, X: Data, feature_names: Names) -> tuple[Data, Names]:
    """Those of a frame that the model or pipeline was fitted to, and their names."""
    refuse_files(X)
    transformers, estimator = split_pipeline(fitted)
    first, columns = [*transformers, estimator][0], frames.column_names(X)
    known, d = getattr(first, "feature_names_in_", None), getattr(first, "n_features_in_", None)
    if feature_names is not None and d not in (None, len(feature_names)):
        raise ValueError(f"X has {d} features, but feature_names has {len(feature_names)}.")
    if known is not None and list(known) != columns and {*known} <= {*columns}:
        X, columns = nw.from_native(X, eager_only=True)[:, list(known)].to_native(), list(known)
    elif known is None and d and columns and not frames.vector_columns(X):
        X, columns = unnamed_columns(X, d, feature_names)
    return X, (columns or known) if feature_names is None else feature_names


def clustered_columns(fitted: Any, X: Data, feature_names: Names) -> Names:
    """The names of `own_columns`, less those that a `ColumnTransformer` drops."""
    names, first = own_columns(fitted, X, feature_names)[1], all_steps(fitted)[0]
    if names is None or not frames.column_names(X):
        return names
    dropped = {
        names[column] if isinstance(column, int) else column
        for _, transformer, columns in getattr(first, "transformers_", ())
        if transformer == "drop" and isinstance(columns, list)
        for column in columns
    }
    return [name for name in names if name not in dropped]


def unnamed_columns(X: Data, d: int, feature_names: Names) -> tuple[Data, list[Any]]:
    """Those that are named, or else all, or else the numbers: whichever are d."""
    frame = nw.from_native(X, eager_only=True)
    numeric = [name for name, dtype in frame.schema.items() if dtype.is_numeric()]
    for names in [] if feature_names is None else list(feature_names), frame.columns, numeric:
        if len(names) == d and {*names} <= {*frame.columns}:
            return frame[:, list(map(frame.columns.index, names))].to_numpy(), names
    raise ValueError(
        f"The model was fitted to {d} columns without names, and X has "
        f"{listed(list(map(str, frame.columns)))}. Say which they are: feature_names=[...]."
    )


def transformed(transformers: Sequence[Any], rows: Data) -> Data:
    for transformer in transformers:
        rows = transformer.transform(rows)
    return rows


def names_after(transformers: Sequence[Any], names: Names) -> Names:
    """None if a step does not name what it makes."""
    with suppress(AttributeError, ValueError):
        for transformer in transformers:
            is_told = hasattr(transformer, "feature_names_in_")
            names = transformer.get_feature_names_out(None if is_told else names)
        return names
    return None


def first_fitting(choices: Sequence[Names], d: int) -> list[Any]:
    fitting = (list(names) for names in choices if names is not None and len(names) == d)
    return next(fitting, None) or [f"feature {index}" for index in range(d)]
