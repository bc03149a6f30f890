"""Many clusters: the time to an inertia, labels included, and what an index gains by it."""

from functools import partial

import numpy as np
import pytest

import kmeansx
from benchmarks.cases import Case, compare
from benchmarks.libraries import QUANTIZED, Fit, require, superkmeans_call

MANY = [
    Case("word_pieces", 4096, "held-out"),
    Case("daisy", 4096, "held-out"),
    Case("definitions", 4096),
    Case("definitions", 16384),
    Case("photo_patches", 8192),
    Case("sift", 4096),
    Case("fashion", 4096),
    Case("speech", 4096),
    Case("flights", 4096),
    Case("daisy", 65536, "held-out"),
]
SETS = "definitions", "photo_patches", "sift", "fashion", "speech", "flights"
HUNDREDS = [
    *(Case(data, k, "held-out") for data in ("word_pieces", "daisy") for k in (100, 1000)),
    *(Case(data, k) for data in SETS for k in (100, 1000)),
]
INDEXED = [MANY[0], MANY[2], MANY[5]]
QUERIES, WANTED, RECALLS = 2000, 10, (0.8, 0.9, 0.95)


def ours(**options):
    def fit(X, k):
        model = kmeansx.KMeans(k, random_state=0, **options).fit(X)
        return Fit(model.cluster_centers_, model.n_iter_)

    return lambda X, k: partial(fit, X, k)


def e_means(X, k):
    """Its labels are those of its last pass, and so not quite those of its centers."""
    NumpyEmeans = require("faiss.contrib.e_means").NumpyEmeans
    return lambda: Fit(NumpyEmeans(X.shape[1], k).train(X)[0])


def superkmeans(quantizer):
    return lambda X, k: superkmeans_call(X, k, hierarchical=True, quantizer=quantizer)


ROUNDS = {"kmeansx": ours(algorithm="fast"), "e-means": e_means, "lloyd": ours()}
ONE_ROUND = {
    "kmeansx": ours(algorithm="fast", max_iter=1),
    "superkmeans": superkmeans("f32"),
    **{library: superkmeans(name) for library, name in QUANTIZED.items()},
}


def time_to_inertia(measure, benchmark, fit, X, k):
    """scikit-learn would take minutes over the inertia, so kmeansx measures it for all."""
    fits, call = [], fit(X, k)
    measure(lambda: fits.append(call()), X)
    model = kmeansx.KMeans.from_centers(fits[0].cluster_centers_)
    benchmark.extra_info.update(inertia=-model.score(X), n_iter=fits[0].n_iter_)


@compare("Fast, one round", MANY, ONE_ROUND)
def test_one_round(measure, benchmark, case, library):
    X = case.load().astype(np.float32)
    time_to_inertia(measure, benchmark, ONE_ROUND[library], X, case.k)


@compare("Fast, hundreds of clusters", HUNDREDS, ROUNDS)
def test_hundreds(measure, benchmark, case, library):
    time_to_inertia(measure, benchmark, ROUNDS[library], case.load().astype(np.float32), case.k)


@compare("Fast, thousands of clusters", MANY, ROUNDS)
def test_thousands(measure, benchmark, case, library):
    if case.k > 50_000 and library == "lloyd":
        pytest.skip("fits that take over ten minutes")
    time_to_inertia(measure, benchmark, ROUNDS[library], case.load().astype(np.float32), case.k)


@compare(
    "Fast, short texts", [Case("short_texts", k) for k in (10, 100, 1000)], ["kmeansx", "lloyd"]
)
def test_texts(measure, benchmark, case, library):
    X, algorithm = case.load(), "fast" if library == "kmeansx" else library
    model = kmeansx.KMeans(case.k, algorithm=algorithm, random_state=0)
    measure(lambda: model.fit(X), X)
    largest = np.bincount(model.labels_).max() / X.shape[0]
    benchmark.extra_info["remark"] = f"the largest cluster has {largest:.0%} of the rows"


def rows_scanned(X, queries, centers):
    """For each of RECALLS, how many rows a query reads in a faiss IVF index."""
    faiss = require("faiss")
    truth = faiss.knn(queries, X, WANTED)[1]
    quantizer = faiss.IndexFlatL2(X.shape[1])
    quantizer.add(centers)
    index = faiss.IndexIVFFlat(quantizer, X.shape[1], len(centers))
    index.add(X)
    recalls, scanned = [0.0], [0.0]
    while recalls[-1] < max(RECALLS):
        faiss.cvar.indexIVF_stats.reset()
        found = index.search(queries, WANTED)[1]
        recalls.append((found[:, :, None] == truth[:, None]).any(axis=1).mean())
        scanned.append(faiss.cvar.indexIVF_stats.ndis / len(queries))
        index.nprobe += 1 + index.nprobe // 4
    return np.interp(RECALLS, recalls, scanned)


INDEXERS = ROUNDS | {"one-round": ONE_ROUND["kmeansx"], "superkmeans": ONE_ROUND["superkmeans"]}


@compare("Fast, in an index", INDEXED, INDEXERS)
def test_index(measure, benchmark, case, library):
    X = np.random.default_rng(0).permutation(case.load().astype(np.float32))
    queries, X, fits = X[:QUERIES], X[QUERIES:], []
    call = INDEXERS[library](X, case.k)
    measure(lambda: fits.append(call()), X, fill=0)
    scanned = rows_scanned(X, queries, fits[0].cluster_centers_)
    pairs = (
        f"{rows:,.0f} for {share:.0%}" for rows, share in zip(scanned, RECALLS, strict=True)
    )
    benchmark.extra_info["remark"] = f"rows scanned: {', '.join(pairs)}"
