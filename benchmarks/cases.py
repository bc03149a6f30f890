"""What is measured: a data set and a k, crossed with libraries."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks import datasets


@dataclass(frozen=True)
class Case:
    data: str
    k: int
    kind: str = ""  # each kind gets its own section and geometric mean

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.data}-k{self.k}".lstrip("-")

    def load(self) -> datasets.Matrix:
        try:
            return datasets.load(self.data)
        except (ImportError, OSError) as error:
            pytest.skip(f"data set {self.data}: {error}")

    def start(self, X: np.ndarray) -> np.ndarray:
        """k different rows of X, the same ones for every library."""
        rows = X[np.random.default_rng(0).permutation(len(X))[: 10 * self.k]]
        first_copies = np.unique(rows, axis=0, return_index=True)[1]
        return rows[np.sort(first_copies)[: self.k]]


MAIN = [
    Case("pixels", 64),
    Case("cities", 256),
    Case("flights", 20),
    Case("blobs", 100),
    Case("uniform", 256),
    Case("sift", 1024),
    Case("fashion", 10),
    Case("fashion", 256),
    Case("sentences", 1024),
]

AWKWARD = [
    Case("digits", 10, "awkward"),
    Case("patches", 200, "awkward"),
    Case("unscaled_narrow", 50, "awkward"),
    Case("unscaled_wide", 64, "awkward"),
    Case("heavy_tails", 100, "awkward"),
    Case("duplicates", 32, "awkward"),
    Case("sorted_rows", 40, "awkward"),
    Case("far_apart", 100, "awkward"),
    Case("plane", 1000, "awkward"),
    Case("noise", 1000, "awkward"),
    Case("low_rank", 8, "awkward"),
]

HELD_OUT = [
    Case("stars", 100, "held-out"),
    Case("brain", 5, "held-out"),
    Case("diamonds", 8, "held-out"),
    Case("movies", 40, "held-out"),
    Case("speech", 500, "held-out"),
    Case("farmland", 16, "held-out"),
    Case("tokens", 200, "held-out"),
    Case("some_word_pieces", 128, "held-out"),
]


def compare(
    title: str, cases: Iterable[Case], libraries: Iterable[str] = ("kmeansx", "sklearn")
) -> pytest.MarkDecorator:
    """Run a test for each ``case`` and ``library``, in the section ``title``."""
    runs = []
    for case in cases:
        section = f"{title}, {case.kind}" if case.kind else title
        mark = pytest.mark.benchmark(group=section)
        runs += [
            pytest.param(case, library, id=f"{case.id}-{library}", marks=mark)
            for library in libraries
        ]
    return pytest.mark.parametrize(("case", "library"), runs)
