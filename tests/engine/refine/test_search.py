"""What refine=True promises on any data, on each of its paths."""

import numpy as np
import pytest
from numpy.random import RandomState
from scipy import sparse
from sklearn.datasets import load_iris, make_blobs

from kmeansx import KMeans, _core
from kmeansx._engine.lloyd import Lloyd, run_lloyd
from kmeansx._engine.plusplus import plusplus
from kmeansx._engine.refine import refine
from kmeansx._engine.rows import Rows
from kmeansx._engine.source import MemorySource
from tests.support.checks import assert_consistent, assert_means
from tests.support.marks import both_floats, each, may_warn, posix_only
from tests.support.processes import assert_answers_ctrl_c, run_child

#: Rows, columns, k and layout.
PATHS = {
    "rounds and swaps": (600, 3, 20, np.asarray),
    "wider rows": (900, 24, 12, np.asarray),
    "rounds": (10_100, 2, 7, np.asarray),
    "sparse": (500, 30, 12, sparse.csr_array),
    "one column": (700, 1, 9, np.asarray),
}
layouts = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


def noise(n, d, seed=0):
    values = np.random.default_rng(seed).standard_t(4, (n, d))
    return np.where(values > -0.5, values, 0)


@pytest.fixture
def isas():
    """Iterating over it switches the instruction set."""
    before = _core.isa()
    yield map(_core.use_isa, _core.supported_isas())
    _core.use_isa(before)


def assert_promises(X, k, layout=np.asarray, weights=None, **options):
    """Returns the inertia, and that of the plain fit."""
    plain, model = (
        KMeans(k, random_state=0, refine=refine, **options).fit(layout(X), None, weights)
        for refine in (False, True)
    )
    assert model.inertia_ <= plain.inertia_
    assert_consistent(X, model, weights)
    assert_means(X, model.labels_, model.cluster_centers_, weights)
    return model.inertia_, plain.inertia_


@both_floats
@pytest.mark.parametrize("weighted", [False, True])
@each(PATHS)
def test_ends_on_a_fixed_point_below_the_plain_fit(case, weighted, dtype):
    n, d, k, layout = case
    weights = np.random.default_rng(1).integers(4, size=n) / 3 if weighted else None
    refined, plain = assert_promises(noise(n, d).astype(dtype), k, layout, weights, max_iter=2)
    assert refined < plain


@may_warn
@pytest.mark.parametrize("path", PATHS)
@each(
    {
        "far from the origin": lambda X: (X + 1e12, None),
        "huge": lambda X: (X * 1e140, None),
        "tiny": lambda X: (X * 1e-140, None),
        "huge floats": lambda X: ((X / abs(X).max() * 3e38).astype("float32"), None),
        "an outlier": lambda X: (np.vstack([X, X[:1] + 1e40]), None),
        "bytes": lambda X: (X.clip(0, 3).astype("uint8"), None),
        "few distinct rows": lambda X: (X[np.arange(len(X)) % 4], None),
        "few rows with weight": lambda X: (X, 1.0 * (np.arange(len(X)) < 6)),
        "weights of all sizes": lambda X: (X, np.logspace(-40, 40, len(X))),
    }
)
def test_hard_values(case, path):
    n, d, k, layout = PATHS[path]
    X, weights = case(noise(n, d))
    assert_promises(X, k, layout, weights)


@may_warn
@layouts
def test_every_k_on_a_few_rows(layout):
    for k in range(1, 10):
        assert_promises(noise(9, 2), k, layout)


@pytest.mark.parametrize(("k", "optimum"), [(3, 78.8514), (10, 25.834)])
def test_reaches_the_proven_optimum_of_iris(k, optimum):
    X = load_iris().data
    found = [KMeans(k, refine=True, random_state=seed).fit(X).inertia_ for seed in range(5)]
    assert np.median(found) == pytest.approx(optimum, rel=1e-5)


@layouts
@pytest.mark.parametrize("size", [20, 700])
def test_finds_every_group_from_a_bad_start(size, layout):
    grid = 12 * np.indices((5, 5)).reshape(2, -1).T
    X, groups = make_blobs(25 * size, centers=grid, random_state=0)
    start = X[groups < 8][:25]
    plain, model = (KMeans(25, init=start, refine=r).fit(layout(X)) for r in (False, True))
    assert len(set(zip(groups, plain.labels_, strict=True))) > 25
    assert len(set(zip(groups, model.labels_, strict=True))) == 25


def test_cosine_through_the_estimator():
    X = noise(400, 9)
    plain, model = (
        KMeans(8, metric="cosine", refine=r, random_state=0).fit(X) for r in (False, True)
    )
    assert model.inertia_ < plain.inertia_
    assert np.array_equal(model.predict(X), model.labels_)


@layouts
def test_weights_steer_the_search(layout):
    X = layout(np.array([[0.0, 1], [2, 1], [10, 1], [20, 1]]))
    model = KMeans(3, init=[[1, 1], [10, 1], [20, 1]], refine=True, random_state=0)
    assert model.fit(X).inertia_ == 2
    assert model.fit(X, sample_weight=[99, 99, 1, 1]).inertia_ == 50


@each(PATHS)
def test_spherical_rows(case):
    n, d, k, layout = case
    X = noise(n, max(d, 2))
    X[::50] = 0
    source = MemorySource(Rows(layout(X), spherical=True))
    plain = run_lloyd(source, plusplus(source.rows, k, RandomState(0)), max_iter=3)
    result = refine(source, plain, RandomState(0))
    assert result.inertia < plain.inertia
    np.testing.assert_allclose(np.linalg.norm(result.centers, axis=1), 1)
    assert next(iter(Lloyd(source, result.centers, 1, 0))).sq_shift == 0


@both_floats
@pytest.mark.parametrize("ties", [False, True])
@each(PATHS)
def test_same_bits_on_every_instruction_set(case, ties, dtype, isas):
    n, d, k, layout = case
    X = layout((np.round(noise(n, d) * 2) if ties else noise(n, d)).astype(dtype))
    fits = [KMeans(k, refine=True, random_state=0).fit(X) for _ in isas]
    assert len({(m.cluster_centers_.tobytes(), m.inertia_) for m in fits}) == 1


@posix_only
def test_same_bits_on_any_number_of_threads():
    code = """
        for shape, k in ((6000, 12), 14), ((15_000, 3), 12):
            print(digest(KMeans(k, refine=True, random_state=0).fit(rng.random(shape))))
    """
    assert run_child(code, threads=1) == run_child(code, threads=3)


@posix_only
def test_ctrl_c():
    setup = "X = rng.random((30_000, 8))"
    assert_answers_ctrl_c(setup, "KMeans(300, max_iter=1, refine=True).fit(X)")
