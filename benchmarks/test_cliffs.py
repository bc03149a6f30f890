"""Ordinary inputs of unusual shape, on which kmeansx gains least."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import OneHotEncoder

import kmeansx
from benchmarks import datasets
from benchmarks.cases import Case, compare
from benchmarks.libraries import api

ONE_HOT = [Case(f"one_hot_{kind}", 20) for kind in ("years", "prices", "times")]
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
def hashed_texts():
    glosses = datasets.glosses()
    texts = [" ".join(glosses[first : first + 10]) for first in range(0, 100_000, 10)]
    return HashingVectorizer(dtype=np.float32).transform(texts)


@datasets.dataset
def few_wide_rows():
    return np.random.default_rng(0).random((60, 500_000), np.float32)


@compare("Cliffs, fit", [*ONE_HOT, *HASHED, Case("few_wide_rows", 8)])
def test_cliff_fit(measure, case, library):
    X, model = case.load(), api(library).KMeans(case.k, max_iter=10, random_state=0)
    measure(lambda: model.fit(X).n_iter_, X)


@compare("Cliffs, predict", [*ONE_HOT, *HASHED])
@pytest.mark.parametrize("n", [1, 10_000])
def test_cliff_predict(measure, case, library, n):
    X = case.load()
    model, rows = kmeansx.KMeans(case.k, random_state=0).fit(X), X[:n]
    if library != "kmeansx":
        model = api(library).KMeans(case.k, init=model.cluster_centers_, max_iter=1).fit(X)
    measure(lambda: model.predict(rows), rows)


@compare("Cliffs, partial_fit", HASHED)
def test_cliff_partial_fit(measure, case, library):
    batch, model = case.load()[:1000], api(library).MiniBatchKMeans(case.k, random_state=0)
    model.partial_fit(batch)
    measure(lambda: model.partial_fit(batch).n_steps_, batch)


@compare("Cliffs, cosine silhouettes", HASHED)
def test_cliff_silhouettes(measure, case, library):
    X, module = case.load()[:2000], kmeansx if library == "kmeansx" else metrics
    measure(lambda: module.silhouette_score(X, np.arange(2000) % case.k, metric="cosine"), X)
