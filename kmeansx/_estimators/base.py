"""What the estimators share: input checks, starts, and the methods of a fitted model."""

import os
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from kmeansx._engine.rows import Rows
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._estimators.parameters import Rules, check_parameters
from kmeansx._estimators.validation import (
    naming_bad_values,
    standardized,
    to_centers,
    to_matrix,
    to_weights,
)
from kmeansx._typing import Data, Doubles, Floating, Labels, Matrix, Tick

Init: TypeAlias = str | ArrayLike | Callable[..., ArrayLike]


def check_enough_rows(n_samples: int, n_clusters: int) -> None:
    if n_samples < n_clusters:
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={n_clusters}.")


def checked_rows(X: Matrix, sample_weight: ArrayLike | None, spherical: bool = False) -> Rows:
    """Rows to train on, with all their values checked."""
    with naming_bad_values(X):
        rows = Rows(X, to_weights(sample_weight, X.shape[0]), spherical=spherical)
        rows.summary.check_scale()
    return rows


class BaseKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    _rules: ClassVar[Rules]

    n_clusters: int
    init: Init
    n_init: int | str
    cluster_centers_: Floating
    labels_: Labels
    inertia_: float
    n_features_in_: int
    offset_: Doubles
    scale_: Doubles

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Fit to X, and return the label of each of its rows."""
        labels: Labels = self.fit(X, sample_weight=sample_weight).labels_
        return labels

    def fit_transform(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Floating:
        """Fit to X, and return the distance from each of its rows to each center."""
        self.fit(X, sample_weight=sample_weight)
        return self._distances(X)

    def predict(self, X: Data) -> Labels:
        """The nearest center to each row; the lowest index on ties."""
        X, centers = self._new_input(X)
        with naming_bad_values(X):
            return Rows(X, spherical=self._spherical).nearest(centers)

    def transform(self, X: Data) -> Floating:
        """The distance from each row to each center.

        It is float32 if X and the centers both are, and otherwise float64.
        """
        return self._distances(X)

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of squared distances to the nearest centers."""
        X, centers = self._new_input(X)
        with naming_bad_values(X):
            rows = Rows(X, to_weights(sample_weight, X.shape[0]), spherical=self._spherical)
            return -rows.inertia(centers, rows.nearest(centers))

    def save(self, path: str | os.PathLike[str], *, labels: bool = True) -> None:
        """Write the fitted model to an .npz file, for `kmeansx.load`.

        The file appears whole or not at all. ``labels=False`` leaves `labels_` out.
        """
        from kmeansx._estimators.model_file import save  # which imports this module

        check_is_fitted(self)
        save(self, path, labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    @property
    def _spherical(self) -> bool:
        return False

    def _distances(self, X: Data) -> Floating:
        X, centers = self._new_input(X)
        both_float32 = X.dtype == np.asarray(self.cluster_centers_).dtype == np.float32
        with naming_bad_values(X):
            rows = Rows(X, spherical=self._spherical)
            return rows.distances(centers, np.float32 if both_float32 else np.float64)

    def _check_parameters(self) -> None:
        values = {name: getattr(self, name) for name in self._rules}
        check_parameters(type(self).__name__, self._rules, values)

    def _note_features(self, X: Data, n_features: int, reset: bool) -> None:
        """Store, or check, the number and names of the columns."""
        is_plain = type(X) is np.ndarray and not hasattr(self, "feature_names_in_")
        if is_plain and reset:
            self.n_features_in_ = n_features
        elif not is_plain or n_features != getattr(self, "n_features_in_", None):
            validate_data(self, X, reset=reset, skip_check_array=True)

    def _new_input(self, X: Data) -> tuple[Matrix, Doubles]:
        """X for a fitted model, and the centers, which users may have replaced."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        matrix = to_matrix(X, self)
        self._note_features(X, matrix.shape[1], reset=False)
        centers = to_centers(self.cluster_centers_, "cluster_centers_")
        if centers.shape[1] != matrix.shape[1] or not len(centers):
            raise ValueError(
                f"X has {matrix.shape[1]} features, but cluster_centers_ has shape "
                f"{centers.shape}."
            )
        if "scale_" in self.__dict__:
            matrix = standardized(matrix, self.offset_, self.scale_)
        return matrix, centers

    def _count_starts(self, default: int) -> int:
        """Resolve `n_init`; "auto" means `default` for the strategies that vary most."""
        is_array = not isinstance(self.init, str) and not callable(self.init)
        if isinstance(self.n_init, str):
            return 1 if is_array or self.init in ("k-means++", "k-means||") else default
        if is_array and self.n_init != 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=3,
            )
        return 1 if is_array else int(self.n_init)

    def _draw_start(
        self, rows: Rows, k: int, random: RandomState, tick: Tick | None = None
    ) -> Doubles:
        """Initial centers, rounded to the dtype of the result."""
        init = self.init
        if isinstance(init, str):
            start = STRATEGIES[init](rows, int(k), random, tick)
        else:
            if callable(init):
                init = init(
                    read_only(rows.X.astype(rows.dtype, copy=False)),
                    k,
                    random_state=random,
                )
            start = to_centers(init, "init")
            check_start_shape(start, k, rows.shape[1])
        return fit_start(start, rows.dtype, rows.spherical)


def fit_start(start: Doubles, dtype: type, spherical: bool) -> Doubles:
    """A start as the driver takes it: of unit length for cosine, and rounded."""
    if spherical:
        start = Rows(start, spherical=True).take(np.arange(len(start)))
    if dtype is np.float32:
        with np.errstate(over="ignore"):
            return to_centers(start.astype(np.float32), "init")
    return start


def read_only(X: Matrix) -> Matrix:
    """What a callable `init` sees: it cannot change the user's X."""
    if not isinstance(X, np.ndarray):
        return X.copy()
    view = X.view()
    view.flags.writeable = False
    return view


def check_start_shape(start: Any, k: int, n_features: int) -> None:
    problem = f"The shape of the initial centers {start.shape} does not match the number"
    if start.shape[0] != k:
        raise ValueError(f"{problem} of clusters {k}.")
    if start.shape[1] != n_features:
        raise ValueError(f"{problem} of features of the data {n_features}.")
