"""Each row's n nearest centers."""

import functools

import numpy as np

import kmeansx
from benchmarks.cases import Case, compare
from benchmarks.libraries import require

SHAPES = [
    ("word_pieces", 4096),
    ("daisy", 1024),
    ("definitions", 256),
    ("definitions", 4096),
    ("sift", 16384),
    ("photo_patches", 1024),
    ("fashion", 1024),
    ("flights", 1024),
]
CASES = [Case(data, k, f"n={n}") for n in (1, 4, 16, 64) for data, k in SHAPES]
ROWS = 50_000


@functools.cache
def fitted(data, k):
    X = Case(data, k).load().astype(np.float32)
    model = kmeansx.KMeans(k, algorithm="fast", max_iter=2, random_state=0).fit(X)
    return model, X[:: len(X) // ROWS][:ROWS].copy()


@compare("Nearest centers", CASES, ["kmeansx", "faiss"])
def test_nearest(measure, case, library):
    (model, X), n = fitted(case.data, case.k), int(case.kind.removeprefix("n="))
    if library == "kmeansx":
        measure(lambda: model.nearest(X, n), X)
    else:
        measure(lambda: require("faiss").knn(X, model.cluster_centers_, n), X)
