"""Every estimator gives the same bits for any thread count and instruction set."""

import numpy as np
from scipy import sparse

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, _core, kmeans_plusplus
from tests.estimators.common import model_bytes
from tests.support.data import blobs, rng
from tests.support.processes import run_child


def all_results():
    """Yields bytes. The inputs are large enough for threads, and for each screen."""
    thin = blobs(4000, 200) * (rng(0).random((4000, 200)) < 0.1)
    for X, weights in [
        (blobs(9000, 3), None),
        (blobs(6000, 13, dtype="float32"), rng(1).random(6000)),
        (blobs(4000, 70), None),
        (sparse.csr_array(thin), rng(2).random(4000)),
    ]:
        options = {"n_clusters": 20, "max_iter": 4, "random_state": 0}
        for model in (
            KMeans(**options).fit(X, None, weights),
            KMeans(**options, init="uniform", n_init=2).fit(X, None, weights),
            BisectingKMeans(**options).fit(X, None, weights),
            MiniBatchKMeans(**options, batch_size=3000).fit(X, None, weights).partial_fit(X),
            BisectingKMeans(**options, metric="cosine").fit(X, None, weights),
            MiniBatchKMeans(**options, metric="cosine").fit(X, None, weights).partial_fit(X),
        ):
            yield from model_bytes(model).values()
            yield model.predict(X).tobytes() + np.float64(model.score(X)).tobytes()
        yield kmeans_plusplus(X, 20, sample_weight=weights, random_state=0)[1].tobytes()


def test_threads_and_instruction_sets_change_no_bit():
    """In a child, since only OMP_NUM_THREADS allows more threads than cores."""
    code = """
        from threadpoolctl import threadpool_limits
        from kmeansx import _core
        from tests.estimators.test_same_bits import all_results

        for isa, threads in [*zip(_core.supported_isas(), (1, 2, 3, 4)), ("baseline", 5)]:
            _core.use_isa(isa)
            with threadpool_limits(threads, "openmp"):
                print(hashlib.sha256(b"".join(all_results())).hexdigest())
    """
    digests = run_child(code, threads=5)
    assert len(digests) == len(_core.supported_isas()) + 1
    assert len(set(digests)) == 1
