"""The silhouette score of a clustering, on the first rows of each set."""

import sklearn.metrics

import kmeansx
from benchmarks.cases import Case, compare

ROWS = 10_000
CASES = [
    Case("iris", 3),
    Case("digits", 10),
    Case("cities", 256),
    Case("flights", 20),
    Case("blobs", 100),
    Case("sift", 64),
    Case("fashion", 10),
    Case("short_texts", 10),
    Case("long_texts", 10),
]


def run(measure, case, library, metric):
    X = case.load()[:ROWS]
    labels = kmeansx.KMeans(case.k, random_state=0).fit_predict(X)
    score = (kmeansx if library == "kmeansx" else sklearn.metrics).silhouette_score
    measure(lambda: score(X, labels, metric=metric), X)


@compare("Silhouettes", CASES)
def test_silhouette(measure, case, library):
    run(measure, case, library, "euclidean")


@compare("Silhouettes by cosine", [Case("sentences", 64), Case("short_texts", 10)])
def test_cosine_silhouette(measure, case, library):
    run(measure, case, library, "cosine")
