"""Calls that use k-means for themselves, with `kmeansx.patch` and without."""

import pytest
from sklearn.cluster import SpectralCoclustering
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import KBinsDiscretizer

from benchmarks.cases import Case, compare
from benchmarks.libraries import require
from kmeansx import patch


@pytest.fixture(autouse=True)
def patched(library):
    if library == "kmeansx":
        patch.apply()
    yield
    patch.undo()


@compare("Patched KBinsDiscretizer", [Case("diamonds", 16), Case("flights", 16)])
def test_patched_bins(measure, case, library):
    X = case.load()
    measure(lambda: KBinsDiscretizer(case.k, strategy="kmeans", random_state=0).fit(X), X)


@compare("Patched shap.kmeans", [Case("diamonds", 50), Case("farmland", 50)])
def test_patched_shap(measure, case, library):
    X, shap = case.load().astype(float), require("shap")
    measure(lambda: shap.kmeans(X, case.k), X)


@compare("Patched GaussianMixture", [Case("diamonds", 32), Case("speech", 32)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_patched_mixture(measure, case, library):
    X = case.load().astype(float)
    options = {"covariance_type": "diag", "max_iter": 10, "random_state": 0}
    measure(lambda: GaussianMixture(n_components=case.k, **options).fit(X), X)


@compare("Patched SpectralCoclustering", [Case("fashion", 20)])
def test_patched_coclusters(measure, case, library):
    X = case.load() + 1.0
    measure(lambda: SpectralCoclustering(case.k, random_state=0).fit(X), X)
