"""Marks and parameter sets that many tests share."""

import os

import pytest

BAD_INPUT = (ValueError, TypeError)
both_floats = pytest.mark.parametrize("dtype", ["float32", "float64"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
may_warn = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


def each(cases):
    """Run a test once for each named entry of a dict, passed in as ``case``."""
    return pytest.mark.parametrize("case", list(cases.values()), ids=list(cases))
