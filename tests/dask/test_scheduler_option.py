"""kmeansx fit --scheduler."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kmeansx
from kmeansx._command.main import command
from tests.command.common import read_labels
from tests.dask.common import frame
from tests.support.data import blobs

TABLE = frame(blobs(900, 3)).assign(same=0.1, name=[f"row {n}" for n in range(900)])
FIT = "fit data -k 4 --max-iter 3"


def write(table):
    Path("data").mkdir(exist_ok=True)
    for name, part in {"a": table[:50], "b": table[:0], "c": table[50:]}.items():
        part.to_parquet(f"data/{name}.parquet", row_group_size=200)


@pytest.fixture
def run(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    write(TABLE)

    def run(line, code=0, where=f"--scheduler {client.scheduler.address}"):
        result = CliRunner().invoke(command, f"{line} {where}", catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def test_it_is_the_local_fit(run):
    line = f"{FIT} --init 'k-means||' --id name --json"
    here = json.loads(run(f"{line} --labels here.parquet", where="").stdout)
    there = json.loads(run(f"{line} --labels there.parquet --model m.npz").stdout)
    assert there.pop("inertia") == pytest.approx(here.pop("inertia"), rel=1e-14)
    assert there | {"seconds": 0} == here | {"seconds": 0}
    labels = pd.read_parquet("there.parquet")
    assert labels.equals(pd.read_parquet("here.parquet"))
    assert len(list(Path("there.parquet").iterdir())) == 5
    predicted = kmeansx.load("m.npz").predict(TABLE.drop(columns="name"))
    np.testing.assert_array_equal(predicted, labels["label"])


def test_scaling_and_bad_rows(run):
    table = TABLE.assign(row=range(900))
    table.iloc[[30, *range(450, 650)], 1] = np.nan  # also a whole block
    write(table)
    line = f"{FIT} --init 'k-means||' --scale --skip-bad --json"
    here = json.loads(run(f"{line} --labels here.csv", where="").stdout)
    result = run(f"{line} --labels there.csv")
    there = json.loads(result.stdout)
    assert there["left_out"]["row"] == "row numbers"
    np.testing.assert_allclose(there["centers"], here["centers"], rtol=1e-12)
    labels = pd.concat(map(pd.read_csv, sorted(Path("there.csv").iterdir())))
    assert there["skipped"] == 201
    np.testing.assert_array_equal(labels, pd.read_csv("here.csv"))


def test_a_bad_row_is_named(run):
    table = TABLE.copy()
    table.iloc[700, 2] = np.inf
    write(table)
    message = run(f"{FIT} --labels out.parquet", code=1).stderr
    assert "c.parquet, row 651, column 'x2': the value is infinite" in message
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_only_earlier_labels_are_replaced(run):
    Path("out.parquet").mkdir()
    Path("out.parquet/labels-000099.parquet").touch()
    run(f"{FIT} --labels out.parquet")
    assert len(pd.read_parquet("out.parquet")) == 900
    Path("out.parquet/notes.txt").touch()
    assert "holds notes.txt" in run(f"{FIT} --labels out.parquet", code=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["data", "out.parquet"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --refine", "--refine does not work on Dask"),
        (f"{FIT} --size-min 2", "--size-min or --size-max does not work on Dask"),
        (f"{FIT} --plot out.png", "--plot does not work on Dask"),
        (f"{FIT} --memory 1GB", "--memory 1GB does not work on Dask"),
        (f"{FIT} --init k-means++", "--init k-means++ does not work on Dask"),
        (f"{FIT} --labels data", "would overwrite an input"),
        (f"{FIT} --labels rows.csv", "is a file, but the workers write a folder"),
        ("fit rows.csv -k 2", "reads only Parquet"),
    ],
)
def test_refusals(run, line, message):
    TABLE.to_csv("rows.csv")
    assert message in run(line, code=1).stderr


def test_workers_that_lack_the_files(run, monkeypatch):
    monkeypatch.setattr(os, "R_OK", os.X_OK)  # which nobody has on these files
    assert "The workers need the same paths" in run(FIT, code=1).stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_distances(run, suffix):
    table = TABLE.astype(dict.fromkeys(["x0", "x1", "x2", "same"], "f4"))
    table.iloc[[30, *range(450, 650)], 1] = np.nan  # also a whole block
    write(table)
    run(f"{FIT} --scale --skip-bad --distances --labels there.{suffix} --model m.npz")
    run(f"predict m.npz data --skip-bad --distances --labels here.{suffix}", where="")
    found = pd.concat(map(read_labels, sorted(Path(f"there.{suffix}").iterdir())))
    assert found.reset_index(drop=True).equals(read_labels(f"here.{suffix}"))
    assert found["distance"].isna().sum() == 201


def test_missing_values_and_weights_are_as_on_one_machine(run):
    numbers = TABLE.drop(columns="name")
    holes = numbers.mask(np.random.default_rng(0).random(numbers.shape) < 0.1)
    write(holes.assign(w=np.arange(900) // 100))  # so the first block has no weight
    line = f"{FIT} --init 'k-means||' --impute --scale --weight w --json"
    here, there = json.loads(run(line, where="").stdout), json.loads(run(line).stdout)
    np.testing.assert_allclose(there["centers"], here["centers"])
    assert there["sizes"] == here["sizes"]
    assert there["filled_values"] == here["filled_values"] == holes.isna().sum().sum()
    assert "--report does not work on Dask" in run(f"{FIT} --report r.html", 1).stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_is_as_on_one_machine(run, suffix):
    run(f"{FIT} --impute --scale --model m.npz", where="")
    table = TABLE.copy()
    table.iloc[[30, 700], 1], table.iloc[450:650, 0] = np.nan, np.inf
    write(table)
    line = "predict m.npz data --id name --distances --skip-bad --json --labels"
    here = json.loads(run(f"{line} here.{suffix}", where="").stdout)
    there = json.loads(run(f"{line} there.{suffix}").stdout)
    assert there | {"seconds": 0} == here | {"seconds": 0}
    assert (there["skipped"], there["filled_values"]) == (200, 2)
    found = pd.concat(map(read_labels, sorted(Path(f"there.{suffix}").iterdir())))
    assert found.reset_index(drop=True).equals(read_labels(f"here.{suffix}"))

    message = run("predict m.npz data --labels out.csv", code=1).stderr
    assert "c.parquet, row 401, column 'x0': the value is infinite" in message
    assert not Path("out.csv").exists()
