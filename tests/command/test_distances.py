"""--distances."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kmeansx
from tests.command.common import NUMBERS, names_here, read_labels, run, summary
from tests.support.data import blobs
from tests.support.marks import both_floats

each_format = pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])


@each_format
@both_floats
@pytest.mark.parametrize("options", ["", "--scale", "--metric cosine"])
def test_they_are_those_of_nearest(suffix, dtype, options):
    X = blobs(500, 3, dtype=dtype)
    np.save("a.npy", X[:100])
    np.save("b.npy", X[100:])
    line = "a.npy b.npy --distances --labels"
    inertia = summary(f"fit {line} fit.{suffix} -k 4 --model m.npz {options}")["inertia"]
    run(f"predict m.npz {line} new.{suffix}")
    assert Path(f"fit.{suffix}").read_bytes() == Path(f"new.{suffix}").read_bytes()
    found, (distances, indices) = read_labels(f"fit.{suffix}"), kmeansx.load("m.npz").nearest(X)
    assert list(found) == ["label", "distance"]
    assert suffix == "csv" or found.dtypes.tolist() == [np.int32, dtype]
    assert_array_equal(found["label"], indices[:, 0])
    assert_array_equal(found["distance"].astype(dtype), distances[:, 0])
    assert (found["distance"] ** 2).sum() == pytest.approx(inertia)


@each_format
@pytest.mark.parametrize("command", ["fit -k 3 --model m.npz", "predict m.npz"])
def test_a_bad_row_has_none(suffix, command):
    table = NUMBERS.astype(float)
    table.iloc[[0, 1, 2, 50, 119], 1] = np.nan
    table[:3].to_parquet("a.parquet")  # which has no good row
    table[3:].to_parquet("b.parquet")
    kmeansx.KMeans.from_centers(NUMBERS[:3]).save("m.npz")
    run(f"{command} a.parquet b.parquet --skip-bad --distances --labels out.{suffix}")
    found = read_labels(f"out.{suffix}")
    assert np.flatnonzero(found["distance"].isna()).tolist() == [0, 1, 2, 50, 119]
    expected = kmeansx.load("m.npz").nearest(table.dropna())[0]
    assert_array_equal(found["distance"].dropna(), expected[:, 0])
    if suffix == "csv":
        assert Path("out.csv").read_text().startswith("label,distance\n-1,\n")
    if suffix == "parquet":
        assert pq.read_table("out.parquet")["distance"].null_count == 5


def test_a_tree_is_measured_from_the_center_of_the_label():
    np.save("rows.npy", X := blobs(500, 3))
    (model := kmeansx.BisectingKMeans(20, random_state=0).fit(X)).save("m.npz")
    run("predict m.npz rows.npy --distances --labels out.npy")
    found = np.load("out.npy")
    assert_array_equal(found["label"], model.labels_)
    assert_allclose(found["distance"], model.transform(X)[range(500), model.labels_])
    assert (found["distance"] > model.nearest(X)[0][:, 0]).any()


def test_an_id_keeps_its_name():
    NUMBERS.assign(distance=range(120)).to_csv("in.csv", index=False)
    run("fit in.csv -k 3 --id distance --distances --labels out.csv")
    found = pd.read_csv("out.csv")
    assert list(found) == ["distance", "label", "distance2"]
    assert found["distance"].tolist() == list(range(120))


@pytest.mark.parametrize("command", ["fit -k 3 --model m.npz", "predict m.npz"])
def test_they_need_labels(command):
    assert "add --labels" in run(f"{command} in.csv --distances", code=2).stderr
    assert names_here() == ["in.csv"]
