"""Child processes, for tests of threads, fork, signals and memory."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from tests.support.data import SEED

CHILD_HEAD = f"""
import hashlib, os, signal, sys
import numpy as np
from kmeansx import KMeans
rng = np.random.default_rng({SEED})

def digest(model):
    parts = model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_
    return hashlib.sha256(b"".join(np.asarray(p).tobytes() for p in parts)).hexdigest()
"""

# A new program starts with its parent's peak on record; a fork clears that.
MEMORY_HEAD = """
import os, resource, sys
if pid := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
"""


@contextlib.contextmanager
def child(code, threads=2, head=""):
    """Run code in a process group of its own, and leave none of that group behind."""
    env = os.environ | {
        "OMP_NUM_THREADS": str(threads),
        "OMP_WAIT_POLICY": "passive",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    with subprocess.Popen(
        [sys.executable, "-c", head + CHILD_HEAD + textwrap.dedent(code)],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def finish(process, timeout=120):
    """Wait for a child to succeed and return the words it printed."""
    try:
        out, err = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        pytest.fail(f"the child was still running after {timeout} s", pytrace=False)
    assert process.returncode == 0, err.decode(errors="replace")[-2000:]
    return out.decode().split()


def run_child(code, **options):
    with child(code, **options) as process:
        return finish(process)


def expect_line(process, line, timeout):
    ready = select.select([process.stdout], [], [], timeout)[0]
    assert ready, f"no {line!r} from the child within {timeout} s"
    assert process.stdout.readline().decode().strip() == line


def assert_answers_ctrl_c(setup, call):
    """SIGINT during ``call`` raises KeyboardInterrupt soon, and harms no later fit."""
    code = textwrap.dedent(setup) + textwrap.dedent(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        small = rng.random((500, 4))
        before = digest(KMeans(5, random_state=0).fit(small))
        try:
            print("busy", flush=True)
            while True:
                {call}
        except KeyboardInterrupt:
            print("interrupted", flush=True)
        print(before, digest(KMeans(5, random_state=0).fit(small)))
    """)
    with child(code) as process:
        expect_line(process, "busy", timeout=120)
        time.sleep(0.7)
        process.send_signal(signal.SIGINT)
        expect_line(process, "interrupted", timeout=3)
        before, after = finish(process)
    assert before == after
