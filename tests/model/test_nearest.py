"""nearest: each row's nearest centers, and its distances to them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from kmeansx import BisectingKMeans, KMeans, reference
from tests.estimators.common import each_estimator, tieless
from tests.support.data import blobs, rng
from tests.support.marks import both_floats
from tests.support.memory import peak_bytes

X = tieless(d=11)


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert type(ours) is np.ndarray and ours.flags.c_contiguous and ours.flags.writeable
        assert_array_equal(ours, theirs, strict=True)


def with_centers(centers, **options):
    model = KMeans(len(centers), **options)
    model.cluster_centers_ = centers
    return model


@each_estimator
@both_floats
@pytest.mark.parametrize("asked", ["f8", "f4", "f2", "i1", "i8"])
def test_equals_the_reference(Estimator, dtype, asked):
    model, new = Estimator(9, random_state=0).fit(X.astype(dtype)), X.astype(asked)
    for rows in new, new[:1]:
        assert_same(model.nearest(rows), reference.nearest(rows, model.cluster_centers_))
        for n in 2, np.uint8(5), 9:
            expected = reference.nearest(rows, model.cluster_centers_, n)
            assert_same(model.nearest(rows, n), expected)
        assert model.nearest(rows)[0].dtype == model.transform(rows).dtype


@pytest.mark.parametrize("n", [1, 2, 7, 40])
def test_ties_go_to_the_lowest_index(n):
    rows, centers = rng(0).integers(0, 3, (2, 40, 2)).astype(float)
    model, expected = with_centers(centers), reference.nearest(rows, centers, n)
    assert_same(model.nearest(rows, n), expected)
    assert_same(model.nearest(sparse.csr_array(rows), n), expected)
    one_by_one = zip(*(model.nearest(row[None], n) for row in rows), strict=True)
    assert_same(map(np.vstack, one_by_one), expected)


@both_floats
def test_cosine(dtype):
    rows = X.astype(dtype)
    model = KMeans(9, metric="cosine", random_state=0).fit(rows)
    rows[5] = 0
    for part in rows, rows[:1]:
        expected = reference.nearest(part, model.cluster_centers_, 3, "cosine")
        assert_same(model.nearest(part, 3), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows(metric):
    model = KMeans(9, metric=metric, random_state=0).fit(X)
    distances, indices = model.nearest(sparse.coo_array(X), 4)
    expected = reference.nearest(X, model.cluster_centers_, 4, metric)
    assert_allclose(distances, expected[0], rtol=1e-12)  # they are added in another order
    assert_array_equal(indices, expected[1], strict=True)


def test_the_tree_is_not_walked():
    model = BisectingKMeans(20, random_state=0).fit(X)
    labels = model.nearest(X)[1].ravel()
    assert_array_equal(labels, reference.assign(X, model.cluster_centers_))
    assert (labels != model.predict(X)).any()


@each_estimator
def test_frames_and_files(Estimator, tmp_path):
    table = pd.DataFrame(X).add_prefix("x")
    model = Estimator(6, random_state=0).fit(table).set_output(transform="pandas")
    expected = reference.nearest(X, model.cluster_centers_, 3)
    assert_same(model.nearest(table, 3), expected)
    table[:399].to_parquet(tmp_path / "a.parquet")
    table.iloc[399:, ::-1].to_parquet(tmp_path / "b.parquet")
    assert_same(model.nearest(tmp_path, 3), expected)
    with pytest.raises(ValueError, match="feature names should match"):
        model.nearest(table.iloc[:, ::-1])


def test_scaling():
    model = with_centers(X[:6])
    model.offset_, model.scale_ = np.full(11, 5.0), np.arange(1.0, 12)
    for rows in X, X[:1]:
        expected = reference.nearest((rows - 5) / model.scale_, X[:6], 2)
        assert_same(model.nearest(rows, 2), expected)


def test_results_beyond_the_memory_go_to_disk(tmp_path):
    rows = blobs(30_000, 2, dtype="f4")
    model = with_centers(rows[:40], memory="1MB", scratch=tmp_path)
    found = model.nearest(rows, 40)
    assert peak_bytes(model.nearest, rows, 40) < 2 * 10**6 < found[0].nbytes
    assert_same(found, reference.nearest(rows, rows[:40], 40))


@pytest.mark.parametrize("n", [0, -1, 4, 2.0, True, np.True_, None, "2", [1]])
def test_a_bad_count(n, tmp_path):
    np.save(path := tmp_path / "rows.npy", X)
    for rows in X, X[:1], path:
        with pytest.raises(ValueError, match=r"'n' parameter .* number of centers, 3\. Got"):
            with_centers(X[:3]).nearest(rows, n)


@pytest.mark.parametrize("length", [1, 5])
def test_bad_rows_and_models(length):
    rows = X[:length]
    with pytest.raises(NotFittedError):
        KMeans().nearest(rows)
    with pytest.raises(ValueError, match="Input X contains NaN"):
        with_centers(X[:3]).nearest(rows * np.nan)
    with pytest.raises(ValueError, match="Input cluster_centers_ contains NaN"):
        with_centers(X[:3] * np.nan).nearest(rows)
    with pytest.raises(ValueError, match="X has 4 features"):
        with_centers(X[:3]).nearest(rows[:, :4])
