"""A user's rows beside a fitted model, which may be the end of a pipeline."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kmeansx._analysis.inputs import Inputs, first_fitting
from kmeansx._estimators.foreign import model_of, split_pipeline
from kmeansx._estimators.sklearn_models import THEIRS
from kmeansx._estimators.sklearn_models.reading import from_sklearn
from kmeansx._input.centers import output_dtype
from kmeansx._model.model import Model
from kmeansx._model.preparation import NO_PREPARATION
from kmeansx._typing import Doubles, Indices, Labels, Matrix

#: Rows are measured about this many values at a time, as preparing them makes a copy.
BLOCK_VALUES = 1 << 22


class Clustering(NamedTuple):
    model: Model  # with its centers as an array
    matrix: Matrix  # the rows as the model gets them, after a pipeline's other steps
    labels: Labels
    names: Sequence[Any]  # of the matrix's columns

    @classmethod
    def of(cls, fitted: Any, inputs: Inputs) -> Clustering:
        estimator = split_pipeline(fitted)[1]
        if type(estimator) in THEIRS.values():  # which takes only the dtype of its fit
            estimator = from_sklearn(estimator)
        model, rows = drawn_model(estimator), inputs.transformed()
        labels = np.asarray(estimator.predict(rows))
        matrix = model._replace(preparation=NO_PREPARATION).prepare(rows)
        names = first_fitting([inputs.transformed_names(), model.names], matrix.shape[1])
        found = cls(model, matrix, labels, names)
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
