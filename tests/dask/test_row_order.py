"""Weights and labels stay with their rows after a shuffle, or are refused."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kmeansx._input.shuffles import is_shuffled
from kmeansx.dask import KMeans
from tests.support.data import rng

N, COLUMNS = 2000, ["x", "y"]
x = rng(0).normal(size=N)
#: x times its weight is 1 or -1, and its sign is its cluster.
LEFT = pd.DataFrame(
    {"id": np.arange(N), "x": x, "y": 0.0, "w": 1 / abs(x), "key": rng(1).integers(300, size=N)}
)
RIGHT = pd.DataFrame({"key": np.arange(300), "z": 0.0})
SHUFFLES = {
    "merge": lambda df: df.merge(dd.from_pandas(RIGHT, npartitions=3)),
    "broadcast": lambda df: df.merge(dd.from_pandas(RIGHT, npartitions=2), broadcast=True),
    "shuffle": lambda df: df.shuffle("key"),
    "set_index": lambda df: df.set_index("key"),
    "sort_values": lambda df: df.sort_values("key"),
    "drop_duplicates": lambda df: df.drop_duplicates("key", split_out=3),
    "groupby": lambda df: df.groupby("key").min(split_out=3).pipe(restored),
}
OTHERS = {
    "sample": lambda df: df.sample(frac=0.5),
    "persisted": lambda df: df.shuffle("key").persist(),
}


def restored(df):
    """The other columns of the row with each id."""
    return df.map_partitions(lambda part: LEFT.loc[part["id"]].set_axis(part.index)[list(part)])


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Dask joins the partitions of Parquet files by how many columns it reads."""
    folder = tmp_path_factory.mktemp("table")
    dd.from_pandas(LEFT.assign(a=x, b=x, c=x), npartitions=4).to_parquet(folder)
    return dd.read_parquet(folder).drop(columns=["a", "b", "c"])


@pytest.fixture
def method(request):
    if request.param == "p2p":
        request.getfixturevalue("client")
    with dask.config.set({"dataframe.shuffle.method": request.param, "num_workers": 4}):
        yield


each_shuffle = pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, "disk") for name in SHUFFLES | OTHERS),
        *(("merge", "tasks"), ("merge", "p2p"), ("set_index", "p2p"), ("persisted", "p2p")),
    ],
    indirect=["method"],
)


def by_sign():
    model = KMeans(2, init=[[-1, 0], [1, 0]], max_iter=1)
    model.cluster_centers_ = model.init
    return model


def assert_weighs_rightly(X, weights, rows):
    model = KMeans(1, init=np.zeros((1, X.shape[1])), max_iter=1).fit(X, sample_weight=weights)
    mean = np.average(rows.x, weights=rows.w)
    assert model.cluster_centers_[0, 0] == pytest.approx(mean)
    scatter = (rows.w * (rows.x - mean) ** 2).sum()
    assert model.score(X, sample_weight=weights) == pytest.approx(-scatter)


def assert_labels_rightly(ids, labels):
    assert_array_equal(labels, x[np.asarray(ids, int)] > 0)


@each_shuffle
def test_weights_from_the_same_frame(table, method, name):
    df = (SHUFFLES | OTHERS)[name](table)
    assert is_shuffled(df) == is_shuffled(df[COLUMNS].values) == (name in SHUFFLES)
    assert_weighs_rightly(df[COLUMNS], df.w, df.compute())


@pytest.mark.parametrize("name", ["merge", "sort_values"])
def test_weights_that_are_an_expression_of_x(table, name):
    df = SHUFFLES[name](table[["x", "y", "key"]])
    weights = 1 / df.x.abs()
    model = KMeans(1, init=[[0] * df.shape[1]], max_iter=1).fit(df, sample_weight=weights)
    assert model.cluster_centers_[0, 0] == pytest.approx(np.average(x, weights=LEFT.w))


def test_arrays_that_share_their_rows(table):
    both = table.shuffle("key")[[*COLUMNS, "w"]].values
    assert_weighs_rightly(both[:, :2], both[:, 2], LEFT)
    plain = dd.from_pandas(LEFT, npartitions=4)
    for df in plain, table.sample(frac=0.5), table.shuffle("key").persist():
        lengths = True if df is plain else None  # Dask miscounts those of Parquet files
        X, rows = df[COLUMNS].to_dask_array(lengths), df.compute()
        for weights in df.w, df.w.values, rows.w:
            assert_weighs_rightly(X, weights, rows)
        assert_labels_rightly(*dask.compute(df.id.values, by_sign().predict(X)))


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"], indirect=True)
def test_weights_in_an_order_of_their_own_are_refused(table, method):
    df = SHUFFLES["merge"](table)
    persisted = df[COLUMNS].persist()
    for X, weights in [
        (df[COLUMNS].values, df.w.values),
        (df[COLUMNS].values, df.w),
        (df[COLUMNS], df.w.values),
        (df[COLUMNS], df.w.compute()),
        (persisted, df.w),
        (table[COLUMNS], table.groupby("key").w.transform("sum", meta=("w", float))),
    ]:
        with pytest.raises(ValueError, match=r"sample_weight cannot be lined up.*persist"):
            by_sign().fit(X, sample_weight=weights)


def test_weights_by_group_as_a_column(table):
    totals = table.groupby("key").w.transform("sum", meta=("w", float))
    df, rows = table.assign(w=totals), LEFT.assign(w=LEFT.groupby("key").w.transform("sum"))
    assert_weighs_rightly(df[COLUMNS], df.w, rows)


@each_shuffle
def test_labels_stay_with_their_ids(table, method, name):
    df = (SHUFFLES | OTHERS)[name](table)
    model = by_sign()
    model.feature_names_in_ = np.array(COLUMNS, object)
    labels, distances = model.predict(df[COLUMNS]), model.transform(df[COLUMNS].fillna(0))
    found = df.assign(label=labels, right=distances.kmeans1 < distances.kmeans0)
    gaps, nearest = model.nearest(df[COLUMNS])
    found = found.assign(gap=gaps.distance0, nearest=nearest.label0)
    found = found[["id", "label", "right", "gap", "nearest"]].compute()
    assert_labels_rightly(found.id, found.nearest)
    np.testing.assert_allclose(found.gap, abs(abs(x[np.asarray(found.id, int)]) - 1))
    assert_labels_rightly(found.id, found.label)
    assert_labels_rightly(found.id, found.right)
    assert_labels_rightly(*dask.compute(df.id, labels))
    whole, labels = dask.compute(df, labels)
    if name == "sort_values":  # Dask sorts a frame that it gathers anew, in one piece
        labels = labels[whole.index]
    assert_labels_rightly(whole.id, labels)


def test_the_labels_of_a_sorted_frame_are_lazy(table):
    model, df = by_sign().fit(table[COLUMNS]), table.sort_values("x", ascending=False)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("something was computed")):
        labels = model.predict(df[COLUMNS])
    assert len(labels) == N


def test_the_labels_of_a_fit_stay_with_their_ids(table):
    df = SHUFFLES["merge"](table)
    model = by_sign().fit(df[COLUMNS])
    found = df.assign(label=model.labels_)[["id", "label"]].compute()
    assert_array_equal(found.label, model.predict(LEFT.loc[found.id, COLUMNS]))


def test_results_for_an_array_in_an_order_of_its_own_are_refused(table):
    X = SHUFFLES["merge"](table)[COLUMNS].values
    model = by_sign().fit(X)
    assert model.cluster_centers_[1, 0] == pytest.approx(x[x > 0].mean())
    for result in model.labels_, model.predict(X), model.transform(X), *model.nearest(X):
        with pytest.raises(ValueError, match="Pass the DataFrame itself"):
            result.compute()


def test_arrays_may_be_reordered_and_rechunked(client):
    order = rng(2).permutation(N)
    X = da.from_array(LEFT[COLUMNS].values, (700, 1))[order].rechunk((500, 2), method="p2p")
    assert_weighs_rightly(X, LEFT.w.values[order], LEFT)
