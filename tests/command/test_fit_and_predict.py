"""The kmeansx command."""

import importlib.util
import json
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeansx
from kmeansx._command import inputs
from kmeansx._files import table
from tests.command.common import CUSTOMERS, EXAMPLE, NUMBERS, names_here, run, start, summary
from tests.support.data import blobs, rng


def test_fit_is_the_library_fit():
    result = run("fit in.csv -k 3 --labels l.npy --centers c.csv --model m.npz")
    expected = kmeansx.KMeans(3, random_state=0).fit(NUMBERS)
    np.testing.assert_array_equal(np.load("l.npy"), expected.labels_, strict=True)
    centers = pd.read_csv("c.csv", engine="pyarrow")
    np.testing.assert_array_equal(centers[NUMBERS.columns], expected.cluster_centers_)
    np.testing.assert_array_equal(kmeansx.load("m.npz").predict(NUMBERS), expected.labels_)
    assert "age, income, visits, basket" in result.stdout
    assert "customer (text), city (text)" in result.stdout
    assert f"{expected.inertia_:.8g}" in result.stdout and not result.stderr
    assert names_here() == ["c.csv", "in.csv", "l.npy", "m.npz"]


def test_the_model_keeps_names_and_scaling():
    CUSTOMERS.assign(same=0.1).to_csv("in.csv", index=False)
    found = summary("fit in.csv -k 3 --scale --exclude age --model m.npz --labels l.csv")
    used = NUMBERS.drop(columns="age")
    expected = kmeansx.KMeans(3, random_state=0).fit((used - used.mean()) / used.std(ddof=0))
    assert found["inertia"] == pytest.approx(expected.inertia_)
    means = used.assign(same=0.1).groupby(expected.labels_).mean()
    np.testing.assert_allclose(found["centers"], means)

    CUSTOMERS.assign(same=0.1, extra=1).iloc[:, ::-1].to_parquet("new.parquet")
    run("predict m.npz new.parquet --labels p.parquet --id customer")
    labels = CUSTOMERS[["customer"]].assign(label=expected.labels_)
    pd.testing.assert_frame_equal(pd.read_parquet("p.parquet"), labels)
    model = kmeansx.load("m.npz")
    np.testing.assert_array_equal(model.predict(used.assign(same=0.1)), labels.label)
    assert not hasattr(model.fit(NUMBERS), "scale_")


@pytest.mark.parametrize("init", ["m.npz", "c.npy", "c.csv", "c.parquet"])
def test_going_on_from_centers(init):
    options = "in.csv --scale --columns income,age --tol 0"
    whole = summary(f"fit {options} -k 9")
    flag = "--model" if init == "m.npz" else "--centers"
    run(f"fit {options} -k 9 --max-iter 1 {flag} {init}")
    rest = summary(f"fit {options} --init {init}")
    assert rest["centers"] == whole["centers"] and rest["iterations"] == whole["iterations"] - 1


def test_bad_rows_and_ids_beyond_the_budget(monkeypatch):
    monkeypatch.setattr(table, "BATCH_BYTES", 3000)
    frame = pd.DataFrame(blobs(4000, 2), columns=["x", "y"])
    frame["id"] = [f"{i:05}" for i in range(4000)]
    frame.loc[[3, *range(1500, 1800), 3999], "y"] = np.nan
    frame.to_csv("in.csv", index=False)
    assert "row 4 (line 5), column 'y'" in run("fit in.csv -k 6 --exclude id", 1).stderr

    line = "fit in.csv -k 6 --init 'k-means||' --scale --skip-bad --id id --model m.npz"
    assert summary(f"{line} --labels whole.parquet")["skipped"] == 302
    monkeypatch.setattr(inputs, "MIN_BUDGET", 50_000)
    assert "--memory is too low" in run(f"{line} --labels blocks.parquet --memory 1MB").stderr
    run("predict m.npz in.csv --skip-bad --id id --labels again.parquet")
    whole = pd.read_parquet("whole.parquet")
    assert whole.id.equals(frame.id) and (whole.label == -1).equals(frame.y.isna())
    for name in ("blocks.parquet", "again.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(name), whole)


def test_text_in_a_csv_output_is_no_formula():
    Path("in.csv").write_text("id,=x\n=1+1,1\n-5,2\n@a,3\n")
    run("fit in.csv -k 1 --id id --labels l.csv --centers c.csv")
    assert pd.read_csv("l.csv").id.tolist() == ["'=1+1", "-5", "'@a"]
    assert Path("c.csv").read_text() == "'=x\n2.0\n"


def test_identifiers_are_left_out_and_named():
    NUMBERS.rename_axis("id").to_csv("in.csv")
    assert "Left out:   id (identifier)" in run("fit in.csv -k 2").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit gone.csv -k 2", "gone.csv: No such file"),
        ("fit in.csv -k 121", "too few for 121 clusters"),
        ("fit in.csv -k 2 --columns incme", "Did you mean 'income'"),
        ("fit in.csv -k 2 --exclude nope", "no column 'nope'"),
        ("fit in.csv -k 2 --columns city", "column 'city': '[A-Za-z]+' is not a number"),
        ("fit in.csv -k 2 --columns city --skip-bad", "no row in which every column"),
        ("fit in.csv -k 2 --labels ./in.csv", "would overwrite an input"),
        ("fit in.csv -k 2 --labels link.csv", "would overwrite an input"),
        ("fit in.csv -k 2 --labels a.csv --centers a.csv", "both name a.csv"),
        ("fit in.csv -k 999 --labels no/l.csv", "cannot be written"),
        ("fit in.csv -k 2 --labels l.txt", "must end in"),
        ("fit in.csv -k 2 --labels l.npy --id city", "--id needs a table"),
        ("fit in.csv -k 2 --memory lots", "--memory must be a size"),
        ("fit in.csv -k 2 --init best", "--init must be a file or one of"),
        ("fit in.csv -k 2 --init in.csv", "has 120 centers"),
        ("fit in.csv -k 2 --encoding klingon", "no encoding"),
        ("predict in.csv in.csv --labels l.csv", "not a kmeansx model"),
    ],
)
def test_errors_are_messages_and_write_nothing(line, message):
    Path("link.csv").symlink_to("in.csv")
    result = run(line, 1)
    assert re.search(message, result.stderr) and not result.stdout
    assert names_here() == ["in.csv", "link.csv"]
    assert Path("in.csv").read_bytes() == EXAMPLE.read_bytes()


def test_a_late_fault_leaves_the_old_output(monkeypatch):
    monkeypatch.setattr(table, "BATCH_BYTES", 1000)
    run("fit in.csv -k 2 --model m.npz --labels l.csv")
    before = Path("l.csv").read_bytes()
    Path("in.csv").write_text(EXAMPLE.read_text() + "C,Oslo,1,1.7O,1,1\n")
    assert "row 121" in run("predict m.npz in.csv --labels l.csv", 1).stderr
    assert Path("l.csv").read_bytes() == before and len(names_here()) == 3


def test_a_missing_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "pip install 'kmeansx[tables]'" in run("fit in.csv -k 2", 1).stderr


def test_help_imports_nothing_heavy():
    head = "import sys; sys.modules.update(numpy=None, sklearn=None, pyarrow=None)"
    out, err = start("fit --help", head).communicate(timeout=60)
    assert "--memory" in out and not err


@pytest.mark.parametrize(
    ("options", "place"),
    [("--labels l.parquet", "l.parquet"), ("--memory 1MB --scratch .", "scratch folder")],
)
def test_no_room_on_disk(options, place):
    np.save("in.npy", blobs(300_000, 2).astype(np.int32))
    head = """import resource, kmeansx._command.inputs as inputs
inputs.MIN_BUDGET = 100_000; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"""
    process = start(f"fit in.npy -k 8 --max-iter 1 {options}", head)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 1 and place in err and "File too large" in err
    assert "Traceback" not in err and names_here() == ["in.csv", "in.npy"]


def test_ctrl_c_saves_the_centers_so_far():
    np.save("in.npy", rng(0).random((300_000, 16), np.float32))
    head = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    line = "fit in.npy -k 200 --init random --tol 0 --max-iter 9999 --model m.npz --progress"
    with start(line, head) as process:
        while "rows moved" not in (seen := process.stderr.readline()):
            assert seen
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert process.returncode == 130 and "--init m.interrupted.npz" in err
    assert "Traceback" not in err and not Path("m.npz").exists()
    assert len(summary("fit in.npy --init m.interrupted.npz --max-iter 1")["sizes"]) == 200


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_resident_memory_keeps_to_the_budget():
    """320 MB of rows; the fit adds less than its budget of 64 MB and the readers' share."""
    np.save("in.npy", np.tile(blobs(10_000, 40, dtype="f4"), (200, 1)))
    head = """import atexit, sys, kmeansx._command.fit
def size(name): return int(open("/proc/self/status").read().split(name)[1].split()[0])
before = size("VmRSS:"); atexit.register(lambda: print(size("VmHWM:") - before))"""
    line = "fit in.npy -k 6 --max-iter 2 --memory 1MB --labels l.npy --json"
    found, growth = start(line, head).communicate(timeout=120)[0].splitlines()
    Path("in.npy").unlink()
    assert json.loads(found)["rows"] == 2_000_000 and int(growth) < 164_000


def test_a_fit_waits_for_neither_scikit_learn_nor_scipy():
    np.save("in.npy", blobs())
    for data in ("in.csv", "in.npy"):
        process = start(
            f"fit {data} -k 3 --labels l.csv",
            "import sys; sys.modules.update(sklearn=None, scipy=None)",
        )
        assert process.communicate(timeout=60)[1] == "" and process.returncode == 0


@pytest.mark.parametrize(("flag", "algorithm"), [("", "lloyd"), ("--algorithm fast", "fast")])
def test_algorithm(flag, algorithm):
    assert summary(f"fit in.csv -k 3 --model m.npz {flag}")["algorithm"] == algorithm
    expected = kmeansx.KMeans(3, algorithm=algorithm, random_state=0).fit(NUMBERS)
    model = kmeansx.load("m.npz")
    assert model.algorithm == algorithm
    np.testing.assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
