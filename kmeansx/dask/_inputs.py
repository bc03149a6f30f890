"""Turns Dask collections into checked blocks on the workers."""

from functools import partial
from itertools import accumulate
from numbers import Real
from typing import Any

import dask
import dask.array as da
import numpy as np

from kmeansx._engine.rows import weight_exponent
from kmeansx._engine.source import Block
from kmeansx._input.arrays import checked_block, read_weights, to_matrix, to_weights
from kmeansx._typing import Data, Doubles, Matrix
from kmeansx.dask._pieces import Pieces
from kmeansx.dask._source import DaskSource


def is_frame(X: Data) -> bool:
    return hasattr(X, "columns")


def whole_rows(X: Data) -> Data:
    """A DataFrame of numbers, or an array with one chunk of columns."""
    if not hasattr(X, "to_delayed") or not hasattr(type(X), "ndim"):
        raise TypeError(f"X must be a Dask array or DataFrame, not a {type(X).__name__}.")
    if X.ndim != 2:
        raise ValueError(
            f"Expected 2D array, got {X.ndim}D array instead. For a single column, use "
            "X[:, None] or X.to_frame()."
        )
    if is_frame(X):
        for name, dtype in X.dtypes.items():
            if dtype.kind not in "biuf" and dtype != np.dtype(object):
                raise ValueError(f"Column {name!r} of X holds no numbers ({dtype}).")
        return X
    if np.isnan(X.shape[1]):
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1})


def stand_in(X: Data) -> Data:
    """A row of zeros with the columns of X, for the checks that need no values."""
    if not is_frame(X):
        return np.zeros((1, X.shape[1]), X.dtype)
    import pandas as pd

    zeros = pd.DataFrame(np.zeros((1, len(X.columns))), columns=X.columns)
    return zeros.astype(X.dtypes.to_dict())


def read_chunk(chunk: Data) -> Matrix | None:
    return to_matrix(chunk) if chunk.shape[0] else None


def shape_of(matrix: Matrix | None) -> tuple[int, ...]:
    return (0,) if matrix is None else matrix.shape


def spread_weights(sample_weight: Any, lengths: list[int]) -> Any:
    """The weights, as an array with chunks of these lengths."""
    n = sum(lengths)
    if isinstance(sample_weight, Real):
        to_weights(sample_weight, 1)
        weights = da.full(n, sample_weight, dtype=np.float64, chunks=(tuple(lengths),))
    elif not dask.is_dask_collection(sample_weight):
        weights = da.from_array(to_weights(sample_weight, n), (tuple(lengths),), name=False)
    elif isinstance(sample_weight, da.Array):
        weights = sample_weight
    else:
        weights = sample_weight.astype(np.float64).to_dask_array()
    if np.isnan(weights.shape).any():
        weights = weights.persist().compute_chunk_sizes()
    if weights.shape != (n,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n,)}!")
    return weights.rechunk((tuple(lengths),))


def prepare(
    matrix: Matrix,
    first: int,
    weights: Doubles | None = None,
    *,
    exponent: int,
    spherical: bool,
) -> Block:
    return Block(checked_block(matrix, weights, exponent, spherical), first)


def open_source(X: Data, sample_weight: Any, spherical: bool) -> DaskSource:
    """Compute X, once, and keep its blocks. X is what `whole_rows` returned."""
    width = to_matrix(stand_in(X)).shape[1]
    matrices = Pieces.of(X).map(read_chunk).persist()
    shapes = matrices.map(shape_of).compute()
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
        spread = spread_weights(sample_weight, lengths)
        weights = [Pieces.of(spread).map(read_weights, firsts).persist()]
        heaviest: float = weights[0].map(np.max).fold(max)
        to_weights(heaviest, 1)  # which refuses 0
        exponent = weight_exponent(heaviest)
    task = partial(prepare, exponent=exponent, spherical=spherical)
    return DaskSource(matrices[filled].map(task, firsts, *weights), (n, width), spherical)
