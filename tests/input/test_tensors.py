"""Arrays of other libraries are read as NumPy's views of them."""

import numpy as np
import pytest

from kmeansx import KMeans, MiniBatchKMeans, kmeans_plusplus
from tests.estimators.common import each_estimator, model_bytes
from tests.support.data import blobs, rng
from tests.support.marks import each
from tests.support.memory import peak_bytes

X, WEIGHTS = blobs(300, 5, dtype="f4"), rng(0).random(300, "f4")


class Tensor:
    """As torch's: its dtype is not NumPy's, and it refuses some conversions."""

    def __init__(self, values, dtype=None, requires_grad=False, device="cpu"):
        self.values, self.shape, self.ndim = values, values.shape, values.ndim
        self.dtype = f"torch.{dtype or values.dtype}"
        self.requires_grad, self.device = requires_grad, device

    def __len__(self):
        return len(self.values)

    def __array__(self, dtype=None):
        if self.device != "cpu":
            raise TypeError("can't convert to numpy. Use Tensor.cpu() first.")
        if self.requires_grad:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        if self.dtype == "torch.bfloat16":
            raise TypeError("Got unsupported ScalarType BFloat16")
        return np.asarray(self.values, dtype)

    def detach(self):
        return Tensor(self.values, self.dtype.removeprefix("torch."), device=self.device)

    def float(self):
        return Tensor(self.values.astype("f4"), None, self.requires_grad, self.device)


class Interface:
    def __init__(self, values):
        self.values, self.__array_interface__ = values, values.__array_interface__


class DLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


VIEWS = {
    "tensor": Tensor,
    "grad": lambda values: Tensor(values, requires_grad=True),
    "interface": Interface,
    "buffer": memoryview,
    "dlpack": DLPack,
}


def results(model, wrap, rows):
    rows, weights = wrap(rows), wrap(WEIGHTS)
    found = [model.fit_transform(rows, sample_weight=weights), model.predict(rows)]
    found += [model.transform(rows), *model.nearest(rows, 2), model.score(rows, None, weights)]
    if isinstance(model, MiniBatchKMeans):
        model.partial_fit(rows, sample_weight=weights)
    return model_bytes(model), [(a.dtype, a.tobytes()) for a in map(np.asarray, found)]


@each(VIEWS)
@each_estimator
@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_results_are_those_of_the_array(case, Estimator, dtype):
    model, rows = Estimator(4, random_state=0), X.astype(dtype)
    assert results(model, case, rows) == results(model, np.asarray, rows)


@each(VIEWS)
def test_beyond_the_memory_and_transposed(case):
    model, rows = KMeans(4, memory=5000, random_state=0), np.asfortranarray(X)
    assert results(model, case, rows) == results(model, np.asarray, rows)


@each(VIEWS)
def test_centers(case, tmp_path):
    model = KMeans(4, init=case(X[:4]))
    assert results(model, case, X) == results(KMeans(4, init=X[:4]), np.asarray, X)
    model.save(tmp_path / "model.npz")
    centers = KMeans.from_centers(case(X[:4])).cluster_centers_
    np.testing.assert_array_equal(centers, X[:4], strict=True)
    centers, indices = kmeans_plusplus(case(X), 4, random_state=0)
    np.testing.assert_array_equal(centers, X[indices], strict=True)


@each(VIEWS)
@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_no_copy_is_made(case, dtype):
    rows, model = blobs(4000, 128, dtype=dtype), KMeans(2, max_iter=1, random_state=0)
    for method in model.fit, model.predict, model.transform, model.nearest, model.score:
        assert peak_bytes(method, case(rows)) < peak_bytes(method, rows) + rows.nbytes / 2


def test_bfloat16_counts_as_float32():
    def bfloat16(values):
        return Tensor(values, "bfloat16", requires_grad=True)

    model = KMeans(4, init=bfloat16(X[:4]))
    assert results(model, bfloat16, X) == results(KMeans(4, init=X[:4]), np.asarray, X)


def test_what_cannot_be_read_is_named():
    far = Tensor(X, device="cuda")
    for name, call in [
        ("X", lambda: KMeans(2).fit(far)),
        ("X", lambda: KMeans(2).fit(X).predict(far)),
        ("init", lambda: KMeans(2, init=far).fit(X)),
        ("sample_weight", lambda: KMeans(2).fit(X, sample_weight=far)),
        ("centers", lambda: KMeans.from_centers(far)),
    ]:
        with pytest.raises(TypeError, match=rf"Input {name} cannot be read.*Tensor\.cpu"):
            call()


def test_shapes_are_checked_as_for_arrays():
    model = KMeans(2).fit(X)
    with pytest.raises(ValueError, match="Expected 2D array"):
        model.predict(Tensor(X[0]))
    with pytest.raises(ValueError, match="X has 2 features, but KMeans is expecting 5"):
        model.nearest(Interface(X[:, :2]))
