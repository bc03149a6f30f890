"""Renumbering a fitted model."""

import copy
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeansx
from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans
from tests.estimators.common import each_estimator, tieless
from tests.support.data import rng

X = pd.DataFrame(tieless(d=3), columns=list("abc"))


def line(*values):
    return KMeans.from_centers([[value] for value in values])


@each_estimator
@pytest.mark.parametrize("by", ["size", "b", -1, [3, 1, 4, 1, 5, 0]])
def test_each_cluster_keeps_its_rows(Estimator, by, tmp_path):
    model = Estimator(6, random_state=0).fit(X)
    old, labels = copy.deepcopy(model), model.labels_
    keys = {"size": -np.bincount(labels), "b": old.cluster_centers_[:, 1]}.get(str(by), by)
    order = np.argsort(old.cluster_centers_[:, 2] if by == -1 else keys, kind="stable")
    assert model.reorder(by) is model
    assert_array_equal(labels, old.labels_)  # the earlier array is not written to
    model.save(tmp_path / "m.npz")
    for new in model, kmeansx.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model)):
        assert new.labels_.dtype == new.predict(X).dtype == np.int32
        assert_array_equal(order[new.labels_], old.labels_)
        assert_array_equal(order[new.predict(X + 1)], old.predict(X + 1))
        assert_allclose(new.transform(X), old.transform(X)[:, order])
    assert_array_equal(model.reorder(old).predict(X), old.predict(X))


def test_a_renumbered_tree_is_hidden_from_older_readers(tmp_path):
    model = BisectingKMeans(4, random_state=0).fit(X).reorder([3, 2, 1, 0])
    model.save(tmp_path / "m.npz")
    assert '"version": 3' in np.load(tmp_path / "m.npz")["header"].item()
    assert b"_needs_kmeansx_0_2" in pickle.dumps(model)
    assert_array_equal(model.fit(X).predict(X), model.labels_)
    assert b"_needs_kmeansx_0_2" not in pickle.dumps(model)


def test_batches_go_on_in_the_new_numbers():
    model = MiniBatchKMeans(3, init=[[0], [5], [9]], reassignment_ratio=0)
    model.partial_fit([[0], [5], [9], [9], [9]]).partial_fit([[5]]).reorder("size")
    assert model.partial_fit([[1], [8], [13]]).cluster_centers_.tolist() == [[9.6], [5], [0.5]]


def test_limits_prices_and_the_start_follow():
    model = KMeans(3, init=X.to_numpy()[:3], size_max=[40, 0.25, None]).fit(X).reorder("size")
    assert model.size_max == [None, 0.25, 40]
    assert np.bincount(model.labels_).tolist() == [260, 100, 40]
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(clone(model).fit(X).labels_, model.labels_)


@pytest.mark.parametrize("seed", range(10))
def test_no_other_pairing_is_closer(seed):
    own, other = rng(seed).normal(size=(2, 5, 2))
    found = KMeans.from_centers(own).reorder(KMeans.from_centers(other)).cluster_centers_
    least = min(np.square(own[list(p)] - other).sum() for p in itertools.permutations(range(5)))
    assert np.square(found - other).sum() == pytest.approx(least)


def test_clusters_without_a_counterpart_take_the_spare_numbers():
    assert line(50, 21, 1, 9).reorder(line(0, 10, 20)).cluster_centers_.T.tolist() == [
        [1, 9, 21, 50]
    ]
    assert line(31, 19, 1).reorder(line(0, 10, 20, 30)).cluster_centers_.T.tolist() == [
        [1, 31, 19]
    ]


def test_models_are_matched_by_column_names_and_in_the_datas_units():
    old = KMeans(4, random_state=0).fit(X)
    new = KMeans.from_centers(
        pd.DataFrame((old.cluster_centers_[::-1, ::-1] + 90) / 8, columns=list("cba"))
    )
    new.offset_, new.scale_ = np.full(3, -90.0), np.full(3, 8.0)
    assert_array_equal(new.reorder(old).predict(X[list("cba")]), old.labels_)


def test_the_other_model_may_be_scikit_learns_pipeline():
    old = make_pipeline(StandardScaler(), sklearn.cluster.KMeans(3, random_state=0)).fit(X)
    new = make_pipeline(StandardScaler(), KMeans(3, init=old[-1].cluster_centers_[::-1])).fit(X)
    new[-1].reorder(old)
    assert (new.predict(X) == old.predict(X)).mean() > 0.98


@pytest.mark.parametrize(
    "by, message",
    [
        ("aa", "no column 'aa'. Did you mean 'a'"),
        ("income", "It has a, b, c"),
        (3, "no column 3"),
        ([1, 2], "one value for each of the 3 clusters"),
        (None, "one value for each of the 3 clusters"),
        (line(1, 2), "has 1 columns, and this one 3"),
        (KMeans(2).fit(X.add_prefix("x")), "Only one of the two models has the columns a,"),
        (KMeans(), "not fitted"),
    ],
)
def test_a_bad_order_changes_nothing(by, message):
    model = KMeans(3, random_state=0).fit(X)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.reorder(by)
    assert pickle.dumps(model) == before


def test_size_needs_labels_and_one_meaning():
    with pytest.raises(ValueError, match="no labels_"):
        line(1, 2).reorder("size")
    with pytest.raises(ValueError, match="also a column"):
        KMeans(2).fit(X.rename(columns={"b": "size"})).reorder("size")


def test_a_series_goes_by_its_index():
    for by in (
        pd.Series([5, 1, 3], [2, 0, 1]),
        {2: 5, 0: 1, 1: 3},
        pd.Series([1, 3, 5], list("xyz")),
    ):
        assert line(7, 8, 9).reorder(by).cluster_centers_.T.tolist() == [[7, 8, 9]]
