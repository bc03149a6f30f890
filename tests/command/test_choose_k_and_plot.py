"""``kmeansx choose-k`` and ``kmeansx fit --plot``."""

import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import kmeansx
from kmeansx._command import choose_k
from tests.command.common import NUMBERS, names_here, run, summary
from tests.support.data import rng


def three_groups(n):
    """In order, so that a sample from the head would miss two."""
    return rng(0).normal(size=(n, 2)) + 20 * (np.arange(n) * 3 // n)[:, None]


def test_choose_k_prints_what_the_library_does():
    expected = kmeansx.choose_k(NUMBERS, range(2, 6), random_state=0)
    printed = run("choose-k in.csv --min-k 2 --max-k 5").stdout
    advice = "Scale the columns first, as StandardScaler does"
    assert str(expected).replace(advice, "Add --scale") in printed and "city (text)" in printed
    assert "Column 'income' holds" in printed


def test_choose_k_scales():
    found = summary("choose-k in.csv --scale")
    assert found["best_k"] == 3 and found["table"][0]["silhouette"] is None
    assert found["table"][0]["inertia"] == pytest.approx(NUMBERS.size)


def test_choose_k_says_that_it_samples(monkeypatch):
    monkeypatch.setattr(choose_k, "MAX_ROWS", 500)
    np.save("in.npy", three_groups(600_000))
    printed = run("choose-k in.npy --max-k 5").stdout
    assert "best k: 3" in printed and "a sample of 500 of 600,000 rows" in printed


def test_an_empty_range_of_k():
    assert "--min-k" in run("choose-k in.csv --min-k 5 --max-k 4", 2).stderr


def test_plot():
    run("fit in.csv -k 3 --scale --plot out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert names_here() == ["in.csv", "out.png"]


def test_a_plot_says_that_it_samples(monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "svg.fonttype", "none")
    np.save("in.npy", three_groups(30_000))
    run("fit in.npy -k 3 --scale --plot out.svg")
    text = Path("out.svg").read_text()
    assert "3 clusters, 20,000 of 30,000 rows shown" in text and "(standardized)" in text


def test_a_plot_that_cannot_be_made_fails_before_the_work(monkeypatch):
    assert "must end in .png" in run("fit in.csv -k 3 --labels l.csv --plot out.txt", 1).stderr
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "kmeansx[plot]" in run("fit in.csv -k 3 --labels l.csv --plot out.png", 1).stderr
    assert names_here() == ["in.csv"]
