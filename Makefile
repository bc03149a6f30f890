# Each target installs what it needs in .venv, and rebuilds the core if its source changed.
# docs/development.md describes them. ARGS goes to the program that a target runs.

PYTHON ?= python3
VENV ?= .venv
SUPERKMEANS_PYTHON ?= python3.13

PY := $(VENV)/bin/python
PIP := $(PY) -m pip install --quiet
PYTEST := $(PY) -m pytest
PARALLEL := -q --numprocesses auto --maxprocesses 8 --dist worksteal
C_FILES := $(wildcard src/*.[ch] src/*/*.[ch] src/*/*/*.[ch] tests/*/*.c)
SOURCES := CMakeLists.txt pyproject.toml $(wildcard src/*.* src/*/*.* src/*/*/*.*)
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

# Tests share the cores, so their idle threads must not spin.
test callers sanitize emulated cross packages windows: export OMP_WAIT_POLICY := passive

# $(call listed,KEYS) prints a list from pyproject.toml, an item a line.
listed = $(PYTHON) -c \
	'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")'

.PHONY: install demo test bench lint format docs wheel clean
.PHONY: windows nogil releases oldest callers sanitize emulated cross packages stress
.NOTPARALLEL:
.SECONDARY:

install: $(VENV)/core

demo: $(VENV)/with-plot install
	$(PY) examples/photo_palette.py $(ARGS)

test: $(VENV)/with-test install
	$(PYTEST) $(PARALLEL) $(ARGS)

# The OpenBLAS in faiss takes a new CPU for a very old one, so it is told which kernels to use.
# AVX2=1 holds kmeansx and OpenBLAS, and so scikit-learn, to the instructions of most laptops;
# other peers ignore it.
has = $(shell grep -qsw $(1) /proc/cpuinfo && echo yes)
BLAS_CORE = $(if $(call has,avx2),$(if $(if $(AVX2),,$(call has,avx512bw)),SkylakeX,Haswell))
bench: $(VENV)/with-peers .venv-superkmeans/ready install
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=$${OMP_NUM_THREADS:-2} \
		$(if $(BLAS_CORE),OPENBLAS_CORETYPE=$(BLAS_CORE)) $(if $(AVX2),KMEANSX_ISA=avx2) \
		$(PYTEST) benchmarks $(ARGS)

lint: $(VENV)/with-lint $(VENV)/with-test
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy

format: $(VENV)/with-lint
	$(PY) -m ruff check --fix-only
	$(PY) -m ruff format
	$(PIP) clang-format
	$(VENV)/bin/clang-format -i $(C_FILES)

docs: $(VENV)/with-docs $(VENV)/with-lint
	NO_MKDOCS_2_WARNING=1 $(PY) -m mkdocs build --strict $(ARGS)

# The wheel is built from the sdist, which shows that the sdist is complete.
wheel: $(VENV)/tools
	$(PIP) auditwheel build patchelf
	rm -f dist/*linux* dist/*.tar.gz
	$(PY) -m build --no-isolation --outdir dist
	$(PY) -m auditwheel repair --wheel-dir dist dist/*-linux_*.whl
	rm dist/*-linux_*.whl

# Other builds, each in an environment of its own.

# imbalanced-learn and skl2onnx are tested here, as they need the older scikit-learn.
oldest:
	mkdir -p build
	{ $(call listed,["project"]["dependencies"]); \
		$(call listed,["project"]["optional-dependencies"]["tables"]); \
		$(call listed,["project"]["optional-dependencies"]["report"]); } | \
		sed -En 's/^(numpy|pandas|scikit-learn|pyarrow)>=/\1==/p' > build/oldest.txt
	PIP_CONSTRAINT=build/oldest.txt $(MAKE) .venv-oldest/with-neighbors test \
		VENV=.venv-oldest PYTHON=python3.14

RUNNABLE = $(shell $(PY) -c 'from kmeansx import _core; print(*_core.supported_isas(), sep="|")')

# Python itself is not built with the sanitizers: their runtime must load first, and its leaks
# are not ours. Without --capture=sys, pytest would swallow their report.
sanitize: OPTIONS = KMEANSX_SANITIZE=ON;KMEANSX_CHECK_BOUNDS=ON;KMEANSX_ISAS=$(RUNNABLE)
sanitize: export CC := gcc
sanitize: .venv-sanitize/variant
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:malloc_context_size=5 UBSAN_OPTIONS=print_stacktrace=1 \
		.venv-sanitize/bin/python -m pytest $(PARALLEL) --capture=sys tests/core $(ARGS)

emulated: OPTIONS := KMEANSX_EMULATE=ON;KMEANSX_ISAS=baseline|avxvnni|avx512
emulated: .venv-emulated/variant
	.venv-emulated/bin/python -m pytest $(PARALLEL) tests/core -k "not baseline" $(ARGS)

# scikit-learn's own tests of what calls its k-means.
CALLERS := cluster.tests.test_spectral cluster.tests.test_bicluster mixture \
	preprocessing.tests.test_discretization
callers: $(VENV)/with-test install
	SKLEARN_RUN_FLOAT32_TESTS=1 $(PY) -m kmeansx.patch -m pytest -q -o addopts= \
		--pyargs $(addprefix sklearn.,$(CALLERS)) $(ARGS)

cross: $(VENV)/with-test install
	$(PIP) ziglang
	$(PYTEST) -q tests/hardening/check_cross.py $(ARGS)

packages: $(VENV)/with-test install wheel
	$(PYTEST) -q tests/hardening/check_packages.py $(ARGS)

nogil: build/nogil/bin/python
	$(MAKE) .venv-nogil/core VENV=.venv-nogil PYTHON=$<
	.venv-nogil/bin/python -m pip install --quiet hypothesis pytest
	OMP_WAIT_POLICY=passive .venv-nogil/bin/python -m pytest -q tests/engine/test_process.py \
		tests/engine/test_reproducibility.py tests/released $(ARGS)

build/nogil/bin/python:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/nogil --channel conda-forge \
		python=3.14 python-freethreading

releases: $(VENV)/tools build/actionlint/bin/actionlint
	build/actionlint/bin/actionlint .github/workflows/*.yml
	$(PIP) cibuildwheel
	for system in linux macos windows; do \
		$(PY) -m cibuildwheel --platform $$system --archs all --print-build-identifiers || exit; \
	done

build/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/actionlint --channel conda-forge actionlint

WINDOWS := build/windows
MINGW_LIBRARIES = $(dir $(shell x86_64-w64-mingw32-gcc-posix -print-file-name=libgomp-1.dll)):/usr/x86_64-w64-mingw32/lib
FOR_WINDOWS := --no-compile --no-warn-conflicts --target $(WINDOWS)/python/Lib/site-packages \
	--platform win_amd64 --python-version 3.14 --only-binary :all:

windows: $(WINDOWS)/ready $(VENV)/with-test install
	rm -rf dist/*-win_amd64.whl $(WINDOWS)/wheel $(WINDOWS)/checks
	WINDOWS_PYTHON=$(CURDIR)/$(WINDOWS)/python $(PY) -m pip wheel --quiet --no-deps \
		--no-build-isolation --config-settings build-dir=$(WINDOWS)/build --wheel-dir $(WINDOWS)/wheel .
	$(PIP) delvewheel
	$(PY) -m delvewheel repair --add-path $(MINGW_LIBRARIES) --wheel-dir dist $(WINDOWS)/wheel/*.whl
	$(PIP) $(FOR_WINDOWS) --no-deps --upgrade dist/*-win_amd64.whl
	mkdir $(WINDOWS)/checks
	cp -r tests pyproject.toml $(WINDOWS)/checks
	$(PYTEST) -q tests/hardening/check_windows.py $(ARGS)

# wine 8 aborts in Python's _wmi, which is optional. pip goes by this machine's markers, and so
# would leave out colorama.
$(WINDOWS)/ready: | $(VENV)/tools
	micromamba create --quiet --yes --prefix $(CURDIR)/$(WINDOWS)/python --platform win-64 \
		--channel conda-forge python=3.14
	rm $(WINDOWS)/python/DLLs/_wmi.pyd
	WINEPREFIX=$(CURDIR)/$(WINDOWS)/wine WINEDEBUG=-all /usr/lib/wine/wine64 winecfg -v win10
	$(PIP) $(FOR_WINDOWS) scikit-learn colorama hypothesis pytest
	touch $@

stress: $(VENV)/with-test install
	$(PYTEST) -q tests/hardening/check_stress.py $(ARGS)

clean:
	rm -rf build dist site .venv .venv-*

# The set-up. A file in the environment marks each step as done.

SITE := import sysconfig; print(sysconfig.get_path("purelib"))
EDITABLE = --no-build-isolation --config-settings build-dir=$(@D)/build --editable

$(VENV)/tools: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "kmeansx needs Python 3.14 or newer: try make PYTHON=python3.15"; exit 1; }
	test -f $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(call listed,["build-system"]["requires"]) | $(PIP) cmake ninja -r /dev/stdin
	touch $@

$(VENV)/core: $(VENV)/tools $(SOURCES)
	$(PIP) $(EDITABLE) .
	touch $@

$(VENV)/with-%: $(VENV)/tools
	$(PIP) $(EDITABLE) '.[$*]'
	touch $@ $(VENV)/core

# One at a time, because some peers have no build for some platforms.
$(VENV)/with-peers: $(VENV)/tools | install
	$(call listed,["project"]["optional-dependencies"]["bench"]) | while read -r package; do \
		$(PIP) "$$package" || echo "Left out, as it does not install: $$package"; \
	done
	touch $@

# SuperKMeans has no wheel for later Pythons.
.venv-superkmeans/ready:
	$(SUPERKMEANS_PYTHON) -m venv $(@D) && \
		$(@D)/bin/pip install --quiet --only-binary :all: superkmeans threadpoolctl && \
		$(@D)/bin/python -c 'from importlib.metadata import *; print(version("superkmeans"))' > $@ || \
		echo "Left out, as it does not install with $(SUPERKMEANS_PYTHON): superkmeans"

# Sees the packages of $(VENV), but has its own core, built with $(OPTIONS).
.venv-%/variant: $(VENV)/with-test $(SOURCES)
	$(PY) -m venv --without-pip $(@D)
	$(PY) -c '$(SITE)' > "$$($(@D)/bin/python -c '$(SITE)')/shared.pth"
	SKBUILD_CMAKE_DEFINE='$(OPTIONS)' SKBUILD_INSTALL_STRIP=false \
		$(@D)/bin/python -m pip install --quiet --no-deps --ignore-installed $(EDITABLE) .
	touch $@
