"""Every compiler and CPU gives the same bits, without warnings. Runs on x86-64 Linux."""

import signal
import subprocess
from functools import cache

import pytest

from kmeansx import _core
from tests.hardening.commands import ROOT, run

RUNNABLE = "|".join(_core.supported_isas())
BUILDS = {
    "gcc": ["-DCMAKE_C_COMPILER=gcc"],
    "clang": ["-DCMAKE_C_COMPILER=clang"],
    "checked": [
        "-DCMAKE_C_COMPILER=gcc",
        "-DKMEANSX_CHECK_BOUNDS=ON",
        f"-DKMEANSX_ISAS={RUNNABLE}",
    ],
    "aarch64": [
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
    ],
}
X86 = ["qemu-x86_64", "-cpu"]
ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu"]


@cache
def program(build):
    folder = ROOT / "build" / "cross" / build
    options = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DKMEANSX_WERROR=ON", *BUILDS[build]]
    run("cmake", "-S", ROOT, "-B", folder, *options)
    run("cmake", "--build", folder)
    return folder / "digests"


def digests(build, *emulator, options=()):
    """The instruction sets that ran, and each distinct pair of a case and its digest."""
    lines = [line.split() for line in run(*emulator, program(build), *options).splitlines()]
    return {line[1] for line in lines}, {(line[0], line[3]) for line in lines}


@pytest.fixture(scope="module")
def native():
    return digests("gcc")


def test_screens_and_instruction_sets_agree(native):
    _, results = native
    assert len(results) == len(dict(results)) > 0


@pytest.mark.parametrize(
    ("build", "emulator"), [("gcc", []), ("clang", []), ("aarch64", [*ARM, "max"])]
)
def test_floating_point_flags_change_no_bit(native, build, emulator):
    assert digests(build, *emulator, options=["flags"])[1] == native[1]


def test_clang_gives_the_same_bits(native):
    assert digests("clang") == native


def test_a_checked_build_says_what_failed(native):
    assert digests("checked") == native
    done = subprocess.run([program("checked"), "misuse"], capture_output=True, text=True)
    assert done.returncode == -signal.SIGABRT
    assert "measure.c" in done.stderr
    assert "labels[i] < k fails for labels[i], k, i = 1 1 1" in done.stderr


@pytest.mark.parametrize(
    ("build", "emulator", "isas"),
    [
        pytest.param("gcc", [*X86, "Nehalem"], {"baseline"}, id="no AVX"),
        pytest.param("gcc", [*X86, "Haswell"], {"baseline", "avx2"}, id="no AVX-512"),
        pytest.param("aarch64", [*ARM, "cortex-a53"], {"baseline"}, id="no dot product"),
        pytest.param("aarch64", [*ARM, "max"], {"baseline", "neon"}, id="dot product"),
    ],
)
def test_other_cpus_give_the_same_bits(native, build, emulator, isas):
    assert digests(build, *emulator) == (isas, native[1])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [
        "-ffast-math",
        "-Ofast",
        "-funsafe-math-optimizations",
        "-ffinite-math-only",
        "-freciprocal-math",
        "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    ],
)
def test_inexact_arithmetic_does_not_compile(compiler, flags):
    command = [compiler, *flags.split(), "-fsyntax-only", ROOT / "src" / "environment.c"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "kmeansx is exact only in IEEE 754" in done.stderr
