"""Choosing the instruction set, limiting threads, and Ctrl-C."""

import os
import platform
import subprocess
import sys
from unittest import mock

import pytest

import kmeansx
from kmeansx import _core
from tests.estimators.common import each_estimator, model_bytes, tieless
from tests.support.marks import each, posix_only
from tests.support.processes import assert_answers_ctrl_c, run_child

needs_openmp = pytest.mark.skipif(not _core.has_openmp(), reason="built without OpenMP")


def show_config(prelude="", **variables):
    """Run it in a new process, in which only these variables concern kmeansx."""
    ours = "KMEANSX_ISA", "OMP_NUM_THREADS"
    env = {name: value for name, value in os.environ.items() if name not in ours}
    env |= variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", f"{prelude}\nimport kmeansx; kmeansx.show_config()"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def test_show_config_names_the_best_instruction_set():
    assert show_config(OMP_NUM_THREADS="1").stdout.splitlines() == [
        f"kmeansx {kmeansx.__version__}",
        f"instruction set: {_core.supported_isas()[-1]}",
        "threads: 1" + " (built without OpenMP)" * (not _core.has_openmp()),
    ]


@pytest.mark.parametrize("isa", _core.supported_isas())
def test_an_instruction_set_can_be_forced(isa):
    assert f"instruction set: {isa}\n" in show_config(KMEANSX_ISA=isa).stdout


@pytest.mark.parametrize(
    "isa", ["sse9", "neon" if platform.machine() in ("x86_64", "AMD64") else "avx2"]
)
def test_an_unknown_or_unsupported_instruction_set_is_an_error(isa):
    error = show_config(KMEANSX_ISA=isa).stderr.splitlines()[-1]
    assert error.startswith(f"ValueError: KMEANSX_ISA={isa!r}")
    assert ", ".join(_core.supported_isas()) in error


@needs_openmp
def test_physical_cores_and_quotas_cap_the_threads_unless_omp_num_threads_is_set():
    quota = (
        "import joblib; joblib.cpu_count = lambda only_physical_cores: 2 - only_physical_cores"
    )
    assert "threads: 1\n" in show_config(quota).stdout
    assert "threads: 3\n" in show_config(quota, OMP_NUM_THREADS="3").stdout


@needs_openmp
@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_fits_start_no_more_threads_than_allowed():
    code = """
        import kmeansx
        from threadpoolctl import threadpool_limits

        def fit_all():
            for name in ("KMeans", "MiniBatchKMeans", "BisectingKMeans"):
                getattr(kmeansx, name)(8, max_iter=2).fit(X).transform(X)
            started = len(os.listdir("/proc/self/task")) - before
            print(kmeansx.config()["threads"], 1 + started)

        X, before = rng.random((30_000, 16)), len(os.listdir("/proc/self/task"))
        for limit in (1, 2):
            with threadpool_limits(limit, "openmp"):
                fit_all()
        fit_all()
    """
    assert run_child(code, threads=3) == ["1", "1", "2", "2", "3", "3"]


@posix_only
@each(
    {
        "mini-batch": "MiniBatchKMeans(50, max_iter=10**6, max_no_improvement=None).fit(X)",
        "bisecting": "BisectingKMeans(1000, n_init=1000).fit(X)",
        "seeding": "kmeans_plusplus(X, 50_000)",
        "sparse": "KMeans(1000, n_init=1000).fit(S)",
    }
)
def test_ctrl_c_stops_a_long_call(case):
    setup = """
        from scipy import sparse
        from kmeansx import BisectingKMeans, MiniBatchKMeans, kmeans_plusplus
        X = rng.random((100_000, 32), dtype="float32")
        S = sparse.csr_array(X * (X < 0.3))
    """
    assert_answers_ctrl_c(setup, case)


@each_estimator
def test_an_interrupt_late_in_a_refit_leaves_the_old_model_whole(Estimator):
    X = tieless()
    model = Estimator(1, random_state=0).fit(X)
    before, measure = model_bytes(model), _core.measure

    def interrupt_the_last_pass(rows, centers, labels, *rest):
        if len(labels) == 5000:
            raise KeyboardInterrupt
        return measure(rows, centers, labels, *rest)

    patch = mock.patch.object(_core, "measure", interrupt_the_last_pass)
    with patch, pytest.raises(KeyboardInterrupt):
        model.fit(tieless(5000, d=3))
    assert model_bytes(model) == before


def test_a_build_without_openmp_says_so_once():
    code = """
        import warnings, kmeansx
        kmeansx._core.has_openmp = lambda: False
        kmeansx.show_config()
        for n in 100, 200_000, 200_000:
            with warnings.catch_warnings(record=True, action="always") as caught:
                KMeans(2, max_iter=1).fit(rng.random((n, 5)))
            print(sum("without OpenMP" in str(each.message) for each in caught))
    """
    assert run_child(code)[-6:] == ["(built", "without", "OpenMP)", "0", "1", "0"]
