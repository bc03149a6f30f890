"""Small, seeded data sets."""

import numpy as np

SEED = 0


def rng(seed):
    return np.random.default_rng(seed)


def blobs(n=1500, d=4, k=6, spread=3.0, seed=SEED, dtype="float64"):
    """Unit-variance groups; row i belongs to group i % k."""
    r = rng(seed)
    middles = spread * r.normal(size=(k, d))
    return (middles[np.arange(n) % k] + r.normal(size=(n, d))).astype(dtype)


def distinct_rows(X, k):
    """The first k different rows of X, as a start that leaves no cluster empty."""
    head = X[: 20 * k + 100]
    first = np.sort(np.unique(head, axis=0, return_index=True)[1])
    assert len(first) >= k
    return head[first[:k]]
