"""The ``measure`` fixture, and the hooks that turn a run into a report."""

import importlib.metadata
import json
import subprocess
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from threadpoolctl import threadpool_info

import kmeansx
from benchmarks import meters, report
from benchmarks.cases import Case
from benchmarks.datasets import Matrix
from benchmarks.libraries import DISTRIBUTIONS, SUPERKMEANS

RUN = pytest.StashKey[dict[str, Any]]()


def is_enough(seconds: list[float], fill: float) -> bool:
    """One round of a slow call; otherwise three or more, which take `fill` seconds."""
    return seconds[0] > 3 or (len(seconds) >= 3 and sum(seconds[1:]) > fill)


@pytest.fixture
def measure(
    benchmark: Any, request: pytest.FixtureRequest, case: Case, library: str
) -> Callable[..., None]:
    """``measure(call, X)`` records the time and peak memory of a call on X.

    It adds inertia and iterations where the result has ``cluster_centers_`` and
    ``n_iter_``. A test may then overwrite any figure in ``benchmark.extra_info``.
    """

    def measure(call: Callable[[], Any], X: Matrix, fill: float = 0.5) -> None:
        meters.wait_until_idle()
        result, peak = meters.with_peak_memory(lambda: benchmark.pedantic(call))
        # pytest-benchmark cannot let the first round decide how many follow.
        while benchmark.enabled and not is_enough(benchmark.stats.stats.data, fill):
            benchmark.stats.update(timeit.timeit(call, number=1))
        centers = getattr(result, "cluster_centers_", None)
        benchmark.extra_info.update(
            case=f"{request.node.originalname.removeprefix('test_')} {case.data} "
            f"{X.shape[0]:,}x{X.shape[1]:,} {X.dtype} k={case.k}",
            library=library,
            peak_bytes=None if library.startswith("superkmeans") else peak,  # another process
            inertia=None if centers is None else meters.inertia(X, centers),
            n_iter=int(getattr(result, "n_iter_", None) or 0) or None,
        )

    return measure


def blas_kernels(pools: list[dict[str, Any]]) -> dict[str, str]:
    """By the package that bundles each OpenBLAS."""
    return {
        Path(pool["filepath"]).parent.stem: pool["architecture"]
        for pool in pools
        if pool["internal_api"] == "openblas"
    }


def describe_machine(machine: dict[str, Any]) -> None:
    """After the run, when the peers have loaded their libraries."""
    installed = {d.name: d.version for d in importlib.metadata.distributions()}
    machine["kmeansx"], machine["openblas"] = kmeansx.config(), blas_kernels(threadpool_info())
    machine["versions"] = {n: installed[n] for n in DISTRIBUTIONS if n in installed}
    if (SUPERKMEANS / "ready").exists():
        python = SUPERKMEANS / "bin/python"
        pools = subprocess.check_output([python, "-m", "threadpoolctl", "-i", "superkmeans"])
        machine["openblas"] = blas_kernels(json.loads(pools)) | machine["openblas"]
        machine["versions"]["superkmeans"] = (SUPERKMEANS / "ready").read_text().strip()


def pytest_benchmark_update_json(config: pytest.Config, output_json: dict[str, Any]) -> None:
    describe_machine(output_json["machine_info"])
    config.stash[RUN] = output_json


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if RUN in config.stash:
        terminalreporter.write_line("\n" + report.markdown(config.stash[RUN]))
        terminalreporter.write_line(f"Saved in {config.getoption('benchmark_storage')}")
    skips = terminalreporter.stats.get("skipped", [])
    for reason in sorted({skip.longrepr[2] for skip in skips}):
        terminalreporter.write_line(reason.replace("Skipped:", "Left out:"))
