"""Each way to install works outside the checkout. `make packages` first fills dist/."""

import os
import sys
import textwrap
import zipfile

import pytest

from tests.hardening.commands import ROOT, run
from tests.support.processes import CHILD_HEAD, run_child

FIT = """
X = rng.random((20_000, 30))
def fit():
    return digest(KMeans(20, max_iter=5, random_state=0).fit(X))
"""
DESCRIBE = """
import kmeansx
assert kmeansx._core.__file__.startswith(sys.prefix), kmeansx._core.__file__
print(fit(), kmeansx.config()["threads"])
"""


def built(pattern):
    (path,) = (ROOT / "dist").glob(pattern)
    return path


class Environment:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "bin" / "python"
        self.env = os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": ""}
        run(sys.executable, "-m", "venv", folder)

    def call(self, *arguments, emulator=()):
        return run(*emulator, self.python, *arguments, cwd=self.folder, env=self.env).split()

    def install(self, *arguments):
        self.call("-m", "pip", "uninstall", "--yes", "kmeansx")
        self.call("-m", "pip", "install", *arguments)

    def execute(self, code, head="", emulator=()):
        program = head + CHILD_HEAD + FIT + textwrap.dedent(code)
        return self.call("-c", program, emulator=emulator)


@pytest.fixture(scope="module")
def expected():
    return run_child(FIT + "print(fit())")[0]


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("outside"))


class TestWheel:
    @pytest.fixture(scope="class")
    @staticmethod
    def installed(outside):
        outside.install(built("*-cp314-abi3-manylinux*.whl"))
        return outside

    def test_brings_its_types_and_its_own_openmp(self):
        names = zipfile.ZipFile(built("*manylinux*.whl")).namelist()
        assert {"kmeansx/py.typed", "kmeansx/_core.pyi", "kmeansx/_core.abi3.so"} <= set(names)
        assert any(name.startswith("kmeansx.libs/libgomp") for name in names)

    def test_runs(self, installed, expected):
        assert installed.execute(DESCRIBE) == [expected, "2"]

    def test_runs_without_avx(self, installed, expected):
        code = "import kmeansx; print(fit(), kmeansx.config()['isa'])"
        # OpenBLAS would obey this, and use instructions that the emulated CPU lacks.
        emulator = ["qemu-x86_64", "-U", "OPENBLAS_CORETYPE", "-cpu", "Nehalem"]
        assert installed.execute(code, emulator=emulator) == [expected, "baseline"]

    @pytest.mark.parametrize(
        "order", ["kmeansx, sklearn.cluster, faiss", "faiss, sklearn.cluster, kmeansx"]
    )
    def test_runs_beside_other_openmp_runtimes(self, installed, expected, order):
        installed.call("-m", "pip", "install", "faiss-cpu")
        code = """
            from threadpoolctl import threadpool_limits
            for _ in range(2):
                sklearn.cluster.KMeans(20, max_iter=2).fit(X)
                faiss.Kmeans(30, 20, niter=2).train(X)
                print(fit(), flush=True)
            with threadpool_limits(1):
                assert kmeansx.config()["threads"] == 1
            if os.fork() == 0:
                signal.alarm(30)
                print(fit(), flush=True)
                os._exit(0)
            assert os.wait()[1] == 0, "the forked child hung or crashed"
            print(fit())
        """
        assert installed.execute(code, head=f"import {order}") == [expected] * 4


def test_sdist_runs(outside, expected):
    outside.install(built("*.tar.gz"))
    assert outside.execute(DESCRIBE) == [expected, "2"]


def test_git_url_runs(outside, expected):
    outside.install(f"git+{ROOT.as_uri()}")
    assert outside.execute(DESCRIBE) == [expected, "2"]


def test_without_openmp_it_runs_on_one_thread(outside, expected):
    setting = "cmake.define.CMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON"
    outside.install("--config-settings", setting, built("*.tar.gz"))
    assert outside.execute(DESCRIBE) == [expected, "1"]
    assert outside.execute("import kmeansx; kmeansx.show_config()")[-2:] == [
        "without",
        "OpenMP)",
    ]
