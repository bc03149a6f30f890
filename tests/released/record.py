"""Stores what a release writes, in a folder named for its version.

Run it with that release, on the oldest NumPy, which might not open a newer one's pickles.
"""

import pickle
from pathlib import Path

import numpy as np

import kmeansx
from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans

#: RandomState's numbers are the same in every NumPy.
X, NEW = np.split(np.random.RandomState(0).random_sample((100, 3)), [60])


def on_dask():
    import dask.array as da

    from kmeansx.dask import KMeans

    return KMeans(4, random_state=0).fit(da.from_array(X, chunks=20))


MODELS = {
    "kmeans": lambda: KMeans(4, random_state=0).fit(X),
    "cosine": lambda: KMeans(4, init=X[:4], metric="cosine").fit(X.astype(np.float32)),
    "minibatch": lambda: (
        MiniBatchKMeans(6, reassignment_ratio=0.9, random_state=0)
        .partial_fit(X[:40].astype(np.float32))
        .partial_fit(X[40:])
    ),
    "bisecting": lambda: BisectingKMeans(5, random_state=0).fit(X),
    "dask": on_dask,
}


def answers(model):
    """What a model says of new rows and, if it can learn on, where they take its centers."""
    found = {"labels": model.predict(NEW), "score": model.score(NEW)}
    if hasattr(model, "partial_fit"):
        found["centers"] = model.partial_fit(NEW).partial_fit(X).cluster_centers_
    return found


def record(folder):
    folder.mkdir()
    for name, fit in MODELS.items():
        model = fit()
        model.save(folder / f"{name}.npz")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        np.savez(folder / f"{name}.answers.npz", **answers(model))
    others = {
        "names": {name: getattr(kmeansx, name) for name in kmeansx.__all__},
        "choice": kmeansx.choose_k(X, range(2, 5), random_state=0),
        "step": next(kmeansx.steps(KMeans(4, init=X[:4]), X)),
        "files": kmeansx.Files(delimiter=";"),
    }
    (folder / "others.pickle").write_bytes(pickle.dumps(others))


if __name__ == "__main__":
    record(Path(__file__).with_name(kmeansx.__version__))
