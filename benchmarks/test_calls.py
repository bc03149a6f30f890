"""The calls around a fit, and calls so small that they are all overhead."""

from benchmarks.cases import HELD_OUT, Case, compare
from benchmarks.libraries import FROM_START, Fit, api

TITLE = "Other calls"


def fitted(library, case, X):
    return FROM_START[library](X[::10], case.start(X), 3)()


@compare(TITLE, HELD_OUT)
def test_predict(measure, case, library):
    X = case.load()
    model = fitted(library, case, X)
    measure(lambda: model.predict(X), X)


@compare(TITLE, HELD_OUT)
def test_transform(measure, case, library):
    X = case.load()
    model = fitted(library, case, X)
    measure(lambda: model.transform(X), X)


@compare(TITLE, HELD_OUT)
def test_kmeans_plusplus(measure, case, library):
    X, kmeans_plusplus = case.load(), api(library).kmeans_plusplus
    measure(lambda: Fit(kmeans_plusplus(X, case.k, random_state=0)[0]), X)


@compare(
    TITLE,
    [Case("iris", 3, "held-out"), Case("wine", 3, "held-out"), Case("tumors", 8, "held-out")],
)
def test_fit(measure, case, library):
    X, KMeans = case.load(), api(library).KMeans
    measure(lambda: KMeans(case.k, random_state=0).fit(X), X)


@compare(TITLE, [Case("flights", 20), Case("fashion", 256)])
def test_predict_one_row(measure, case, library):
    X = case.load()
    model, row = fitted(library, case, X), X[1:2]
    measure(lambda: model.predict(row), row)
