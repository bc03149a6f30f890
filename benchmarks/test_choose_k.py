"""`choose_k` beside the usual loop over k: its time, and how often it is right."""

import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import kmeansx
from benchmarks.cases import Case, compare
from tests.support.mixtures import KINDS, mixture

TITLE = "Choosing k from 1 to k"
QUALITY = Path(__file__).parents[2] / "shared" / "quality"
#: The loop gets the sample that `choose_k` takes: on all rows it would run for hours.
SAMPLE_SIZE = 5000
CASES = [Case("iris", 10), Case("digits", 15), Case("pixels", 10), Case("flights", 10)]
LABELLED = ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance"]


def usual_loop(X, ks):
    """The k of the best silhouette, with ten restarts for each k."""
    scores = {}
    for k in ks:
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(X)
        if k > 1:
            scores[k] = silhouette_score(X, labels, sample_size=SAMPLE_SIZE, random_state=0)
    return max(scores, key=scores.get)


def ours(X, ks):
    return kmeansx.choose_k(X, ks, sample_size=SAMPLE_SIZE, random_state=0).best_k


CHOOSERS = {"kmeansx": ours, "sklearn": usual_loop}


@compare(TITLE, CASES)
def test_choose_k(measure, case, library):
    X = case.load()
    measure(lambda: CHOOSERS[library](X, range(1, case.k + 1)), X)


@pytest.mark.skipif(not QUALITY.exists(), reason="the labelled sets in ../shared/quality")
@pytest.mark.parametrize("name", LABELLED)
def test_true_k(name):
    with (QUALITY / "true_k.csv").open() as file:
        k = next(int(row["k"]) for row in csv.DictReader(file) if row["data"] == name)
    assert ours(np.loadtxt(QUALITY / f"{name}.csv", delimiter=","), range(1, 2 * k)) == k


@pytest.mark.parametrize("kind", KINDS)
def test_mixtures(kind, capsys):
    mixtures = (mixture(seed, **KINDS[kind]) for seed in range(1000, 1100))
    n_right = sum(ours(X, range(1, 16)) == k for X, k in mixtures)
    with capsys.disabled():
        print(f"\n{kind}: the true k in {n_right} of 100 mixtures")
    assert n_right >= 90
