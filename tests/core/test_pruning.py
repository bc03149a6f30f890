"""Boxes and bounds over many passes, against exact distances alone."""

import pickle
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kmeansx import _core
from kmeansx._engine.assignment import Assignment
from kmeansx._engine.pruning import Boxes
from kmeansx._engine.rows import Rows
from tests.support.data import rng
from tests.support.problems import KINDS, screening


@pytest.fixture(autouse=True)
def boxes_wherever_they_fit(monkeypatch):
    """And a screen stays as it was started."""
    monkeypatch.setattr("kmeansx._engine.assignment.is_long_run", lambda *_: False)
    monkeypatch.setattr("kmeansx._engine.screen.boxes_pay", lambda rows, *_: rows.shape[1] <= 4)


def exact_labels(X, centers):
    with screening(_core.UNSCREENED):
        return Rows(X).nearest(centers)


def wander(X, k, passes):
    """Centers that jitter, creep toward rows, and now and then leave for afar and return."""
    r = rng(1)
    centers = X[r.choice(len(X), k, replace=False)].astype(float)
    for step in range(passes):
        yield centers
        pull = 10 ** r.uniform(-4, -1) * r.normal(size=(k, 1))
        centers = centers + pull * (X[r.integers(0, len(X), k)] - centers)
        if step % 7 == 5:
            yield np.where(r.random((k, 1)) < 0.1, centers * 10 ** r.uniform(1, 20), centers)


def follow(assignment, X, k, passes):
    for centers in wander(X, k, passes):
        before = assignment.labels.copy()
        changed = assignment.update(centers)
        assert_array_equal(assignment.labels, exact_labels(X, centers))
        assert changed == np.count_nonzero(assignment.labels != before)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_boxes_hide_no_center(kind, d):
    X = KINDS[kind](rng(0), 4501, d).astype(float)
    assignment = Assignment(Rows(X), 37)
    follow(assignment, X, 37, passes=6)
    assert isinstance(assignment.pruning, Boxes)


@pytest.mark.parametrize("n", [65_536, 131_072, 131_073])
def test_the_largest_trees_hide_no_center(n):
    X = rng(0).standard_cauchy((n, 2))
    follow(Assignment(Rows(X), 5), X, 5, passes=2)


@pytest.mark.parametrize("kind", ["normal", "ties", "heavy tails", "all scales"])
@pytest.mark.parametrize("precision", [_core.BYTES, _core.SHORTS, _core.FLOATS])
def test_bounds_hold_while_their_stamps_go_round(kind, precision):
    X = KINDS[kind](rng(0), 3100, 9).astype(float)
    with screening(precision):
        assignment = Assignment(Rows(X), 48)
    follow(assignment, X, 48, passes=20)
    assert assignment.pruning.trail.shape[1] == 8


@pytest.mark.parametrize("d", [95, 97, 191, 193, 385, 512, 515, 1100])
@pytest.mark.parametrize("precision", [_core.BYTES, _core.SHORTS])
@pytest.mark.parametrize("kind", ["normal", "signs"])
def test_long_records_hide_no_center(kind, precision, d):
    X = KINDS[kind](rng(0), 83, d)
    with screening(precision):
        assignment = Assignment(Rows(X), 39)
    follow(assignment, X, 39, passes=3)


@pytest.mark.parametrize("d", [3, 250])
@pytest.mark.parametrize("other", _core.supported_isas())
def test_a_state_goes_on_under_another_instruction_set(isa, other, d):
    """As when Dask moves a task to a worker with another CPU."""
    X = rng(0).normal(size=(600, d))
    first, second = wander(X, 200, passes=2)
    assignment = Assignment(Rows(X), 200)
    assignment.update(first)
    sent = pickle.dumps(assignment.suspended())
    _core.use_isa(other)
    try:
        assignment = pickle.loads(sent).resumed(Rows(X), first)
        assignment.update(second)
    finally:
        _core.use_isa(isa)
    assert_array_equal(assignment.labels, exact_labels(X, second))


def test_an_interrupted_pass_leaves_no_bounds(monkeypatch):
    X = rng(0).normal(size=(600, 9))
    assignment = Assignment(Rows(X), 40)
    assignment.update(X[:40])
    monkeypatch.setattr(_core, "assign", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        assignment.update(X[1:41])
    assert assignment.pruning is None
