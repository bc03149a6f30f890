"""Clusters against columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.inputs import Inputs
from kmeansx._drawing import profiles as table
from kmeansx._drawing.style import axes_or_new
from kmeansx._input.arrays import to_weights
from kmeansx._typing import Data, Indices
from kmeansx.plot._columns import locate

if TYPE_CHECKING:
    from kmeansx._analysis.profile import Profile

#: More columns than this leave no room for their names.
MAX_DRAWN = 16


def profiles(
    model: Any,
    X: Data,
    *,
    columns: Sequence[Any] | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
) -> Axes:
    """Draw each cluster's mean of each column, in red above the overall mean and blue below.

    Text and category columns show the shares of their values. Needs ``kmeansx[report]``.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted k-means model, ours or scikit-learn's, or a pipeline that ends in one.
    X : frame, array-like or sparse matrix
        The rows. A frame may have columns that were not clustered.
    columns : list, default=None
        The columns of X to draw; by default the 16 in which the clusters differ most.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts in the means; by default once.
    ax : Axes, default=None
        Where to draw; by default on a new figure.
    feature_names : list of str, default=None
        Names for the columns that the model takes, if it knows none.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kmeansx import KMeans, plot
    >>> X = load_iris(as_frame=True).data
    >>> plot.profiles(KMeans(3, random_state=0).fit(X), X).get_ylabel()
    'cluster (rows)'
    """
    from kmeansx._analysis.measures import Columns  # pandas is optional
    from kmeansx._analysis.profile import Profile

    inputs = Inputs.of(model, X, feature_names)
    clustering, own = Clustering.of(model, inputs), Columns.of(X, inputs.clustered)
    labels, k = clustering.labels, len(clustering.model.centers)
    weights = to_weights(sample_weight, len(labels))
    profile = Profile.of(own.measured(clustering), labels, k, weights)
    if columns is None:
        return draw_profile(profile, None, ax)
    places = [places_of(own.names[j], profile) for j in locate(columns, list(own.names))]
    return draw_profile(profile, np.concatenate(places), ax)


def places_of(name: Any, profile: Profile) -> Indices:
    """Of a column's measures; for a category, of its first values."""
    places = np.flatnonzero([measure.column == name for measure in profile.measures])
    if not len(places):
        raise ValueError(
            f"Column {name!r} has no mean to draw: its values only tell rows apart."
        )
    return places[:MAX_DRAWN]


def draw_profile(profile: Profile, places: Indices | None, ax: Axes | None) -> Axes:
    shown = profile.telling(MAX_DRAWN) if places is None else places
    ax = axes_or_new(ax, table.figure_size(len(profile.sizes), len(shown)))

    def text(cluster: int, column: int) -> str:
        return profile.text(shown[column], profile.means[cluster, shown[column]])

    titles = [profile.measures[place].title for place in shown]
    return table.draw(ax, profile.scores[:, shown], titles, profile.sizes, text)
