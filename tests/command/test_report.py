"""--report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kmeansx import Description
from kmeansx._command import report
from tests.command.common import read_labels, run
from tests.support.data import rng
from tests.support.marks import each
from tests.support.members import MEMBERS, NUMBERS


@pytest.fixture
def described(monkeypatch):
    found, to_html = [], Description.to_html

    def noting(self, *arguments, **options):
        found.append(self)
        return to_html(self, *arguments, **options)

    monkeypatch.setattr(Description, "to_html", noting)
    return found


@each(
    {
        "csv": lambda frame: frame.to_csv("t", index=False, sep=";", decimal=","),
        "parquet": lambda frame: frame.to_parquet("t"),
        "jsonl": lambda frame: frame.to_json(
            "t", orient="records", lines=True, date_format="iso"
        ),
    }
)
def test_all_columns_are_described_but_the_excluded(case, described):
    case(MEMBERS.assign(secret="hidden", region="NA"))
    options = "--columns age,income --exclude secret --impute --scale --size-max 140"
    run(f"fit t -k 3 {options} --labels l.csv --report r.html")
    [found], groups = described, MEMBERS.groupby(read_labels("l.csv").label)
    assert_allclose(found.means[NUMBERS], groups[NUMBERS].mean())
    shares = groups.plan.value_counts(normalize=True).unstack(fill_value=0)
    assert_allclose(found.shares["plan"][shares.columns], shares)
    rows = found.typical.index.get_level_values("row")
    assert found.typical.member_id.astype(int).tolist() == MEMBERS.member_id[rows - 1].tolist()
    assert list(found.shares["region"]) == ["NA"] and "joined" in found.means
    assert list(found.typical) == list(MEMBERS)
    assert (
        "hidden" not in (text := Path("r.html").read_text("utf-8")) and "Clusters of t" in text
    )


def test_a_sample_misses_no_cluster(described, monkeypatch):
    monkeypatch.setattr(report, "MAX_ROWS", 2000)
    x = np.r_[rng(0).normal(size=50_000), 1000, 1002]
    pd.DataFrame({"x": x, "kind": np.where(x > 500, "far", "near")}).to_parquet("t")
    run("fit t -k 2 --report r.html")
    [found] = described
    assert found.sizes.tolist() == [50_000, 2] and "from a sample of" in found.notes[0]
    assert_allclose(found.means.x, [0, 1001], atol=0.1)
    assert found.traits.set_index("column").overall["kind"] == pytest.approx(
        2 / 50_002, rel=0.1
    )


def test_the_page_is_checked_before_the_fit():
    assert "must end in .html" in run("fit in.csv -k 3 --report r.txt", 1).stderr
