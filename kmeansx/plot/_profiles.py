"""Clusters against columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from kmeansx._analysis.clustering import Clustering, clustered_columns
from kmeansx._drawing import profiles as table
from kmeansx._drawing.style import axes_or_new
from kmeansx._input.arrays import to_weights
from kmeansx._typing import Data, Indices
from kmeansx.plot._columns import locate

if TYPE_CHECKING:
    from kmeansx._analysis.profile import Profile

#: More columns than this leave no room for their names.
MAX_COLUMNS = 16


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
    from kmeansx._analysis.measures import Table  # pandas is optional
    from kmeansx._analysis.profile import Profile

    clustering = Clustering.of(model, X, feature_names)
    labels, k = clustering.labels, len(clustering.model.centers)
    measured = Table.of(X, clustered_columns(model, X, feature_names)).measured(clustering)
    profile = Profile.of(measured, labels, k, to_weights(sample_weight, len(labels)))
    return draw_profile(profile, None if columns is None else places_of(columns, profile), ax)


def places_of(columns: Sequence[Any], profile: Profile) -> Indices:
    """Of their measures, with the commonest values of a category."""
    owners = [measure.column for measure in profile.measures]
    names = list(dict.fromkeys(owners))
    wanted = (names[place] for place in locate(columns, names))
    return np.concatenate(
        [np.flatnonzero([owner == name for owner in owners])[:MAX_COLUMNS] for name in wanted]
    )


def draw_profile(profile: Profile, places: Indices | None, ax: Axes | None) -> Axes:
    shown = profile.telling(MAX_COLUMNS) if places is None else places
    ax = axes_or_new(ax, table.figure_size(len(profile.sizes), len(shown)))

    def text(cluster: int, column: int) -> str:
        return profile.text(shown[column], profile.means[cluster, shown[column]])

    titles = [profile.measures[place].title for place in shown]
    return table.draw(ax, profile.scores[:, shown], titles, profile.sizes, text)
