"""Spherical k-means, from one start."""

import numpy as np

import kmeansx
from benchmarks.cases import Case, compare
from benchmarks.libraries import Fit, require

N_ITER = 25
CASES = [Case("sentences", 64), Case("sentences", 1024), Case("sift", 256)]


def with_kmeansx(X, start):
    return kmeansx.KMeans(len(start), init=start, max_iter=N_ITER, tol=0, metric="cosine").fit(
        X
    )


def with_faiss(X, start):
    k, d = start.shape
    options = {"niter": N_ITER, "spherical": True, "max_points_per_centroid": len(X)}
    model = require("faiss").Kmeans(d, k, **options)
    model.train(X, init_centroids=start)
    return Fit(model.centroids, len(model.iteration_stats))


FITS = {"kmeansx": with_kmeansx, "faiss": with_faiss}


@compare(f"Cosine, {N_ITER} iterations", CASES, FITS)
def test_cosine(measure, case, library):
    X = case.load().astype(np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)  # faiss does not scale the rows itself
    start = case.start(X)
    measure(lambda: FITS[library](X, start), X)
