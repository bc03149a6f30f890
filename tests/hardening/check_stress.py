"""Huge input, failed allocations and leaks. Needs Linux with glibc, and 4 GB of memory."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from kmeansx import KMeans
from tests.support.marks import each
from tests.support.processes import run_child

CALLS = {
    "fit": "KMeans(k, max_iter=2, random_state=0).fit(X).inertia_",
    "weighted": "KMeans(k, max_iter=2, random_state=0).fit(X, None, X[:, 0]).inertia_",
    "Fortran order": "KMeans(k, max_iter=2, random_state=0).fit(F).inertia_",
    "sparse": "KMeans(k, max_iter=2, random_state=0).fit(S).inertia_",
    "mini-batch": "MiniBatchKMeans(k, max_iter=1, random_state=0).fit(X).inertia_",
    "bisecting": "BisectingKMeans(4, max_iter=2, random_state=0).fit(X).inertia_",
    "predict": "model.predict(X).sum()",
    "transform": "model.transform(X).sum()",
}


def problem(n, d, k):
    return f"""
        import ctypes, gc, resource
        from scipy import sparse
        from kmeansx import BisectingKMeans, MiniBatchKMeans
        X, k = rng.random(({n}, {d})), {k}
        F, S = np.asfortranarray(X), sparse.csr_array(X * (X > 0.8))
        model = KMeans(k, max_iter=1, random_state=0).fit(X)
    """


def test_more_than_2_to_the_31_elements():
    """The last cluster lies wholly past that offset, where a wrapped index would miss it."""
    d, n_last = 1024, 5000
    n = 2**31 // d + n_last
    values = np.array([0, 100, 250], np.uint8)
    truth = np.arange(n) % 2
    truth[-n_last:] = 2
    X = np.empty((n, d), np.uint8)
    X[:] = values[truth, None]
    X[-n_last::2, -1] = 252
    centers = np.repeat(values[:, None], d, axis=1).astype(float)
    centers[2, -1] = 251

    model = KMeans(3, random_state=0).fit(X)
    order = model.cluster_centers_[:, 0].argsort()
    assert_array_equal(model.cluster_centers_[order], centers)
    assert_array_equal(model.labels_, order[truth])
    assert model.inertia_ == n_last
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.transform(X).min(axis=1), truth == 2, rtol=1e-8)


@each(CALLS)
def test_a_memory_cap_gives_memory_error_or_the_right_result(case, monkeypatch):
    """The cap rises in small steps, so that one allocation after another is the one to fail."""
    code = f"""
        expected, failures = {case}, 0
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        for room in range(0, 2**26, 2**15):
            with open("/proc/self/statm") as file:
                used = int(file.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + room, hard))
            try:
                result = {case}
                break
            except MemoryError:
                failures += 1
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        assert result == expected
        print(failures)
    """
    # With one arena, and each sizable block mapped anew, no allocation escapes the cap.
    tunables = "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=16384"
    monkeypatch.setenv("GLIBC_TUNABLES", tunables)
    (failures,) = run_child(problem(30_000, 40, 40) + code)
    assert int(failures) > 0


@each(CALLS | {"refused": "refuse()"})
def test_a_thousand_calls_leak_nothing(case):
    code = f"""
        class Heap(ctypes.Structure):
            _fields_ = [("sizes", 10 * ctypes.c_size_t)]
        mallinfo = ctypes.CDLL(None).mallinfo2
        mallinfo.restype = Heap

        def refuse():
            try:
                KMeans(k).fit(X * np.nan)
            except ValueError:
                pass

        def after(calls):
            for _ in range(calls):
                {case}
            gc.collect()
            sys._clear_type_cache()
            _, _, _, _, mapped, _, _, used, _, _ = mallinfo().sizes
            return np.array([mapped + used, sys.getallocatedblocks()])

        before = after(500)
        print(*after(1000) - before)
    """
    heap_bytes, objects = map(int, run_child(problem(1000, 30, 20) + code))
    # Caches still settle a little. The core's smallest allocation is 192 bytes.
    assert heap_bytes < 100 * 1000
    assert objects < 500
