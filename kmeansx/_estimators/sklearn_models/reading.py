"""`from_sklearn`."""

import copy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from kmeansx._engine.bisecting import Tree
from kmeansx._environment import default_environment
from kmeansx._estimators.base import BaseKMeans
from kmeansx._estimators.model_file import ESTIMATORS
from kmeansx._estimators.sklearn_models import PROGRESS, REQUESTS, SHARED, THEIRS
from kmeansx._input.centers import copy_centers
from kmeansx._model.model import Fit, Model
from kmeansx._public import public

#: Pickles of older versions of scikit-learn hold these values, which have new names now.
RENAMED = {"algorithm": {"auto": "lloyd", "full": "lloyd"}, "n_init": {"warn": "auto"}}


@public
@default_environment
def from_sklearn(model: Any) -> Any:
    """Convert a k-means model of scikit-learn's, without fitting it again.

    The result predicts the same labels, except where scikit-learn's rounding picks the
    farther of two centers. A mini-batch model can go on with `partial_fit`.

    Parameters
    ----------
    model : estimator or Pipeline
        scikit-learn's `KMeans`, `MiniBatchKMeans` or `BisectingKMeans`, fitted or not, or a
        pipeline with one among its steps. It is not changed.

    Returns
    -------
    model : estimator or Pipeline
        Our class of the same name, or a copy of the pipeline that holds it.

    Examples
    --------
    >>> import kmeansx, sklearn.cluster
    >>> theirs = sklearn.cluster.KMeans(2, init=[[0], [9]]).fit([[1], [3], [10]])
    >>> kmeansx.from_sklearn(theirs).predict([[0], [20]]).tolist()
    [0, 1]
    """
    if not holds_kmeans(model):
        kind = type(model)
        raise TypeError(
            "from_sklearn needs scikit-learn's KMeans, MiniBatchKMeans or BisectingKMeans, or "
            f"a Pipeline that holds one, not {kind.__module__}.{kind.__qualname__}."
        )
    return converted(copy.deepcopy(model))


def holds_kmeans(model: Any) -> bool:
    """A subclass may predict in its own way, and so does not count."""
    if isinstance(model, Pipeline):
        return any(holds_kmeans(step) for _, step in model.steps)
    return isinstance(model, BaseKMeans) or type(model) in THEIRS.values()


def converted(model: Any) -> Any:
    if isinstance(model, Pipeline):
        model.steps = [(name, converted(step)) for name, step in model.steps]
    if type(model) not in THEIRS.values():
        return model
    state, estimator = vars(model), ESTIMATORS[type(model).__name__]()
    for name in {*estimator.get_params(), *REQUESTS} & state.keys():
        value = state[name]
        value = RENAMED.get(name, {}).get(value, value) if isinstance(value, str) else value
        setattr(estimator, name, value)
    if "cluster_centers_" not in state:
        return estimator
    centers = copy_centers(state["cluster_centers_"], "euclidean")
    tree = flattened(state, centers.shape[1]) if "_bisecting_tree" in state else None
    fitted = Model(centers, names=state.get("feature_names_in_"), tree=tree)
    labels, inertia, n_iter = map(state.get, SHARED)
    progress = None
    if "_counts" in state:
        progress = {ours: state.get(theirs) for ours, theirs in PROGRESS.items()}
        progress["_counts"] = state["_counts"].astype(np.float64)
        progress["_means"] = centers.astype(np.float64)
    inertia = None if inertia is None else float(inertia)
    return estimator._publish(Fit(fitted, labels, inertia, n_iter, progress))


def flattened(state: dict[str, Any], d: int) -> Tree:
    """Its splits from left to right. Their centers are stored less the columns' means."""
    places, pairs, labels, waiting = [], [], [], [state["_bisecting_tree"]]
    while waiting:
        if (node := waiting.pop()).left is None:
            labels.append(node.label)
            continue
        places.append(len(labels))
        pairs.append(np.array([node.left.center, node.right.center]) + state.get("_X_mean", 0))
        waiting += node.right, node.left
    numbers = None if labels == sorted(labels) else np.array(labels, np.int32)
    return Tree(np.array(places, np.int64), np.array(pairs, float).reshape(-1, 2, d), numbers)
