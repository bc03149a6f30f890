"""Corners of scikit-learn's protocol."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kmeansx
from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans

FRAME = pd.DataFrame({"a": [0.0, 1, 9, 10], "b": [0.0, 0, 5, 5]})
each_estimator = pytest.mark.parametrize(
    "Estimator", [KMeans, MiniBatchKMeans, BisectingKMeans]
)


@each_estimator
def test_a_frame_of_sparse_columns(Estimator):
    frame = FRAME.astype(pd.SparseDtype(float, 0))
    model = Estimator(2, random_state=0).fit(frame)
    expected = Estimator(2, random_state=0).fit(sparse.csr_array(FRAME.to_numpy()))
    np.testing.assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    np.testing.assert_array_equal(model.predict(frame), expected.labels_)
    assert model.feature_names_in_.tolist() == ["a", "b"]


@each_estimator
def test_unseen_names_come_before_unreadable_values(Estimator):
    with pytest.raises(ValueError, match="unseen at fit time:\n- city"):
        Estimator(2).fit(FRAME).predict(FRAME.assign(city="Oslo"))


def test_too_many_integer_columns_are_not_converted():
    X = np.broadcast_to(np.int32(1), (2, 2**22 + 1))
    tracemalloc.start()
    with pytest.raises(ValueError, match="at most 4,194,304 columns"):
        KMeans(1).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_a_subclass_sets_the_number_of_outputs():
    class Fewer(KMeans):
        def fit(self, X):
            super().fit(X)
            self._n_features_out = 1
            return self

    assert Fewer(2).fit(FRAME).get_feature_names_out().tolist() == ["fewer0"]


def test_the_types_of_results_are_public():
    walk = kmeansx.steps(KMeans(2), FRAME)
    assert type(walk) is kmeansx.Walk and type(next(walk)) is kmeansx.Step
    assert type(kmeansx.choose_k(FRAME, [1, 2])) is kmeansx.Choice


@pytest.mark.parametrize("name", ["plot", "reference"])
def test_modules_are_attributes(monkeypatch, name):
    monkeypatch.delitem(vars(kmeansx), name, raising=False)
    assert getattr(kmeansx, name).__name__ == f"kmeansx.{name}"


@each_estimator
@pytest.mark.parametrize("name", ["offset_", "scale_"])
def test_a_subclass_keeps_its_own_attributes(Estimator, name):
    model = Estimator(2, random_state=0)
    setattr(model, name, 5.0)
    np.testing.assert_array_equal(model.fit(FRAME).predict(FRAME), model.labels_)
    assert getattr(model, name) == 5


@each_estimator
def test_a_fit_and_its_score_agree_on_the_metric(Estimator):
    class Fixed(Estimator):
        metric = property(lambda self: "cosine", lambda self, value: None)

    X = FRAME + 1
    for model in Fixed(2, random_state=0), Estimator(2, random_state=0):
        vars(model)["metric"] = "cosine"
        assert model.fit(X).score(X) == pytest.approx(-model.inertia_)


def test_a_batch_without_labels_leaves_the_inertia():
    model = MiniBatchKMeans(2, compute_labels=False, random_state=0).fit(FRAME)
    assert model.inertia_ == model.partial_fit(FRAME).inertia_


@pytest.mark.parametrize("Estimator", [MiniBatchKMeans, BisectingKMeans])
def test_a_subclass_need_not_set_the_metric(Estimator, tmp_path):
    model = Estimator(2, random_state=0)
    del model.metric  # as after an __init__ that sets scikit-learn's parameters itself
    model.fit(FRAME).save(tmp_path / "model.npz")
    assert kmeansx.load(tmp_path / "model.npz").metric == "euclidean"
