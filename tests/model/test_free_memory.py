"""What is free, or installed, changes no result."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kmeansx import KMeans, _system
from kmeansx._engine.blocks.local import LocalBlocks
from kmeansx._input import budget, reading
from kmeansx._model.dataset import Dataset
from kmeansx._model.settings import Settings
from tests.engine.test_blocks import assert_same_fit
from tests.support.data import blobs
from tests.support.fitting import fit_seeded
from tests.support.memory import peak_bytes

X = blobs(3000)


@pytest.fixture(params=["memmap", "files"])
def data(request, tmp_path):
    if request.param == "memmap":
        np.save(tmp_path / "X.npy", X)
        return np.load(tmp_path / "X.npy", mmap_mode="r")
    for index, part in enumerate(np.split(X, 2)):
        np.save(tmp_path / f"{index}.npy", part)
    return tmp_path


def set_free(monkeypatch, size):
    for module in (budget, reading):
        monkeypatch.setattr(module, "free_bytes", lambda: size)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_ordinary_data_starts_as_an_array_does(monkeypatch, data, init):
    set_free(monkeypatch, 60_000)
    if isinstance(data, np.memmap):  # the iterations do keep to the free memory
        assert isinstance(Dataset(data).source(Settings()), LocalBlocks)
    model = KMeans(6, init=init, random_state=0).fit(data)
    assert_same_fit(model, KMeans(6, init=init, random_state=0).fit(X))


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("free", [60_000, 10**8])
def test_large_data_starts_as_blocks_do(monkeypatch, data, init, free):
    monkeypatch.setattr(budget, "ORDINARY", 1000)
    set_free(monkeypatch, free)
    options = {"init": init, "n_init": 1, "random_state": 0, "max_iter": 1}
    expected = KMeans(6, memory=60_000, **options).fit(X)
    assert_same_fit(KMeans(6, **options).fit(data), expected)


@pytest.mark.parametrize("init", [X[:6], "k-means||", "uniform"], ids=["array", "||", "box"])
def test_a_start_that_blocks_can_make_leaves_the_rows_in_blocks(monkeypatch, data, init):
    expected = fit_seeded(6, X, init=init)
    set_free(monkeypatch, 60_000)
    monkeypatch.setattr(LocalBlocks, "rows_to_seed", None)
    assert_same_fit(fit_seeded(6, data, init=init), expected)


@pytest.fixture
def plain_install(monkeypatch):
    for module in ("click", "psutil", "tqdm"):
        monkeypatch.setitem(sys.modules, module, None)


def test_a_plain_install_fits_maps_and_npy_files(plain_install, data):
    model = KMeans(6, random_state=0).fit(data)
    assert_same_fit(model, KMeans(6, random_state=0).fit(X))
    np.testing.assert_array_equal(model.predict(data), model.labels_)


def test_progress_names_its_extra(plain_install):
    with pytest.raises(ImportError, match=r"kmeansx\[progress\]"):
        fit_seeded(3, X, progress=True)


def test_the_command_names_its_extra():
    code = "import sys; sys.modules['click'] = None; from kmeansx.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("needs click: pip install 'kmeansx[command]'\n")


@pytest.mark.parametrize(
    "line, files",
    [
        ("0::/job/step", ["memory.max", "memory.current", ""]),
        ("4:memory:/job/step", ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_"]),
    ],
)
def test_the_processs_own_groups_limit_it(line, files, tmp_path, monkeypatch):
    (limit, use, prefix), top = files, tmp_path / line.split(":")[1]
    for name, most in {"job": 9000, "job/step": "max", "other": 10}.items():
        (top / name).mkdir(parents=True)
        (top / name / limit).write_text(f"{most}\n")
        (top / name / use).write_text("8000\n")
        cache = f"anon 1000\n{prefix}active_file 3000\n{prefix}inactive_file 4000\n"
        (top / name / "memory.stat").write_text(cache)
    (tmp_path / "own").write_text(f"9:cpu,cpuacct:/other\n{line}\n")
    monkeypatch.setattr(_system, "MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(_system, "ROOT", tmp_path)
    assert budget.free_bytes() == 8000


def test_a_small_file_reserves_little(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1.5,2\n3,4.5\n9,9\n")
    model = KMeans(2, memory="8GB")
    assert peak_bytes(lambda: model.fit(tmp_path / "t.csv").predict(tmp_path / "t.csv")) < 1e8


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_memory_holds_for_frames(Frame):
    values = (blobs(100_000, 24) * 100).astype(np.int32)
    frame = Frame({f"x{j}": column for j, column in enumerate(values.T)})
    model = KMeans(6, max_iter=3, random_state=0, memory="6MB")
    assert peak_bytes(lambda: model.fit(frame).predict(frame)) < 6e6
    expected = KMeans(6, max_iter=3, random_state=0, memory="6MB").fit(values)
    assert_same_fit(model, expected)
    np.testing.assert_array_equal(model.nearest(frame, 2)[1], expected.nearest(values, 2)[1])


def test_sparse_frames_and_vectors_are_taken_whole():
    for frame in pd.DataFrame(X).astype(pd.SparseDtype(float, 0)), pd.DataFrame({"v": list(X)}):
        model = KMeans(3, init=X[:3], memory=10_000 if frame.shape[1] > 1 else None).fit(frame)
        labels = model.set_params(memory=10_000).nearest(frame)[1].ravel()
        np.testing.assert_array_equal(labels, KMeans(3, init=X[:3]).fit(X).labels_)
