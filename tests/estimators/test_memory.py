"""A fit takes at most 4 * d + 48 bytes a row; for sparse X, its size plus 48 bytes a row."""

import sys

import pytest

from tests.support.processes import MEMORY_HEAD, run_child

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measured with glibc's malloc")

N = 200_000
#: Per-cluster state, blocks in progress, and thread stacks.
FIXED_BYTES = 1.5 * 2**20

DATA = {
    "narrow": "rng.random((N, 2))",
    "middle": "rng.random((N, 12), dtype='float32')",
    "wide": "rng.random((N, 40))",
    "loose screen": "rng.random((N, 40)) + 1e4 * rng.integers(0, 3, (N, 1))",
    "sparse": "thin('int32')",
    "sparse, 64-bit": "thin('int64')",
}
FITS = {
    "few clusters": "KMeans(8, max_iter=3).fit(X)",
    "many clusters": "KMeans(400, init='random', n_init=1, max_iter=2).fit(X)",
    "weights, restarts": "KMeans(20, n_init=2, max_iter=2).fit(X, None, weights)",
    "mini-batch": "MiniBatchKMeans(20, max_iter=1, max_no_improvement=1).fit(X, None, weights)",
    "bisecting": "BisectingKMeans(4, max_iter=2).fit(X)",
}
CODE = f"""
    from scipy import sparse
    from kmeansx import BisectingKMeans, MiniBatchKMeans

    N = {N}

    def thin(index_dtype):
        columns = rng.integers(0, 10, (N, 5)) + 10 * np.arange(5)
        indices = columns.ravel().astype(index_dtype), 5 * np.arange(N + 1, dtype=index_dtype)
        return sparse.csr_array((rng.random(5 * N), *indices))

    for data in {list(DATA.values())}:
        X, weights = eval(data), rng.random(N)
        size = X.nbytes if type(X) is np.ndarray else sum(
            part.nbytes for part in (X.data, X.indices, X.indptr)
        )
        for fit in {list(FITS.values())}:
            if os.fork() == 0:  # each fit has a peak of its own
                np.random.seed(0)
                eval(fit, globals() | dict(X=X[:2000], weights=weights[:2000]))
                before = peak()
                eval(fit)
                print(peak() - before, size, X.shape[1], flush=True)
                os._exit(0)
            assert os.wait()[1] == 0
"""


@pytest.fixture(scope="module")
def figures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")  # freed arrays leave the process
        patch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
        numbers = map(int, run_child(CODE, head=MEMORY_HEAD))
    return {(data, fit): [next(numbers) for _ in range(3)] for data in DATA for fit in FITS}


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("data", DATA)
def test_peak_memory(figures, data, fit):
    extra, size, d = figures[data, fit]
    allowed = 48 * N + (size if "sparse" in data else 4 * d * N)
    if fit == "bisecting" and "sparse" in data:  # it copies the cluster that it splits
        allowed += size
    assert 0 < extra <= allowed + FIXED_BYTES


@pytest.mark.parametrize(
    "n, d, k",
    [
        (200_000, 12, 400),
        (100_000, 40, 400),
        (10_000, 784, 8),
        (1500, 20_000, 20),
        (60, 200_000, 4),
    ],
)
def test_64_threads_keep_the_bound(n, d, k, monkeypatch):
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
    code = f"""
        X = rng.random(({n}, {d}), dtype="float32")
        KMeans(8, max_iter=1).fit(X.reshape(-1, 4)[:200_000])  # starts the threads
        before = peak()
        KMeans({k}, max_iter=2, random_state=0).fit(X)
        print(peak() - before)
    """
    [extra] = run_child(code, threads=64, head=MEMORY_HEAD)
    assert 0 < int(extra) <= n * (4 * d + 48) + 6 * (8 * k * d) + FIXED_BYTES
