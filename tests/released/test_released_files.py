"""The pickles and model files of each release open, and answer as they did."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import kmeansx
from tests.released.record import MODELS, X, answers

FOLDERS = sorted(Path(__file__).parent.glob("[0-9]*"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)

WAYS = {
    "pickle": lambda folder, name: pickle.loads((folder / f"{name}.pickle").read_bytes()),
    "model file": lambda folder, name: kmeansx.load(folder / f"{name}.npz"),
    "fitted again": lambda folder, name: MODELS[name](),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", MODELS)
def test_models(folder, name, way):
    if name == "dask":
        pytest.importorskip("dask")
    with np.load(folder / f"{name}.answers.npz") as expected:
        np.testing.assert_equal(answers(WAYS[way](folder, name)), dict(expected))


@pytest.mark.parametrize("way", ["pickle", "model file"])
@pytest.mark.parametrize("name", ["minibatch", "bisecting"])
def test_parameters_that_came_later_have_their_defaults(folder, name, way, tmp_path):
    model, expected = WAYS[way](folder, name), MODELS[name]()
    model.save(tmp_path / "again.npz")
    for each in model, clone(model), kmeansx.load(tmp_path / "again.npz"):
        assert (each.get_params(), repr(each)) == (expected.get_params(), repr(expected))


def test_other_public_objects(folder):
    others = WAYS["pickle"](folder, "others")
    assert others["names"] == {name: getattr(kmeansx, name) for name in others["names"]}
    choice, step = others["choice"], others["step"]
    np.testing.assert_array_equal(choice.model.predict(X), choice.model.labels_)
    assert str(choice).startswith(f"best k: {choice.best_k}")
    assert step.inertia == pytest.approx(np.square(X - X[step.labels]).sum())
    assert others["files"].dialect.delimiter == ";"
