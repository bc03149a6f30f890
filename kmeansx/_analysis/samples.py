"""Samples of rows in which every cluster appears."""

import numpy as np

from kmeansx._input.parameters import COUNT, check_parameters
from kmeansx._typing import Doubles, Indices, Labels

#: A sample keeps this many rows of each cluster, so that none drops out of sight.
MIN_PER_CLUSTER = 20


def pick_rows(n: int, max_rows: int, labels: Labels | None = None, seed: int = 0) -> Indices:
    """A fixed random sample, topped up for the clusters that it nearly misses."""
    check_parameters("kmeansx.plot", {"max_rows": (COUNT,)}, {"max_rows": max_rows})
    if n <= max_rows:
        return np.arange(n)
    picked = np.random.default_rng(seed).choice(n, max_rows, replace=False)
    if labels is None:
        return np.sort(picked)
    least = min(MIN_PER_CLUSTER, max(1, max_rows // (int(labels.max()) + 1)))
    return topped_up(picked, labels, least)


def topped_up(picked: Indices, labels: Labels, least: int) -> Indices:
    """`picked`, with random rows added until each cluster has `least`, or all of its own."""
    lacking = least - np.bincount(labels[picked], minlength=labels.max() + 1)
    is_spare = (lacking > 0)[labels]
    is_spare[picked] = False
    spare = np.random.default_rng(0).permutation(np.flatnonzero(is_spare))
    spare = spare[labels[spare].argsort(kind="stable")]
    rank = np.arange(len(spare)) - labels[spare].searchsorted(labels[spare])
    return np.union1d(picked, spare[rank < lacking[labels[spare]]])


def stands_for(labels: Labels, sizes: Indices) -> Doubles:
    """How many rows of its cluster each row of a sample stands for."""
    return sizes[labels] / np.bincount(labels)[labels]
