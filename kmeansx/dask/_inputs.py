"""Turns Dask collections into checked blocks on the workers."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from numbers import Real
from typing import Any

import dask
import dask.array as da
import numpy as np

from kmeansx._engine.rows import weight_exponent
from kmeansx._engine.source import Block
from kmeansx._input import arrays, frames
from kmeansx._input.arrays import (
    checked_block,
    checked_matrix,
    read_weights,
    to_matrix,
    to_weights,
)
from kmeansx._input.shuffles import is_shuffled
from kmeansx._typing import Data, Doubles, Matrix
from kmeansx.dask._order import in_one_graph, refuse_weights
from kmeansx.dask._pieces import Pieces
from kmeansx.dask._source import DaskSource


def is_frame(X: Data) -> bool:
    return hasattr(X, "columns")


def whole_rows(X: Data) -> Data:
    """A DataFrame of numbers, or an array with one chunk of columns."""
    if not hasattr(X, "to_delayed") or not hasattr(type(X), "ndim"):
        raise TypeError(f"X must be a Dask array or DataFrame, not a {type(X).__name__}.")
    if X.ndim == 1 and hasattr(X, "to_frame") and frames.may_nest(X.dtype):
        X = X.to_frame()
    if X.ndim != 2:
        raise ValueError(
            f"Expected 2D array, got {X.ndim}D array instead. For a single column, use "
            "X[:, None] or X.to_frame()."
        )
    if is_frame(X):
        X = with_vectors_unpacked(X)
        for name, dtype in X.dtypes.items():
            if dtype.kind not in "biuf" and dtype != np.dtype(object):
                raise ValueError(f"Column {name!r} of X holds no numbers ({dtype}).")
        return X
    if np.isnan(X.shape[1]):
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1})


def with_vectors_unpacked(X: Data) -> Data:
    """A column of vectors as a column for each value, in place of all others."""
    if not any(map(frames.may_nest, X.dtypes)):
        return X
    heads = (X.partitions[place].head(100) for place in range(X.npartitions))
    head = next((head for head in heads if len(head)), X._meta)
    if not (places := frames.vector_columns(head)):
        return X
    matrix, names = frames.vectors_to_fit(head, places)
    empty = type(head)(matrix[:0], head.index[:0], names)
    return X.iloc[:, places].map_partitions(partial(unpack_vectors, empty=empty), meta=empty)


def unpack_vectors(partition: Data, empty: Data) -> Data:
    if not len(partition):
        return empty
    matrix = frames.read_vectors(partition, [0], list(empty.columns))
    return type(empty)(matrix, partition.index, empty.columns, copy=False).astype(empty.dtypes)


def stand_in(X: Data) -> Data:
    """A row of zeros with the columns of X, for the checks that need no values."""
    if not is_frame(X):
        return np.zeros((1, X.shape[1]), X.dtype)
    zeros = type(X._meta)(np.zeros((1, len(X.columns))), columns=X.columns)
    return zeros.astype(X.dtypes.to_dict())


def read_chunk(chunk: Data, read: Callable[[Data], Matrix]) -> Matrix | None:
    return checked_matrix(chunk, read) if chunk.shape[0] else None


def read_weight_chunk(chunk: Data) -> Doubles:
    arrays.refuse_masked(chunk, "sample_weight")
    return np.asarray(chunk)


def shape_of(values: Matrix | None) -> tuple[int, ...]:
    return (0,) if values is None else values.shape


def persist_chunks(
    X: Data, sample_weight: Any, read: Callable[[Data], Matrix]
) -> tuple[Pieces, int]:
    """The chunks of X, then those of any lazy weights, and how many are of X.

    They are computed in one go, since a second one might give the rows in another order.
    """
    task = partial(read_chunk, read=read)
    if not dask.is_dask_collection(sample_weight):
        if np.ndim(sample_weight) and is_shuffled(X):
            refuse_weights()
        matrices = Pieces.of(X).map(task)
        return matrices.persist(), len(matrices.keys)
    if sample_weight.ndim != 1:
        raise ValueError(f"Sample weights must be 1D, got a {sample_weight.ndim}D collection.")
    if not isinstance(sample_weight, da.Array):
        sample_weight = sample_weight.astype(np.float64)
    graph, (of_rows, of_weights) = in_one_graph(X, sample_weight)
    matrices = Pieces(graph, of_rows).map(task)
    weights = Pieces(graph, of_weights).map(read_weight_chunk)
    both = Pieces(matrices.graph | weights.graph, matrices.keys + weights.keys)
    return both.persist(), len(of_rows)


def spread_weights(sample_weight: Any, lengths: list[int]) -> Pieces:
    """A number or a local array, in chunks of these lengths."""
    n, chunks = sum(lengths), (tuple(lengths),)
    if isinstance(sample_weight, Real):
        to_weights(sample_weight, 1)
        return Pieces.of(da.full(n, sample_weight, dtype=np.float64, chunks=chunks))
    return Pieces.of(da.from_array(to_weights(sample_weight, n), chunks, name=False))


def prepare(
    exponent: int, spherical: bool, matrix: Matrix, first: int, weights: Any = None
) -> Block:
    return Block(checked_block(matrix, weights, exponent, spherical), first)


def open_source(
    X: Data, sample_weight: Any, spherical: bool, read: Callable[[Data], Matrix] = to_matrix
) -> DaskSource:
    """Compute X, once, and keep its blocks. X is what `whole_rows` returned."""
    width = to_matrix(stand_in(X)).shape[1]
    chunks, count = persist_chunks(X, sample_weight, read)
    shapes = chunks.map(shape_of).compute()
    shapes, weight_lengths = shapes[:count], [length for (length,) in shapes[count:]]
    filled = [place for place, shape in enumerate(shapes) if shape[0]]
    if not filled:
        raise ValueError(f"Found array with 0 sample(s) (shape=(0, {width})) in X.")
    for place in filled:
        if shapes[place][1] != width:
            raise ValueError(f"Block {place} of X has {shapes[place][1]} columns, not {width}.")
    lengths = [shapes[place][0] for place in filled]
    *firsts, n = accumulate(lengths, initial=0)

    weights, exponent = [], 0
    if sample_weight is not None:
        if not weight_lengths:
            spread = spread_weights(sample_weight, lengths)
        elif (found := sum(weight_lengths)) == n:
            spread = chunks[range(count, len(chunks.keys))].recut(weight_lengths, lengths)
        else:
            raise ValueError(f"sample_weight.shape == {(found,)}, expected {(n,)}!")
        weights = [spread.map(read_weights, firsts).persist()]
        heaviest: float = weights[0].map(np.max).fold(max)
        to_weights(heaviest, 1)  # which refuses 0
        exponent = weight_exponent(heaviest)
    task = partial(prepare, exponent, spherical)
    return DaskSource(chunks[filled].map(task, firsts, *weights), lengths, width, spherical)
