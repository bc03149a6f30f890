"""New numbers for the clusters of a fitted model. An order lists their old numbers."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from kmeansx._engine.rows import Rows
from kmeansx._environment import default_environment
from kmeansx._input.parameters import is_array_like
from kmeansx._model.model import Model
from kmeansx._typing import Doubles, Indices
from kmeansx._words import listed, suggestion

#: Matching takes the distances between all pairs of centers.
MAX_MATCHED = 16_384
#: Attributes and parameters with an entry for each cluster.
BY_CLUSTER = "_means", "_counts", "init", "size_min", "size_max"


@default_environment
def find_order(model: Model, attributes: Mapping[str, Any], by: Any) -> Indices:
    """`by` is as for `reorder`, with a `Model` in place of an estimator."""
    centers = model.checked_centers()
    if isinstance(by, Model):
        return matching(model, by)
    if isinstance(by, str) and by == "size":
        if model.names is not None and by in model.names:
            raise ValueError(
                "'size' is also a column of this model. For that, pass its position, "
                f"{list(model.names).index(by)}; for the clusters' sizes, pass "
                "-numpy.bincount(model.labels_)."
            )
        keys = -sizes(attributes, len(centers))
    elif isinstance(by, str | Integral):
        keys = centers[:, place_of(by, model)]
    elif (keys := by_cluster(by)).shape != (len(centers),):
        raise ValueError(
            "by must be 'size', a column, a fitted k-means model, or one value for each of the "
            f"{len(centers)} clusters. Got {type(by).__name__} of shape {keys.shape}."
        )
    return np.argsort(keys, kind="stable")


def by_cluster(values: Any) -> Any:
    """A Series or dict goes by its keys, if those are the clusters' numbers."""
    pairs = dict(values.items()) if hasattr(values, "items") else {}
    if pairs and pairs.keys() == set(range(len(values))):
        values = [pairs[cluster] for cluster in range(len(values))]
    return np.asarray(values)


def sizes(attributes: Mapping[str, Any], k: int) -> Doubles:
    """After `partial_fit`, the labels are of one batch, and the counts of all."""
    labels = attributes.get("labels_")
    if "_counts" in attributes and (labels is None or attributes.get("_stream") is not None):
        return np.asarray(attributes["_counts"])
    if labels is None:
        raise ValueError(
            "This model has no labels_ to count its clusters by. Pass the sizes, with a minus "
            "for the largest first: -numpy.bincount(model.predict(X))."
        )
    return np.asarray(np.bincount(labels + 1, minlength=k + 1), np.float64)[1:]


def place_of(column: Any, model: Model) -> int:
    d, names = np.shape(model.centers)[1], [] if model.names is None else list(model.names)
    if column in names:
        return names.index(column)
    if not isinstance(column, str | bool) and -d <= column < d:
        return int(column)
    hint = suggestion(column, names) if names else f"Pass 'size', or a position below {d}."
    raise ValueError(f"The model has no column {column!r}. {hint}")


def matching(model: Model, other: Model) -> Indices:
    """Pairs centers at the least summed squared distance. The rest take the spare numbers."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    centers, targets = model.checked_centers(), centers_in_units_of(model, other)
    k = len(centers)
    if max(k, len(targets)) > MAX_MATCHED:
        raise ValueError(f"Only models of up to {MAX_MATCHED:,} clusters can be matched.")
    costs = Rows(targets, spherical=model.metric == "cosine").distances(centers)
    numbers, clusters = linear_sum_assignment(np.square(costs, out=costs))
    order = np.full(k, -1)
    order[numbers[numbers < k]] = clusters[numbers < k]
    order[order < 0] = np.setdiff1d(np.arange(k), order)
    return order


def centers_in_units_of(model: Model, other: Model) -> Doubles:
    """The other's, where each model scales the columns in its own way."""
    centers, d = other.preparation.undo(other.checked_centers()), np.shape(model.centers)[1]
    if model.names is not None and other.names is not None:
        own, theirs = list(model.names), list(other.names)
        if differing := sorted({*own} ^ {*theirs}):
            raise ValueError(f"Only one of the two models has the columns {listed(differing)}.")
        centers = centers[:, list(map(theirs.index, own))] if own != theirs else centers
    if centers.shape[1] != d:
        raise ValueError(f"The other model has {centers.shape[1]} columns, and this one {d}.")
    return np.ascontiguousarray(model.preparation.apply(centers))


def renumbered(model: Model, attributes: Mapping[str, Any], order: Indices) -> dict[str, Any]:
    """The attributes and parameters that change. No array is changed in place."""
    numbers = np.argsort(order).astype(np.int32)
    changes = {"cluster_centers_": picked(model.centers, order)}
    if model.prices is not None:
        changes["prices_"] = picked(model.checked_prices(), order)
    if model.tree:
        leaves = model.tree.labels
        changes["_leaf_labels"] = numbers if leaves is None else numbers[leaves]
    if (labels := attributes.get("labels_")) is not None:
        # The label -1, of a skipped row, takes the last entry.
        changes["labels_"] = np.take(np.append(numbers, np.int32(-1)), labels)
    for name in BY_CLUSTER:
        value: Any = attributes.get(name)
        if is_array_like(value) and np.shape(value)[:1] == order.shape:
            changes[name] = picked(value, order)
    return changes


def picked(values: Any, order: Indices) -> Any:
    """A list stays a list: in one of limits, an int and a float mean different things."""
    if isinstance(values, list | tuple | range):
        return [values[index] for index in order]
    if hasattr(values, "iloc"):
        return values.iloc[order].reset_index(drop=True)
    return (values.tocsr() if hasattr(values, "tocsr") else values)[order]
