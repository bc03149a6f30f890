"""What the values in a model file must be. Each check raises ValueError, with the cause."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._input.centers import to_centers
from kmeansx._model.stream import restore_stream

#: The least value of each attribute that counts something.
COUNTS = {"n_features_in_": 1, "n_iter_": 0, "n_steps_": 1, "_rows_seen": 0, "_batch_size": 1}


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def numbers(state: dict[str, Any], key: str, kinds: str, *shape: int | None) -> NDArray[Any]:
    """An entry of finite numbers. None in the `shape` stands for any length but 0."""
    array: NDArray[Any] = state[key]
    require(isinstance(array, np.ndarray), f"{key} is not an array")
    require(array.dtype.kind in kinds, f"{key} has the dtype {array.dtype}")
    lengths = zip(array.shape, shape, strict=False)
    fits = all(found > 0 if length is None else found == length for found, length in lengths)
    require(array.ndim == len(shape) and fits, f"{key} has the shape {array.shape}")
    require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{key} is not finite")
    return array


def check_points(state: dict[str, Any], key: str, kinds: str, *shape: int | None) -> None:
    array = numbers(state, key, kinds, *shape)
    to_centers(array.reshape(-1, array.shape[-1]), key)


def check_state(state: dict[str, Any]) -> None:
    """Check each value on its own, and against the number of columns."""
    for key in COUNTS.keys() & state.keys():
        is_count = type(state[key]) is int and COUNTS[key] <= state[key] < 2**63
        require(is_count, f"{key} is {state[key]!r}")
    inertia, d = state.get("inertia_", 0), state["n_features_in_"]
    require(type(inertia) in (int, float) and inertia >= 0, f"inertia_ is {inertia!r}")
    check_points(state, "cluster_centers_", "fiub", None, d)
    if "init" in state:
        check_points(state, "init", "f", None, None)
    if "feature_names_in_" in state:
        names = state["feature_names_in_"]
        are_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        require(are_names and len(names) == d, f"feature_names_in_ is not {d} names")
    if "offset_" in state or "scale_" in state:
        require("offset_" in state and "scale_" in state, "offset_ and scale_ go together")
        numbers(state, "offset_", "fiu", d)
        require(numbers(state, "scale_", "fiu", d).min() > 0, "scale_ is not positive")
    if "fill_values_" in state:
        check_points(state, "fill_values_", "fiu", d)
    if "prices_" in state:
        numbers(state, "prices_", "fiu", len(state["cluster_centers_"]))
    if "_split_places" in state:
        places = numbers(state, "_split_places", "i", np.size(state["_split_places"]))
        are_leaves = (places >= 0) & (places <= np.arange(len(places)))
        require(are_leaves.all(), "_split_places names a leaf that is not there")
        check_points(state, "_split_centers", "f", len(places), 2, d)
    if "_leaf_labels" in state:
        require("_split_places" in state, "_leaf_labels has no tree")
        labels = numbers(state, "_leaf_labels", "i", len(state["_split_places"]) + 1)
        is_order = (np.sort(labels) == np.arange(len(labels))).all()
        require(is_order, "_leaf_labels does not number the leaves")
    if "_means" in state:
        check_points(state, "_means", "f", None, d)
        counts = numbers(state, "_counts", "f", len(state["_means"]))
        require(counts.min() >= 0, "_counts is negative")
    if state.get("_stream") is not None:
        restore_stream(state["_stream"])
    for key in {"_split_centers", "_means", "_counts"} & state.keys():  # the core reads these
        is_ready = state[key].dtype == np.float64 and state[key].flags.c_contiguous
        require(is_ready, f"{key} is not float64 in row order")


def mismatches(state: dict[str, Any], n_clusters: int) -> list[str]:
    """What is not for these centers, as after `set_params`, or after they were replaced."""
    k, d = state["cluster_centers_"].shape
    found = ["n_clusters"] if n_clusters != k else []
    labels = np.asarray(state.get("labels_", [0]))  # users mark or rename some
    if (
        labels.dtype.kind not in "iu"
        or labels.ndim != 1
        or not 0 <= labels.min() <= labels.max() < k
    ):
        found.append("labels_")
    shapes = {"init": (k, d), "_means": (k, d), "_split_places": (k - 1,)}
    return found + [key for key in shapes if key in state and state[key].shape != shapes[key]]
