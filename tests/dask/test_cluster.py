"""Fits on a real cluster, and on Dask's other schedulers."""

import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import distributed
import numpy as np
import psutil
import pytest
from dask.base import tokenize

import kmeansx
from kmeansx.dask import KMeans, _pieces, _source
from kmeansx.dask._inputs import open_source
from tests.dask.common import (
    PATIENCE,
    assert_fits_as_local,
    assert_same_fit,
    lazy_frame,
)
from tests.support.data import blobs, rng

X = blobs(3000, 30)


def noise(n, blocks):
    """Made on the workers. It takes hundreds of iterations to settle."""
    return da.random.default_rng(0).random((n, 16), chunks=(n // blocks, -1))


def after_each_step(monkeypatch, action):
    assign = _source.DaskRun.assign

    def watched(run, centers):
        n_changed = assign(run, centers)
        action(run)
        return n_changed

    monkeypatch.setattr(_source.DaskRun, "assign", watched)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        gc.collect()  # an error's traceback holds futures
        time.sleep(0.05)


def test_weights_cosine_and_restarts(client):
    weights = rng(0).random(len(X))
    pair = da.from_array(weights, 700), weights
    assert_fits_as_local(lazy_frame(X, 3), X, 20, pair, metric="cosine", n_init=2, max_iter=3)


def test_weights_from_a_column(client):
    """Their chunks have unknown sizes, so the fit persists them, and must hold on to them."""
    table = lazy_frame(X, 3)
    pair = table["x0"].abs(), abs(X[:, 0])
    assert_fits_as_local(table, X, weights=pair, init=X[:6], max_iter=1)


def test_empty_clusters_with_centers_that_are_sent_once(client, monkeypatch):
    monkeypatch.setattr(_pieces, "MAX_REPEATED_BYTES", 0)
    assert_fits_as_local(da.from_array(X, (300, 20)), X, init=X[[0] * 6], max_iter=3)


def test_nan_in_one_block(client):
    rows = da.concatenate([da.from_array(X, 1000), da.full((1, 30), np.nan)])
    tasks = client.cluster.scheduler.tasks
    earlier = set(tasks)
    with pytest.raises(ValueError, match="Input X contains NaN"):
        KMeans().fit(rows)
    wait_until(lambda: set(tasks) <= earlier)


def through_pickles(graph, keys, **_):
    """As when every value goes to another process."""
    return pickle.loads(pickle.dumps(dask.get(pickle.loads(pickle.dumps(graph)), keys)))


def test_same_bits_for_any_workers(client):
    def fit():
        model = KMeans(20, max_iter=3, random_state=0).fit(da.from_array(X, (700, -1)))
        return model.cluster_centers_.tobytes(), model.inertia_, bytes(model.labels_.compute())

    expected = fit()
    with dask.annotate(workers=list(client.nthreads())[:1]):
        assert fit() == expected
    with ThreadPoolExecutor(5) as pool:
        for scheduler in "synchronous", "threads", pool, through_pickles:
            with dask.config.set(scheduler=scheduler):
                assert fit() == expected


def threads_of_task(block, state):
    return {kmeansx.config()["threads"]}


def test_a_task_takes_one_thread(client):
    assert client.submit(threads_of_task, None, None).result() == {3}
    source = open_source(noise(100, 4), None, False)
    assert source.fold(threads_of_task, set.union) == {1}
    assert client.submit(threads_of_task, None, None, pure=False).result() == {3}


def test_local_threads_are_left_as_they_were():
    before = kmeansx.config()["threads"]
    for scheduler in "threads", "synchronous":
        with dask.config.set(scheduler=scheduler):
            assert open_source(noise(100, 4), None, False).fold(threads_of_task, set.union) == {
                1
            }
        assert kmeansx.config()["threads"] == before


def test_rows_stay_on_the_workers(client):
    def sent():
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(totals.values())

    rows, before = noise(400_000, 2), sent()
    KMeans(8, max_iter=5, random_state=0).fit(rows)
    assert 0 < sent() - before < rows.nbytes / 200  # less than the labels alone


def resident_bytes():
    return psutil.Process().memory_info().rss


def test_memory_does_not_grow(client, monkeypatch):
    resident, tasks, scheduler = [], [], client.cluster.scheduler
    earlier = set(scheduler.tasks)

    def measure(run):
        resident.append(sum(client.run(resident_bytes).values()))
        tasks.append(len(set(scheduler.tasks) - earlier))

    monkeypatch.setattr(_source, "MAX_CHAIN", 8)
    after_each_step(monkeypatch, measure)
    rows = noise(200_000, 2)
    model = KMeans(40, init=rng(0).random((40, 16)), tol=0, max_iter=32).fit(rows)
    assert model.n_iter_ == 32
    assert min(resident[24:]) - max(resident[4:8]) < 8 * len(rows)  # two sets of labels
    assert min(tasks[24:]) <= max(tasks[:8])
    wait_until(lambda: set(scheduler.tasks) <= earlier)  # though the model lives on


def test_a_step_is_released_during_the_next(client, monkeypatch):
    """A release between two steps would make the second wait for the next batch."""
    events, submit, release = [], _pieces.submit, distributed.Future.release
    run = open_source(noise(100, 2), None, False).start(3)
    run.assign(rng(0).random((3, 16)))
    keys = {future.key for future in run.states.handles}

    def watched(future):
        if future.key in keys:
            keys.remove(future.key)
            events.append("release")
        release(future)

    def gathering(futures):
        events.append("gather")
        return client.gather(futures)

    def submitting(graph, wanted):
        events.append("submit")
        return submit(graph, wanted)[0], gathering

    assert len(keys) == 4 and keys <= set(client.futures)  # two states, and their sums
    monkeypatch.setattr(distributed.Future, "release", watched)
    monkeypatch.setattr(_pieces, "submit", submitting)
    run.assign(rng(1).random((3, 16)))
    assert events == ["submit", *["release"] * 4, "gather"]


def test_dask_names_a_box_without_reading_it(monkeypatch):
    monkeypatch.setattr(_pieces.Box, "_split", lambda _: pytest.fail("it was pickled"))
    box, other = _pieces.Box(X), _pieces.Box(X + 1)
    assert tokenize(box) == tokenize(box) != tokenize(other)


def test_a_step_that_runs_twice_gives_the_same_result():
    """As after a loss, though the first run took the bounds of the state before."""

    def twice(graph, keys, **_):
        dask.get(graph, keys)
        return dask.get(graph, keys)

    with dask.config.set(scheduler=twice):
        assert_fits_as_local(da.from_array(X, (1000, -1)), X, 40)


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    rows, options = noise(20_000, 4), {"max_iter": 8, "tol": 0, "random_state": 0}
    expected = KMeans(30, **options).fit(rows)
    nannies = {nanny.worker_address: nanny for nanny in client.cluster.workers.values()}
    killed = []

    def kill_a_holder(run):
        if run.n_steps == 4:
            [holder, *_] = client.who_has(list(run.states.graph.values()))[run.states.keys[0]]
            killed.append(psutil.Process(nannies[holder].pid))
            killed[0].kill()

    after_each_step(monkeypatch, kill_a_holder)
    model = KMeans(30, **options).fit(rows)
    assert_same_fit(model, expected)
    assert model.inertia_ == expected.inertia_
    wait_until(lambda: not killed[0].is_running())  # a zombie, until its nanny notices
    client.wait_for_workers(2, timeout=PATIENCE)


def test_a_step_takes_two_tasks_a_thread_however_many_blocks(client):
    source = open_source(da.from_array(X, (40, -1)), None, False)
    run = source.start(5)
    run.assign(X[:5].astype(float))
    assert len(source.places) == 2 and len(run.states.handles) == 4
    np.testing.assert_array_equal(run.labels, kmeansx.KMeans.from_centers(X[:5]).predict(X))
