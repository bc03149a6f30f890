"""What refine=True gains, and what it costs."""

import csv
from pathlib import Path
from statistics import mean
from timeit import default_timer

import numpy as np
import pytest
import sklearn.cluster

import kmeansx
from benchmarks import meters
from benchmarks.cases import MAIN, Case, compare

#: Holds best_known.csv (data, k, inertia), and a headerless NAME.csv for each set.
QUALITY = Path(__file__).resolve().parents[2] / "shared" / "quality"
SEEDS = range(5)
MODELS = {
    "kmeansx": lambda k, seed: kmeansx.KMeans(k, refine=True, random_state=seed),
    "unrefined": lambda k, seed: kmeansx.KMeans(k, random_state=seed),
    "sklearn-n_init=10": lambda k, seed: sklearn.cluster.KMeans(
        k, n_init=10, random_state=seed
    ),
}


def excess_and_seconds(library, X, k, best):
    """Means over the seeds."""
    MODELS[library](k, 0).fit(X)
    start = default_timer()
    inertias = [MODELS[library](k, seed).fit(X).inertia_ for seed in SEEDS]
    seconds = (default_timer() - start) / len(SEEDS)
    meters.wait_until_idle()
    return mean(inertias) / best - 1, seconds


@pytest.mark.skipif(not QUALITY.is_dir(), reason=f"best known inertias: no {QUALITY}")
def test_excess_over_the_best_known(capsys):
    table = {}
    for pair in csv.DictReader((QUALITY / "best_known.csv").read_text().splitlines()):
        X, k = np.loadtxt(QUALITY / f"{pair['data']}.csv", delimiter=","), int(pair["k"])
        table[f"{pair['data']} k={k}"] = [
            excess_and_seconds(library, X, k, float(pair["inertia"])) for library in MODELS
        ]
    table["mean"] = np.mean(list(table.values()), axis=0)
    with capsys.disabled():
        print("\n\n## Excess over the best known inertia, and time\n")
        print("| case |", " | ".join(MODELS), "|\n|---" + "|--:" * len(MODELS) + "|")
        for case, figures in table.items():
            cells = (f"{excess:.2%}, {seconds * 1e3:.1f} ms" for excess, seconds in figures)
            print(f"| {case} |", " | ".join(cells), "|")
    assert table["mean"][0][0] <= 0.005


@compare("Refined fits", [*MAIN, Case("long_texts", 100)], ("kmeansx", "unrefined"))
def test_refine(measure, case, library):
    X = case.load()
    measure(lambda: MODELS[library](case.k, 0).fit(X), X)


@compare("One column", [Case("blobs", k) for k in (5, 50, 1000)], ("kmeansx", "unrefined"))
def test_one_column(measure, case, library):
    X = case.load()[:, :1].astype(np.float64)
    X += np.random.default_rng(0).normal(scale=1e-6, size=X.shape)  # makes them all differ
    measure(lambda: MODELS[library](case.k, 0).fit(X), X)
