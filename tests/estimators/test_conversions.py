"""Models to and from scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeansx
from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans
from tests.estimators.common import each_estimator, theirs, tieless
from tests.support.data import rng
from tests.support.marks import both_floats, each

X, NEW = tieless(), tieless(seed=1)
pytestmark = pytest.mark.filterwarnings("error")


def assert_same_answers(model, expected, rows):
    assert_array_equal(model.predict(rows), expected.predict(rows))
    assert_allclose(model.transform(rows), expected.transform(rows), rtol=1e-3, atol=1e-3)


@each_estimator
@both_floats
@each(
    {
        "array": np.asarray,
        "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
        "csr": sparse.csr_array,
    }
)
def test_both_ways_keep_the_model(Estimator, dtype, case, tmp_path):
    rows, new = case(X.astype(dtype)), case(NEW.astype(dtype))
    original = theirs(Estimator)(7, max_iter=2, random_state=0).fit(rows)
    model = kmeansx.from_sklearn(original)
    model.save(tmp_path / "m.npz")
    back = kmeansx.load(tmp_path / "m.npz").to_sklearn()
    assert (type(model), type(back)) == (Estimator, type(original))
    assert b"kmeansx" not in pickle.dumps(back)
    assert back.get_params() == original.get_params()
    for found in model, back:
        assert_same_answers(found, original, new)
        assert_array_equal(found.labels_, original.labels_)
        assert found.inertia_ == original.inertia_
        assert found.cluster_centers_.dtype == dtype
        assert not np.shares_memory(found.cluster_centers_, original.cluster_centers_)
        assert_array_equal(found.get_feature_names_out(), original.get_feature_names_out())


def test_batches_go_on_after_either_conversion():
    expected = sklearn.cluster.MiniBatchKMeans(6, reassignment_ratio=0.9, random_state=0)
    model = clone(expected).partial_fit(X[:100])
    for convert, batch in [(kmeansx.from_sklearn, NEW), (MiniBatchKMeans.to_sklearn, X)]:
        model = convert(model).partial_fit(batch)
    for batch in X[:100], NEW, X:
        expected.partial_fit(batch)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    assert model.n_steps_ == 3


@each_estimator
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_filling_scaling_and_cosine_become_a_pipeline(Estimator, metric):
    frame = pd.DataFrame(X * 3 + 5).add_prefix("x")
    model = Estimator(5, metric=metric, random_state=0).fit((frame - 5) / 3).reorder("size")
    model.offset_, model.scale_, model.fill_values_ = np.full((3, 7), [[5.0], [3], [4]])
    pipeline = model.to_sklearn()
    expected = ["simpleimputer", "standardscaler", *["normalizer"] * (metric == "cosine")]
    assert list(pipeline.named_steps) == [*expected, Estimator.__name__.lower()]
    holes = frame.mask(rng(0).random(X.shape) < 0.1)
    assert_same_answers(pipeline, model, holes)
    assert_same_answers(kmeansx.from_sklearn(pipeline), model, holes)
    with pytest.raises(ValueError, match="same order"):
        pipeline.predict(frame.iloc[:, ::-1])


@each_estimator
def test_rows_far_from_zero_keep_their_labels(Estimator):
    places = rng(0).normal([40.75, -73.98], 0.02, (2000, 2)).astype(np.float32)
    model = Estimator(8, random_state=0).fit(places)
    assert_array_equal(model.to_sklearn().predict(places), model.predict(places))
    assert model.to_sklearn().steps[0][0] == "centering"


@each({"refine": {"refine": True}, "limits that do not bind": {"size_max": 400}})
def test_our_own_ways_to_fit_are_dropped(case):
    model = KMeans(4, algorithm="fast", init="k-means||", random_state=rng(0), **case).fit(X)
    converted = model.to_sklearn()
    assert_same_answers(converted, model, NEW)
    assert clone(converted).fit(X).inertia_ < 1.2 * model.inertia_


def test_what_cannot_be_converted_is_refused_by_name():
    with pytest.raises(ValueError, match="cannot express size_min and size_max"):
        KMeans(4, size_max=100).fit(X).to_sklearn()
    with pytest.raises(NotFittedError):
        BisectingKMeans().to_sklearn()
    subclass = type("Mine", (sklearn.cluster.KMeans,), {})
    for other in sklearn.cluster.Birch(), subclass(), make_pipeline(StandardScaler()), "m.pkl":
        with pytest.raises(TypeError, match=type(other).__name__):
            kmeansx.from_sklearn(other)


def test_a_pipeline_is_copied():
    inner = make_pipeline(sklearn.cluster.KMeans(4, random_state=0))
    original = Pipeline([("scale", StandardScaler()), ("inner", inner)]).fit(X)
    converted = kmeansx.from_sklearn(original)
    assert (type(converted[-1][-1]), type(inner[-1])) == (KMeans, sklearn.cluster.KMeans)
    assert_same_answers(converted, original, NEW)


def test_an_unfitted_model_and_an_old_one():
    assert kmeansx.from_sklearn(sklearn.cluster.KMeans(3, tol=0)).get_params()["tol"] == 0
    old = sklearn.cluster.KMeans(3, random_state=0).set_output(transform="pandas").fit(X)
    vars(old).update(algorithm="auto", n_init="warn", n_jobs=None)
    del old.n_features_in_, old._n_threads
    model = kmeansx.from_sklearn(old)
    assert_array_equal(model.predict(X), old.labels_)
    assert isinstance(model.fit_transform(X), pd.DataFrame)
    assert isinstance(model.to_sklearn().transform(X), pd.DataFrame)
