"""Fitted models as .npz files without pickles. docs/model-files.md gives the format."""

import json
import math
import os
import tokenize
import zipfile
import zlib
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from kmeansx._environment import default_environment
from kmeansx._files.whole import whole_file
from kmeansx._input.centers import output_dtype, to_centers
from kmeansx._input.parameters import check_parameters, is_array_like
from kmeansx._model.file_checks import check_state, mismatches, require
from kmeansx._model.model import Model
from kmeansx._model.settings import RULES, Settings
from kmeansx._version import __version__

#: An estimator's parameters and attributes, as in its pickle.
State = dict[str, Any]
FORMAT, VERSION = "kmeansx model", 3
REQUIRED = {
    "KMeans": ["cluster_centers_", "n_features_in_"],
    "BisectingKMeans": [
        "cluster_centers_",
        "n_features_in_",
        "_split_places",
        "_split_centers",
    ],
    "MiniBatchKMeans": [
        *("cluster_centers_", "n_features_in_", "n_steps_"),
        *("_means", "_counts", "_rows_seen", "_batch_size", "_stream"),
    ],
}
OPTIONAL = [
    *("labels_", "inertia_", "n_iter_", "feature_names_in_"),
    *("offset_", "scale_", "fill_values_", "prices_", "_leaf_labels"),
]
LIMITS = "size_min", "size_max"
SINCE_VERSION_3 = *LIMITS, "prices_", "fill_values_", "_leaf_labels"
#: What NumPy, zipfile and json raise for bytes that are not what they should be.
DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, OSError, RuntimeError),
    *(OverflowError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)
#: `save` does not compress, but a file may have been since. Deflate packs no tighter than this.
MAX_RATIO = 1032


def plain(value: Any) -> Any:
    """What JSON gets for a value that it does not know."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return float(value) if isinstance(value, Fraction) else np.asarray(value).tolist()


def lowest_version(name: str, state: State) -> int:
    """The first in which a reader gets this model right."""
    if any(state.get(key) is not None for key in SINCE_VERSION_3):
        return 3
    has_new_metric = name != "KMeans" and state.get("metric") == "cosine"
    return 2 if has_new_metric or state.get("algorithm") == "fast" else 1


def names_metric(name: str, version: int) -> bool:
    return name == "KMeans" or version > 1


def to_entries(name: str, state: State, labels: bool) -> dict[str, Any]:
    state = {
        key: value for key, value in state.items() if value is not None or key not in OPTIONAL
    }
    arrays, attributes = {}, {}
    given = to_model(state).centers
    centers: Any = to_centers(given, "cluster_centers_").astype(output_dtype(given), copy=False)
    state["cluster_centers_"] = centers
    state.setdefault("n_features_in_", centers.shape[1])
    require(
        state.keys() >= set(REQUIRED[name]),
        f"a {name} needs a fit, and not only centers. Give them to KMeans.from_centers",
    )
    names = (key for key in RULES[name] if key not in LIMITS or state.get(key) is not None)
    parameters = {key: state[key] for key in sorted(names)}
    if is_array_like(state["init"]):
        arrays["init"] = to_centers(state["init"], "init")
    if not isinstance(state["init"], str):
        del parameters["init"]
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None
    version = lowest_version(name, state)
    if not names_metric(name, version):
        del parameters["metric"]

    for key in REQUIRED[name] + OPTIONAL:
        if key not in state:
            continue
        if key == "labels_":
            if labels and isinstance(state[key], np.ndarray) and not state[key].dtype.hasobject:
                arrays[key] = state[key]
        elif key != "feature_names_in_" and np.ndim(state[key]):
            arrays[key] = np.asarray(state[key])
        else:
            attributes[key] = state[key]
    header = {
        "format": FORMAT,
        "version": version,
        "written_by": __version__,
        "estimator": name,
        "parameters": parameters,
        "attributes": attributes,
        "arrays": list(arrays),
        "mismatches": mismatches(arrays, parameters["n_clusters"]),
    }
    return {"header": np.array(json.dumps(header, default=plain)), **arrays}


@default_environment
def save(path: str | os.PathLike[str], name: str, state: State, labels: bool) -> None:
    """`name` is that of the estimator. An attribute that is None is left out."""
    try:
        entries = to_entries(name, state, labels)
        from_entries(json.loads(entries["header"].item()), entries)  # as `load` will
    except DAMAGE as error:
        raise ValueError(f"This model cannot be saved: {str(error).rstrip('.')}.") from error
    with whole_file(path) as file:
        np.savez(file, **entries)


def from_entries(header: dict[str, Any], entries: dict[str, Any]) -> State:
    name, parameters = header["estimator"], header["parameters"]
    require(name in REQUIRED, f"its estimator is {name!r}")
    require(parameters.keys() <= RULES[name].keys(), "it has an unknown parameter")
    settings = Settings(name, **{"n_init": 1} | parameters)
    check_parameters(name, RULES[name], settings._asdict())
    require(isinstance(settings.init, str), "its parameter init is not a name")
    needs_metric = names_metric(name, header["version"])
    require("metric" in parameters or not needs_metric, "it names no metric")

    found = header["attributes"] | {key: entries[key] for key in header["arrays"]}
    known = {*REQUIRED[name], *OPTIONAL, "init"}
    missing = {*REQUIRED[name], *(known & entries.keys())} - found.keys()
    require(not missing, f"its header lacks {', '.join(sorted(missing))}")
    state = {key: value for key, value in found.items() if key in known}
    check_state(state)
    differing = mismatches(state, settings.n_clusters)
    for key in differing:  # the first release did not note them
        require(key in header.get("mismatches", differing), f"{key} does not match the centers")

    if "feature_names_in_" in state:
        state["feature_names_in_"] = np.array(state["feature_names_in_"], object)
    if "scale_" in state:
        state.pop("init", None)  # it is in scaled units, and another fit would not be
    return {**parameters, **state}


def read_entries(file: BinaryIO) -> dict[str, Any]:
    """Unlike `np.load`, it checks every checksum, and believes no size that a file claims."""
    room = MAX_RATIO * os.fstat(file.fileno()).st_size
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        require(sum(member.file_size for member in members) <= room, "its sizes are too large")
        methods = {member.compress_type for member in members}
        require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it is packed oddly")
        damaged = archive.testzip()
        require(damaged is None, f"{damaged} fails its checksum")
        return {
            member.filename.removesuffix(".npy"): read_array(archive, member)
            for member in members
            if member.filename.endswith(".npy")
        }


def read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    with archive.open(member) as file:
        is_first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        size = file.tell() + math.prod(shape) * dtype.itemsize
    require(size == member.file_size, f"{member.filename} is not of the size that it claims")
    with archive.open(member) as file:
        array = npy.read_array(file, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)


@default_environment
def load(path: str | os.PathLike[str]) -> tuple[str, State]:
    """The name of the estimator, and its state."""
    with Path(path).open("rb") as file:
        try:
            entries = read_entries(file)
            header = json.loads(entries["header"].item())
            require(header["format"] == FORMAT, f"its format is {header['format']!r}")
            version = header["version"]
            require(type(version) is int and version >= 1, f"its version is {version!r}")
            if version <= VERSION:
                return header["estimator"], from_entries(header, entries)
        except DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a kmeansx model file ({error})."
            ) from error
    raise ValueError(
        f"{path} is from a newer version of kmeansx: its format is {version}, and "
        f"kmeansx {__version__} reads up to {VERSION}. Upgrade kmeansx to load it."
    )


def load_model(path: str | os.PathLike[str]) -> Model:
    _, state = load(path)
    return to_model(state)


def to_model(state: State) -> Model:
    return Model.of(state["cluster_centers_"], state.get("metric", "euclidean"), state)
