"""A small table, and what is read from files that hold it."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from kmeansx import Files, KMeans
from kmeansx._input import reading

N = 60
GROUP = np.arange(N) % 3
X = np.round(np.random.default_rng(0).normal(20 + 10 * GROUP[:, None], 1, (N, 3)), 2)
TABLE = pd.DataFrame(X, columns=list("abc"))
IDS = np.random.default_rng(1).permutation(900_000)[:N] + 100_000


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


class Read:
    """All the rows of some files."""

    def __init__(self, *paths, ids=(), **options):
        self.selection = reading.select(Files(*paths, **options), ids=ids)
        self.names, self.left_out = self.selection.names, self.selection.left_out
        batches = list(self.selection.batches())
        self.values = np.concatenate([batch.values for batch in batches])
        self.good = np.concatenate([batch.good for batch in batches])
        self.n_empty = sum(batch.n_empty for batch in batches)
        self.ids = [i for batch in batches if ids for i in batch.ids[0].to_pylist()]


def assert_reads(data, expected, **options):
    found = Read(data, **options)
    np.testing.assert_array_equal(found.values, expected)
    return found


def fit_and_warnings(data, Estimator=KMeans):
    """With one cluster, the labels count the rows and the center is their mean."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = Estimator(1).fit(data)
    return model, " ".join(str(warning.message) for warning in caught)
