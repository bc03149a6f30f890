"""Ordinary inputs of unusual shape, on which kmeansx gains least."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import OneHotEncoder

import kmeansx
from benchmarks import datasets
from benchmarks.cases import Case, compare
from benchmarks.libraries import api

ONE_HOT = [Case(f"one_hot_{kind}", 20) for kind in ("years", "prices", "times", "days")]
HASHED = [Case("hashed_texts", 20)]


def one_hot(column):
    levels = np.random.default_rng(0).zipf(1.3, (len(column), 4)).clip(max=[5, 50, 2000, 5000])
    return sparse.hstack([OneHotEncoder().fit_transform(levels), column[:, None]], "csr")


@datasets.dataset
def one_hot_years():
    return one_hot(np.random.default_rng(1).integers(1990, 2025, 50_000))


@datasets.dataset
def one_hot_prices():
    return one_hot(np.random.default_rng(1).lognormal(10, 1, 50_000))


@datasets.dataset
def one_hot_times():
    return one_hot(np.random.default_rng(1).uniform(1.7e9, 1.73e9, 50_000))


@datasets.dataset
def one_hot_days():
    """Three of them, in milliseconds, so that rows and centers share a huge value."""
    return one_hot(1.7e12 + 864e5 * np.random.default_rng(1).integers(0, 3, 50_000))


@datasets.dataset
def hashed_texts():
    glosses = datasets.glosses()
    texts = [" ".join(glosses[first : first + 10]) for first in range(0, 100_000, 10)]
    return HashingVectorizer(dtype=np.float32).transform(texts)


@datasets.dataset
def few_wide_rows():
    return np.random.default_rng(0).random((60, 500_000), np.float32)


@datasets.dataset
def wide_rows():
    random = np.random.default_rng(0)
    signal = random.normal(size=(1000, 5)) @ random.normal(size=(5, 50_000))
    return (signal + random.normal(0, 3, signal.shape)).astype(np.float32)


SHAPES = [*ONE_HOT, *HASHED, Case("few_wide_rows", 8)]
#: Found by trying every estimator and method on other shapes.
MORE = [
    Case(data, k, "more")
    for data, k in [("wide_rows", 10), ("short_texts", 10), ("long_texts", 50)]
]


def fitted(library, case, X):
    """Both libraries start from the same centers."""
    start = kmeansx.KMeans(case.k, max_iter=10, random_state=0).fit(X).cluster_centers_
    return api(library).KMeans(case.k, init=start, max_iter=1).fit(X)


@compare("Cliffs", SHAPES + MORE)
def test_cliff_fit(measure, case, library):
    X, model = case.load(), api(library).KMeans(case.k, max_iter=10, random_state=0)
    measure(lambda: model.fit(X).n_iter_, X)


@compare("Cliffs", SHAPES + MORE)
@pytest.mark.parametrize("n", [1, 10_000])
def test_cliff_predict(measure, case, library, n):
    X = case.load()
    model, rows = fitted(library, case, X), X[:n]
    measure(lambda: model.predict(rows), rows)


@compare("Cliffs", HASHED + MORE)
def test_cliff_partial_fit(measure, case, library):
    batch, model = case.load()[:1000], api(library).MiniBatchKMeans(case.k, random_state=0)
    model.partial_fit(batch)
    measure(lambda: model.partial_fit(batch).n_steps_, batch)


@compare("Cliffs", HASHED)
def test_cliff_silhouettes(measure, case, library):
    X, module = case.load()[:2000], kmeansx if library == "kmeansx" else metrics
    measure(lambda: module.silhouette_score(X, np.arange(2000) % case.k, metric="cosine"), X)


@compare("Cliffs", MORE)
def test_cliff_transform(measure, case, library):
    X = case.load()
    model = fitted(library, case, X)
    measure(lambda: model.transform(X), X)


@compare("Cliffs", MORE)
def test_cliff_kmeans_plusplus(measure, case, library):
    X, kmeans_plusplus = case.load(), api(library).kmeans_plusplus
    measure(lambda: kmeans_plusplus(X, case.k, random_state=0), X)


def write_padded(table, path):
    np.savetxt(path, table, "%12.3f", header=" ".join(table), comments="")
    return {"sep": r"\s+"}


def write_quoted(table, path):
    notes = ["plain words, with a comma", 'said "so"', "two\nlines", "Oslo"]
    table.assign(note=np.resize(notes, len(table))).to_csv(path, index=False)
    return {"usecols": list(table)}


def write_bad_cells(table, path):
    cells = table.astype(object)
    cells.iloc[5000::10_000, 3], cells.iloc[7000::10_000, 5] = "n/a", "-"
    cells.to_csv(path, index=False)
    return {"na_values": "-"}


#: Each returns what pandas must be told.
WRITERS = {"padded": write_padded, "quoted": write_quoted, "bad_cells": write_bad_cells}


@compare("Cliffs", [Case(name, 20, kind) for kind in ("text", "reading") for name in WRITERS])
@pytest.mark.filterwarnings("ignore:These columns are left out")
def test_cliff_text(measure, case, library, tmp_path):
    """From the file to the labels. For "reading", one iteration from a given start."""
    X, path = Case("flights", case.k).load().round(3), tmp_path / "flights.txt"
    options = WRITERS[case.data](pd.DataFrame(X).add_prefix("x"), path)
    short = {"init": case.start(X), "max_iter": 1} if case.kind == "reading" else {}
    model = api(library).KMeans(case.k, random_state=0, **short)
    if library == "kmeansx":
        measure(lambda: model.fit(kmeansx.Files(path, skip_bad=True)).n_iter_, X)
    else:
        measure(lambda: model.fit(pd.read_csv(path, **options).dropna()).n_iter_, X)
