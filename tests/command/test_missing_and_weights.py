"""--impute and --weight."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeansx
from tests.command.common import CUSTOMERS, NUMBERS, read_labels, run, summary
from tests.support.data import rng

HOLES = NUMBERS.mask(rng(0).random(NUMBERS.shape) < 0.05)


def test_impute_and_scale_are_scikit_learns_steps():
    HOLES.assign(city=CUSTOMERS.city).to_csv("in.csv", index=False)
    assert "--impute" in run("fit in.csv -k 3", 1).stderr
    printed = run("fit in.csv -k 3 --impute --scale --model m.npz --labels l.csv").stdout
    assert f"Filled:     {HOLES.isna().sum().sum()} missing values" in printed
    steps = SimpleImputer(), StandardScaler(), kmeansx.KMeans(3, random_state=0)
    expected = make_pipeline(*steps).fit_predict(HOLES)
    assert_array_equal(read_labels("l.csv").label, expected)
    assert_allclose(kmeansx.load("m.npz").cluster_centers_, steps[-1].cluster_centers_)

    HOLES[:20].to_parquet("new.parquet")
    found = summary("predict m.npz new.parquet --labels new.csv")
    assert found["filled_values"] == HOLES[:20].isna().sum().sum() > 0
    assert_array_equal(read_labels("new.csv").label, expected[:20])
    run("fit new.parquet --init m.npz --model next.npz")
    assert_allclose(kmeansx.load("next.npz").fill_values_, HOLES.mean())


def test_a_constant_column_with_holes_stays_constant():
    frame = pd.DataFrame({"a": NUMBERS.age, "b": np.where(HOLES.age.isna(), np.nan, 0.1)})
    frame.to_csv("in.csv", index=False)
    run("fit in.csv -k 2 --impute --scale --model m.npz")
    assert kmeansx.load("m.npz").cluster_centers_[:, 1].tolist() == [0, 0]


def test_weights_count_as_repeated_rows():
    counts = rng(1).integers(0, 4, len(HOLES))
    HOLES.assign(n=counts).to_csv("in.csv", index=False)
    HOLES.loc[HOLES.index.repeat(counts)].to_csv("all.csv", index=False)
    NUMBERS[:3].to_csv("start.csv", index=False)
    options = "--init start.csv --impute --scale --tol 0"
    found, expected = (
        summary(f"fit {data} {options}") for data in ("in.csv --weight n", "all.csv")
    )
    assert found["columns"] == list(NUMBERS) and sum(found["sizes"]) == len(HOLES)
    assert_allclose(found["centers"], expected["centers"])
    assert_allclose(found["inertia"], expected["inertia"])
    table = summary("choose-k in.csv --impute --scale --weight n")["table"]
    assert_allclose(table[0]["inertia"], 4 * counts.sum())


def test_predict_needs_the_means_of_the_fit():
    run("fit in.csv -k 3 --model m.npz")
    assert "Fit it with --impute" in run("predict m.npz in.csv --impute", 1).stderr
