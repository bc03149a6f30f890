"""The Windows wheel under wine, where `make windows` has installed it."""

import hashlib
import os
import zipfile

import pytest

from kmeansx import _core
from tests.estimators.test_same_bits import all_results
from tests.hardening.commands import ROOT, run

DIGEST = """
import hashlib, kmeansx
from tests.estimators.test_same_bits import all_results
print(*kmeansx.config().values(), hashlib.sha256(b"".join(all_results())).hexdigest())
"""
LIMITS = """
import kmeansx, threadpoolctl
print(kmeansx.config()["threads"])
with threadpoolctl.threadpool_limits(1):
    print(kmeansx.config()["threads"])
"""


def windows(*arguments, **variables):
    """In a folder that has the tests, and not the package's source."""
    env = os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": ""} | variables
    return run(
        ROOT / "tools/wine-python", *arguments, cwd=ROOT / "build/windows/checks", env=env
    )


def test_the_wheel_brings_its_libraries():
    [wheel] = (ROOT / "dist").glob("*-cp314-abi3-win_amd64.whl")
    names = zipfile.ZipFile(wheel).namelist()
    for library in "libgomp", "libgcc", "libwinpthread":
        assert any(name.startswith(f"kmeansx.libs/{library}") for name in names)


@pytest.mark.parametrize("isa", _core.supported_isas())
def test_it_gives_the_bits_of_linux(isa):
    expected = hashlib.sha256(b"".join(all_results())).hexdigest()
    assert windows("-c", DIGEST, KMEANSX_ISA=isa).split()[1:] == [isa, "2", expected]


def test_threadpoolctl_limits_the_threads():
    assert windows("-c", LIMITS).split() == ["2", "1"]


def test_released_models_open_and_are_fitted_again():
    assert " passed" in windows("-m", "pytest", "-q", "--tb=short", "tests/released")
