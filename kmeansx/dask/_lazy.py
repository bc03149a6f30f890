"""A fitted model's results for a Dask collection, chunk by chunk."""

import copy
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.source import Block
from kmeansx._environment import default_environment
from kmeansx._input.shuffles import is_shuffled
from kmeansx._model.model import Model
from kmeansx._typing import Data, Doubles, Matrix
from kmeansx.dask._inputs import is_frame, open_source, stand_in
from kmeansx.dask._order import anchors, refuse_labels
from kmeansx.dask._pieces import on_one_thread

type Method = Callable[[Matrix], NDArray[Any]]


def predict(model: Model, X: Data) -> Any:
    return apply_lazily(copy.deepcopy(model).predict, X, "label")  # no later change reaches it


def transform(model: Model, X: Data, names: Any) -> Any:
    return apply_lazily(copy.deepcopy(model).transform, X, names)


def nearest(model: Model, X: Data, n: int) -> tuple[Any, Any]:
    """Both results are picked from one task for each chunk."""
    method = partial(copy.deepcopy(model).nearest, n=n)
    empty = [result[:0] for result in method(stand_in(X))]
    task = partial(apply_to_chunk, method, empty)
    if is_frame(X):
        names = [[f"{stem}{rank}" for rank in range(n)] for stem in ("distance", "label")]
        both = map_partitions(partial(side_by_side, task, names), X)
        return both[names[0]], both[names[1]]
    pairs = map_chunks(task, X, empty[0])  # which are tuples, whatever Dask takes them for
    distances, indices = (
        pairs.map_blocks(operator.itemgetter(place), meta=like[:, :0], dtype=like.dtype)
        for place, like in enumerate(empty)
    )
    return distances, indices


@default_environment
def score(model: Model, X: Data, sample_weight: Any) -> float:
    centers = model.checked_centers(stand_in(X).shape[1])
    task = partial(inertia, centers=centers, prices=model.checked_prices())
    source = open_source(X, sample_weight, model.metric == "cosine", model.prepare)
    return -math.fsum(source.fold(task, operator.add))


def inertia(block: Block, state: None, centers: Doubles, prices: Doubles | None) -> list[float]:
    return [block.rows.inertia(centers, block.rows.nearest(centers, prices))]


def apply_to_chunk(method: Callable[[Matrix], Any], empty: Any, chunk: Data) -> Any:
    return on_one_thread(method, chunk) if chunk.shape[0] else empty


def apply_to_partition(
    task: Callable[[Data], Any], names: Any, partition: Data, *anchors: Data
) -> Any:
    frame = type(partition)(task(partition), partition.index, np.atleast_1d(names), copy=False)
    return frame[names] if isinstance(names, str) else frame


def side_by_side(
    task: Callable[[Data], Any], names: list[list[str]], partition: Data, *anchors: Data
) -> Any:
    import pandas as pd

    results = zip(task(partition), names, strict=True)
    frames = [pd.DataFrame(values, columns=own, copy=False) for values, own in results]
    return pd.concat(frames, axis=1).set_axis(partition.index)


def apply_lazily(method: Method, X: Data, names: Any) -> Any:
    """An array with the chunks of X; for a DataFrame, named columns with its index."""
    empty = method(stand_in(X))[:0]
    task = partial(apply_to_chunk, method, empty)
    if is_frame(X):
        return map_partitions(partial(apply_to_partition, task, names), X)
    return map_chunks(task, X, empty)


def map_partitions(task: Callable[..., Any], X: Data) -> Any:
    meta = task(stand_in(X)[:0])
    return X.map_partitions(task, *anchors(X), meta=meta, enforce_metadata=False)


def map_chunks(task: Callable[..., Any], X: Data, empty: NDArray[Any]) -> Any:
    """`empty` is the result for no rows."""
    if is_shuffled(X):
        task = partial(refuse_labels)  # once they are computed, since the fit is sound
    if empty.ndim == 1:
        return X.map_blocks(task, drop_axis=1, meta=empty, dtype=empty.dtype)
    chunks = X.chunks[0], empty.shape[1:]
    return X.map_blocks(task, chunks=chunks, meta=empty[:, :0], dtype=empty.dtype)
