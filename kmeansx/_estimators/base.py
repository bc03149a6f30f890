"""What the estimators share: scikit-learn's protocol, over settings and a model."""

from __future__ import annotations

import os
from typing import Any, ClassVar, Self, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from kmeansx._input import frames, reading
from kmeansx._input.arrays import to_matrix
from kmeansx._input.parameters import check_parameters
from kmeansx._input.sparse import issparse
from kmeansx._input.tensors import is_tensor, viewed
from kmeansx._model import file
from kmeansx._model.dataset import Dataset, open_dataset
from kmeansx._model.fitting import fit
from kmeansx._model.model import DEFAULT_RESOURCES, SCALING, Fit, Model, Resources, has_scaling
from kmeansx._model.numbering import find_order, renumbered
from kmeansx._model.settings import RULES, Settings
from kmeansx._public import public
from kmeansx._typing import Data, Floating, Labels


class BaseKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    #: The public class that this one is, or extends.
    _kind: ClassVar[str]
    #: For a pickle that holds none, and a subclass that sets only scikit-learn's parameters.
    metric: str = "euclidean"

    cluster_centers_: Floating
    labels_: Labels
    inertia_: float
    n_features_in_: int

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts; by default once.

        Returns
        -------
        self : estimator
            The model, now fitted.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> model = KMeans(2, random_state=0).fit([[1], [2], [10], [11]])
        >>> model.cluster_centers_.tolist()
        [[10.5], [1.5]]
        """
        settings = self._settings()
        return self._publish(fit(self._open(X, sample_weight, settings), settings))

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Fit to X, and return the label of each of its rows.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts; by default once.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The model's `labels_`.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> KMeans(2, random_state=0).fit_predict([[1], [2], [10], [11]]).tolist()
        [1, 1, 0, 0]
        """
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Floating:
        """Fit to X, and return the distance from each of its rows to each center.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts; by default once.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_clusters)
            As from `transform`.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> KMeans(2, init=[[0], [9]]).fit_transform([[1], [3], [10]]).round(1).tolist()
        [[1.0, 9.0], [1.0, 7.0], [8.0, 0.0]]
        """
        self.fit(X, sample_weight=sample_weight)
        return self._model().transform(X, self._resources())

    def predict(self, X: Data) -> Labels:
        """Give each row the number of its nearest center; the lowest number on ties.

        `BisectingKMeans` walks down its tree instead, and takes the nearer side of each
        split. That can end at another center than the nearest. A `KMeans` with size limits
        takes its `prices_` off the squared distances.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Each row's cluster, as int32.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> model = KMeans(2, init=[[0], [9]]).fit([[1], [3], [10]])
        >>> model.predict([[0], [20]]).tolist()
        [0, 1]
        """
        return self._model().predict(self._checked(X), self._resources())

    def nearest(self, X: Data, n: int = 1) -> tuple[Floating, Labels]:
        """Find each row's `n` nearest centers, exactly, without the distances to all others.

        The nearest comes first, and the lowest number on ties. `BisectingKMeans` does not
        use its tree for this, so its first can differ from the label that `predict` gives.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
        n : int, default=1
            How many centers to find for each row; at most all of them.

        Returns
        -------
        distances : ndarray of shape (n_samples, n)
            The distances to those centers, in the units and dtype of `transform`.
        indices : ndarray of shape (n_samples, n)
            Their numbers, as int32.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> model = KMeans(3, init=[[0], [9], [20]]).fit([[1], [3], [10], [20]])
        >>> distances, indices = model.nearest([[5], [19]], n=2)
        >>> distances.tolist(), indices.tolist()
        ([[3.0, 5.0], [1.0, 9.0]], [[0, 1], [2, 1]])
        """
        return self._model().nearest(self._checked(X), n, self._resources())

    def transform(self, X: Data) -> Floating:
        """Measure the distance from each row to each center.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_clusters)
            Float32 if X and the centers both are, and otherwise float64.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> model = KMeans(2, init=[[0], [9]]).fit([[1], [3], [10]])
        >>> model.transform([[5]]).round(1).tolist()
        [[3.0, 5.0]]
        """
        return self._model().transform(self._checked(X), self._resources())

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Measure how well the centers fit X. Higher is better.

        Parameters
        ----------
        X : array-like, sparse matrix or files, of shape (n_samples, n_features)
            The rows. Files are a path, a glob pattern, a list of paths, or `Files`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts; by default once.

        Returns
        -------
        score : float
            Minus the weighted sum of squared distances to the nearest centers; under size
            limits, to those that `predict` gives.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> model = KMeans(2, init=[[0], [9]]).fit([[1], [3], [10]])
        >>> model.score([[5], [11]])
        -10.0
        """
        return self._model().score(self._checked(X), sample_weight, self._resources())

    def save(self, path: str | os.PathLike[str], *, labels: bool = True) -> None:
        """Write the fitted model to an .npz file, for `kmeansx.load`.

        Parameters
        ----------
        path : str or path
            The file to write. It appears whole or not at all.
        labels : bool, default=True
            Whether to store `labels_`, which takes four bytes a row.

        Examples
        --------
        >>> import kmeansx
        >>> kmeansx.KMeans(2).fit([[1], [3], [10]]).save("model.npz")
        >>> kmeansx.load("model.npz").inertia_
        2.0
        """
        check_is_fitted(self)
        state = {"metric": self.metric} | cast(file.State, self.__getstate__())
        file.save(path, self._kind, state, labels)

    def reorder(self, by: Any) -> Self:
        """Renumber the clusters, in place. Each keeps its rows.

        The centers, `labels_`, `predict` and all that has an entry for each cluster follow,
        such as size limits and an array `init`. Ties keep their order.

        Parameters
        ----------
        by : "size", str, int, estimator or array-like
            - ``"size"``: the cluster with the most rows becomes 0.
            - A column, by its name or position: the center that is lowest in it becomes 0.
            - A fitted k-means model, or a `Pipeline` that ends in one: each cluster gets the
              number of its counterpart, in the pairing with the least summed squared distance
              between centers. Clusters without one take the numbers that are left.
            - A value for each cluster, in their order or by a Series' index: the lowest
              becomes 0.

        Returns
        -------
        self : estimator
            The model.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> X = [[1], [2], [3], [10], [11]]
        >>> model = KMeans(2, init=[[9], [0]]).fit(X).reorder("size")
        >>> model.labels_.tolist()
        [0, 0, 0, 1, 1]
        >>> KMeans(2).fit([[12], [0]]).reorder(model).labels_.tolist()
        [1, 0]
        """
        from kmeansx._estimators.foreign import model_of  # pipelines are slow to import

        model = self._model()
        by = model_of(by) if hasattr(by, "predict") else by
        self.__dict__.update(renumbered(model, vars(self), find_order(model, vars(self), by)))
        return self

    def to_sklearn(self) -> Any:
        """Convert to scikit-learn's class of the same name, without fitting again.

        The result predicts the same labels, but for scikit-learn's rounding of close calls,
        and needs no kmeansx. Settings that only steer a fit, such as `refine`, are dropped.

        Returns
        -------
        model : estimator or Pipeline
            A pipeline if rows need steps before it: filling, scaling, unit length for cosine,
            or centering, where scikit-learn would mislabel rows that lie far from 0.

        Raises
        ------
        ValueError
            For size limits that bind, which scikit-learn cannot express.

        Examples
        --------
        >>> from kmeansx import KMeans
        >>> theirs = KMeans(2, init=[[0], [9]]).fit([[1], [3], [10]]).to_sklearn()
        >>> theirs.predict([[0], [20]]).tolist()
        [0, 1]
        """
        from kmeansx._estimators.sklearn_models.writing import to_sklearn  # slow to import

        return to_sklearn(self._kind, self._model(), vars(self))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if file.lowest_version(self._kind, self.__dict__) == 1:
            return super().__reduce_ex__(protocol)
        return _needs_kmeansx_0_2, (type(self),), self.__getstate__()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    @property
    def _n_features_out(self) -> int:
        return int(vars(self).get("_n_features_out") or len(self.cluster_centers_))

    @_n_features_out.setter
    def _n_features_out(self, count: int) -> None:
        """Subclasses written for scikit-learn assign it."""
        self.__dict__["_n_features_out"] = count

    def _settings(self) -> Settings:
        values: dict[str, Any] = {name: getattr(self, name) for name in RULES[self._kind]}
        check_parameters(type(self).__name__, RULES[self._kind], values)
        return Settings(self._kind, **values)

    def _open(self, X: Data, sample_weight: Any, settings: Settings) -> Dataset:
        dataset = open_dataset(X, sample_weight, settings)
        if len({isinstance(name, str) for name in dataset.columns}) > 1:
            validate_data(self, X, skip_check_array=True)  # which refuses such names
        return dataset

    def _publish(self, found: Fit) -> Self:
        """Nothing is left of an earlier fit."""
        stale = dict.fromkeys(SCALING if has_scaling(vars(self)) else ())
        for name, value in (stale | found.attributes()).items():
            if value is None:
                self.__dict__.pop(name, None)
            else:
                setattr(self, name, value)
        return self

    def _model(self) -> Model:
        """Made anew for each call, since users may change the attributes."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if self.metric not in ("euclidean", "cosine"):
            self._settings()  # which refuses it; there may have been no fit
        return Model.of(self.cluster_centers_, self.metric, vars(self))

    def _resources(self) -> Resources:
        return DEFAULT_RESOURCES

    def _checked(self, X: Data) -> Data:
        """New rows, after scikit-learn's checks of their columns' number and names."""
        width, names = vars(self).get("n_features_in_"), vars(self).get("feature_names_in_")
        is_array = (type(X) is np.ndarray or issparse(X)) and X.shape[1:] == (width,)
        if is_array and (names is None or frames.are_of_one_vector(names)):
            return X
        if is_tensor(X):
            return self._checked(viewed(X, "X"))
        if not (reading.is_files(X) or frames.vector_columns(X)):  # those go by name
            if not hasattr(X, "columns") and getattr(X, "ndim", None) != 2:
                return self._checked(to_matrix(X, self._kind))
            validate_data(self, X, reset=False, skip_check_array=True)
        return X


@public
def _needs_kmeansx_0_2(kind: type[BaseKMeans]) -> BaseKMeans:
    """Pickles name this where kmeansx 0.1.0 would misread them, so that it cannot load them."""
    return kind.__new__(kind)
