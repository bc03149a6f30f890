"""One assignment under size limits, against the reference and SciPy's solvers."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import optimize, sparse

from kmeansx import reference
from kmeansx._engine.limits.run import LimitedSource
from kmeansx._engine.lloyd import Lloyd
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from kmeansx._input.limits import to_limits
from tests.support.data import rng
from tests.support.problems import KINDS, WEIGHTS, around, problems


def some_limits(kind, n, k, seed=0):
    sizes = rng(seed).multinomial(n, rng(seed).dirichlet(np.ones(k)))
    slack = rng(seed + 1).integers(3, size=(2, k))
    return to_limits(
        *{
            "even": (1 / k, 1 / k),
            "least": (n // k * 3 // 4, None),
            "most": (None, n // k * 5 // 4 + 1),
            "each": ((sizes - slack[0]).clip(0), (sizes + slack[1]).clip(1)),
        }[kind],
        n,
        k,
    )


LIMITS = ["even", "least", "most", "each"]


def costs_of(X, centers, weights):
    return reference.sq_distances(X, centers) * (1 if weights is None else weights[:, None])


def total(costs, labels):
    return math.fsum(costs[np.arange(len(labels)), labels])


def by_linear_program(costs, limits):
    n, k = costs.shape
    rows = optimize.LinearConstraint(sparse.kron(sparse.eye(n), np.ones((1, k))), 1, 1)
    sizes = optimize.LinearConstraint(sparse.kron(np.ones((1, n)), sparse.eye(k)), *limits[:2])
    return optimize.milp(costs.ravel(), constraints=[rows, sizes]).fun


def by_seats(costs, limits):
    """Each cluster has seats for its most rows. Fillers take those that may stay empty."""
    owners = np.repeat(np.arange(costs.shape[1]), limits.most)
    is_optional = np.concatenate([np.arange(b) >= a for a, b in zip(*limits[:2], strict=True)])
    fillers = np.tile(np.where(is_optional, 0, np.inf), (len(owners) - len(costs), 1))
    _, seats = optimize.linear_sum_assignment(np.vstack([costs[:, owners], fillers]))
    return owners[seats[: len(costs)]]


def limited_run(X, weights, limits):
    return LimitedSource(MemorySource(Rows(X, weights)), limits).start(len(limits.least))


@given(problems(rows=around(4, 32, 130)), st.sampled_from(LIMITS), st.booleans())
def test_no_allowed_assignment_costs_less(problem, kind, is_sparse):
    X, weights, start = problem
    limits = some_limits(kind, len(X), len(start))
    limits = limits._replace(
        most=np.minimum(limits.most, limits.least + 2 * len(X) // len(start))
    )
    run = limited_run(sparse.csr_array(X) if is_sparse else X, weights, limits)
    for centers in start, start[::-1], (start + start[::-1] + start[0]) / 3:
        run.assign(centers := np.ascontiguousarray(centers, np.float64))
        costs = costs_of(X, centers, weights)
        assert not limits.off(np.bincount(run.labels, minlength=len(start)))
        assert total(costs, run.labels) <= total(costs, by_seats(costs, limits)) * (1 + 1e-10)


@pytest.mark.parametrize("kind", LIMITS)
@pytest.mark.parametrize("data", ["normal", "ties", "duplicates"])
def test_the_reference_and_the_solvers_agree(data, kind):
    X, weights = KINDS[data](rng(0), 36, 2).astype(float), rng(1).integers(4, size=36) / 2
    centers, limits = X[:6], some_limits(kind, 36, 6)
    costs = costs_of(X, centers, weights)
    expected = reference.assign_within_limits(X, centers, *limits[:2], weights)
    (run := limited_run(X, weights, limits)).assign(centers)
    assert not limits.off(np.bincount(expected, minlength=6))
    for labels in expected, run.labels, by_seats(costs, limits):
        assert total(costs, labels) == pytest.approx(by_linear_program(costs, limits), 1e-9)


@pytest.mark.parametrize("kind", LIMITS)
def test_without_ties_the_labels_are_those_of_the_reference(kind):
    X, limits = rng(0).normal(size=(40, 3)), some_limits(kind, 40, 7)
    (run := limited_run(X, None, limits)).assign(X[:7])
    assert_array_equal(run.labels, reference.assign_within_limits(X, X[:7], *limits[:2]))


def assert_optimal(X, weights, run):
    """Any prices give a lower bound on all allowed assignments."""
    costs, limits = costs_of(X, run.centers, weights), run.limits
    prices = run.prices()
    if weights is not None and run.transport:
        prices = run.transport.prices * 2.0**run.rows.exponent
    assert not limits.off(np.bincount(run.labels, minlength=len(prices)))
    paid = prices * np.where(prices > 0, limits.least, limits.most)
    bound = math.fsum((costs - prices).min(axis=1)) + math.fsum(paid)
    assert total(costs, run.labels) == pytest.approx(bound, rel=1e-7)


@pytest.mark.parametrize("kind", LIMITS)
@pytest.mark.parametrize("data", KINDS)
@pytest.mark.parametrize(("d", "k"), [(2, 70), (30, 40)])
def test_the_prices_prove_the_labels_optimal(d, k, data, kind):
    X, limits = KINDS[data](rng(0), 2500, d).astype(float), some_limits(kind, 2500, k)
    (run := limited_run(X, None, limits)).assign(X[:k])
    assert_optimal(X, None, run)


@pytest.mark.parametrize("kind", LIMITS)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("data", ["normal", "unscaled", "far apart"])
def test_bounds_hold_in_every_iteration(data, weights, kind):
    X, weights = KINDS[data](rng(0), 3000, 3), WEIGHTS[weights](rng(1), 3000)
    source = LimitedSource(MemorySource(Rows(X, weights)), some_limits(kind, 3000, 12))
    for _ in (lloyd := Lloyd(source, X[:12], 25, 0)):
        assert_optimal(X, weights, lloyd.run)


def test_a_far_group_takes_no_digits_from_the_others():
    X = rng(0).normal(size=(4000, 2))
    X[:2000] += 1e9
    centers, limits = X[::200].copy(), some_limits("even", 4000, 20)
    (run := limited_run(X, None, limits)).assign(np.roll(centers, 1, axis=0) * [1, 0])
    run.assign(centers)
    assert_optimal(X, None, run)
