"""Life inside scikit-learn's composite estimators."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.cluster import Birch
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kmeansx import KMeans, MiniBatchKMeans
from tests.estimators.common import (
    assert_same_model,
    each_estimator,
    model_bytes,
    some_weights,
    theirs,
    tieless,
)
from tests.support.marks import posix_only
from tests.support.processes import run_child

X, WEIGHTS = tieless(), some_weights()
SCALED = StandardScaler().fit_transform(X)
COLUMNS = dict(zip("abcdefg", X.T, strict=True))


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@each_estimator
def test_last_step_of_a_pipeline(Estimator):
    pipeline = make_pipeline(StandardScaler(), Estimator(5, random_state=0))
    labels = pipeline.fit_predict(X, **{f"{pipeline.steps[-1][0]}__sample_weight": WEIGHTS})
    alone = Estimator(5, random_state=0).fit(SCALED, sample_weight=WEIGHTS)
    np.testing.assert_array_equal(labels, alone.labels_)
    np.testing.assert_array_equal(pipeline.predict(X), alone.labels_)
    assert pipeline.score(X) == alone.score(SCALED)


@each_estimator
@pytest.mark.parametrize("Vectorizer", [CountVectorizer, TfidfVectorizer])
def test_text_pipeline(Estimator, Vectorizer):
    texts = ["red green blue", "dog cat cow", "blue red", "cow dog", "green red", "cat dog"]
    pipeline = make_pipeline(Vectorizer(), Estimator(2, n_init=5, random_state=0)).fit(texts)
    color, animal = pipeline.predict(["blue green", "cat cow"])
    assert color != animal
    assert pipeline[-1].labels_.tolist() == [color, animal] * 3


@each_estimator
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_column_transformer_with_frames_in_and_out(Estimator, library):
    steps = [("near", Estimator(2, random_state=0), ["b", "a"]), ("z", StandardScaler(), ["g"])]
    transformer = ColumnTransformer(steps).set_output(transform=library.__name__)
    result = transformer.fit_transform(pd.DataFrame(COLUMNS))
    prefix = f"near__{Estimator.__name__.lower()}"
    assert isinstance(result, library.DataFrame)
    assert list(result.columns) == [f"{prefix}0", f"{prefix}1", "z__g"]
    expected = Estimator(2, random_state=0).fit_transform(X[:, [1, 0]])
    np.testing.assert_array_equal(result.to_numpy()[:, :2], expected)


@each_estimator
def test_pandas_output_keeps_the_index(Estimator):
    frame = pd.DataFrame(COLUMNS, index=np.arange(len(X))[::-1])
    model = Estimator(2, random_state=0).set_output(transform="pandas")
    assert model.fit_transform(frame).index.equals(frame.index)
    assert model.transform(frame[5:9]).index.equals(frame.index[5:9])
    assert type(model.predict(frame)) is np.ndarray


@each_estimator
def test_clone_is_unfitted_and_fits_alike(Estimator):
    model = Estimator(5, n_init=2, random_state=0).fit(X)
    twin = clone(model)
    assert vars(twin) == model.get_params()
    assert model_bytes(twin.fit(X)) == model_bytes(model)


@each_estimator
def test_weights_are_routed_through_a_pipeline_and_folds(Estimator, routing):
    model = Estimator(5, random_state=0)
    model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
    pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
    alone = Estimator(5, random_state=0).fit(SCALED, sample_weight=WEIGHTS)
    for method in (pipeline.fit, pipeline.fit_predict, pipeline.fit_transform):
        method(X, sample_weight=WEIGHTS)
        assert model_bytes(model) == model_bytes(alone)

    scores = cross_validate(model, X, cv=2, params={"sample_weight": WEIGHTS})["test_score"]
    for score, (train, test) in zip(scores, KFold(2).split(X), strict=True):
        alone.fit(X[train], sample_weight=WEIGHTS[train])
        assert score == alone.score(X[test], sample_weight=WEIGHTS[test])


@each_estimator
def test_weights_that_were_not_requested_are_an_error(Estimator, routing):
    with pytest.raises(ValueError, match=f"not explicitly set .* {Estimator.__name__}.fit"):
        make_pipeline(Estimator(2)).fit(X, sample_weight=WEIGHTS)


def test_partial_fit_can_request_weights(routing):
    model = MiniBatchKMeans().set_partial_fit_request(sample_weight=True)
    assert model.get_metadata_routing().partial_fit.requests == {"sample_weight": True}


def test_grid_search_scores_as_with_scikit_learn():
    ours, expected = (
        GridSearchCV(Kind(random_state=0), {"n_clusters": [2, 6]}, cv=2).fit(X)
        for Kind in (KMeans, theirs(KMeans))
    )
    assert ours.best_score_ == pytest.approx(expected.best_score_, rel=1e-9)
    assert_same_model(ours.best_estimator_, expected.best_estimator_)


@posix_only
def test_parallel_grid_search_shares_the_cores_and_changes_no_score():
    code = """
        import joblib, kmeansx
        from sklearn.model_selection import GridSearchCV
        from sklearn.pipeline import Pipeline

        def scoring(model, X, y=None):
            return {"score": model.score(X), "threads": kmeansx.config()["threads"]}

        models = [KMeans(4), kmeansx.MiniBatchKMeans(4), kmeansx.BisectingKMeans(4)]
        grid = {"model": models, "model__random_state": [0]}
        search = GridSearchCV(Pipeline([("model", KMeans())]), grid, scoring=scoring, cv=2)
        search.set_params(refit=False, error_score="raise")
        X = rng.random((2000, 4))
        alone = search.fit(X).cv_results_
        shared = search.set_params(n_jobs=2).fit(X).cv_results_
        assert list(alone["mean_test_score"]) == list(shared["mean_test_score"])
        print(shared["mean_test_threads"].max(), joblib.cpu_count())
    """
    threads, cores = run_child(code, head="import os; del os.environ['OMP_NUM_THREADS']")
    assert float(threads) <= max(1, int(cores) // 2)


@each_estimator
def test_text_and_notebook_repr(Estimator):
    model = Estimator(3, random_state=0)
    assert repr(model) == repr(theirs(Estimator)(3, random_state=0))
    assert "Not fitted" in model._repr_mimebundle_()["text/html"]
    html = make_pipeline(StandardScaler(), model).fit(X)._repr_mimebundle_()["text/html"]
    assert Estimator.__name__ in html
    assert "Not fitted" not in html


def test_birch_takes_it_as_its_last_step():
    ours, expected = (
        Birch(threshold=1.5, n_clusters=Kind(4, random_state=0)).fit_predict(X)
        for Kind in (KMeans, theirs(KMeans))
    )
    np.testing.assert_array_equal(ours, expected)
