"""The serial share: the time in which only one thread works, over the one-thread time.

Under OMP_WAIT_POLICY=passive an idle thread takes no CPU time. With two threads, twice
the wall time less the CPU time is then the time in which one was idle. That includes
waking it and uneven ends of loops, but not spinning on a lock. It needs two free cores.
"""

import multiprocessing
import time
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import datasets, meters
from benchmarks.cases import Case, compare
from benchmarks.libraries import FROM_START
from benchmarks.report import duration
from kmeansx import KMeans

CASES = [
    Case("pixels", 64),
    Case("cities", 256),
    Case("flights", 20),
    Case("blobs", 100),
    Case("fashion", 10),
    Case("fashion", 256),
]


def idle_seconds(call):
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return 2 * (time.perf_counter() - wall) - (time.process_time() - cpu)


def serial_and_total(call):
    """Other load on the machine only adds idle time, so the least round counts."""
    meters.wait_until_idle()
    serial = min(idle_seconds(call) for _ in range(4))
    with threadpool_limits(1, user_api="openmp"):
        return np.array([serial, timeit.timeit(call, number=1)])


def timings(case):
    X = datasets.load(case.data)
    short, long = (FROM_START["kmeansx"](X, case.start(X), n_iter) for n_iter in (5, 25))
    added_iterations = long().n_iter_ - short().n_iter_
    whole = serial_and_total(long)
    return {
        "an iteration after the fifth": (whole - serial_and_total(short)) / added_iterations,
        "a fit of 25": whole,
        "the default fit": serial_and_total(lambda: KMeans(case.k, random_state=0).fit(X)),
    }


@compare("Serial share", CASES, ["kmeansx"])
def test_fit(benchmark, monkeypatch, case, library):
    case.load()  # builds the set, or skips
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")  # read once, so it takes a new process
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        found = benchmark.pedantic(lambda: child.submit(timings, case).result())
    benchmark.extra_info["note"] = f"{case.data} k={case.k}: " + ", ".join(
        f"{serial / total:.1%} of {name} ({duration(serial)})"
        for name, (serial, total) in found.items()
    )
