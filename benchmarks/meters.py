"""Readings that are taken the same way for every library."""

import ctypes
import gc
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.datasets import Matrix


def wait_until_idle() -> None:
    """OpenMP, TBB and BLAS threads spin after a call, and would slow the next one."""
    for _ in range(250):
        before = time.process_time()
        time.sleep(0.02)
        if time.process_time() - before < 0.001:
            return
    raise RuntimeError("threads of this process keep spinning: unset OMP_WAIT_POLICY")


def status_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition(f"{field}:")[2].split()[0])


def with_peak_memory(call: Callable[[], Any]) -> tuple[Any, int | None]:
    """The call's result, and the most resident memory that it added (needs glibc)."""
    if platform.libc_ver()[0] != "glibc":
        return call(), None
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak: see proc(5)
    before = status_bytes("VmRSS")
    result = call()
    return result, max(0, status_bytes("VmHWM") - before)


def inertia(X: Matrix, centers: np.ndarray) -> float:
    """Taken from the centers alone, as libraries report it at different steps."""
    _, distances = pairwise_distances_argmin_min(X, centers.astype(X.dtype))
    return float(np.square(distances, dtype=np.float64).sum())
