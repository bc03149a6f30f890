"""Every compiler and CPU gives the same bits, without warnings. Runs on x86-64 Linux."""

import signal
import subprocess
import sys
from functools import cache

import pytest

from kmeansx import _core
from tests.hardening.commands import ROOT, run

RUNNABLE = "|".join(_core.supported_isas())


def by_zig(target, system, processor):
    compiler = f"{sys.executable};-m;ziglang;cc;-target;{target}"
    return [
        f"-DCMAKE_C_COMPILER={compiler}",
        f"-DCMAKE_C_ARCHIVE_CREATE={sys.executable} -m ziglang ar rcs <TARGET> <OBJECTS>",
        "-DCMAKE_C_ARCHIVE_FINISH=",
        f"-DCMAKE_SYSTEM_NAME={system}",
        f"-DCMAKE_SYSTEM_PROCESSOR={processor}",
    ]


NATIVE = f"-DKMEANSX_ISAS={RUNNABLE}"
BUILDS = {
    "gcc": ["-DCMAKE_C_COMPILER=gcc", NATIVE],
    "clang": ["-DCMAKE_C_COMPILER=clang", NATIVE],
    "checked": ["-DCMAKE_C_COMPILER=gcc", "-DKMEANSX_CHECK_BOUNDS=ON", NATIVE],
    "aarch64": [
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
    ],
    "musl": [*by_zig("x86_64-linux-musl", "Linux", "x86_64"), NATIVE],
    "Apple Silicon": by_zig("aarch64-macos", "Darwin", "arm64"),
    "Intel Mac": by_zig("x86_64-macos", "Darwin", "x86_64"),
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


@pytest.mark.parametrize("build", ["clang", "musl"])
def test_other_toolchains_give_the_same_bits(native, build):
    assert digests(build) == native


@pytest.mark.parametrize("build, cpu", [("Apple Silicon", 12), ("Intel Mac", 7)])
def test_it_compiles_for_macs(build, cpu):
    assert program(build).read_bytes()[:8] == b"\xcf\xfa\xed\xfe" + bytes(
        [cpu, 0, 0, 1]
    )  # Mach-O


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
