"""Clusters of even size: the time of a whole fit, and its inertia."""

from functools import partial

import numpy as np

import kmeansx
from benchmarks.cases import Case, compare
from benchmarks.libraries import require

#: With the number of rows that are drawn from each set.
SMALL = {
    Case("cities", 50): 20_000,
    Case("cities", 100): 50_000,
    Case("unscaled_narrow", 10): 10_000,
    Case("flights", 20): 50_000,
    Case("fashion", 10): 10_000,
    Case("speech", 100): 10_000,
    Case("diamonds", 12, "held-out"): 30_000,
    Case("movies", 40, "held-out"): 10_000,
    Case("stars", 64, "held-out"): 12_000,
    Case("farmland", 16, "held-out"): 20_000,
}
LARGE = {
    Case("sentences", 128): 50_000,
    Case("definitions", 128): 250_000,
    Case("definitions", 1024): 250_000,
    Case("definitions", 4096): 250_000,
    Case("word_pieces", 512, "held-out"): 250_000,
    Case("tokens", 256, "held-out"): 50_000,
    Case("daisy", 1024): 1_000_000,
}


def drawn(case, n):
    X = case.load()
    return X[np.sort(np.random.default_rng(0).permutation(len(X))[:n])]


def ours(X, k, **options):
    model = kmeansx.KMeans(k, size_min=1 / k, size_max=1 / k, random_state=0, **options).fit(X)
    return model.cluster_centers_, model.labels_


def constrained(X, k):
    limits = {"size_min": len(X) // k, "size_max": -(-len(X) // k)}
    kind = require("k_means_constrained").KMeansConstrained
    model = kind(k, n_init=1, random_state=0, **limits).fit(X)
    return model.cluster_centers_, model.labels_


def balanced_e_means(X, k):
    model = require("faiss.contrib.e_means").NumpyEmeansBalanced(X.shape[1], k)
    centers = model.train(X)[0]
    return centers, model.assign(X, biased=True)[1]


def time_and_judge(measure, benchmark, fit, X, k):
    fits = []
    measure(lambda: fits.append(fit(X, k)), X)
    centers, labels = fits[0]
    sizes = np.bincount(labels, minlength=k)
    benchmark.extra_info.update(
        inertia=float(np.square(X - centers[labels]).sum(dtype=np.float64)),
        remark=f"sizes from {sizes.min():,} to {sizes.max():,}",
    )


@compare("Even sizes", SMALL, ["kmeansx", "k-means-constrained"])
def test_even_sizes(measure, benchmark, case, library):
    X, fit = drawn(case, SMALL[case]), ours if library == "kmeansx" else constrained
    time_and_judge(measure, benchmark, fit, X, case.k)


@compare("Even shards", LARGE, ["kmeansx", "balanced-e-means"])
def test_even_shards(measure, benchmark, case, library):
    X = drawn(case, LARGE[case]).astype(np.float32)
    fit = partial(ours, algorithm="fast") if library == "kmeansx" else balanced_e_means
    time_and_judge(measure, benchmark, fit, X, case.k)
