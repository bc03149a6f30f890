"""MiniBatchKMeans."""

from __future__ import annotations

from typing import Any, Self

from numpy.typing import ArrayLike

from kmeansx._estimators.base import BaseKMeans
from kmeansx._input import frames, reading
from kmeansx._input.shuffles import check_lined_up
from kmeansx._model.dataset import Dataset, open_files
from kmeansx._model.fitting import fit_batch
from kmeansx._model.settings import Init
from kmeansx._model.stream import restore_stream
from kmeansx._public import public
from kmeansx._typing import Data, Seed


@public
class MiniBatchKMeans(BaseKMeans):
    """K-means that updates its centers from small random batches of rows.

    Each assignment is exact; each center is the running mean of the rows it has been
    given. The random draws are those of scikit-learn 1.9.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : str, array or callable, default="k-means++"
        As for `KMeans`, on a sample of `init_size` rows.
    max_iter : int, default=100
        Stop when the batches add up to this many passes over the data.
    batch_size : int, default=1024
        The rows in a batch.
    verbose : int, default=0
        Print the inertia at each step.
    compute_labels : bool, default=True
        End with a pass over all rows, for `labels_` and an exact `inertia_`.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts and batches.
    tol : float, default=0.0
        Stop when a step's summed squared movement is at most this, times the mean
        variance of the columns. 0 turns that off.
    max_no_improvement : int or None, default=10
        Stop after this many steps without a new low in the smoothed inertia.
    init_size : int or None, default=None
        The rows sampled for a start; by default three batches.
    n_init : "auto" or int, default="auto"
        How many starts to compare; only the best is trained. ``"auto"`` is 1 for
        ``"k-means++"``, ``"k-means||"`` or an array, and otherwise 3.
    reassignment_ratio : float, default=0.01
        A center with less than this share of the heaviest one's weight moves to a
        random row.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As for `KMeans`: ``"cosine"`` scales rows and centers to unit length.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Float32 for float32 input, and otherwise float64.
    labels_ : ndarray of shape (n_samples,)
        The nearest center to each row. Only with `compute_labels`.
    inertia_ : float
        The weighted sum of squared distances to the nearest centers. Without
        `compute_labels`, `fit` estimates it from the batches.
    n_steps_ : int
        The batches used.
    n_iter_ : int
        The passes over the data that they add up to.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the columns, if they are all strings.

    Examples
    --------
    >>> from kmeansx import MiniBatchKMeans
    >>> model = MiniBatchKMeans(2, init=[[0], [9]], random_state=0)
    >>> model.fit([[1], [2], [10], [11]]).labels_.tolist()
    [0, 0, 1, 1]
    """

    _kind = "MiniBatchKMeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Seed = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric

    def partial_fit(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Update the centers with all the rows of X, as one batch.

        On an unfitted model, a `cluster_centers_` that was set by hand stands in for `init`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features), or files
            The batch. The first one needs at least `n_clusters` rows.
        y : None
            Ignored; scikit-learn's pipelines pass it.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts; by default once.

        Returns
        -------
        self : MiniBatchKMeans
            The model. Its `labels_` and `inertia_` are those of this batch.

        Examples
        --------
        >>> from kmeansx import MiniBatchKMeans
        >>> model = MiniBatchKMeans(2, init=[[0], [9]], random_state=0)
        >>> for batch in [[1], [10]], [[3], [12]]:
        ...     print(model.partial_fit(batch).cluster_centers_.tolist())
        [[1.0], [10.0]]
        [[2.0], [11.0]]
        """
        settings = self._settings()
        if not self.__sklearn_is_fitted__():
            dataset = self._open(X, sample_weight, settings)
            return self._publish(fit_batch(dataset, settings, None, {}))
        check_lined_up(X, sample_weight, "sample_weight")
        model = self._model()
        if reading.is_files(X):
            dataset = open_files(X, sample_weight, settings, model)
        else:
            columns = frames.column_names(X) if model.names is None else model.names
            matrix = model.prepare(self._checked(X))
            dataset = Dataset(matrix, sample_weight, columns, model.preparation)
        return self._publish(fit_batch(dataset, settings, model, vars(self)))

    def __getstate__(self) -> dict[str, Any]:
        """Store the stream of `partial_fit` as plain values."""
        state = dict(super().__getstate__())
        if "_means" in state:
            if state.pop("_owns_means", None):  # and so `partial_fit` will write to them
                state["_means"] = state["_means"].copy()
            stream = state.get("_stream")
            state["_stream"] = stream and stream.get_state(legacy=False)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (stream := state.pop("_stream", None)) is not None:
            state["_stream"] = restore_stream(stream)
        super().__setstate__(state)
