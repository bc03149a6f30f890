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


def kept_columns(dataset: Dataset, centers: Any = None) -> tuple[Dataset, Indices] | None:
    """Those that the rows or the centers use; None unless at least half can go.

    A center is a mean of rows, and so has zeros in the others, unless its start says otherwise.
    """
    X = dataset.X
    if not issparse(X) or X.ndim != 2 or X.shape[1] < WIDE_COLUMNS or len(dataset.columns):
        return None
    kept = used_columns(X := to_matrix(X))
    if centers is not None:
        if not is_plain(centers) or centers.shape[1] != X.shape[1]:
            return None  # the fit refuses them, or converts them
        is_used = np.bitwise_or.reduce(centers.view(f"u{centers.itemsize}")) != 0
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
    start = None if isinstance(init, str) else to_centers(init, "init")
    if start is not None and len(start) != settings.n_clusters:
        return None  # the fit refuses it
    if not (found := kept_columns(dataset, start)):
        return None
    narrow, kept = found
    return narrow, settings if start is None else settings._replace(init=start[:, kept]), kept


def widened(fit: Fit, kept: Indices, d: int, means: Any = None) -> Fit:
    """`means` has the running means of all columns, if there are any, and is written to."""

    def whole(points: Any, values: Any = None) -> Any:
        if values is None:
            values = np.zeros((*points.shape[:-1], d), points.dtype)
        for row, own in zip(values.reshape(-1, d), points.reshape(-1, len(kept)), strict=True):
            places = np.flatnonzero(own) if means is None else slice(None)
            row[kept[places]] = own[places]
        return values

    model, state, centers = fit.model, fit.state, whole(fit.model.centers)
    tree = model.tree and model.tree._replace(pairs=whole(model.tree.pairs))
    if state:
        are_one = state["_means"] is model.centers
        state = {**state, "_means": centers if are_one else whole(state["_means"], means)}
    return fit._replace(model=model._replace(centers=centers, tree=tree), state=state)
