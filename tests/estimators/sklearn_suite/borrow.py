"""Load a test module of scikit-learn's with our names in the place of its own."""

import importlib
from pathlib import Path
from unittest import mock

import sklearn.cluster

import kmeansx

NAMES = "KMeans", "MiniBatchKMeans", "BisectingKMeans", "k_means", "kmeans_plusplus"

#: The tests of 1.9 and 1.10, but for those of private parts, and one that expects a refusal of
#: int64 indices. A later release's new tests run once they are listed.
PUBLIC = set(Path(__file__).with_name("public_tests.txt").read_text().split())


def borrow_tests(module):
    """The module's public tests, by name.

    The names are swapped while it loads, since its decorators capture the classes.
    """
    ours = {name: getattr(kmeansx, name) for name in NAMES}
    with mock.patch.multiple(sklearn.cluster, **ours):
        found = vars(importlib.import_module(f"sklearn.cluster.tests.{module}"))
    tests = PUBLIC & found.keys()
    assert tests, f"scikit-learn's {module} has no tests"
    return {name: found[name] for name in sorted(tests)}
