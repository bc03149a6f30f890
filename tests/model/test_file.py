"""save and load."""

import io
import json
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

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
        kmeansx.MiniBatchKMeans(4, metric="cosine", random_state=0),
        kmeansx.BisectingKMeans(5, metric="cosine", random_state=0),
        kmeansx.KMeans(4, algorithm="fast", random_state=0),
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


@pytest.mark.parametrize(
    ("model", "version", "metric"),
    [
        (kmeansx.KMeans(3), 1, "euclidean"),
        (kmeansx.KMeans(3, metric="cosine", algorithm="elkan"), 1, "cosine"),
        (kmeansx.MiniBatchKMeans(3), 1, None),
        (kmeansx.BisectingKMeans(3), 1, None),
        (kmeansx.KMeans(3, algorithm="fast"), 2, "euclidean"),
        (kmeansx.MiniBatchKMeans(3, metric="cosine"), 2, "cosine"),
        (kmeansx.BisectingKMeans(3, metric="cosine"), 2, "cosine"),
    ],
)
def test_a_file_has_the_lowest_version_that_holds_it(path, model, version, metric):
    model.set_params(random_state=0).fit(X).save(path)
    with np.load(path) as entries:
        header = json.loads(entries["header"].item())
    assert (header["version"], header["parameters"].get("metric")) == (version, metric)
    if metric:
        rewrite(path, lambda tables: tables[2].pop("metric"))
        with pytest.raises(ValueError, match="names no metric"):
            kmeansx.load(path)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_partial_fit_goes_on(path, metric):
    model = kmeansx.MiniBatchKMeans(20, random_state=0, batch_size=30, metric=metric)
    model.partial_fit(X[:100]).save(path)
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
    np.savez(path, header=json.dumps({"format": "kmeansx model", "version": 4}))
    with pytest.raises(ValueError, match=r"newer version.*Upgrade"):
        kmeansx.load(path)


def test_a_flipped_bit_in_a_shape_is_noticed(path):
    kmeansx.KMeans(300, max_iter=1, random_state=0).fit(blobs(3000, 16)).save(path)
    path.write_bytes(path.read_bytes().replace(b"(300, 16)", b"(200, 16)"))
    with pytest.raises(ValueError, match=r"damaged.*checksum"):
        kmeansx.load(path)


def rewrite(path, change):
    """`change` gets the header's keys, its parameters and attributes, and the arrays."""
    with np.load(path) as file:
        entries = dict(file)
    header = json.loads(entries.pop("header").item())
    change([entries, header["attributes"], header["parameters"], header])
    np.savez(path, header=json.dumps(header), **entries)


def edit(path, key, value):
    def change(tables):
        table = next(table for table in tables if key in table)
        table[key] = value(table[key]) if callable(value) else value

    rewrite(path, change)


def model_with(key):
    if key.startswith("_split"):
        return kmeansx.BisectingKMeans(3, random_state=0).fit(X)
    if key.startswith("_") or key == "n_steps_":
        return kmeansx.MiniBatchKMeans(3, random_state=0).partial_fit(X)
    model = kmeansx.KMeans(3, init=X[:3]).fit(pd.DataFrame(X, columns=list("abc")))
    model.offset_, model.scale_ = np.zeros(3), np.ones(3)
    return model


def with_words(**words):
    return lambda stream: stream | {"state": stream["state"] | words}


SPOILERS = [lambda a: a * np.nan, lambda a: a[:-1], lambda a: a[None], lambda a: a.astype(str)]
ARRAYS = "cluster_centers_ init offset_ scale_ _split_places _split_centers _means _counts"
FAULTS = {key: list(SPOILERS) for key in ARRAYS.split()} | {
    "labels_": [lambda a: a + 1, lambda a: a - 1, lambda a: a * 1.0, lambda a: a[None]],
    "inertia_": [-1, np.nan, "1", None],
    "n_iter_": [-1, 1.5, True],
    "n_features_in_": [2, 3.0],
    "feature_names_in_": ["abc", ["a", "b"], [1, 2, 3]],
    "n_clusters": [0, 4],
    "metric": ["cos"],
    "estimator": ["load", "k_means"],
    "parameters": [lambda p: p | {"init": [[1]]}, lambda p: p | {"hook": "print"}, {}],
    "arrays": [lambda names: names[:-2], lambda names: names[1:]],
    "version": [0, "1", 1.5],
    "n_steps_": [0],
    "_rows_seen": [-1],
    "_batch_size": [0, "8"],
    "_stream": [
        *(with_words(pos=10**6), with_words(pos=-1), with_words(key=[1, 2])),
        *(with_words(key=[0] * 624), with_words(key=[2**70] * 624), "seed"),
        lambda stream: stream | {"bit_generator": "seed"},
    ],
}
FAULTS["scale_"] += [np.negative, np.zeros_like]
FAULTS["_counts"] += [np.negative]
FAULTS["_split_places"] += [lambda a: a + 1, lambda a: a - 1]
FAULTS["_split_centers"] += [lambda a: a * 1e200, lambda a: a.astype("f4")]


@pytest.mark.parametrize("key", FAULTS)
def test_every_value_is_checked(path, key):
    model, before = model_with(key), pickle.dumps(check_random_state(None))
    for fault in FAULTS[key]:
        model.save(path)
        edit(path, key, fault)
        with pytest.raises(ValueError, match="damaged"):
            kmeansx.load(path)
    assert pickle.dumps(check_random_state(None)) == before


def test_a_small_file_cannot_claim_large_arrays(path):
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(entry := io.BytesIO(), claim)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("init.npy", entry.getvalue())
    with pytest.raises(ValueError, match="not of the size that it claims"):
        kmeansx.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("init.npy", entry.getvalue())
        archive.infolist()[0].file_size = 2**31
    with pytest.raises(ValueError, match="sizes are too large"):
        kmeansx.load(path)


@pytest.mark.parametrize("labels", [np.full(10**6, -1), np.array(["low", "high"])])
def test_labels_that_the_user_has_replaced_are_kept(path, labels):
    model = kmeansx.load(path)
    model.labels_ = labels
    model.save(path)
    np.savez_compressed(path, **np.load(path))
    np.testing.assert_array_equal(kmeansx.load(path).labels_, labels)


@pytest.mark.parametrize("name", ["PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937"])
def test_each_stream_of_numpy_goes_on(path, name):
    seed = np.random.Generator(getattr(np.random, name)(0))
    model = kmeansx.MiniBatchKMeans(20, reassignment_ratio=0.9, random_state=seed)
    model.partial_fit(X).save(path)
    found = kmeansx.load(path).partial_fit(X).cluster_centers_
    np.testing.assert_array_equal(found, model.partial_fit(X).cluster_centers_)


@pytest.mark.parametrize("is_first_release", [False, True])
@pytest.mark.parametrize("key", ["init", "_means", "_split_places"])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_model_that_was_changed_after_its_fit(path, key, is_first_release):
    fewer, renumbered = {"cluster_centers_": X[:2]}, {"n_clusters": 2}
    for change in fewer, renumbered, fewer | renumbered, {"cluster_centers_": X[:5]}:
        vars(model := model_with(key)).update(change)
        model.save(path)
        if is_first_release:
            rewrite(path, lambda tables: tables[-1].pop("mismatches"))
        loaded = kmeansx.load(path)
        assert loaded.n_clusters == model.n_clusters
        np.testing.assert_array_equal(loaded.labels_, model.labels_)
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_centers_set_by_hand(path, wrap, is_fitted):
    model = kmeansx.load(path) if is_fitted else kmeansx.KMeans()
    centers = X[:2].astype(int)
    model.cluster_centers_ = wrap(centers)
    model.save(path)
    np.save(rows := path.with_name("X.npy"), X)
    squares = np.square(X[:, None] - centers).sum(axis=2)
    for each in model, kmeansx.load(path):
        np.testing.assert_array_equal(each.predict(rows), squares.argmin(axis=1))
        np.testing.assert_allclose(each.transform(rows) ** 2, squares)
        assert each.score(rows) == pytest.approx(-squares.min(axis=1).sum())


@pytest.mark.parametrize("kind", [kmeansx.MiniBatchKMeans, kmeansx.BisectingKMeans])
def test_centers_alone_do_not_make_every_model(path, kind):
    model = kind(2)
    model.cluster_centers_ = X[:2]
    with pytest.raises(ValueError, match="needs a fit, and not only centers"):
        model.save(path)


@pytest.mark.parametrize(
    ("key", "value"),
    [("cluster_centers_", X[:3] * np.nan), ("cluster_centers_", X[:3, :2]), ("tol", -1)],
)
def test_what_would_not_load_is_not_saved(path, key, value):
    model, before = kmeansx.load(path), path.read_bytes()
    setattr(model, key, value)
    with pytest.raises(ValueError, match=f"cannot be saved.*{key}"):
        model.save(path)
    assert path.read_bytes() == before


def test_a_fit_of_one_batch_without_labels(path):
    model = kmeansx.MiniBatchKMeans(3, max_iter=1, compute_labels=False, random_state=0).fit(X)
    model.save(path)
    assert kmeansx.load(path).inertia_ == model.inertia_


def test_a_model_predicts_without_what_its_fit_had(path, monkeypatch):
    (scratch := path.with_name("gone")).mkdir()
    kmeansx.KMeans(3, init=X[:3], scratch=scratch, memory=1000, progress=True).fit(X).save(path)
    scratch.rmdir()
    monkeypatch.setitem(sys.modules, "tqdm", None)
    np.save(rows := path.with_name("X.npy"), X)
    model = kmeansx.load(path)
    for data in X, rows:
        np.testing.assert_array_equal(model.predict(data), model.labels_)
        assert model.score(data) == pytest.approx(-model.inertia_)


def test_scaling_is_kept_by_pickles_and_dropped_whole_by_a_fit(path):
    model = kmeansx.KMeans(3, init=X[:3] / 9).fit(X / 9)
    model.offset_, model.scale_ = np.zeros(3), np.full(3, 9.0)
    model.save(path)
    loaded = pickle.loads(pickle.dumps(kmeansx.load(path)))
    np.testing.assert_array_equal(loaded.predict(X), model.labels_)
    assert loaded.init == "k-means++"  # and not centers in scaled units
    np.testing.assert_array_equal(loaded.fit(X).labels_, loaded.predict(X))
    assert not hasattr(loaded, "scale_")
