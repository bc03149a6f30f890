"""The screens must spare work, which no comparison of results can show."""

import numpy as np
import pytest

from kmeansx import _core
from kmeansx._engine.lloyd import Lloyd
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from tests.support.checks import assert_nearest
from tests.support.data import blobs, rng
from tests.support.marks import each

N, K = 6000, 64


def run(X, iterations=20):
    lloyd = Lloyd(MemorySource(Rows(X)), X[:K].copy(), iterations, tol=0)
    passes = len(list(lloyd)) + 1
    result = lloyd.finish()
    assert_nearest(X, result.centers, result.labels)
    return lloyd.run.assignment, passes * len(X) * K


@each(
    {
        "narrow": lambda: rng(0).random((N, 2)),
        "wide": lambda: blobs(N, 100, k=40),
        "offset": lambda: 1e9 + blobs(N, 12, k=40),
        "tiny": lambda: 1e-100 * blobs(N, 12, k=40),
        "unscaled": lambda: rng(0).normal(size=(N, 60)) / np.arange(1, 61) ** 3,
        "heavy tails": lambda: rng(0).standard_cauchy((N, 30)),
        "one huge row": lambda: np.vstack([blobs(N, 30, k=40), np.full(30, 1e30)]),
        "far apart": lambda: blobs(N, 40, k=4, spread=1e4),
    }
)
def test_few_distances_are_measured_exactly(case):
    assignment, pairs = run(case())
    assert assignment.measured < 0.05 * pairs


def test_bounds_skip_most_rows():
    assignment, pairs = run(rng(0).random((N, 2)), iterations=40)
    assert assignment.screened < 0.4 * pairs


@pytest.mark.parametrize(("groups", "spread", "is_loose"), [(K, 5, False), (4, 1e4, True)])
def test_only_a_loose_screen_is_sharpened(groups, spread, is_loose):
    """Both cases are clear-cut: in between, the order of the threads' work decides."""
    assignment, _ = run(blobs(N, 200, k=groups, spread=spread))
    expected = _core.FLOATS if is_loose else _core.coarsest_precision()
    assert assignment.screen.precision == expected
