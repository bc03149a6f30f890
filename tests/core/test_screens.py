"""The screens must spare work, which no comparison of results can show."""

from unittest import mock

import numpy as np
import pytest

from kmeansx import _core
from kmeansx._engine.assignment import Assignment
from kmeansx._engine.lloyd import Lloyd
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from tests.support.checks import assert_nearest
from tests.support.data import blobs, rng
from tests.support.marks import each
from tests.support.problems import screening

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
        "a huge first row": lambda: np.vstack([np.full(30, 1e30), blobs(N, 30, k=40)]),
        "mostly noise about 0": lambda: (
            blobs(N, 30, k=40) * (rng(0).random((N, 1)) < 0.15)
            + 1e-14 * rng(1).normal(size=(N, 30))
        ),
        "far apart": lambda: blobs(N, 40, k=4, spread=1e4),
    }
)
def test_few_distances_are_measured_exactly(case):
    assignment, pairs = run(case())
    assert assignment.work.measured < 0.05 * pairs


@pytest.mark.parametrize(("d", "share"), [(2, 0.2), (5, 0.5)], ids=["boxes", "bounds"])
def test_most_scores_are_skipped(d, share):
    assignment, pairs = run(rng(0).random((N, d)), iterations=40)
    assert assignment.work.screened < share * pairs


@pytest.mark.parametrize(("spread", "is_boxed"), [(0.1, True), (1000, False)])
def test_few_centers_get_boxes_in_a_long_run_only(spread, is_boxed):
    X = rng(0).normal(size=(N, 2)) + spread * (np.arange(N) % 3)[:, None]
    lloyd = Lloyd(MemorySource(Rows(X)), X[:3].copy(), 20, tol=0)
    list(lloyd)
    result = lloyd.finish()
    assert_nearest(X, result.centers, result.labels)
    assert lloyd.run.assignment.screen.is_boxed == is_boxed


def test_centers_that_swing_back_and_forth_cost_few_scores():
    X = blobs(N, 40, k=K, spread=20)
    settled, _ = run(X)
    swing = rng(0).normal(size=(K, 40)) / 4

    def screened(trail):
        with mock.patch("kmeansx._engine.pruning.choose_trail_length", return_value=trail):
            assignment = Assignment(Rows(X), K)
            for step in range(100):
                assignment.update(settled.centers + swing * (step % 2))
        return assignment.work.screened

    assert screened(trail=8) < 0.8 * screened(trail=0)


@pytest.mark.parametrize(("groups", "spread", "is_loose"), [(K, 5, False), (4, 1e4, True)])
def test_only_a_loose_screen_is_sharpened(groups, spread, is_loose):
    """Both cases are clear-cut: in between, the order of the threads' work decides."""
    with screening(_core.coarsest_precision()):
        assignment, _ = run(blobs(N, 200, k=groups, spread=spread))
    expected = _core.FLOATS if is_loose else _core.coarsest_precision()
    assert assignment.screen.precision == expected
