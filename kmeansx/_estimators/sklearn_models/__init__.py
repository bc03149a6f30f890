"""Fitted models to and from scikit-learn's classes, whose private attributes hold their state.

Its classes are imported from the modules that define them, which `kmeansx.patch` leaves alone.
"""

from sklearn.cluster._bisect_k_means import BisectingKMeans
from sklearn.cluster._kmeans import KMeans, MiniBatchKMeans

THEIRS = {kind.__name__: kind for kind in (KMeans, MiniBatchKMeans, BisectingKMeans)}
#: What a mini-batch model goes on from: our names, and theirs.
PROGRESS = {
    "_counts": "_counts",
    "_batch_size": "_batch_size",
    "_rows_seen": "_n_since_last_reassign",
    "_stream": "_random_state",
    "n_steps_": "n_steps_",
}
#: The other attributes that both have.
SHARED = "labels_", "inertia_", "n_iter_"
#: Where `set_output` and the `set_*_request` methods keep what they are told.
REQUESTS = "_sklearn_output_config", "_metadata_request"
