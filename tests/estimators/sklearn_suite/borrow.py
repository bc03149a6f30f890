"""Load a test module of scikit-learn's with our names in the place of its own."""

import importlib
from unittest import mock

import sklearn.cluster

import kmeansx

NAMES = "KMeans", "MiniBatchKMeans", "BisectingKMeans", "k_means", "kmeans_plusplus"

# These call or patch scikit-learn's private functions, or read private attributes.
PRIVATE = {
    "test_euclidean_distance",
    "test_inertia",
    "test_is_same_clustering",
    "test_kmeans_blas_limited_in_openmp_loop",
    "test_kmeans_init_auto_with_initial_centroids",
    "test_kmeans_tol_scaled_by_mean_feature_variance",
    "test_minibatch_kmeans_init_size",
    "test_minibatch_reassign",
    "test_minibatch_update_consistency",
    "test_n_init_auto",
    "test_relocate_empty_clusters",
    "test_sample_weight_init",
    "test_sample_weight_zero",
}
# This expects a refusal of what kmeansx takes.
STRICTER = {"test_kmeans_plusplus_sparse_int64_indices"}


def borrow_tests(module):
    """The module's public tests, by name.

    The names are swapped while it loads, since its decorators capture the classes.
    """
    ours = {name: getattr(kmeansx, name) for name in NAMES}
    with mock.patch.multiple(sklearn.cluster, **ours):
        found = vars(importlib.import_module(f"sklearn.cluster.tests.{module}"))
    tests = {name for name in found if name.startswith("test_")} - PRIVATE - STRICTER
    assert tests, f"scikit-learn's {module} has no tests"
    return {name: found[name] for name in sorted(tests)}
