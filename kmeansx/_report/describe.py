"""`describe`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs
from kmeansx._environment import default_environment
from kmeansx._estimators.foreign import split_pipeline
from kmeansx._input.arrays import to_weights
from kmeansx._public import public
from kmeansx._report.description import Description
from kmeansx._typing import Data, Doubles
from kmeansx._warnings import warn

#: Rows are in other units if they are this many times as far from the centers as expected.
TOO_FAR = 5
OTHER_UNITS = (
    "X lies far from all centers, as if the model was fitted to scaled rows. If so, pass the "
    "steps together, as in make_pipeline(scaler, model)."
)


@public
@default_environment
def describe(
    model: Any,
    X: Data,
    *,
    sample_weight: ArrayLike | None = None,
    feature_names: Sequence[str] | None = None,
) -> Description:
    """Say what each cluster is, in the units of X. Needs ``kmeansx[report]``.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means model, ours or scikit-learn's, or a pipeline that ends in one.
    X : pandas or polars frame, array-like or sparse matrix
        The rows, as the model or pipeline takes them. A frame may have more columns, which
        are described too.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts in the means, spreads and shares; by default once.
    feature_names : list of str, default=None
        Names for the columns that the model takes, if it knows none.

    Returns
    -------
    Description
        Print it, show it in a notebook, or call its ``to_html`` for a page.

    Examples
    --------
    >>> import pandas as pd
    >>> from kmeansx import KMeans, describe
    >>> X = pd.DataFrame({"age": [20, 24, 60, 70], "plan": ["free", "free", "paid", "paid"]})
    >>> model = KMeans(2).fit(X[["age"]]).reorder("age")
    >>> print(describe(model, X))
    2 clusters of 4 rows
    cluster  rows  share  what sets it apart (and overall)
          0     2  50.0%  plan = free 100% (50%), age 22 (44)
          1     2  50.0%  plan = paid 100% (50%), age 65 (44)
    """
    from kmeansx._analysis.measures import Columns  # pandas is optional
    from kmeansx._report.findings import find

    inputs = Inputs.of(model, X, feature_names)
    clustering, table = Clustering.of(model, inputs), Columns.of(X, inputs.clustered)
    weights, distances = (
        to_weights(sample_weight, len(clustering.labels)),
        clustering.distances(),
    )
    notes = [] if weights is None else ["Means, spreads and shares are weighted."]
    if is_far(clustering, distances, split_pipeline(model)[1]):
        warn(OTHER_UNITS)
        notes.append(OTHER_UNITS)
    return find(clustering, table, distances, weights, notes)


def is_far(clustering: Clustering, distances: Doubles, estimator: Any) -> bool:
    """Whether most rows are much farther off than those of the fit, and than the centers."""
    centers, fitted = clustering.model.centers, getattr(estimator, "labels_", None)
    radius = np.linalg.norm(centers - centers.mean(axis=0), axis=1).max()
    if not (radius and isinstance(fitted, np.ndarray)):
        return False
    usual = max(radius, (estimator.inertia_ / len(fitted)) ** 0.5)
    return bool(np.median(distances) > TOO_FAR * usual)
