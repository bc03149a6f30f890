"""A fit of sparse rows leaves out the columns that no row uses, as most are in hashed text."""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeansx._input.arrays import is_plain, to_matrix
from kmeansx._input.centers import to_centers
from kmeansx._input.sparse import WIDE_COLUMNS, issparse, only_columns, used_columns
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit
from kmeansx._model.settings import Settings
from kmeansx._typing import Indices


def kept_columns(dataset: Dataset, *points: Any) -> tuple[Dataset, Indices] | None:
    """Those that the rows use, or these arrays of points; None unless at least half can go.

    A center comes from a start and from rows, and so keeps its zeros in the others.
    """
    X = dataset.X
    if not issparse(X) or X.ndim != 2 or X.shape[1] < WIDE_COLUMNS or len(dataset.columns):
        return None
    kept = used_columns(X := to_matrix(X))
    for values in points:
        if not is_plain(values) or values.shape[1] != X.shape[1]:
            return None  # the fit refuses them, or converts them
        is_used = np.bitwise_or.reduce(values.view(f"u{values.itemsize}")) != 0
        is_used[kept] = True
        kept = np.flatnonzero(is_used)
    if not 0 < len(kept) <= X.shape[1] // 2:
        return None
    return replace(dataset, X=only_columns(X, kept), kept_share=len(kept) / X.shape[1]), kept


def narrowed(dataset: Dataset, settings: Settings) -> tuple[Dataset, Settings, Indices] | None:
    init: Any = settings.init
    if (
        callable(init)
        or not issparse(dataset.X)
        or (isinstance(init, str) and init == "uniform")
    ):
        return None
    starts = [] if isinstance(init, str) else [to_centers(init, "init")]
    if any(len(start) != settings.n_clusters for start in starts):
        return None  # the fit refuses it
    if not (found := kept_columns(dataset, *starts)):
        return None
    narrow, kept = found
    return narrow, settings._replace(init=starts[0][:, kept]) if starts else settings, kept


def widened(fit: Fit, kept: Indices, d: int) -> Fit:
    def whole(points: Any) -> Any:
        values = np.zeros((*points.shape[:-1], d), points.dtype)
        for row, own in zip(values.reshape(-1, d), points.reshape(-1, len(kept)), strict=True):
            places = np.flatnonzero(own)  # pages that get none stay unused
            row[kept[places]] = own[places]
        return values

    model, state, centers = fit.model, fit.state, whole(fit.model.centers)
    tree = model.tree and model.tree._replace(pairs=whole(model.tree.pairs))
    if state:
        state = {
            **state,
            "_means": centers if state["_means"] is model.centers else whole(state["_means"]),
        }
    return fit._replace(model=model._replace(centers=centers, tree=tree), state=state)
