"""Values of very different sizes are summed exactly, and only their columns pay for it."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from kmeansx import KMeans
from kmeansx._engine import source
from kmeansx._engine.rows import Rows
from tests.engine.test_blocks import assert_same_fit
from tests.support.data import rng
from tests.support.marks import each
from tests.support.memory import peak_bytes

N, D = 600, 160


def spoiled(place, values):
    X = rng(0).normal(size=(N, D))
    X[place] = values
    return X, None


each_kind = each(
    {
        "a tiny value": spoiled((5, 9), 1e-300),
        "a huge value": spoiled((5, 9), 1e100),
        "a tiny row": spoiled(5, 1e-130 * rng(1).random(D)),
        "p-values": spoiled((slice(None), 3), 10 ** rng(2).uniform(-320, 0, N)),
        "tiny columns": spoiled((slice(None), slice(8, 16)), 1e-90 * rng(3).random((N, 8))),
        "a light row": (rng(0).normal(size=(N, D)), np.r_[1e-250, np.ones(N - 1)]),
    }
)


@each_kind
def test_the_sums_stay_small(case):
    grid = source.MemorySource(Rows(*case)).grid
    assert len(grid.splitters) <= 5 * len(grid.starts)


@each_kind
@pytest.mark.parametrize("options", [{}, {"memory": "1MB"}, {"metric": "cosine"}], ids=str)
def test_no_bit_changes(case, options, monkeypatch):
    (X, weights), models = case, []
    for usual in source.USUAL_LIMBS, 1000:
        monkeypatch.setattr(source, "USUAL_LIMBS", usual)
        model = KMeans(7, init=X[[0, 0, 1, 2, 3, 4, 5]], **options)
        models.append(model.fit(X, sample_weight=weights))
    assert_same_fit(*models)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_a_tiny_value_outlasts_those_that_cancel(convert):
    X = np.zeros((4, 20))
    X[:, 11] = 1e30, 3e-300, -1e30, 5e-200
    center = KMeans(1).fit(convert(X[:3])).cluster_centers_[0]
    assert center.tolist() == [0] * 11 + [float(Fraction(3e-300) / 3)] + [0] * 8
    assert KMeans(1).fit(convert(X)).cluster_centers_[0, 11] == 5e-200 / 4


def test_the_budget_holds():
    X = rng(0).normal(size=(10_000, 256))
    model = KMeans(300, init=X[:300].copy(), max_iter=2, memory="20MB")
    usual = peak_bytes(model.fit, X)
    X[-1, 0] = 1e-300
    assert peak_bytes(model.fit, X) < 1.05 * usual
