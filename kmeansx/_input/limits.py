"""From `size_min` and `size_max` to numbers of rows."""

import math
from collections.abc import Callable, Mapping, Set
from numbers import Integral, Real
from typing import Any

import numpy as np

from kmeansx._engine.limits.sizes import Limits
from kmeansx._input.parameters import Option, is_array_like
from kmeansx._typing import Indices


def is_count(size: Any) -> bool:
    """A float above 1 can be no share, and may have come from `np.ceil`."""
    return isinstance(size, Integral) or (size > 1 and float(size).is_integer())


def is_size(value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return value is None
    return 0 <= float(value) <= 1 or (float(value) > 0 and is_count(value))


def listed(value: Any) -> list[Any] | None:
    """The limits of each cluster; None if there is one for all."""
    if (
        not is_array_like(value)
        or isinstance(value, Mapping | Set)
        or getattr(value, "ndim", 1) != 1
    ):
        return None
    return list(value if isinstance(value, list | tuple) else np.asarray(value))


SIZES = (
    Option("a number of rows (an int in the range [0, inf))", is_size),
    Option("a share of the rows (a float in the range [0.0, 1.0])", is_size),
    Option("a list of those", lambda value: all(map(is_size, listed(value) or [-1]))),
    Option("None", is_size),
)


def in_rows(size: Any, n: int, rounded: Callable[[float], int]) -> int:
    if is_count(size):
        return int(size)
    rows = float(size) * n  # 1 / k times n may miss a whole number by rounding
    precision = np.finfo(size.dtype if isinstance(size, np.floating) else float).eps
    return (
        round(rows) if abs(rows - round(rows)) <= 2 * float(precision) * rows else rounded(rows)
    )


def each_in_rows(name: str, value: Any, n: int, k: int) -> list[int]:
    """A share is rounded outwards."""
    default, rounded = (0, math.floor) if name == "size_min" else (n, math.ceil)
    sizes = listed(value)
    if sizes is not None and len(sizes) != k:
        raise ValueError(f"{name} has {len(sizes)} limits, but there are {k} clusters.")
    rows = [default if size is None else in_rows(size, n, rounded) for size in sizes or [value]]
    return rows if sizes else rows * k


def total(sizes: list[int]) -> str:
    if len(set(sizes)) == 1:
        return f"{len(sizes):,} clusters x {sizes[0]:,} = {sum(sizes):,} rows"
    terms = [f"{size:,}" for size in sizes]
    shown = terms if len(terms) < 9 else [*terms[:4], "...", terms[-1]]
    return f"{' + '.join(shown)} = {sum(sizes):,} rows"


def to_limits(size_min: Any, size_max: Any, n: int, k: int) -> Limits:
    least, most = (
        each_in_rows("size_min", size_min, n, k),
        each_in_rows("size_max", size_max, n, k),
    )
    if sum(least) > n:
        raise ValueError(f"size_min asks for {total(least)}, but there are only {n:,}.")
    for cluster, (low, high) in enumerate(zip(least, most, strict=True)):
        if low > high:
            where = "" if listed(size_min) is listed(size_max) else f" for cluster {cluster}"
            raise ValueError(f"size_min is above size_max{where}: {low:,} > {high:,} rows.")
    if sum(most) < n:
        raise ValueError(f"size_max leaves room for {total(most)}, but there are {n:,}.")
    if 0 in most:
        raise ValueError(f"size_max is 0 for cluster {most.index(0)}. Ask for fewer clusters.")
    capped: Indices = np.array([min(size, n) for size in most], np.int64)
    return Limits(np.array(least, np.int64), capped, n)
