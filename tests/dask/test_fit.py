"""A fit on Dask is the local fit, however the rows are laid out."""

import dask
import dask.array as da
import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import kmeansx
from kmeansx.dask import KMeans, _source
from kmeansx.dask._inputs import open_source
from kmeansx.dask._pieces import Pieces
from kmeansx.dask._source import DaskLabels
from tests.dask.common import (
    assert_fits_as_local,
    assert_same_fit,
    frame,
    lazy_frame,
    unknown,
)
from tests.support.data import blobs, rng

X = blobs(1200, 5)
UNEVEN = (0, 1, 700, 0, 0, 199, 300, 0)
LAYOUTS = {
    "one block": lambda: da.from_array(X, -1),
    "a tree of three levels": lambda: da.from_array(X, (16, -1)),
    "empty and uneven": lambda: da.from_array(X, (UNEVEN, -1)),
    "split columns": lambda: da.from_array(X, (500, 2)),
    "unknown rows": lambda: unknown(X, 500),
    "unknown rows, split columns": lambda: unknown(X, 500).rechunk({1: 2}),
    "unknown columns": lambda: da.from_array(X, (500, 2))[:, da.ones(5, dtype=bool, chunks=2)],
    "column order": lambda: da.from_array(X.T.copy(), (-1, 500)).T,
    "frame": lambda: lazy_frame(X),
    "frame's values": lambda: lazy_frame(X).values,
    "nullable frame": lambda: lazy_frame(X).astype("Float64"),
    "empty partitions": lambda: lazy_frame(np.vstack([X + np.inf, X])).query("x0 < 1e9"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert_fits_as_local(LAYOUTS[layout](), X, max_iter=3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("d", "dtype"), [(2, "f8"), (40, "f4"), (13, "i1"), (5, "i8")])
def test_weights_and_empty_clusters(d, dtype, metric):
    X, weights = blobs(1200, d, dtype=dtype), rng(1).exponential(1e5, 1200)
    X[800], weights[:701] = 0, 0  # a row with no direction, and blocks with no weight
    start = X[:40].astype(float)
    start[1:4] = start[0]
    lazy, pair = da.from_array(X, (UNEVEN, -1)), (da.from_array(weights, 333), weights)
    assert_fits_as_local(lazy, X, 40, pair, init=start, metric=metric)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        pd.Series,
        lambda weights: unknown(weights, 700),
        lambda weights: dd.from_pandas(pd.Series(weights, dtype="Int64"), npartitions=7),
    ],
)
def test_kinds_of_weights(wrap):
    weights = rng(0).integers(0, 9, len(X))
    assert_fits_as_local(lazy_frame(X), X, weights=(wrap(weights), weights), max_iter=2)


def test_one_weight_for_all():
    assert_fits_as_local(unknown(X, 500), X, weights=(2.5, 2.5), max_iter=2)


def test_sparse_chunks():
    thin = X * (rng(0).random(X.shape) < 0.5)
    lazy = da.from_array(thin, (500, 3)).map_blocks(sparse.csr_matrix)
    assert_fits_as_local(lazy, sparse.csr_matrix(thin))


def test_chunks_of_different_dtypes():
    parts = X[:600].astype("f4"), X[600:]
    lazy = [da.from_delayed(dask.delayed(part), part.shape, "f8") for part in parts]
    assert_fits_as_local(da.concatenate(lazy), np.vstack(parts))


@pytest.mark.parametrize("init", ["k-means||", "uniform"])
def test_n_init(init):
    lazy, options = da.from_array(X, (500, -1)), {"init": init, "max_iter": 2}
    once = KMeans(12, n_init=1, random_state=0, **options).fit(lazy)
    assert assert_fits_as_local(lazy, X, 12, n_init=4, **options).inertia_ < once.inertia_


def test_random_rows_do_not_depend_on_the_chunks():
    first, second = (
        KMeans(6, init="random", n_init=2, max_iter=3, random_state=0).fit(lazy)
        for lazy in (da.from_array(X, (500, -1)), da.from_array(X, (UNEVEN, -1)))
    )
    assert_same_fit(first, second)


def test_partitions_are_compared_across_blocks():
    def pieces(labels):
        blocks, places = (
            Pieces.of(da.from_array(np.array(labels, np.int32), 1)),
            [[0, 1], [2, 3]],
        )
        return DaskLabels(blocks.grouped(places), places)

    same = open_source(da.ones((4, 1)), None, False).same_partition
    assert same(pieces([0, 1, 2, 0]), pieces([2, 0, 1, 2]), 3)
    assert not same(pieces([0, 1, 2, 0]), pieces([2, 0, 1, 0]), 3)
    assert not same(pieces([0, 0, 1, 1]), pieces([0, 1, 0, 1]), 2)


def test_states_that_are_made_afresh(monkeypatch):
    monkeypatch.setattr(_source, "MAX_CHAIN", 3)
    assert assert_fits_as_local(da.from_array(X, (500, -1)), X, 30, tol=0).n_iter_ == 8


def test_input_is_computed_once():
    calls = []
    lazy = da.from_array(X, (600, -1)).map_blocks(lambda x: calls.append(1) or x, meta=X[:0])
    KMeans(3, n_init=2, max_iter=3).fit(lazy, sample_weight=np.ones(len(X)))
    assert len(calls) == 2


def test_too_few_distinct_rows():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        model = KMeans(4, random_state=0).fit(da.arange(40, chunks=15)[:, None] % 2)
    assert model.inertia_ == 0


def test_progress_and_verbose(capsys):
    KMeans(3, progress=True, verbose=1, random_state=0).fit(lazy_frame(X))
    out, err = capsys.readouterr()
    assert "Iteration 0, inertia" in out
    assert "Seeding: 100%" in err and "Iterating: 100%" in err


def test_parameters_are_the_local_ones():
    assert KMeans().get_params() == kmeansx.KMeans(init="k-means||").get_params()
    given = {name: object() for name in KMeans().get_params()}
    assert KMeans(**given).get_params() == given


def test_local_input_is_fitted_here():
    model = KMeans(3, random_state=0).fit(X)
    expected = kmeansx.KMeans(3, init="k-means||", random_state=0).fit(X)
    np.testing.assert_array_equal(model.labels_, expected.labels_, strict=True)


def never(chunk):
    raise AssertionError("the input was computed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": "k-means++"}, r"init='k-means\+\+' does not work on Dask"),
        ({"init": lambda X, k, random_state: X[:k]}, "callable init does not work on Dask"),
        ({"refine": True}, "refine=True does not work on Dask"),
        ({"size_max": 0.5}, "size_min or size_max does not work on Dask"),
        ({"memory": "1GB"}, "memory='1GB' does not work on Dask"),
        ({"scratch": "."}, "scratch='.' does not work on Dask"),
        ({"n_clusters": 0}, "The 'n_clusters' parameter of KMeans must be"),
    ],
)
def test_options_are_refused_before_any_work(options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**options).fit(da.ones((20, 2)).map_blocks(never, meta=X[:0]))


def spoiled(value):
    values = X.copy()
    values[-1, -1] = value
    return values


def too_wide():
    return da.concatenate([da.ones((9, 2)), da.from_delayed(dask.delayed(X), (9, 2), float)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: da.from_array(spoiled(np.nan), (500, 2)), "Input X contains NaN"),
        (lambda: lazy_frame(spoiled(np.nan)).astype("Float64"), "Input X contains NaN"),
        (lambda: lazy_frame(spoiled(np.inf)), "Input X contains infinity"),
        (lambda: da.from_array(X * 1e-200, 500), "squares underflow"),
        (lambda: da.from_array(X * 1j, 500), "Complex data not supported"),
        (lambda: da.ma.masked_greater(da.from_array(X, 500), 0), "masked values"),
        (
            lambda: lazy_frame(X).assign(city="Oslo"),
            "Column 'city' of X holds (no|values that are not) numbers",
        ),
        (lambda: lazy_frame(X)["x0"], "Expected 2D array, got 1D"),
        (lambda: da.ones((9, 2, 2)), "Expected 2D array, got 3D"),
        (lambda: da.ones((9, 0)), r"0 feature\(s\)"),
        (lambda: lazy_frame(X).query("x0 > 1e9"), r"0 sample\(s\)"),
        (lambda: unknown(X[:5], 2), "n_samples=5 should be >= n_clusters=8"),
        (too_wide, "Block 1 of X has 5 columns, not 2"),
    ],
)
def test_bad_rows(make, message):
    with pytest.raises(ValueError, match=message):
        KMeans().fit(make())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(7), r"sample_weight.shape == \(7,\), expected \(1200,\)"),
        (np.zeros(1200), "at least one non-zero"),
        (np.where(np.arange(1200) == 1100, -1, 1), "row 1100 has weight -1"),
        (spoiled(np.nan)[:, -1] ** 2, "sample_weight contains NaN"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        KMeans().fit(lazy_frame(X), sample_weight=da.from_array(weights, 500))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (dask.bag.from_sequence([[1], [2]]), "not a Bag"),
        (dask.delayed(frame)(X), "not a Delayed"),
        ("rows.parquet", "dask.dataframe.read_parquet"),
    ],
)
def test_other_kinds_of_input(given, message):
    with pytest.raises(TypeError, match=message):
        KMeans().fit(given)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n", "k"), [(1200, 40), (20_000, 3)], ids=["all rows", "a sample"])
def test_a_fast_fit_is_the_local_one(n, k, layout):
    rows, weights = blobs(n, 5), rng(0).integers(3, size=n)
    lazy = da.from_array(rows, (500, -1)).map_blocks(layout)
    options = {"algorithm": "fast", "random_state": 0}
    expected = kmeansx.KMeans(k, **options).fit(layout(rows), sample_weight=weights)
    for init in "k-means||", "k-means++":
        model = KMeans(k, init=init, **options)
        assert_same_fit(model.fit(lazy, sample_weight=da.from_array(weights, 700)), expected)
