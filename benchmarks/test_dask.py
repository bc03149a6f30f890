"""Two one-thread workers, beside the local fit and dask-ml on the same cluster."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import kmeansx
from benchmarks import datasets
from benchmarks.cases import Case, compare
from benchmarks.libraries import require

CASES = [Case("many_blobs", 200)]
N_WORKERS, N_ITER = 2, 25
#: Blocks for each worker. Of 16,000 to 250,000 rows a block, dask-ml did best with the last.
BLOCKS = {"kmeansx": 1, "8 blocks": 4, "200 blocks": 100, "dask-ml": 8}
MODULES = {"kmeansx": "kmeansx.dask", "dask-ml": "dask_ml.cluster"}


@datasets.dataset
@datasets.stored
def many_blobs():
    X, _ = make_blobs(4_000_000, 24, centers=200, cluster_std=4, random_state=0)
    return X.astype(np.float32)


@pytest.fixture(scope="module")
def client():
    distributed = require("distributed")
    with pytest.MonkeyPatch.context() as patch:
        for library in "OMP", "MKL", "OPENBLAS":  # Dask sets them in this process too
            patch.setenv(f"{library}_NUM_THREADS", "1")
        cluster = distributed.LocalCluster(
            n_workers=N_WORKERS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        )
    with cluster, distributed.Client(cluster) as client:
        yield client


def spread(client, X, blocks):
    """X on the workers, in equal shares."""
    da, workers = require("dask.array"), list(client.nthreads())
    chunks = []
    for place, part in enumerate(np.array_split(X, blocks * N_WORKERS)):
        held = client.scatter(part, workers[place % N_WORKERS], direct=True, hash=False)
        chunks.append(da.from_delayed(held, part.shape, part.dtype))
    rows = da.concatenate(chunks).persist()
    require("distributed").wait(rows)
    return rows


def prepare(request, library, X):
    """The estimator, after its imports and compilation on the workers, and its rows."""
    if library == "local":
        return kmeansx.KMeans, X
    KMeans, client = (
        require(MODULES.get(library, "kmeansx.dask")).KMeans,
        request.getfixturevalue("client"),
    )
    KMeans(2, init=X[:2], max_iter=1).fit(spread(client, X[:1000], 1))
    return KMeans, spread(client, X, BLOCKS[library])


@compare(f"Dask, {N_ITER} iterations", CASES, ["local", *BLOCKS])
def test_dask_fit(measure, request, case, library):
    X = case.load()
    start, (KMeans, rows) = case.start(X), prepare(request, library, X)
    measure(lambda: KMeans(case.k, init=start, max_iter=N_ITER, tol=0).fit(rows), X)


@compare(f"Dask, default init and up to {N_ITER} iterations", CASES, MODULES)
def test_dask_default(measure, request, case, library):
    X = case.load()
    KMeans, rows = prepare(request, library, X)
    measure(lambda: KMeans(case.k, max_iter=N_ITER, random_state=0).fit(rows), X)


@compare("Dask, 10 iterations on 100 rows a block", CASES, ["2 blocks", "64 blocks"])
def test_dask_overhead(measure, request, case, library):
    """The time is nearly all scheduling and transport."""
    blocks = int(library.split()[0])
    X, client = case.load()[: 100 * blocks], request.getfixturevalue("client")
    source = require("kmeansx.dask._inputs").open_source(
        spread(client, X, blocks // N_WORKERS), None, False
    )
    run, centers = source.start(case.k), X[: case.k].astype(np.float64)
    measure(lambda: [run.assign(centers.copy()) for _ in range(10)], X)
