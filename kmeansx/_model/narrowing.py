"""A fit of sparse rows leaves out the columns that no row uses, as most are in hashed text."""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeansx._input.arrays import to_matrix
from kmeansx._input.centers import to_centers
from kmeansx._input.sparse import WIDE_COLUMNS, issparse, only_columns, used_columns
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit
from kmeansx._model.settings import Settings
from kmeansx._typing import Indices


def narrowed(dataset: Dataset, settings: Settings) -> tuple[Dataset, Settings, Indices] | None:
    """With the columns that are kept; None unless at least half can go.

    A center is a mean of rows, and so has zeros there, unless its start says otherwise.
    """
    init: Any = settings.init
    if not issparse(dataset.X) or dataset.X.ndim != 2 or dataset.X.shape[1] < WIDE_COLUMNS:
        return None
    if callable(init) or (isinstance(init, str) and init == "uniform") or len(dataset.columns):
        return None
    kept = used_columns(X := to_matrix(dataset.X, settings.estimator))
    if not isinstance(init, str):
        if (init := to_centers(init, "init")).shape != (settings.n_clusters, X.shape[1]):
            return None  # the fit refuses it
        kept = np.union1d(kept, np.flatnonzero(init.any(axis=0)))
    if not 0 < len(kept) <= X.shape[1] // 2:
        return None
    narrow = replace(dataset, X=only_columns(X, kept), kept_share=len(kept) / X.shape[1])
    return (
        narrow,
        settings if isinstance(init, str) else settings._replace(init=init[:, kept]),
        kept,
    )


def widened(fit: Fit, kept: Indices, d: int) -> Fit:
    def whole(points: Any) -> Any:
        values = np.zeros((*points.shape[:-1], d), points.dtype)
        for row, own in zip(values.reshape(-1, d), points.reshape(-1, len(kept)), strict=True):
            places = np.flatnonzero(own)
            row[kept[places]] = own[places]
        return values

    model, state = fit.model, fit.state
    tree = model.tree and model.tree._replace(pairs=whole(model.tree.pairs))
    state = state and {**state, "_means": whole(state["_means"])}
    return fit._replace(
        model=model._replace(centers=whole(model.centers), tree=tree), state=state
    )
