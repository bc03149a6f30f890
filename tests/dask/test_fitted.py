"""What a fitted model does with Dask collections, and without them."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import kmeansx
from kmeansx._engine.rows import Rows
from kmeansx.dask import KMeans
from tests.dask.common import assert_same_fit, frame, lazy_frame, unknown
from tests.support.data import blobs, rng

X = blobs(900, 4, dtype="f4")


def fitted(rows, **options):
    return KMeans(5, init=X[:5], max_iter=3, **options).fit(rows)


def refuse_to_compute(*_, **__):
    raise AssertionError("a lazy result was computed")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    "rows", [da.from_array(X, ((0, 1, 899, 0), 3)), unknown(X, 400), lazy_frame(X)]
)
def test_results_are_lazy_and_the_local_ones(rows, metric):
    model = fitted(rows, metric=metric)
    here = frame(X) if isinstance(rows, dd.DataFrame) else X
    with dask.config.set(scheduler=refuse_to_compute):
        results = model.labels_, model.predict(rows), model.transform(rows)
    labels, predicted, distances = map(np.asarray, dask.compute(*results))
    assert_array_equal(labels, model.predict(here), strict=True)
    assert_array_equal(predicted, labels, strict=True)
    assert (results[0].dtype, distances.dtype) == (np.int32, np.float32)
    assert_allclose(distances, model.transform(here), rtol=2e-5)  # each is within 1e-5
    weights = rng(0).random(len(X))
    expected = model.score(here, sample_weight=weights)
    assert model.score(rows, sample_weight=weights) == pytest.approx(expected, rel=1e-14)
    assert model.score(rows) == -model.inertia_


def test_results_of_an_array_have_its_chunks():
    rows = da.from_array(X, (400, 3))
    model = KMeans(5, init=X[:5], max_iter=1)
    assert model.fit_predict(rows).chunks == ((400, 400, 100),)
    distances = model.fit_transform(rows)
    assert (distances.chunks, distances.dtype) == (((400, 400, 100), (5,)), np.float32)


def test_results_of_a_frame_have_its_index():
    rows = lazy_frame(X).query("x1 > 0")
    model = fitted(rows)
    table = rows.assign(cluster=model.labels_).compute()
    assert_array_equal(table.pop("cluster"), model.predict(table))
    distances = model.transform(rows).compute()
    assert distances.index.equals(table.index)
    assert list(distances) == [f"kmeans{cluster}" for cluster in range(5)]
    assert list(model.feature_names_in_) == list(table)


def test_set_output_gathers_nothing():
    model = fitted(da.from_array(X, 400))
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(model.fit_transform(da.from_array(X, 400)), da.Array)
        assert list(model.transform(X)) == list(model.get_feature_names_out())
        assert model.transform(da.from_array(X, 400)).compute().shape == (900, 5)


def test_lazy_results_keep_the_centers_of_their_time():
    model = fitted(da.from_array(X, 400))
    before, expected = model.labels_, model.predict(X)
    model.cluster_centers_[:] = model.cluster_centers_[::-1].copy()
    after = model.predict(da.from_array(X, 400))
    assert_array_equal(dask.compute(before, after), [expected, 4 - expected])


def test_columns_are_checked_at_once_and_values_when_computed():
    with pytest.raises(NotFittedError):
        KMeans().transform(lazy_frame(X))
    with pytest.raises(ValueError, match="X has 3 features, but KMeans is expecting 4"):
        fitted(da.from_array(X)).predict(da.ones((9, 3)))
    model = fitted(lazy_frame(X))
    with pytest.raises(ValueError, match="must be in the same order"):
        model.predict(lazy_frame(X)[["x1", "x0", "x2", "x3"]])
    labels = model.predict(lazy_frame(X * np.nan))
    with pytest.raises(ValueError, match="Input X contains NaN"):
        labels.compute()


def test_pickles_and_files_hold_no_rows(client, tmp_path):
    model = fitted(lazy_frame(X).persist())
    model.save(tmp_path / "model.npz")
    packed = pickle.dumps(model)
    assert len(packed) < X.nbytes / 4
    for other in pickle.loads(packed), kmeansx.load(tmp_path / "model.npz"):
        assert_array_equal(other.predict(frame(X)), model.labels_.compute())
        assert (other.inertia_, other.n_iter_) == (model.inertia_, model.n_iter_)
        assert not hasattr(other, "labels_")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("wrap", [list, frame, lambda centers: centers.astype(int)])
def test_centers_and_scaling_set_by_hand(wrap, metric):
    model, rows = KMeans(metric=metric), da.from_array(X, 400)
    model.cluster_centers_ = wrap(3 * X[:5])
    model.offset_, model.scale_ = np.arange(4.0), np.array([0.1, 1, 2, 0.5])
    assert_array_equal(model.predict(rows).compute(), model.predict(X))
    assert_allclose(model.transform(rows).compute(), model.transform(X), rtol=2e-5)
    assert model.score(rows) == pytest.approx(model.score(X), rel=1e-14)


def test_a_walk_is_the_fit():
    options = {"n_init": 2, "max_iter": 3, "random_state": 0}
    model, local = KMeans(5, **options), kmeansx.KMeans(5, init="k-means||", **options)
    walks = kmeansx.steps(model, lazy_frame(X)), kmeansx.steps(local, frame(X))
    for step, expected in zip(*walks, strict=True):
        assert_array_equal(step.labels, expected.labels, strict=True)
        assert step.inertia == pytest.approx(expected.inertia, rel=1e-14)
    assert_same_fit(model, local)
    assert model.inertia_ == KMeans(5, **options).fit(lazy_frame(X)).inertia_


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize(
    "rows", [da.from_array(X, ((0, 1, 899, 0), 3)), unknown(X, 400), lazy_frame(X)]
)
def test_nearest_is_lazy_and_the_reference(rows, n, metric):
    model = fitted(rows, metric=metric)
    expected = kmeansx.reference.nearest(X, model.cluster_centers_, n, metric)
    with dask.config.set(scheduler=refuse_to_compute):
        results = model.nearest(rows, n)
        with pytest.raises(ValueError, match="The 'n' parameter of nearest"):
            model.nearest(rows, 6)
    model.cluster_centers_[:] = 1  # which comes too late
    for result, values in zip(results, expected, strict=True):
        assert_array_equal(np.asarray(result.compute()), values, strict=True)
        if isinstance(rows, da.Array):
            assert (result.dtype, result.shape[1]) == (values.dtype, n)
            assert_array_equal(result[:, -1].compute(), values[:, -1])


@pytest.mark.parametrize("rows", [da.from_array(X, (300, 3)), lazy_frame(X, 3)])
def test_both_results_of_nearest_come_from_one_search(rows, monkeypatch):
    results, searched, search = fitted(rows).nearest(rows, 2), [], Rows.neighbors

    def counted(self, *arguments):
        searched.append(self.shape[0])
        return search(self, *arguments)

    monkeypatch.setattr(Rows, "neighbors", counted)
    dask.compute(*results)
    assert searched == [300] * 3


def test_nearest_on_a_cluster(client):
    rows = lazy_frame(X).query("x1 > 0 and index > 700")  # which empties a partition
    model, here = fitted(rows), rows.compute()
    distances, indices = dask.compute(*model.nearest(rows, 2))
    assert [*distances, *indices] == ["distance0", "distance1", "label0", "label1"]
    assert distances.index.equals(here.index) and indices.index.equals(here.index)
    np.testing.assert_equal((distances.values, indices.values), model.nearest(here, 2))
    model = fitted(rows := da.from_array(X, (400, 3)))
    np.testing.assert_equal(dask.compute(*model.nearest(rows, 2)), model.nearest(X, 2))


def test_from_centers():
    model, rows = KMeans.from_centers(frame(X[:5]), "cosine"), lazy_frame(X)
    expected = kmeansx.KMeans.from_centers(X[:5], "cosine")
    assert type(model) is KMeans
    assert_array_equal(model.predict(rows).compute(), expected.predict(X))
    assert_same_fit(model.fit(rows), expected.fit(X))


def test_a_model_with_size_limits_applies_its_prices():
    model, rows = KMeans(5, size_max=0.2, random_state=0).fit(X), da.from_array(X, (400, 3))
    assert_array_equal(model.predict(rows).compute(), model.labels_)
    assert model.score(rows) == pytest.approx(-model.inertia_)
