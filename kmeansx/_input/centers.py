"""Centers from a user, who may give them in any form."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx import _core
from kmeansx._engine.rows import Rows
from kmeansx._input.arrays import check_values, is_plain, refuse_masked, to_matrix
from kmeansx._input.sparse import (
    WIDE_COLUMNS,
    check_array,
    issparse,
    only_columns,
    used_columns,
)
from kmeansx._input.tensors import viewed
from kmeansx._typing import Doubles, Floating, Matrix


def to_centers(centers: Any, name: str, dtype: type = np.float64) -> NDArray[Any]:
    """They may share memory with the input."""
    if type(centers) is not np.ndarray or centers.ndim != 2 or centers.dtype.kind != "f":
        centers = viewed(centers, name)
        refuse_masked(centers, name)
        centers = centers.toarray() if issparse(centers) else centers
        centers = check_array(centers, dtype=np.float64, input_name=name)
    values: Floating = np.require(centers, dtype, ["C", "A"])
    if values.size and not largest_size(values) <= _core.MAX_VALUE:
        check_values(centers, name)
    return values


def check_features(centers: Floating, width: int) -> None:
    if not len(centers) or centers.shape[1] != width:
        raise ValueError(
            f"X has {width} features, but cluster_centers_ has shape {centers.shape}."
        )


def largest_size(values: Floating) -> float:
    """NaN if any is. For a few values, `argmax` takes a fifth of the time of `max`."""
    return max(values.item(values.argmax()), -values.item(values.argmin()))


def output_dtype(centers: Any) -> type:
    centers = viewed(centers, "cluster_centers_")
    dtype = centers.dtype if issparse(centers) else np.asarray(centers).dtype
    return np.float32 if dtype == np.float32 else np.float64


def unit_slack(dtype: type) -> float:
    """More than rounding does to a unit vector, or to its squared length."""
    return 2**-22 if dtype is np.float32 else 2**-40


def unit_centers(centers: Floating, dtype: type, name: str) -> NDArray[Any]:
    """At unit length. Those that have it, but for rounding to `dtype`, keep their bits."""
    slack = unit_slack(dtype)
    errors = np.abs(np.einsum("ij,ij->i", centers, centers, dtype=np.float64) - 1)
    if errors.max() <= slack:
        return centers
    centers = centers.astype(np.float64, copy=False)
    largest = np.abs(centers).max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError(
            f"Row {largest.argmin()} of {name} is all zeros, so it has no direction for "
            "metric='cosine'."
        )
    scaled = Rows(centers / largest, spherical=True).take(np.arange(len(centers)))
    return np.where(errors[:, None] <= slack, centers, scaled)


def copy_centers(centers: Any, metric: str, name: str = "centers") -> Floating:
    """A model's own array, in the form that a fit would leave it."""
    centers = viewed(centers, name)
    values = to_centers(centers, name, dtype := output_dtype(centers))
    if not values.size:
        raise ValueError(f"{name} needs a row and a column, but has shape {values.shape}.")
    if metric == "cosine":
        values = unit_centers(values, dtype, name)
    return values.astype(dtype)


def narrowed_together(X: Matrix, centers: Any) -> tuple[Matrix, Doubles] | None:
    """Sparse rows without their unused columns, and centers at the same distances from them.

    None unless most columns can go, or if something needs a closer check.
    """
    if not (issparse(X) and X.nnz and is_plain(centers) and centers.itemsize >= 4):
        return None
    if not WIDE_COLUMNS <= X.shape[1] == centers.shape[1] or centers.size < 4 * X.nnz:
        return None
    if len(kept := used_columns(X)) > X.shape[1] // 2:
        return None
    narrowed = np.empty((len(centers), len(kept) + _core.REST_COLUMNS))
    try:
        _core.narrow(Rows(to_matrix(centers)).core, kept, narrowed)
    except _core.BadValueError:
        return None
    return only_columns(X, kept, _core.REST_COLUMNS), narrowed


def facing(rows: Rows, centers: Floating) -> tuple[Rows, Doubles]:
    """Rows and checked centers, as the engine takes them."""
    if pair := narrowed_together(rows.whole, centers):
        return rows.with_values(pair[0]), pair[1]
    return rows, centers.astype(np.float64, copy=False)


def sq_dists_of_one(X: Matrix, centers: Any) -> Doubles | None:
    """From a single dense row; None for other X, or if something needs a closer check.

    Converting and checking the centers would take longer than measuring them. So the two
    trade places, which changes no distance, and the distances vouch for the values.
    """
    if not (is_plain(X) and is_plain(centers)) or X.shape != (1, centers.shape[1]):
        return None
    point = X[0].astype(np.float64)
    sq_dists = Rows(to_matrix(centers)).sq_dists_from(point)
    if not largest_size(point) + math.sqrt(sq_dists[sq_dists.argmax()]) < _core.MAX_VALUE / 2:
        return None
    return sq_dists
