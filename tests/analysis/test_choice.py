"""What a `Choice` offers beside the best k."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris

from kmeansx import choose_k
from kmeansx._analysis import choose_k as module
from kmeansx._analysis.choice import COLUMNS, find_elbow
from tests.support.data import rng

NO_GAPS = pd.DataFrame(rng(0).lognormal(size=(600, 3)) ** 0.3, columns=list("abc"))


@pytest.mark.parametrize(
    "ks, inertias, elbow",
    [
        ([1, 2, 3, 4, 5], [100, 60, 20, 18, 16], 3),
        ([2, 4, 50, 60], [100, 50, 10, 9], 4),
        ([1, 2, 3], [30, 20, 10], None),
        ([1, 2], [30, 5], None),
    ],
)
def test_the_elbow(ks, inertias, elbow):
    table = np.zeros(len(ks), COLUMNS)
    table["k"], table["inertia"] = ks, inertias
    assert find_elbow(table) == elbow


def test_data_without_gaps_is_led_to_the_elbow():
    choice = choose_k(NO_GAPS, random_state=0)
    assert choice.best_k == 1 and f"model_for({choice.elbow_k})" in str(choice)
    assert "<- elbow" in str(choice) and "<td>elbow</td>" in choice._repr_html_()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_each_k_has_the_model_of_its_row(metric):
    X = NO_GAPS.astype(np.float32)
    choice = pickle.loads(pickle.dumps(choose_k(X, [2, 5, 130], metric=metric, random_state=0)))
    for k, inertia in choice.table[["k", "inertia"]]:
        model = choice.model_for(k)
        assert (model.n_clusters, model.inertia_, model.labels_.dtype) == (k, inertia, np.int32)
        assert model.score(X) == pytest.approx(-inertia)
        assert_array_equal(model.predict(X), model.labels_)
    assert choice.model_for(choice.best_k) is choice.model
    with pytest.raises(ValueError, match="only for 2, 5, 130"):
        choice.model_for(3)


def test_too_many_labels_are_not_kept(monkeypatch):
    monkeypatch.setattr(module, "MAX_KEPT_LABELS", 1000)
    model = choose_k(NO_GAPS, range(1, 5), random_state=0).model_for(4)
    assert not hasattr(model, "labels_") and model.predict(NO_GAPS).max() == 3


@pytest.mark.parametrize(
    "X, start",
    [
        (NO_GAPS * [1, 1000, 1], "Column 'b' holds almost all of"),
        (NO_GAPS * [300, 1000, 1], "Columns 'b', 'a' hold almost all of"),
        (sparse.csr_array(NO_GAPS * [1, 1, 9]), "Column 2 holds 97"),
        (NO_GAPS * [1, 2, 3], None),
        (NO_GAPS * [1, 0, 0], None),
        (NO_GAPS[["a"]], None),
        (load_iris().data, None),
        (load_digits().data, None),
    ],
)
def test_a_note_names_the_columns_that_swamp_the_others(X, start):
    notes = [note for note in choose_k(X, [1, 2]).notes if "Scale the columns" in note]
    assert [note[: len(start)] for note in notes] == ([start] if start else [])
