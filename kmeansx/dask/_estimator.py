"""KMeans for Dask collections."""

from __future__ import annotations

from functools import partialmethod
from typing import Any

from dask.base import is_dask_collection

from kmeansx._estimators import kmeans as local
from kmeansx._input import reading
from kmeansx._model.dataset import Dataset
from kmeansx._model.settings import Settings
from kmeansx._typing import Data
from kmeansx.dask import _lazy
from kmeansx.dask._dataset import DaskDataset
from kmeansx.dask._inputs import stand_in, whole_rows


class LazyTransforms:
    """scikit-learn wraps the transforms that an estimator's own class defines, and under
    ``set_output`` would gather their results. It leaves those of a mixin alone."""

    def transform(self: Any, X: Data) -> Any:
        """Measure the distance from each row to each center, lazily.

        Parameters
        ----------
        X : Dask array or DataFrame of shape (n_samples, n_features)
            The rows. Rows in memory are handled as by `kmeansx.KMeans`.

        Returns
        -------
        distances : Dask array or DataFrame of shape (n_samples, n_clusters)
            A DataFrame, with the index of X, if X is one.

        Examples
        --------
        >>> import dask.array as da
        >>> from kmeansx.dask import KMeans
        >>> X = da.from_array([[1], [3], [10]], chunks=2)
        >>> KMeans(2, init=[[0], [9]]).fit(X).transform(X).compute().round(1).tolist()
        [[1.0, 9.0], [1.0, 7.0], [8.0, 0.0]]
        """
        if not is_dask_collection(X):
            return local.KMeans.transform(self, X)
        return _lazy.transform(self._model(), self._lazy_rows(X), self.get_feature_names_out())

    def fit_transform(self: Any, X: Data, y: object = None, sample_weight: Any = None) -> Any:
        """Fit to X now, and return the lazy distances from its rows to each center.

        Parameters
        ----------
        X : Dask array or DataFrame of shape (n_samples, n_features)
            The rows. Rows in memory are handled as by `kmeansx.KMeans`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : Dask array or Series, array-like or float, default=None
            How many times each row counts; by default once.

        Returns
        -------
        distances : Dask array or DataFrame of shape (n_samples, n_clusters)
            As from `transform`.

        Examples
        --------
        >>> import dask.array as da
        >>> from kmeansx.dask import KMeans
        >>> X = da.from_array([[1], [3], [10]], chunks=2)
        >>> KMeans(2, random_state=0).fit_transform(X).chunks
        ((2, 1), (2,))
        """
        return self.fit(X, sample_weight=sample_weight).transform(X)


class KMeans(LazyTransforms, local.KMeans):
    """`kmeansx.KMeans` for a Dask array or DataFrame, on any Dask scheduler.

    The rows stay on the workers. The attributes and methods are the local ones, but:

    - `labels_`, `predict`, `nearest` and `transform` are lazy: arrays for an array, and for
      a DataFrame a Series or DataFrame with its index.
    - `sample_weight` may be a Dask array or Series in any chunks, a local array, or a number.
      After a merge or shuffle, it must be a Series from the same DataFrame as X.
    - Pickles and model files leave a lazy `labels_` out.
    - `fit` takes no paths. Open files with Dask, as in ``dask.dataframe.read_parquet``.

    Rows in memory are handled in this process, as by `kmeansx.KMeans`.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str or array, default="k-means||"
        ``"k-means||"``, ``"random"``, ``"uniform"`` or the centers. ``"k-means++"`` and a
        callable need the rows in one process, and are refused for a Dask collection.
    n_init, max_iter, tol, verbose, random_state, copy_x, algorithm, metric, progress : optional
        As for `kmeansx.KMeans`.
    refine, memory, scratch, size_min, size_max : optional
        Refused for a Dask collection.

    Examples
    --------
    >>> import dask.array as da
    >>> from kmeansx.dask import KMeans
    >>> X = da.from_array([[1], [2], [3], [10], [11], [12]], chunks=2)
    >>> KMeans(2, init=[[0], [5]]).fit(X).labels_.compute()
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    """

    __module__ = "kmeansx.dask"
    labels_: Any

    __init__ = partialmethod(local.KMeans.__init__, init="k-means||")

    def predict(self, X: Data) -> Any:
        """Give each row the number of its nearest center, lazily; the lowest on ties.

        Parameters
        ----------
        X : Dask array or DataFrame of shape (n_samples, n_features)
            The rows. Rows in memory are handled as by `kmeansx.KMeans`.

        Returns
        -------
        labels : Dask array or Series of shape (n_samples,)
            A Series, with the index of X, if X is a DataFrame.

        Examples
        --------
        >>> import dask.array as da
        >>> from kmeansx.dask import KMeans
        >>> X = da.from_array([[1], [3], [10]], chunks=2)
        >>> KMeans(2, init=[[0], [9]]).fit(X).predict(X).compute().tolist()
        [0, 0, 1]
        """
        if not is_dask_collection(X):
            return super().predict(X)
        return _lazy.predict(self._model(), self._lazy_rows(X))

    def nearest(self, X: Data, n: int = 1) -> tuple[Any, Any]:
        """Find each row's `n` nearest centers, lazily: the nearest first, the lowest on ties.

        Compute the two results together, and the search runs once.

        Parameters
        ----------
        X : Dask array or DataFrame of shape (n_samples, n_features)
            The rows. Rows in memory are handled as by `kmeansx.KMeans`.
        n : int, default=1
            How many centers to find for each row; at most all of them.

        Returns
        -------
        distances : Dask array or DataFrame of shape (n_samples, n)
            The distances to those centers. If X is a DataFrame, so are they: with its
            index, and the columns ``distance0``, ``distance1`` and so on.
        indices : Dask array or DataFrame of shape (n_samples, n)
            Their numbers. A DataFrame has the columns ``label0``, ``label1`` and so on.

        Examples
        --------
        >>> import dask
        >>> import dask.array as da
        >>> from kmeansx.dask import KMeans
        >>> X = da.from_array([[1], [3], [10]], chunks=2)
        >>> distances, indices = dask.compute(*KMeans(2, init=[[0], [9]]).fit(X).nearest(X))
        >>> distances.tolist(), indices.tolist()
        ([[1.0], [1.0], [0.0]], [[0], [0], [1]])
        """
        if not is_dask_collection(X):
            return super().nearest(X, n)
        return _lazy.nearest(self._model(), self._lazy_rows(X), n)

    def score(self, X: Data, y: object = None, sample_weight: Any = None) -> float:
        """Measure how well the centers fit X. Higher is better. This computes X at once.

        Parameters
        ----------
        X : Dask array or DataFrame of shape (n_samples, n_features)
            The rows. Rows in memory are handled as by `kmeansx.KMeans`.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : Dask array or Series, array-like or float, default=None
            How many times each row counts; by default once.

        Returns
        -------
        score : float
            Minus the weighted sum of squared distances to the nearest centers.

        Examples
        --------
        >>> import dask.array as da
        >>> from kmeansx.dask import KMeans
        >>> X = da.from_array([[1], [3], [10]], chunks=2)
        >>> KMeans(2, init=[[0], [9]]).fit(X).score(X)
        -2.0
        """
        if not is_dask_collection(X):
            return super().score(X, y, sample_weight)
        return _lazy.score(self._model(), self._lazy_rows(X), sample_weight)

    def __getstate__(self) -> dict[str, Any]:
        """Lazy labels refer to the rows, or to a cluster that may be gone."""
        state = dict(super().__getstate__())
        if is_dask_collection(state.get("labels_")):
            del state["labels_"]
        return state

    def _lazy_rows(self, X: Data) -> Data:
        X = whole_rows(X)
        self._checked(stand_in(X))
        return X

    def _open(self, X: Data, sample_weight: Any, settings: Settings) -> Dataset:
        if reading.is_files(X):
            raise TypeError(
                "Files would be read by this process, and not by the workers. Open them "
                "with Dask, as in dask.dataframe.read_parquet."
            )
        if not is_dask_collection(X):
            return super()._open(X, sample_weight, settings)
        X = whole_rows(X)
        return DaskDataset(X, sample_weight, super()._open(stand_in(X), None, settings).columns)
