"""Fitted models as .npz files without pickles. docs/model-files.md gives the format."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

import kmeansx
from kmeansx._estimators.base import BaseKMeans
from kmeansx._files.whole import whole_file
from kmeansx._input.arrays import to_centers
from kmeansx._input.parameters import is_array_like

FORMAT, VERSION = "kmeansx model", 1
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
OPTIONAL = ["labels_", "inertia_", "n_iter_", "feature_names_in_", "offset_", "scale_"]
#: What NumPy, zipfile and json raise for bytes that are not what they should be.
DAMAGE = (
    *(ValueError, KeyError, TypeError, AttributeError, EOFError, OSError, RuntimeError),
    *(SyntaxError, zipfile.BadZipFile, zlib.error),
)


def plain(value: Any) -> Any:
    """What JSON gets for a value that it does not know."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def state_of(model: Any) -> dict[str, Any]:
    return dict(model.__getstate__())


def to_entries(model: BaseKMeans, labels: bool) -> dict[str, Any]:
    """The arrays of a model's file. A subclass is stored as the estimator it extends."""
    name = next(name for name in REQUIRED if isinstance(model, getattr(kmeansx, name)))
    state, arrays, attributes = state_of(model), {}, {}
    parameters = {key: state[key] for key in getattr(kmeansx, name)().get_params()}
    if is_array_like(model.init):
        arrays["init"] = to_centers(model.init, "init")
    if not isinstance(model.init, str):
        del parameters["init"]
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None

    for key in REQUIRED[name] + OPTIONAL:
        if key not in state:
            continue
        if key == "labels_":
            if labels and isinstance(state[key], np.ndarray):
                arrays[key] = state[key]
        elif key != "feature_names_in_" and np.ndim(state[key]):
            arrays[key] = np.asarray(state[key])
        else:
            attributes[key] = state[key]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": kmeansx.__version__,
        "estimator": name,
        "parameters": parameters,
        "attributes": attributes,
        "arrays": list(arrays),
    }
    return {"header": np.array(json.dumps(header, default=plain)), **arrays}


def save(model: BaseKMeans, path: str | os.PathLike[str], labels: bool) -> None:
    entries = to_entries(model, labels)
    with whole_file(path) as file:
        np.savez(file, **entries)


def from_entries(header: dict[str, Any], entries: Any) -> BaseKMeans:
    name = header["estimator"]
    required = REQUIRED[name]
    found = header["attributes"] | {key: entries[key] for key in header["arrays"]}
    model: BaseKMeans = getattr(kmeansx, name)(**header["parameters"])
    state = {key: found[key] for key in required}
    state |= {key: found[key] for key in [*OPTIONAL, "init"] if key in found}
    if "feature_names_in_" in state:
        state["feature_names_in_"] = np.array(state["feature_names_in_"], object)
    model.__setstate__(state_of(model) | state)

    model._check_parameters()
    width = to_centers(model.cluster_centers_, "cluster_centers_").shape[1]
    columns = [state[key] for key in ("feature_names_in_", "offset_", "scale_") if key in state]
    if model.n_features_in_ != width or any(each.shape != (width,) for each in columns):
        raise ValueError("its parts disagree on the number of columns")
    return model


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or the ``kmeansx`` command wrote. It runs no code.

    Raises ValueError if the file is damaged, or is from a newer version of the format.
    """
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as entries:
                header = json.loads(entries["header"].item())
                if header["format"] != FORMAT:
                    raise ValueError(f"its format is {header['format']!r}")
                if header["version"] <= VERSION:
                    return from_entries(header, entries)
        except DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a kmeansx model file ({error})."
            ) from error
    raise ValueError(
        f"{path} is from a newer version of kmeansx: its format is {header['version']}, and "
        f"kmeansx {kmeansx.__version__} reads up to {VERSION}. Upgrade kmeansx to load it."
    )
