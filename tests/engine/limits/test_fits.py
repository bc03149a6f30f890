"""What a fit with size limits promises."""

import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
from numpy.random import RandomState
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs

import kmeansx
from kmeansx import KMeans, reference
from tests.support.data import blobs, rng
from tests.support.marks import may_warn, posix_only
from tests.support.processes import MEMORY_HEAD, assert_answers_ctrl_c, run_child

DIGITS = load_digits().data
UNEVEN, _ = make_blobs([1500, 300, 150, 50], 4, random_state=0)
algorithms = pytest.mark.parametrize("algorithm", ["lloyd", "fast"])


def even(k, **options):
    return KMeans(k, size_min=1 / k, size_max=1 / k, **{"random_state": 0} | options)


def sizes(model):
    return np.bincount(model.labels_, minlength=len(model.cluster_centers_))


def test_a_known_answer():
    model = KMeans(2, init=[[0], [9]], size_max=2).fit([[1], [2], [4], [10]])
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert (model.cluster_centers_.ravel().tolist(), model.inertia_) == ([1.5, 7], 18.5)
    assert model.predict([[2], [4]]).tolist() == [0, 1]
    assert model.nearest([[4]])[1].tolist() == [[0]]
    assert model.transform([[4]]).tolist() == [[2.5, 3]]


@algorithms
@pytest.mark.parametrize("layout", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_even_sizes_and_their_prices(metric, layout, algorithm):
    X = layout(DIGITS + (DIGITS > 0) * rng(0).random(DIGITS.shape))
    model = even(20, metric=metric, algorithm=algorithm).fit(X)
    assert set(sizes(model)) == {89, 90}
    assert_array_equal(model.predict(X), model.labels_)
    assert model.predict(X[5:6]) == model.labels_[5]
    assert model.score(X) == -model.inertia_


@algorithms
@pytest.mark.parametrize("limits", [{"size_min": 1}, {"size_max": 0.9}, {"size_max": 10**30}])
def test_limits_that_never_bind_give_the_plain_fit(limits, algorithm):
    options = {"algorithm": algorithm, "random_state": 0, "n_init": 2}
    model, plain = KMeans(9, **limits, **options).fit(DIGITS), KMeans(9, **options).fit(DIGITS)
    for name in "cluster_centers_", "labels_", "inertia_", "n_iter_":
        assert_array_equal(getattr(model, name), getattr(plain, name))
    assert not model.prices_.any()


def test_each_iteration_is_the_references():
    X, weights = rng(0).normal(size=(30, 2)), rng(1).uniform(0.1, 9, 30)
    for step in kmeansx.steps(KMeans(5, init=X[:5], size_min=5, size_max=7), X, weights):
        expected = reference.assign_within_limits(X, step.old_centers, 5, 7, weights)
        assert_array_equal(step.labels, expected)
        moved = reference.move_centers(X, weights, expected, step.old_centers)
        assert_array_equal(step.centers, moved)


@algorithms
def test_each_cluster_may_have_its_own_limits(algorithm):
    least, most = [40, 0.7, None, 250], [0.03, None, 160, 300]
    model = KMeans(4, size_min=least, size_max=most, algorithm=algorithm, random_state=0)
    assert sizes(model.fit(UNEVEN)).tolist() == [50, 1500, 150, 300]


def test_only_clusters_at_a_limit_have_a_price():
    model = KMeans(8, size_min=120, size_max=300, random_state=0).fit(UNEVEN)
    assert set(sizes(model)[model.prices_ > 0]) == {120}
    assert set(sizes(model)[model.prices_ < 0]) == {300}


def test_limits_count_rows_whatever_their_weights():
    weights = rng(0).integers(3, size=len(UNEVEN)) ** 4
    model = even(8).fit(UNEVEN, sample_weight=weights)
    assert set(sizes(model)) == set(np.bincount(model.predict(UNEVEN))) == {250}
    plain, scaled = even(8).fit(UNEVEN), even(8).fit(UNEVEN, sample_weight=np.full(2000, 8))
    assert_allclose(scaled.prices_, plain.prices_)


@algorithms
def test_like_data_stays_near_the_limits(algorithm):
    X = rng(0).lognormal(size=(40_000, 3))
    model = even(10, algorithm=algorithm).fit(X[:20_000])
    assert_allclose(np.bincount(model.predict(X[20_000:])), 2000, rtol=0.1)


def test_prices_part_a_tie_with_a_costly_cluster():
    X = rng(265).normal(size=(150, 2))
    model = KMeans(3, size_min=[120, 10, 0], random_state=0).fit(X)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("sentinel", [1e9, 1e15, 1e20])
def test_a_sentinel_leaves_the_other_clusters_optimal(sentinel):
    X = rng(0).normal(size=(1000, 4))
    X[0, 0] = sentinel
    model = even(10).fit(X)
    others = model.labels_ != model.labels_[0]
    labels, costs = (
        model.labels_[others],
        reference.sq_distances(X[others], model.cluster_centers_),
    )
    seats = costs[:, labels]
    assert seats.trace() == pytest.approx(seats[linear_sum_assignment(seats)].sum(), rel=1e-12)


def test_the_best_start_wins():
    random = RandomState(0)
    inertias = [even(12, random_state=random).fit(DIGITS).inertia_ for _ in range(3)]
    assert even(12, n_init=3).fit(DIGITS).inertia_ == min(inertias) < max(inertias)


@may_warn
@algorithms
@pytest.mark.parametrize(
    "X", [np.ones((60, 2)), rng(0).random((60, 1)), np.eye(3)[[0, 1, 2] * 20]]
)
@pytest.mark.parametrize("k", [1, 2, 7, 60])
def test_degenerate_data(k, X, algorithm):
    assert np.ptp(sizes(even(k, algorithm=algorithm).fit(X))) <= 1


@pytest.mark.parametrize("kind", [float, np.float32])
def test_a_share_of_one_in_k_is_even_for_any_k(kind):
    for k in range(1, 60):
        model = KMeans(k, size_min=kind(1 / k), size_max=kind(1 / k), max_iter=1)
        assert set(sizes(model.fit(rng(0).random((3 * k, 1))))) == {3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"size_min": 600},
            "size_min asks for 4 clusters x 600 = 2,400 rows, but there are only 2,000",
        ),
        ({"size_max": 0.2}, "room for 4 clusters x 400 = 1,600 rows, but there are 2,000"),
        ({"size_max": [1, 2, 3, 4]}, "room for 1 + 2 + 3 + 4 = 10 rows"),
        ({"size_min": 9, "size_max": [900, 8, 900, 900]}, "for cluster 1: 9 > 8 rows"),
        ({"size_max": [0, 900, 900, 900]}, "size_max is 0 for cluster 0"),
        ({"size_min": [1, 2]}, "size_min has 2 limits, but there are 4 clusters"),
        *(
            ({"size_max": bad}, "'size_max' parameter of KMeans must be a number of rows")
            for bad in (
                600.5,
                np.inf,
                -1,
                np.nan,
                True,
                "600",
                [],
                [[600] * 4],
                {0: 600},
                np.ones((4, 1)),
            )
        ),
        ({"size_min": 1, "refine": True}, "refine=True does not work with size_min"),
        (
            {"size_min": 1, "memory": "300kB"},
            "size_min and size_max need all the rows in memory",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        KMeans(4, **options).fit(UNEVEN)


@pytest.mark.parametrize(
    "most",
    [600, 600.0, Fraction(3, 10), [600, None, 0.3, 600], np.full(4, 600), range(598, 602)],
)
def test_stored_models_keep_their_prices(most, tmp_path):
    model = KMeans(4, size_max=most, random_state=0).fit(UNEVEN)
    model.save(path := tmp_path / "model.npz")
    assert '"version": 3' in np.load(path)["header"].item()
    pickled = pickle.dumps(model)
    assert b"_needs_kmeansx_0_2" in pickled
    for copy in kmeansx.load(path), pickle.loads(pickled):
        assert_array_equal(copy.predict(UNEVEN), model.labels_)
        assert_array_equal(clone(copy).fit(UNEVEN).labels_, model.labels_)


def test_prices_belong_to_their_fit():
    model = even(4).fit(UNEVEN)
    model.cluster_centers_ = model.cluster_centers_[:3]
    with pytest.raises(ValueError, match="prices_ must be a finite number for each of the 3"):
        model.predict(UNEVEN)
    assert not hasattr(model.set_params(size_min=None, size_max=None).fit(UNEVEN), "prices_")


def test_files_and_parts_get_the_same_labels(tmp_path):
    np.save(path := tmp_path / "X.npy", X := blobs(20_000, 8, 5))
    model = even(7).fit(path)
    assert_array_equal(model.set_params(memory="200kB").predict(X), model.labels_)


@posix_only
def test_same_bits_on_any_threads_and_instructions():
    code = """
        from scipy import sparse
        from kmeansx import _core
        _core.use_isa(_core.supported_isas()[{}])
        wide = rng.random((9000, 60), np.float32)
        texts = sparse.csr_array(wide * (wide < 0.1))
        for X, k in (wide, 200), (rng.integers(30, size=(20_000, 2)) ** 2, 70), (texts, 40):
            for weights in None, rng.integers(3, size=X.shape[0]):
                model = KMeans(k, size_max=1.05 / k, max_iter=3, random_state=0)
                print(digest(model.fit(X, sample_weight=weights)), model.prices_.tolist())
    """
    assert run_child(code.format(0), threads=1) == run_child(code.format(-1), threads=3)


@posix_only
def test_memory_does_not_grow_with_k():
    code = """
        X = rng.random((200_000, 8), np.float32) ** 2
        KMeans(20, size_max=0.05).fit(X[:1000])
        before = peak()
        KMeans(1000, size_max=0.001, max_iter=2, random_state=0).fit(X)
        print((peak() - before) / len(X))
    """
    assert float(*run_child(code, head=MEMORY_HEAD)) < 4 * 8 + 48 + 300


@posix_only
def test_ctrl_c():
    setup = "X = rng.random((400_000, 2)) ** 8"
    assert_answers_ctrl_c(setup, "KMeans(3000, init='uniform', size_max=1 / 3000).fit(X)")
