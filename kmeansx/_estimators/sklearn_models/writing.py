"""One of our models as scikit-learn's."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.cluster._bisect_k_means import _BisectingTree
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from kmeansx import _core
from kmeansx._engine.bisecting import Tree
from kmeansx._engine.rows import Rows
from kmeansx._environment import default_environment
from kmeansx._estimators.sklearn_models import PROGRESS, REQUESTS, SHARED, THEIRS
from kmeansx._input.centers import output_dtype
from kmeansx._input.frames import are_of_one_vector
from kmeansx._input.parameters import random_stream
from kmeansx._model.model import Model
from kmeansx._typing import Doubles

#: scikit-learn has no such way to fit, and gets its default in their place.
OUR_OWN = {"init": ("k-means||", "uniform"), "algorithm": ("fast",)}
#: Centers are moved to the origin where rounding could mislabel about this share of the rows,
#: if that makes the rounding this many times smaller.
MISLABELED, LEAST_GAIN = 1e-4, 16


@default_environment
def to_sklearn(kind: str, model: Model, attributes: Mapping[str, Any]) -> Any:
    if (prices := model.checked_prices()) is not None and np.ptp(prices):
        raise ValueError(
            "scikit-learn cannot express size_min and size_max: its predict would ignore this "
            "model's prices_. For the nearest centers alone, convert "
            "KMeans.from_centers(model.cluster_centers_)."
        )
    centers, dtype = model.checked_centers(), output_dtype(model.centers)
    origin = find_origin(centers, dtype)
    estimator = unfitted(kind, attributes, origin).set_params(n_clusters=len(centers))
    found = {name: attributes[name] for name in (*SHARED, *REQUESTS) if name in attributes}
    found |= {
        "cluster_centers_": (centers - origin).astype(dtype),
        "n_features_in_": centers.shape[1],
        "_n_features_out": len(centers),
        "_n_threads": _core.thread_count(),
    }
    if kind == "MiniBatchKMeans":
        found |= progress(attributes, len(centers), dtype)
    if kind == "BisectingKMeans":
        if not model.tree:
            raise ValueError("This BisectingKMeans has only centers, and no tree to convert.")
        found["_bisecting_tree"] = linked(model.tree, origin, dtype)
    vars(estimator).update(copy.deepcopy(found))

    steps = [*leading_steps(model, origin), (kind.lower(), estimator)]
    if model.names is not None and not are_of_one_vector(model.names):
        steps[0][1].feature_names_in_ = np.array(model.names, object)
    return Pipeline(steps) if len(steps) > 1 else estimator


def find_origin(centers: Doubles, dtype: type) -> Doubles:
    """scikit-learn compares |c|^2 - 2x.c in `dtype`, and so loses digits far from 0."""
    k, d = centers.shape
    middle = centers.mean(axis=0).astype(dtype).astype(np.float64)
    sq_norm, sq_radius = (Rows(centers).sq_dists_from(p).max() for p in (np.zeros(d), middle))
    if k > 1 and sq_norm > LEAST_GAIN * sq_radius:
        gaps, _ = Rows(centers[:: 1 + k // 1000].copy()).neighbors(centers, 2, np.float64)
        if np.finfo(dtype).eps * sq_norm > MISLABELED * np.median(gaps[:, 1]) ** 2:
            return middle
    return np.zeros(d)


def unfitted(kind: str, attributes: Mapping[str, Any], origin: Doubles) -> Any:
    estimator = THEIRS[kind]()
    for name in estimator.get_params().keys() & attributes.keys():
        value = attributes[name]
        if isinstance(value, np.random.Generator):
            value = random_stream(copy.deepcopy(value))
        if name == "init" and np.shape(value)[1:] == origin.shape and origin.any():
            value = np.asarray(value) - origin
        if not (isinstance(value, str) and value in OUR_OWN.get(name, ())):
            setattr(estimator, name, copy.deepcopy(value))
    return estimator


def progress(attributes: Mapping[str, Any], k: int, dtype: type) -> dict[str, Any]:
    """A model whose centers were set by hand has none yet."""
    fresh = {"_counts": np.zeros(k), "_batch_size": attributes["batch_size"], "_rows_seen": 0}
    known = {**fresh, **attributes}
    found = {PROGRESS[name]: known[name] for name in PROGRESS if known.get(name) is not None}
    return found | {"_counts": found["_counts"].astype(dtype)}


def linked(tree: Tree, origin: Doubles, dtype: type) -> Any:
    root = _BisectingTree(np.zeros(len(origin), dtype), None, 0)
    leaves = [root]
    for place, pair in zip(tree.places, (tree.pairs - origin).astype(dtype), strict=True):
        node = leaves[place]
        node.left, node.right = (_BisectingTree(center, None, 0) for center in pair)
        leaves[place : place + 1] = node.left, node.right
    for place, leaf in enumerate(leaves):
        leaf.label = place if tree.labels is None else int(tree.labels[place])
    return root


def leading_steps(model: Model, origin: Doubles) -> list[tuple[str, Any]]:
    """Each is fitted to a single row, and then given what the model knows."""
    steps, (fill_values, scaling) = [], model.preparation
    if fill_values is not None:
        steps.append(("simpleimputer", SimpleImputer().fit([fill_values])))
    if scaling:
        scaler = StandardScaler().fit([scaling.offset])
        scaler.scale_, scaler.var_ = np.array(scaling.scale, float), np.square(scaling.scale)
        steps.append(("standardscaler", scaler))
    if model.metric == "cosine":
        steps.append(("normalizer", Normalizer().fit([origin])))
    if origin.any():
        steps.append(("centering", StandardScaler(with_std=False).fit([origin])))
    return steps
