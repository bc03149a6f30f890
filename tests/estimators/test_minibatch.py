"""What is particular to MiniBatchKMeans."""

import numpy as np
import pytest
from scipy import sparse

from kmeansx import MiniBatchKMeans
from tests.estimators.common import (
    assert_same_model,
    model_bytes,
    some_weights,
    theirs,
    tieless,
)
from tests.support.checks import assert_consistent, sq_distances
from tests.support.data import blobs
from tests.support.marks import both_floats, each

X = tieless()


@both_floats
def test_labels_are_exact_far_from_the_origin(dtype):
    data = (1e4 + blobs(3000)).astype(dtype)
    model = MiniBatchKMeans(20, batch_size=100, random_state=0)
    assert_consistent(data, model.fit(data))
    assert_consistent(data[:50], model.partial_fit(data[:50]))


def test_a_center_is_the_mean_of_all_it_was_given():
    model, weights = MiniBatchKMeans(1, random_state=0), some_weights()
    for rows in np.split(np.arange(len(X)), [1, 50, 53]):
        model.partial_fit(X[rows], sample_weight=weights[rows])
    np.testing.assert_allclose(model.cluster_centers_[0], np.average(X, 0, weights), 1e-12)
    assert model.n_steps_ == 4
    assert not hasattr(model, "n_iter_")


def test_small_updates_add_up_in_float32():
    model = MiniBatchKMeans(1).partial_fit(np.float32([[1000]]), sample_weight=1e5)
    for _ in range(200):  # each moves the mean by a sixth of float32's spacing
        model.partial_fit(np.float32([[1001]]))
    assert model.cluster_centers_.item() == np.float32(1000 + 200 / 100_200)


def test_one_step_without_labels_reports_the_inertia_of_its_batch():
    model = MiniBatchKMeans(3, init=X[:3], max_iter=1, compute_labels=False, random_state=0)
    assert model.fit(X).n_steps_ == 1
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(sq_distances(X, X[:3]).min(axis=1).sum(), rel=0.1)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_labels_of_earlier_centers_are_not_kept(method):
    model = MiniBatchKMeans(3, random_state=0).fit(X).set_params(compute_labels=False)
    assert not hasattr(getattr(model, method)(X), "labels_")


def test_fit_forgets_partial_fit():
    model = MiniBatchKMeans(6, random_state=0, reassignment_ratio=0.5)
    expected = model_bytes(model.fit(X).partial_fit(X))
    assert model_bytes(model.fit(X).partial_fit(X)) == expected


def test_partial_fit_leaves_earlier_results_as_they_were():
    model = MiniBatchKMeans(4, random_state=0).partial_fit(X[:100])
    centers, copy = model.cluster_centers_, model.cluster_centers_.copy()
    model.partial_fit(X[100:])
    np.testing.assert_array_equal(centers, copy)


@both_floats
def test_partial_fit_carries_on_from_overwritten_centers(dtype):
    model = MiniBatchKMeans(1).partial_fit(np.array([[1], [3]], dtype))
    model.cluster_centers_ = np.array([[10]], dtype)
    assert model.partial_fit([[40]]).cluster_centers_.item() == 20
    model.cluster_centers_ = np.zeros((2, 1))
    with pytest.raises(ValueError, match=r"has shape \(2, 1\), but the model was trained"):
        model.partial_fit([[40]])


def test_batches_may_change_form_and_dtype():
    rows = X.astype("float32").astype("float64")
    plain, mixed = (MiniBatchKMeans(4, random_state=0).partial_fit(rows) for _ in range(2))
    for form in (sparse.coo_array, np.float32, np.ndarray.tolist):
        assert_same_model(mixed.partial_fit(form(rows)), plain.partial_fit(rows))


@each({"nan": np.full((3, 7), np.nan), "narrow": X[:, :2], "empty": X[:0]})
def test_a_refused_batch_changes_nothing(case):
    model, expected = (
        MiniBatchKMeans(6, random_state=0, reassignment_ratio=0.5).partial_fit(X)
        for _ in range(2)
    )
    with pytest.raises(ValueError):
        model.partial_fit(case)
    assert model_bytes(model.partial_fit(X)) == model_bytes(expected.partial_fit(X))


def test_a_batch_that_would_overflow_the_model_is_refused():
    model = MiniBatchKMeans(3, random_state=0).partial_fit(X.astype("float32"))
    before = model_bytes(model)
    with pytest.raises(ValueError, match="too large for this model's float32 centers"):
        model.partial_fit(X * 1e60)
    with pytest.raises(ValueError, match="sum of the sample weights overflows"):
        model.partial_fit(X, sample_weight=1e307)
    assert model_bytes(model) == before


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("init", ["k-means++", "random", "uniform"])
def test_rows_without_weight_attract_no_center(method, init):
    """Also when the sample for the start holds no other."""
    data, weights = np.vstack([X[:12], X + 1e3]), np.r_[np.ones(12), np.zeros(len(X))]
    for seed in range(5):
        model = MiniBatchKMeans(
            4, init=init, init_size=8, reassignment_ratio=0.9, random_state=seed
        )
        assert getattr(model, method)(data, sample_weight=weights).cluster_centers_.max() < 99


def test_an_init_array_needs_no_sample_with_weight():
    weights = np.r_[np.ones(40), np.zeros(len(X) - 40)]
    model, expected = (
        Kind(4, init=X[:4], init_size=8, random_state=0).fit(X, sample_weight=weights)
        for Kind in (MiniBatchKMeans, theirs(MiniBatchKMeans))
    )
    assert_same_model(model, expected)


def test_of_equally_light_centers_the_first_are_reassigned():
    """NumPy's default sort would order them by what the CPU supports."""
    start = 1e3 + np.arange(100.0)[:, None]
    model = MiniBatchKMeans(100, init=start, reassignment_ratio=0, random_state=0)
    model.partial_fit(np.vstack([start, start[::3]]))
    model.set_params(reassignment_ratio=0.9)
    for _ in range(8):  # until light centers are looked for
        model.partial_fit(np.full((20, 1), 1e3))
    moved = np.flatnonzero(np.abs(model.cluster_centers_ - start) > 0.5)
    assert moved.tolist() == [index for index in range(15) if index % 3]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("offset", [1e15, 1.7e18])
def test_a_column_with_a_large_offset_changes_nothing(container, offset):
    X = np.column_stack([np.zeros(1500), blobs()])
    plain = MiniBatchKMeans(6, random_state=0).fit(X)
    X[:, 0] = offset
    model = MiniBatchKMeans(6, random_state=0).fit(container(X))
    assert (model.cluster_centers_[:, 0] == offset).all()
    np.testing.assert_array_equal(model.labels_, plain.labels_)


def test_centers_set_by_hand_predict_and_start_partial_fit():
    model, expected = (
        MiniBatchKMeans(5, init=init, random_state=0) for init in ("random", X[:5])
    )
    model.cluster_centers_ = X[:5]
    assert model.predict(X[:5]).tolist() == [0, 1, 2, 3, 4]
    for batch in X[:200], X[200:]:
        assert model_bytes(model.partial_fit(batch)) == model_bytes(expected.partial_fit(batch))


@pytest.mark.parametrize(("centers", "cause"), [(X[:4], "clusters"), (X[:5, :2], "features")])
def test_centers_set_by_hand_must_have_the_right_shape(centers, cause):
    model = MiniBatchKMeans(5)
    model.cluster_centers_ = centers
    with pytest.raises(ValueError, match=cause):
        model.partial_fit(X)


def state_with_stream(name):
    random = np.random.RandomState(getattr(np.random, name)(0))
    model = MiniBatchKMeans(5, random_state=random).partial_fit(X)
    return model.set_params(random_state=None).__getstate__(), random


@pytest.mark.parametrize("name", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_the_stream_of_each_bit_generator_is_restored(name):
    (state, random), model = state_with_stream(name), MiniBatchKMeans()
    model.__setstate__(state)
    assert model._stream.random_sample() == random.random_sample()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("MT19937", {"bit_generator": "seed"}),
        ("MT19937", {"bit_generator": "PCG64"}),
        ("MT19937", {"bit_generator": []}),
        ("MT19937", {"state": None}),
        ("MT19937", {"state": {"key": [1] * 9, "pos": 0}}),
        *[
            ("MT19937", {"state": {"key": [1] * 624, "pos": p}})
            for p in (-1, 625, 2**30, 2**70)
        ],
        ("Philox", {"buffer_pos": -(2**30)}),
        ("PCG64", {"state": {"state": 0, "inc": 0}}),
    ],
)
def test_a_damaged_stream_is_refused(name, damage):
    state, _ = state_with_stream(name)
    with pytest.raises(ValueError, match="random stream"):
        MiniBatchKMeans().__setstate__(state | {"_stream": state["_stream"] | damage})
