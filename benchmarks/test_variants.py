"""Mini-batch, bisecting and sparse fits, with default settings."""

from benchmarks.cases import Case, compare
from benchmarks.libraries import api

TITLE = "Mini-batch, bisecting and sparse"
DENSE = [
    Case("pixels", 64),
    Case("flights", 20),
    Case("sift", 256),
    Case("fashion", 64),
]
SPARSE = [Case(data, k) for data in ("short_texts", "long_texts") for k in (10, 100)]


@compare(TITLE, DENSE)
def test_minibatch(measure, case, library):
    X, MiniBatchKMeans = case.load(), api(library).MiniBatchKMeans
    measure(lambda: MiniBatchKMeans(case.k, random_state=0).fit(X), X)


@compare(TITLE, DENSE)
def test_bisecting(measure, case, library):
    X, BisectingKMeans = case.load(), api(library).BisectingKMeans
    measure(lambda: BisectingKMeans(case.k, random_state=0).fit(X), X)


@compare(TITLE, SPARSE)
def test_sparse(measure, case, library):
    X, KMeans = case.load(), api(library).KMeans
    measure(lambda: KMeans(case.k, random_state=0).fit(X), X)
