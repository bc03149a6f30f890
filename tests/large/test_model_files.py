"""save and load."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import kmeansx
from tests.support.data import blobs

X = blobs(300, 3, dtype="f4")


@pytest.fixture
def path(tmp_path):
    kmeansx.KMeans(3, random_state=0).fit(X).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    "model",
    [
        kmeansx.KMeans(4, metric="cosine", random_state=np.int64(3), memory="1GB"),
        kmeansx.KMeans(2, init=X[:2]),
        kmeansx.MiniBatchKMeans(4, random_state=0),
        kmeansx.BisectingKMeans(5, random_state=0),
        kmeansx.BisectingKMeans(1),
    ],
)
def test_round_trip(tmp_path, model):
    table = pd.DataFrame(X, columns=["a", "größe", "c d"])
    model.fit(table).save(tmp_path / "model")
    loaded = kmeansx.load(tmp_path / "model")
    assert type(loaded) is type(model)
    np.testing.assert_equal(vars(loaded), vars(model))
    assert loaded.cluster_centers_.dtype == np.float32
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))
    with np.load(tmp_path / "model", allow_pickle=False) as entries:
        assert all(entry.dtype != object for entry in entries.values())


def test_partial_fit_goes_on(path):
    model = kmeansx.MiniBatchKMeans(20, random_state=0, batch_size=30).partial_fit(X[:100])
    model.save(path)
    loaded = kmeansx.load(path).partial_fit(X[100:])
    expected = model.partial_fit(X[100:]).cluster_centers_
    np.testing.assert_array_equal(loaded.cluster_centers_, expected)


def test_code_and_streams_are_left_out(path):
    options = {
        "init": lambda X, k, random_state: X[:k],
        "random_state": np.random.default_rng(0),
    }
    kmeansx.KMeans(2, **options).fit(X).save(path, labels=False)
    loaded = kmeansx.load(path)
    assert (loaded.init, loaded.random_state) == ("k-means++", None)
    assert not hasattr(loaded, "labels_")


def test_an_unfitted_model_leaves_the_file_alone(path):
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        kmeansx.KMeans().save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_damage_is_named_or_harmless(path):
    whole, expected = path.read_bytes(), vars(kmeansx.load(path))
    for size in (0, 3, 100, len(whole) - 30):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged, or is not a kmeansx model"):
            kmeansx.load(path)
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :])
        try:
            np.testing.assert_equal(vars(kmeansx.load(path)), expected)
        except ValueError as error:
            assert "damaged" in str(error)


def test_other_archives(path):
    for entries in ({"X": X}, {"header": np.array([print], object)}):
        np.savez(path, **entries)
        with pytest.raises(ValueError, match="not a kmeansx model"):
            kmeansx.load(path)


def test_a_newer_version(path):
    np.savez(path, header=json.dumps({"format": "kmeansx model", "version": 2}))
    with pytest.raises(ValueError, match=r"newer version.*Upgrade"):
        kmeansx.load(path)
