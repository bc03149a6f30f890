"""What algorithm="fast" promises."""

import pickle

import numpy as np
import pytest
from numpy.random import RandomState
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning

import kmeansx
from kmeansx import KMeans
from kmeansx._engine.blocks.local import LocalBlocks
from kmeansx._engine.labeling import label_and_fill
from kmeansx._engine.rows import Rows
from kmeansx._engine.search.sample import draw_sample
from kmeansx._engine.source import MemorySource
from tests.support.checks import assert_consistent
from tests.support.data import blobs, rng
from tests.support.marks import each, may_warn, posix_only
from tests.support.processes import MEMORY_HEAD, assert_answers_ctrl_c, run_child

DIGITS = load_digits().data
layouts = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


def fast(k, **options):
    return KMeans(k, algorithm="fast", **{"random_state": 0} | options)


def counted_passes(monkeypatch):
    passes, run = [], LocalBlocks._run
    monkeypatch.setattr(LocalBlocks, "_run", lambda *job: passes.append(1) or run(*job))
    return passes


@layouts
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weights", [None, rng(0).integers(4, size=len(DIGITS)) ** 3])
def test_ends_well_below_lloyd(weights, metric, layout):
    model = fast(150, metric=metric).fit(layout(DIGITS), sample_weight=weights)
    plain = KMeans(150, metric=metric, random_state=0).fit(DIGITS, sample_weight=weights)
    assert model.inertia_ < 0.98 * plain.inertia_
    assert_array_equal(model.labels_, model.predict(layout(DIGITS)))
    assert model.inertia_ == -model.score(layout(DIGITS), sample_weight=weights)
    if metric == "cosine":
        assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


@layouts
@pytest.mark.parametrize("size", [3, 20, 3000])
@pytest.mark.parametrize("start", ["grown", "bad", "one point"])
def test_finds_every_group(start, size, layout):
    grid = 15 * np.indices((6, 6)).reshape(2, -1).T
    X, groups = make_blobs(36 * size, centers=grid, random_state=0)
    init = {"grown": "k-means++", "bad": X[groups < 12][:36], "one point": np.zeros((36, 2))}
    labels = fast(36, init=init[start]).fit_predict(layout(X))
    assert len(set(zip(groups, labels, strict=True))) == 36


@pytest.mark.parametrize(
    ("n", "options"),
    [(120_000, {}), (60_000, {}), (60_000, {"max_iter": 1}), (60_000, {"memory": "1MB"})],
    ids=["a sample", "all rows", "one round", "little memory"],
)
def test_a_few_far_rows_are_not_missed(n, options):
    X = rng(0).normal(size=(n, 8))
    X[:8] *= 1000
    plain = KMeans(25, random_state=0).fit(X)
    assert fast(25, **options).fit(X).inertia_ < 1.15 * plain.inertia_


@pytest.mark.parametrize("options", [{"max_iter": 1}, {"memory": "1MB"}], ids=str)
@each(
    {
        "lognormal": lambda: rng(0).lognormal(sigma=2, size=(60_000, 4)),
        "cauchy": lambda: rng(0).standard_cauchy(size=(20_000, 30)),
        "one giant hides others": lambda: (
            rng(0).normal(size=(60_000, 8)) * np.r_[1e9, [300] * 40, [1] * 59_959][:, None]
        ),
    }
)
def test_heavy_tails(case, options):
    plain = KMeans(100, random_state=0).fit(X := case())
    assert fast(100, **options).fit(X).inertia_ < 1.15 * plain.inertia_


@pytest.mark.parametrize("k", [12, 60])
def test_one_round_sharpens_a_sketch_that_is_too_rough(k):
    X = rng(0).normal(size=(6000, 30))
    X[:, 0] += 3000 * (np.arange(len(X)) % 3)
    plain = KMeans(k, random_state=0, max_iter=3).fit(X)
    assert fast(k, init=plain.cluster_centers_, max_iter=1).fit(X).inertia_ < plain.inertia_


def test_one_round_improves_a_given_start():
    X = rng(0).lognormal(sigma=2, size=(30_000, 4))
    plain = KMeans(60, random_state=0, max_iter=3).fit(X)
    assert fast(60, init=plain.cluster_centers_, max_iter=1).fit(X).inertia_ < plain.inertia_


def test_a_given_start_keeps_its_numbers():
    X, groups = make_blobs(900, 5, centers=9, center_box=(-50, 50), random_state=0)
    start = [X[groups == group][0] for group in range(9)]
    assert_array_equal(fast(9, init=start).fit_predict(X), groups)


def test_more_rounds_gain_until_they_gain_little():
    fits = [fast(100, max_iter=rounds).fit(DIGITS) for rounds in (1, 2, 300)]
    assert [fit.n_iter_ for fit in fits[:2]] == [1, 2]
    assert 2 < fits[2].n_iter_ < 15
    assert fits[0].inertia_ > fits[1].inertia_ > fits[2].inertia_
    assert fast(100, tol=1).fit(DIGITS).n_iter_ == 2
    assert fast(100, tol=0).fit(DIGITS).n_iter_ >= fits[2].n_iter_


def test_seeds_differ_and_the_best_start_wins():
    random = RandomState(0)
    inertias = [fast(40, random_state=random).fit(DIGITS).inertia_ for _ in range(4)]
    assert len(set(inertias)) == 4
    assert fast(40, n_init=4).fit(DIGITS).inertia_ == min(inertias)


def test_refine_goes_on_from_its_result():
    plain, model = (fast(60, max_iter=1, refine=r).fit(DIGITS) for r in (False, True))
    assert model.inertia_ < plain.inertia_
    assert_consistent(DIGITS, model)


@pytest.mark.parametrize("dtype", ["float16", "uint8", "int8"])
def test_small_dtypes_give_the_result_of_their_values(dtype):
    model, expected = fast(50).fit(DIGITS.astype(dtype)), fast(50).fit(DIGITS)
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)


@may_warn
@layouts
@pytest.mark.parametrize("d", [1, 3, 30])
@each(
    {
        "far from the origin": lambda X: (X + 1e12, None),
        "huge": lambda X: (X * 1e140, None),
        "tiny": lambda X: (X * 1e-140, None),
        "huge floats": lambda X: ((X / abs(X).max() * 3e38).astype("float32"), None),
        "outliers": lambda X: (np.vstack([X, X[:3] * [[1e20], [1e40], [1e80]]]), None),
        "groups far apart": lambda X: (X + 1e9 * (np.arange(len(X)) % 3)[:, None], None),
        "nearly all the same": lambda X: (X * (np.arange(len(X)) % 40 == 7)[:, None], None),
        "few rows with weight": lambda X: (X, 1.0 * (np.arange(len(X)) % 60 == 0)),
        "weights of all sizes": lambda X: (X, np.logspace(-40, 40, len(X))),
    }
)
def test_hard_values(case, d, layout):
    X, weights = case(rng(0).normal(size=(3000, d)))
    model = fast(25).fit(layout(X), sample_weight=weights)
    assert_consistent(X, model, weights)
    assert len(set(model.labels_)) == 25
    plain = KMeans(25, random_state=0).fit(X, sample_weight=weights)
    assert model.inertia_ < 1.15 * plain.inertia_


@layouts
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_k_on_a_few_rows(metric, layout):
    X = rng(0).normal(size=(20, 3))
    for k in range(1, 21):
        model = fast(k, metric=metric).fit(layout(X))
        assert len(set(model.labels_)) == k
    assert model.inertia_ < 1e-28


def test_one_cluster_is_the_mean():
    assert_allclose(fast(1).fit(DIGITS).cluster_centers_[0], DIGITS.mean(axis=0))


@pytest.mark.parametrize("k", [7, 8, 40])
def test_duplicates_get_a_center_each(k):
    X = rng(0).normal(size=(7, 30))[rng(1).integers(7, size=2000)]
    with pytest.warns(ConvergenceWarning) if k > 7 else np.errstate():
        model = fast(k).fit(X)
    assert model.inertia_ == 0


def test_rows_that_cancel_still_get_a_direction():
    X = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    for k in 1, 2, 3:
        model = fast(k, metric="cosine", max_iter=1).fit(X)
        assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


def test_empty_clusters_take_far_rows_that_differ():
    X, weights = np.array([[0.0], [1], [2], [1e3], [1e3], [2e3], [9e3]]), np.r_[np.ones(6), 0]
    centers = np.array([[1.0], [-1e5], [-2e5]])
    result = label_and_fill(MemorySource(Rows(X, weights)), centers, 0)
    assert result.centers[result.labels].ravel().tolist() == [1, 1, 1, 1e3, 1e3, 2e3, 2e3]
    assert (result.inertia, result.n_distinct) == (2, 3)


def test_copies_beyond_memory_fill_all_clusters_in_a_few_passes(monkeypatch):
    shares = 1 / np.arange(1, 301) ** 2
    X = rng(0).normal(size=(300, 8))[rng(1).choice(300, 100_000, p=shares / shares.sum())]
    passes = counted_passes(monkeypatch)
    assert len(set(fast(150, memory="1MB").fit_predict(X))) == 150
    assert len(passes) < 30


def test_a_sample_stands_for_uneven_weights():
    X, weights = rng(0).random((50_000, 1)), np.tile([0, 1.0, 1, 1], 12_500)
    weights[X[:, 0] > 0.999] = 1000
    rows = draw_sample(MemorySource(Rows(X, weights)), 2000, RandomState(0)).rows
    assert 1000 < rows.shape[0] < 2200
    mean = np.average(rows.X[:, 0], weights=rows.weights)
    assert mean == pytest.approx(np.average(X[:, 0], weights=weights), abs=0.01)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weighted", [False, True])
def test_blocks_give_the_bits_of_memory_if_the_sample_fits(weighted, metric, tmp_path):
    X = blobs(150_000, 3, 4, dtype="float32")
    X[::1000] = 0
    weights = rng(0).integers(3, size=len(X)) if weighted else None
    whole = fast(4, metric=metric).fit(X, sample_weight=weights)
    np.save(tmp_path / "X.npy", X)
    model = fast(4, metric=metric, memory="3MB").fit(tmp_path / "X.npy", sample_weight=weights)
    assert_array_equal(model.cluster_centers_, whole.cluster_centers_)
    assert_array_equal(model.labels_, whole.labels_)
    assert model.inertia_ == whole.inertia_


def test_rows_beyond_memory_take_a_few_passes(monkeypatch):
    X, passes = blobs(60_000, 8, 50), counted_passes(monkeypatch)
    model = fast(50, memory="1MB").fit(X)
    assert len(passes) <= 9  # of which two read next to no values
    assert_consistent(X, model)
    assert model.inertia_ < 1.002 * fast(50).fit(X).inertia_


def test_it_reports_its_rounds(capsys):
    model = fast(30, verbose=1, progress=True).fit(DIGITS)
    printed = capsys.readouterr()
    lines = printed.out.splitlines()
    assert len(lines) == model.n_iter_ and lines[0].startswith("Round 1, inertia about")
    assert float(lines[-1].split()[-1][:-1]) == pytest.approx(model.inertia_, rel=0.01)
    assert "Seeding: 100%" in printed.err and f"{model.n_iter_} rounds" in printed.err


def test_it_is_stored_and_called_like_any_fit(tmp_path):
    model = fast(20).fit(DIGITS)
    model.save(tmp_path / "model.npz")
    for copy in kmeansx.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        assert copy.algorithm == "fast"
        assert_array_equal(copy.predict(DIGITS), model.labels_)
    _, labels, _ = kmeansx.k_means(DIGITS, 20, algorithm="fast", random_state=0)
    assert_array_equal(labels, model.labels_)
    with pytest.raises(ValueError, match="steps shows Lloyd's iterations"):
        kmeansx.steps(model, DIGITS)


@posix_only
def test_same_bits_on_any_number_of_threads():
    code = """
        from scipy import sparse
        wide = rng.random((20_000, 60), np.float32)
        texts = sparse.csr_array(wide * (wide < 0.1))
        for X, k in (wide, 300), (rng.random((60_000, 3)), 1100), (texts, 40):
            model = KMeans(k, algorithm="fast", max_iter=3, random_state=0)
            print(digest(model.fit(X, sample_weight=rng.random(X.shape[0]))))
    """
    assert run_child(code, threads=1) == run_child(code, threads=3)


@posix_only
def test_memory_stays_within_the_promise():
    code = """
        X = rng.random((400_000, 30), np.float32)
        KMeans(20, algorithm="fast").fit(X[:1000])
        before = peak()
        KMeans(1100, algorithm="fast", max_iter=3, random_state=0).fit(X)
        print((peak() - before) / len(X))
    """
    assert float(*run_child(code, head=MEMORY_HEAD)) < 4 * 30 + 48 + 128


@posix_only
def test_sparse_rows_are_not_copied():
    code = """
        from scipy import sparse
        n, columns = 100_000, np.tile(np.arange(60, dtype=np.int32), 100_000)
        starts = 60 * np.arange(n + 1, dtype=np.int32)
        X = sparse.csr_array((rng.random(60 * n, np.float32), columns, starts))
        KMeans(20, algorithm="fast").fit(X[:1000])
        before = peak()
        KMeans(50, algorithm="fast", max_iter=3, random_state=0).fit(X)
        print((peak() - before) / n)
    """
    assert float(*run_child(code, head=MEMORY_HEAD)) < 48 + 128


@posix_only
def test_ctrl_c():
    setup = "X = rng.random((100_000, 50))"
    assert_answers_ctrl_c(setup, "KMeans(5000, algorithm='fast', tol=0).fit(X)")
