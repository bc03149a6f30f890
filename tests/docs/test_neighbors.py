"""Converted models in ONNX, ours in skops, and faiss as an oracle."""

import numpy as np
import pytest

from kmeansx import KMeans, MiniBatchKMeans
from tests.estimators.common import each_estimator
from tests.support.data import blobs, rng


def run_exported(model, X):
    onnxruntime, skl2onnx = map(pytest.importorskip, ["onnxruntime", "skl2onnx"])
    exported = skl2onnx.to_onnx(model.to_sklearn(), X[:1]).SerializeToString()
    session = onnxruntime.InferenceSession(exported, providers=["CPUExecutionProvider"])
    return session.run(None, {"X": X})


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("is_scaled", [False, True])
def test_the_exported_model_answers_as_ours_does(is_scaled, metric, dtype):
    X = (blobs(300, 4) * [1, 5, 0.1, 2] + 3).astype(dtype)
    offset, scale = (X.mean(0, float), X.std(0, float)) if is_scaled else (0, 1)
    model = KMeans(5, metric=metric, random_state=0).fit((X - offset) / scale)
    model.cluster_centers_[0] *= 1.5
    if is_scaled:
        model.offset_, model.scale_ = offset, scale
    labels, distances = run_exported(model, X)
    np.testing.assert_array_equal(labels, model.predict(X))
    # The graph subtracts squared norms in float32.
    np.testing.assert_allclose(distances, model.transform(X), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("Estimator", [KMeans, MiniBatchKMeans])
@pytest.mark.parametrize(
    "X",
    [
        rng(0).integers(1, 600, (300, 3)),
        rng(0).normal([40.75, -73.98], 0.02, (300, 2)).astype("f4"),
    ],
    ids=["integers", "far from 0"],
)
@pytest.mark.parametrize("is_scaled", [False, True])
def test_the_exported_model_keeps_its_digits(Estimator, X, is_scaled):
    offset, scale = (X.mean(0, float), X.std(0, float)) if is_scaled else (0, 1)
    model = Estimator(5, random_state=0).fit((X - offset) / scale)
    if is_scaled:
        model.offset_, model.scale_ = offset, scale
    labels = run_exported(model, X)[0]
    if is_scaled and X.dtype == np.float32:
        # The graph rounds the offset to float32, which moves a row by half its last digit.
        slack = 2 * np.linalg.norm(np.spacing(X[0]) / 2 / scale)
        distances = model.transform(X)
        assert (distances[np.arange(len(X)), labels] <= distances.min(axis=1) + slack).all()
    else:
        np.testing.assert_array_equal(labels, model.predict(X))


@each_estimator
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_skops_trusts_the_public_name(Estimator, metric):
    io, X = pytest.importorskip("skops.io"), blobs(300, 4)
    model = Estimator(4, metric=metric, random_state=0).fit(X).reorder("size")
    stored, name = io.dumps(model), f"kmeansx.{Estimator.__name__}"
    assert io.get_untrusted_types(data=stored) == [name]
    np.testing.assert_array_equal(io.loads(stored, [name]).predict(X), model.labels_)


@pytest.mark.parametrize("seed", range(5))
def test_refining_reaches_the_optimum_that_faiss_proves(seed):
    optimal_kmeans = pytest.importorskip("faiss.contrib.optimal_kmeans").optimal_kmeans
    X = rng(seed).normal(size=(14, 3)).astype(np.float32)
    model = KMeans(4, refine=True, random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(optimal_kmeans(X, 4)[0], rel=1e-5)
