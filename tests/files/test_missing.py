"""Missing values, bad rows and weights in files, against pandas."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kmeansx
from kmeansx import BisectingKMeans, Files, KMeans, MiniBatchKMeans
from kmeansx._files import table
from tests.estimators.common import each_estimator
from tests.support.data import rng
from tests.support.marks import each
from tests.support.tables import TABLE, N, X, write

HOLES = TABLE.mask(rng(0).random(X.shape) < [0.2, 0, 0.1])
FILLED, IS_WHOLE = HOLES.fillna(HOLES.mean()), HOLES.notna().all(axis=1).to_numpy()
WRITERS = {
    "csv": lambda frame: frame.to_csv("t", index=False),
    "NA": lambda frame: frame.to_csv("t", index=False, na_rep=" N/A "),
    "question marks": lambda frame: frame.to_csv("t", index=False, na_rep="?", sep="\t"),
    "decimal commas": lambda frame: frame.to_csv("t", index=False, sep=";", decimal=","),
    "parquet": lambda frame: frame.to_parquet("t"),
    "feather": lambda frame: frame.to_feather("t"),
    "jsonl": lambda frame: frame.to_json("t", orient="records", lines=True),
}


def fitted(data, Estimator=KMeans, **options):
    return Estimator(3, random_state=0).fit(data, **options)


@each(WRITERS)
def test_a_missing_value_gets_its_columns_mean(case, monkeypatch):
    monkeypatch.setattr(table, "BATCH_BYTES", 400)
    case(HOLES)
    model, expected = fitted(Files("t", impute=True)), fitted(FILLED)
    assert_allclose(model.fill_values_, HOLES.mean())
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.predict("t"), expected.labels_)


@each_estimator
def test_the_model_keeps_the_means(Estimator):
    HOLES.to_csv("t", index=False)
    model, new = fitted(Files("t", impute=True), Estimator), HOLES[:9] + 1
    expected = model.transform(new.fillna(HOLES.mean()))
    model.save("m.npz")
    assert '"version": 3' in np.load("m.npz")["header"].item()
    for copy in model, kmeansx.load("m.npz"), pickle.loads(pickle.dumps(model)):
        assert_allclose(copy.transform(new), expected)
        assert_allclose(copy.transform(new.convert_dtypes()), expected)
    assert new.isna().any(axis=None)
    assert not hasattr(model.fit(FILLED), "fill_values_")


def test_later_batches_are_filled_with_the_first_ones_means():
    HOLES.to_csv("t", index=False)
    (HOLES + 5).to_csv("u", index=False)
    model = MiniBatchKMeans(3, random_state=0).partial_fit(Files("t", impute=True))
    expected = MiniBatchKMeans(3, random_state=0).partial_fit(FILLED)
    expected.partial_fit((HOLES + 5).fillna(HOLES.mean()))
    assert_allclose(model.partial_fit("u").cluster_centers_, expected.cluster_centers_)


def test_arrays_and_small_integers_are_filled_too():
    np.save("t.npy", HOLES.to_numpy(np.float32))
    assert fitted(Files("t.npy", impute=True)).cluster_centers_.dtype == np.float32
    pq.write_table(pa.table({"a": pa.array([1, None, 2, 2], pa.uint8())}), "t")
    assert KMeans(1).fit(Files("t", impute=True)).cluster_centers_.item() == 5 / 3


def test_a_missing_vector_is_filled_and_a_short_one_is_not():
    pq.write_table(pa.table({"v": [[1.0, 2], None, [3, None], [5, 4]]}), "t")
    assert KMeans(1).fit(Files("t", impute=True)).fill_values_.tolist() == [3, 3]
    pq.write_table(pa.table({"v": [[1.0, 2], None, [3], [5, 4]]}), "t")
    with pytest.raises(ValueError, match=r"row 3, column 'v': the list has 1 values"):
        KMeans(1).fit(Files("t", impute=True))


@pytest.mark.parametrize(
    "text, message",
    [
        ("a,b\n1,2\n,1.7O\n3,4\n", "column 'b': '1.7O' is not a number"),
        ("a,b\n1,2\n,inf\n3,4\n", "column 'b': the value is infinite"),
        ("a,b,c\n1,2,3\n4,5,6\n,4\n7,8,9\n", "it has 2 of the 3 cells"),
        ('{"a": 1}\n{"a": 2}\n{"a": oops\n', "row 3: JSON"),
    ],
)
def test_a_bad_value_is_not_a_missing_one(text, message):
    with pytest.raises(ValueError, match=message):
        KMeans(1).fit(Files(write("t", text), impute=True))
    model = KMeans(1).fit(Files("t", impute=True, skip_bad=True))
    assert (model.labels_ == -1).sum() == 1


def test_empty_rows_and_comments_are_not_filled():
    write("t", "a,b\n1,2\n,\n# a note\n\n3,\n")
    with pytest.warns(UserWarning, match="Empty rows"):
        assert KMeans(1).fit(Files("t", impute=True)).labels_.tolist() == [0, 0]


def test_what_cannot_be_filled_is_refused():
    write("t", "a,b\n1,\n3,\n")
    with pytest.raises(ValueError, match="Column 'b' has no value"):
        KMeans(1).fit(Files("t", columns=["a", "b"], impute=True))
    with pytest.raises(ValueError, match="no means to fill"):
        KMeans(1).fit([[1]]).predict(Files("t", impute=True))
    with pytest.raises(ValueError, match="impute must be True or False"):
        Files("t", impute="median")


@each_estimator
def test_skipped_rows_keep_their_place(Estimator, monkeypatch):
    monkeypatch.setattr(table, "BATCH_BYTES", 40)  # so some batches have no good row
    HOLES.to_parquet("t")
    files, weights, whole = Files("t", skip_bad=True), rng(1).uniform(1, 3, N), TABLE[IS_WHOLE]
    model = fitted(files, Estimator, sample_weight=weights)
    expected = fitted(whole, Estimator, sample_weight=weights[IS_WHOLE])
    distances, indices = model.nearest(files, 2)
    for found, wanted, gap in [
        (model.labels_, expected.labels_, -1),
        (model.predict(files), expected.predict(whole), -1),
        (indices, expected.nearest(whole, 2)[1], -1),
        (distances, expected.nearest(whole, 2)[0], np.nan),
        (model.transform(files), expected.transform(whole), np.nan),
    ]:
        assert_allclose(found[IS_WHOLE], wanted)
        assert_array_equal(found[~IS_WHOLE], gap)
    score = expected.score(whole, sample_weight=weights[IS_WHOLE])
    assert model.score(files, sample_weight=weights) == pytest.approx(score)
    assert_array_equal(model.reorder("a").labels_ < 0, ~IS_WHOLE)


def test_other_calls_count_skipped_rows_too():
    HOLES.to_csv("t", index=False)
    files = Files("t", skip_bad=True)
    centers, indices = kmeansx.kmeans_plusplus(files, 3, random_state=0)
    assert_array_equal(centers, X[indices])
    choice = kmeansx.choose_k(files, range(2, 5), random_state=0)
    for k in (2, 3, 4):
        assert_array_equal(choice.model_for(k).labels_ < 0, ~IS_WHOLE)


@each(WRITERS)
def test_weights_count_as_repeated_rows(case):
    counts = rng(2).integers(0, 4, N)
    case(HOLES.assign(n=counts))
    repeated = HOLES.loc[HOLES.index.repeat(counts)]
    files = Files("t", impute=True, weight="n")
    model = KMeans(3, init=X[:3]).fit(files)
    expected = KMeans(3, init=X[:3]).fit(repeated.fillna(repeated.mean()))
    assert model.feature_names_in_.tolist() == list("abc")
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    assert model.score(files) == pytest.approx(-expected.inertia_)


def test_weights_keep_their_digits_beside_float32_vectors():
    vectors = pa.array([[0.0], [1.0]], pa.list_(pa.float32()))
    pq.write_table(pa.table({"v": vectors, "w": [1e-60, 3e-60]}), "t")
    centers = BisectingKMeans(1).fit(Files("t", weight="w")).cluster_centers_
    assert (centers.dtype, centers.item()) == (np.float32, 0.75)


@pytest.mark.parametrize(
    "cells, message",
    [
        ("1 -2 3", "row 2.*column 'w': the weight -2 is negative"),
        ("1 NA 3", "row 2.*column 'w': 'NA' is not a number"),
        ("0 0 0", "at least one non-zero"),
        ("x y z", "column 'w': 'x' is not a number"),
    ],
)
def test_bad_weights_are_refused(cells, message):
    write("t", "a,w\n" + "".join(f"1.5,{cell}\n" for cell in cells.split()))
    with pytest.raises(ValueError, match=message):
        KMeans(1).fit(Files("t", weight="w", impute=True))


def test_weights_are_given_once_and_for_each_row():
    pd.DataFrame({"a": [1.5, 2.5], "w": [1.5, 2]}).to_csv("t", index=False)
    with pytest.raises(ValueError, match="given twice"):
        KMeans(1).fit(Files("t", weight="w"), sample_weight=[1, 2])
    with pytest.raises(ValueError, match=r"shape == \(1,\), expected \(2,\)"):
        KMeans(1).fit("t", sample_weight=[1])
