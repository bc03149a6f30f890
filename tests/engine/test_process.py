"""Fork, Ctrl-C, Python threads and joblib workers."""

import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

from tests.support.data import blobs
from tests.support.fitting import fit_seeded, result_bytes
from tests.support.marks import posix_only
from tests.support.processes import assert_answers_ctrl_c, run_child


def load_old_libgomp(folder):
    """Code that loads one which cannot pause its threads, globally, as torch has done."""
    paths = [pool["filepath"] for pool in threadpool_info() if pool["prefix"] == "libgomp"]
    if not paths:
        pytest.skip("no libgomp to make an old one from")
    old = Path(paths[0]).read_bytes().replace(b"omp_pause_resource", b"omp_other_resource")
    (path := folder / "libold.so").write_bytes(old.replace(b"libgomp", b"libgomq"))
    return f"import ctypes; ctypes.CDLL({str(path)!r}, ctypes.RTLD_GLOBAL)"


class TestProcess:
    @posix_only
    @pytest.mark.parametrize("has_old_libgomp", [False, True])
    def test_fit_works_in_a_child_forked_after_a_fit(self, has_old_libgomp, tmp_path):
        code = """
            X = rng.random((40_000, 16))
            model = KMeans(16, max_iter=3, random_state=0)
            print(digest(model.fit(X)), flush=True)
            if os.fork() == 0:
                signal.alarm(15)
                print(digest(model.fit(X)), flush=True)
                os._exit(0)
            assert os.wait()[1] == 0, "the forked child hung or crashed"
        """
        parent, forked = run_child(
            code, head=load_old_libgomp(tmp_path) if has_old_libgomp else ""
        )
        assert forked == parent

    @posix_only
    @pytest.mark.parametrize("init", ["random", "k-means++"])
    def test_ctrl_c_stops_a_long_fit(self, init):
        setup = f"""
            X = rng.random((200_000, 32), dtype="float32")
            model = KMeans(1000, init={init!r}, n_init=1, tol=0, max_iter=10**6)
        """
        assert_answers_ctrl_c(setup, "model.fit(X)")

    def test_fits_in_python_threads_do_not_disturb_each_other(self):
        def job(seed):
            X = blobs(n=6000, d=3 + seed, seed=seed)
            return result_bytes(fit_seeded(5 + seed, X, max_iter=15))

        one_by_one = [job(seed) for seed in range(6)]
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(job, range(6))) == one_by_one

    @posix_only
    def test_joblib_workers_give_the_same_bits(self):
        pytest.importorskip("joblib")
        digests = run_child("""
            from joblib import Parallel, delayed
            X = rng.random((30_000, 8))  # big enough to arrive as a read-only map
            model = KMeans(8, max_iter=5, random_state=0)
            fits = Parallel(2)(delayed(model.fit)(X) for _ in range(2))
            print(*map(digest, fits), digest(model.fit(X)))
        """)
        assert len(digests) == 3 and len(set(digests)) == 1

    @pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="has a GIL")
    def test_the_core_leaves_the_gil_off(self):
        assert run_child(
            "KMeans(2).fit(rng.random((99, 3))); print(sys._is_gil_enabled())"
        ) == ["False"]
