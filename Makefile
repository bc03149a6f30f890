# Each target installs what it needs in .venv, and rebuilds the core if its source changed.
# docs/development.md describes them. ARGS goes to the program that a target runs.

PYTHON ?= python3
VENV ?= .venv

PY := $(VENV)/bin/python
PIP := $(PY) -m pip install --quiet
PYTEST := $(PY) -m pytest
C_FILES := $(wildcard src/*.[ch] src/*/*.[ch] tests/*/*.c)
SOURCES := CMakeLists.txt pyproject.toml $(wildcard src/*.* src/*/*.*)
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

# $(call listed,KEYS) prints a list from pyproject.toml, an item a line.
listed = $(PY) -c 'import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")'

.PHONY: install demo test bench lint format docs wheel oldest sanitize avx512 cross harden clean
.NOTPARALLEL:
.DELETE_ON_ERROR:

install: $(VENV)/core

demo: $(VENV)/with-plot install
	$(PY) examples/photo_palette.py $(ARGS)

test: $(VENV)/with-test install
	$(PYTEST) -q -n auto $(ARGS)

# The OpenBLAS variables would hold the peers to slower kernels.
bench: $(VENV)/with-peers install
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=$${OMP_NUM_THREADS:-2} \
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

docs: $(VENV)/with-docs
	$(PY) -m mkdocs build --strict $(ARGS)

clean:
	rm -rf build dist site .venv .venv-*

# The set-up. A file in the environment marks each step as done.

EDITABLE = SKBUILD_BUILD_DIR=$(VENV)/build $(PIP) --no-build-isolation --editable

$(VENV)/tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(call listed,["build-system"]["requires"]) | $(PIP) cmake ninja -r /dev/stdin
	touch $@

$(VENV)/core: $(VENV)/tools $(SOURCES)
	$(EDITABLE) .
	touch $@

$(VENV)/with-%: $(VENV)/tools
	$(EDITABLE) '.[$*]'
	touch $@ $(VENV)/core

# One at a time, because some peers have no build for some platforms.
$(VENV)/with-peers: $(VENV)/tools | install
	$(call listed,["project"]["optional-dependencies"]["bench"]) | while read -r package; do \
		$(PIP) "$$package" || echo "Left out, as it does not install: $$package"; \
	done
	touch $@
