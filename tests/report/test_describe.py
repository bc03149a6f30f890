"""What `describe` finds, against pandas."""

import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kmeansx import BisectingKMeans, KMeans, describe
from kmeansx._analysis import measures, profile
from tests.support.data import blobs, rng
from tests.support.marks import each
from tests.support.members import MEMBERS, NUMBERS, members_pipeline

pytestmark = pytest.mark.filterwarnings("error")
PIPELINE = members_pipeline().fit(MEMBERS)
GROUPS = MEMBERS.groupby(PIPELINE.predict(MEMBERS))
WHOLE = MEMBERS.dropna()


@each(
    {
        "pandas": pd.DataFrame,
        "polars": pl.from_pandas,
        "other dtypes": lambda X: X.astype({"age": "Int64", "region": "category"}),
    }
)
def test_it_speaks_in_the_frames_own_units(case, monkeypatch):
    monkeypatch.setattr(profile, "BLOCK_VALUES", 1000)
    found = describe(PIPELINE, case(MEMBERS))
    assert_array_equal(found.sizes, GROUPS.size())
    assert list(found.means) == [*NUMBERS, "joined"] and list(found.shares) == [
        "plan",
        "region",
    ]
    assert_allclose(found.means[NUMBERS], GROUPS[NUMBERS].mean())
    assert_allclose(found.spreads[NUMBERS], GROUPS[NUMBERS].std(ddof=0))
    assert (found.means.joined - GROUPS.joined.mean()).abs().max() < pd.Timedelta("1s")
    shares = GROUPS.region.value_counts(normalize=True).unstack(fill_value=0)
    assert_allclose(found.shares["region"][shares.columns], shares)


def test_traits_are_the_largest_standardized_gaps():
    traits = describe(PIPELINE, MEMBERS).traits
    scores = (GROUPS[NUMBERS].mean() - MEMBERS[NUMBERS].mean()) / MEMBERS[NUMBERS].std(ddof=0)
    for cluster, own in traits.groupby("cluster"):
        assert own.score.abs().is_monotonic_decreasing and own.column.is_unique
        assert scores.loc[cluster].abs().idxmax() in set(own.column)
        for row in own[own.column.isin(NUMBERS)].itertuples():
            assert row.score == pytest.approx(scores.loc[cluster, row.column])
            assert row.overall == pytest.approx(MEMBERS[row.column].mean())
        for row in own[own.column == "plan"].itertuples():
            assert row.mean == pytest.approx(
                (GROUPS.get_group(cluster).plan == row.value).mean()
            )


def test_typical_rows_and_outliers_go_by_the_models_distances():
    X = MEMBERS.set_index("member_id")
    pipeline = members_pipeline().fit(X)
    found = describe(pipeline, X)
    distances = pd.Series(pipeline.transform(X).min(axis=1), X.index).groupby(
        pipeline.predict(X)
    )
    for rows, expected in (
        (found.typical, distances.nsmallest()),
        (found.outliers, distances.nlargest()),
    ):
        assert rows.index.tolist() == expected.index.tolist()
        assert_frame_equal(
            rows.droplevel("cluster"), X.loc[expected.droplevel(0).index], check_names=False
        )


@each({"ours": KMeans, "a tree": BisectingKMeans, "scikit-learn's": sklearn.cluster.KMeans})
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_model_finds_its_columns(case, convert):
    for fitted, names in (
        (WHOLE[["income", "age"]], None),
        (WHOLE[["income", "age"]].to_numpy(), ["income", "age"]),
    ):
        model = case(3, random_state=0).fit(fitted)
        found = describe(model, convert(WHOLE), feature_names=names)
        assert_allclose(found.means.basket, WHOLE.basket.groupby(model.labels_).mean())
    with pytest.raises(ValueError, match="Say which they are: feature_names"):
        describe(model, convert(WHOLE))


@each({"array": np.asarray, "lists": np.ndarray.tolist, "sparse": sparse.csr_array})
def test_rows_without_a_frame(case):
    X = blobs(200, 3) * (rng(0).random((200, 3)) < 0.6)
    model, weights = KMeans(3, random_state=0).fit(X), rng(1).integers(0, 4, 200)
    found = describe(model, case(X), sample_weight=weights, feature_names=list("abc"))
    repeated = pd.DataFrame(X.repeat(weights, 0)).groupby(model.labels_.repeat(weights))
    assert list(found.means) == list(found.typical) == list("abc")
    assert_allclose(found.means, repeated.mean())
    assert_allclose(found.spreads, repeated.std(ddof=0))


def test_texts_are_described_by_their_words():
    texts = ["bake the bread", "bread and butter", "a late goal", "the goal of the match"]
    model = KMeans(2, metric="cosine", n_init=10, random_state=0)
    found = describe(
        make_pipeline(TfidfVectorizer(stop_words="english"), model).fit(texts), texts
    )
    assert set(found.traits[found.traits.score > 0].groupby("cluster").column.first()) == {
        "bread",
        "goal",
    }
    assert sorted(found.typical.iloc[:, 0]) == sorted(texts)


def test_odd_columns(monkeypatch):
    monkeypatch.setattr(measures, "MAX_LEVELS", 2)
    X = pd.DataFrame(
        {
            "x": [0.0, 1, 2, 3, 50, 51, 52, 53],
            "constant": 1e9 + 0.1,
            "infinite": [np.inf, 1, 1, 1, 2, 2, 2, -np.inf],
            "absent": [np.nan] * 4 + [1.0] * 4,
            "money": list(map(decimal.Decimal, "11112222")),
            "day": [datetime.date(2020, 1, day) for day in range(1, 9)],
            "wait": pd.to_timedelta(range(8), "h"),
            "zoned": pd.date_range("2020-01-01", periods=8, tz="Europe/Paris"),
            "flag": [True] * 5 + [False] * 3,
            "kind": ["a", "a", "a", "b", "b", "c", "d", None],
            "name": list("stuvwxyz"),
            "order_id": range(8),
            "lists": [["a"]] * 8,
            "nothing": None,
        }
    )
    found = describe(KMeans.from_centers(pd.DataFrame({"x": [0, 50, 999]})), X)
    assert found.sizes.tolist() == [4, 4, 0] and found.means.loc[2].isna().all()
    assert list(found.means) == list(X)[:8] and list(found.shares) == ["flag", "kind"]
    assert found.means.loc[1].tolist() == [
        *(51.5, 1e9 + 0.1, 2, 1, 2, pd.Timestamp("2020-01-06 12:00"), pd.Timedelta("5.5h")),
        pd.Timestamp("2020-01-06 12:00", tz="Europe/Paris"),
    ]
    assert found.spreads.constant[0] == 0 and "constant" not in set(found.traits.column)
    assert found.shares["kind"].loc[1].to_dict() == {
        "a": 0,
        "b": 0.25,
        "(other)": 0.5,
        "(missing)": 0.25,
    }
    assert "no rows" in found.to_html() and "2     0   0.0%\n" in str(found)
    assert found.notes[0].endswith(": name, order_id, lists, nothing.")


def test_size_limits_hold_among_tied_rows():
    X = np.repeat([[0.0], [9]], [9, 3], axis=0)
    model = KMeans(3, size_max=4, random_state=0).fit(X)
    assert describe(model, X).sizes.tolist() == [4, 4, 4]
    assert describe(model, X + 20).sizes.max() == 12


def test_rows_in_other_units_are_noticed():
    model = KMeans(3, random_state=0).fit(StandardScaler().fit_transform(WHOLE[NUMBERS]))
    with pytest.warns(UserWarning, match="make_pipeline"):
        assert "make_pipeline" in str(describe(model, WHOLE, feature_names=NUMBERS))


def test_a_long_description_is_cut_and_holds_few_rows():
    X = rng(0).random((40_000, 2))
    found = describe(KMeans(40, max_iter=2, random_state=0).fit(X), X)
    assert len(str(found).splitlines()) == 33 and "10 more clusters" in found._repr_html_()
    assert len(stored := pickle.dumps(found)) < X.nbytes / 3
    assert str(pickle.loads(stored)) == str(found)


def test_bad_input():
    with pytest.raises(TypeError, match="Pipeline that ends in one, not StandardScaler"):
        describe(make_pipeline(StandardScaler()).fit(WHOLE[NUMBERS]), WHOLE)
    with pytest.raises(TypeError, match="reads no files"):
        describe(PIPELINE, "members.csv")
    with pytest.raises(ValueError, match="income"):
        describe(PIPELINE, MEMBERS.drop(columns="income"))


DAYS = [datetime.date(9999, 12, 31), datetime.date(9999, 12, 29), datetime.date(1, 1, 1), None]


@each(
    {
        "objects": DAYS,
        "arrow": pd.array(DAYS, pd.ArrowDtype(pa.date32())),
        "seconds": np.array(DAYS, "M8[s]"),
    }
)
def test_dates_of_any_year(case):
    X = pd.DataFrame({"x": [0, 1, 9, 10], "day": case})
    found = describe(KMeans(2).fit(X[["x"]]).reorder("x"), X)
    assert [day.date() for day in found.means.day] == [datetime.date(9999, 12, 30), DAYS[2]]
    assert "day 9999-12-30" in str(found) and "9999-12-30" in found.to_html()


def test_values_in_other_forms():
    money = pd.array(list(map(decimal.Decimal, "1357")), pd.ArrowDtype(pa.decimal128(5, 2)))
    X = pd.DataFrame({"x": [0, 1, 9, 10], "money": money, "pair": [(1, 2)] * 4})
    X["band"] = pd.cut([1, 9, 9, 9], [0, 5, 10], labels=["low", "high"])
    X["day"] = ["2020-01-01", "2020-01-03T00:00", None, "2021-01-01"]
    found = describe(KMeans(2).fit(X[["x"]]).reorder("x"), X)
    assert found.means.loc[0].tolist() == [0.5, 2, pd.Timestamp("2020-01-02")]
    assert list(found.shares["band"]) == ["low", "high"] and list(found.shares["pair"]) == [
        (1, 2)
    ]


def test_a_step_that_works_in_place_leaves_X_alone():
    X = WHOLE[NUMBERS].to_numpy(copy=True)
    pipeline = make_pipeline(StandardScaler(copy=False), KMeans(1)).fit(X.copy())
    assert_allclose(describe(pipeline, X).means.loc[0], WHOLE[NUMBERS].mean())
    assert_array_equal(X, WHOLE[NUMBERS])


def test_guessed_columns_are_named():
    model = sklearn.cluster.KMeans(2).fit(WHOLE[["age", "basket"]].to_numpy(np.float32))
    with pytest.warns(UserWarning, match="is given age, basket in that order"):
        assert describe(model, WHOLE[["plan", "age", "basket"]]).sizes.sum() == len(WHOLE)


def test_a_model_from_dask_describes_rows_in_memory():
    lazy = pytest.importorskip("dask.dataframe").from_pandas(WHOLE[NUMBERS], npartitions=2)
    model = pytest.importorskip("kmeansx.dask").KMeans(3, random_state=0).fit(lazy)
    assert_array_equal(describe(model, WHOLE).sizes, np.bincount(model.labels_.compute()))
    for X in lazy, pl.from_pandas(WHOLE).lazy():
        with pytest.raises(TypeError, match="compute or collect"):
            describe(model, X)


def test_pooled_values_are_no_trait_after_pickling(monkeypatch):
    monkeypatch.setattr(measures, "MAX_LEVELS", 1)
    X = pd.DataFrame({"x": [0] * 4 + [9] * 4, "kind": list("aaaabbcc")})
    found = describe(KMeans(2).fit(X[["x"]]), X)
    assert "(other)" in found.shares["kind"]
    assert "(other)" not in str(pickle.loads(pickle.dumps(found)))
