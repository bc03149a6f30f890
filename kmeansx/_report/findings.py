"""Works out a description's frames."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.measures import Columns, to_durations
from kmeansx._analysis.profile import Profile
from kmeansx._analysis.samples import pick_rows
from kmeansx._report.description import Description
from kmeansx._report.traits import find_traits
from kmeansx._typing import Doubles, Indices, Labels
from kmeansx._words import listed

#: Each cluster gives this many typical rows, and as many outliers.
EXAMPLE_ROWS = 5
#: The rows that are kept for the page's picture, and the most values in them.
DRAWN_ROWS, DRAWN_VALUES = 5000, 2_000_000


def find(
    clustering: Clustering,
    table: Columns,
    distances: Doubles,
    weights: Doubles | None,
    notes: Sequence[str],
    sizes: Indices | None = None,
) -> Description:
    """`sizes` are those of all rows, if these are a sample."""
    labels, k = clustering.labels, len(clustering.model.centers)
    profile = Profile.of(table.measured(clustering), labels, k, weights)
    profile = profile if sizes is None else profile._replace(sizes=sizes)
    measured = {measure.column for measure in profile.measures}
    if rest := [str(name) for name in table.names if name not in measured]:
        notes = [*notes, f"Shown only in the typical rows and outliers: {listed(rest)}."]
    clusters = pd.RangeIndex(k, name="cluster")
    means, spreads = number_frames(profile, clusters)
    order = np.lexsort((distances, labels))
    drawn = min(DRAWN_ROWS, 1 + DRAWN_VALUES * len(labels) // max(clustering.matrix.size, 1))
    return Description(
        sizes=pd.Series(profile.sizes, clusters, name="rows"),
        means=means,
        spreads=spreads,
        shares=share_frames(profile, clusters),
        traits=trait_frame(profile),
        typical=leading_rows(table, order, labels),
        outliers=leading_rows(table, order[::-1], labels),
        notes=tuple(notes),
        _profile=profile,
        _sample=clustering.subset(pick_rows(len(labels), drawn, labels)),
        _clustered=tuple(table.clustered),
    )


def number_frames(profile: Profile, clusters: Any) -> tuple[Any, Any]:
    places = [j for j, measure in enumerate(profile.measures) if measure.level is None]
    names = [profile.measures[place].column for place in places]
    means = pd.DataFrame(profile.means[:, places], clusters, names)
    spreads = pd.DataFrame(profile.spreads[:, places], clusters, names)
    for measure in (m for m in profile.measures if m.origin is not None):
        means[measure.column] = measure.in_own_units(means[measure.column].to_numpy())
        spreads[measure.column] = to_durations(spreads[measure.column].to_numpy())
    return means, spreads


def share_frames(profile: Profile, clusters: Any) -> dict[Any, Any]:
    levels = [(j, m) for j, m in enumerate(profile.measures) if m.level is not None]
    frames = {}
    for column, group in groupby(levels, lambda pair: pair[1].column):
        places, measures = zip(*group, strict=True)
        names = pd.Index(
            [measure.level for measure in measures], name=column, tupleize_cols=False
        )
        frames[column] = pd.DataFrame(profile.means[:, places], clusters, names)
    return frames


def trait_frame(profile: Profile) -> Any:
    rows, scores = [], profile.scores
    for cluster, places in enumerate(find_traits(profile)):
        for place in places:
            measure = profile.measures[place]
            both = profile.means[cluster, place], profile.overall[place]
            named = cluster, measure.column, measure.level
            rows.append((*named, *map(measure.in_own_units, both), scores[cluster, place]))
    columns = ["cluster", "column", "value", "mean", "overall", "score"]
    return pd.DataFrame(rows, columns=columns).set_index("cluster")


def leading_rows(table: Columns, order: Indices, labels: Labels) -> Any:
    """Each cluster's first in an `order` that keeps its rows together."""
    own = labels[order]
    is_leading = np.ones(len(own), bool)
    is_leading[EXAMPLE_ROWS:] = own[EXAMPLE_ROWS:] != own[:-EXAMPLE_ROWS]
    picked = order[is_leading][own[is_leading].argsort(kind="stable")]
    rows = table.rows(picked)
    index = [labels[picked], rows.index.to_flat_index()]
    return rows.set_axis(pd.MultiIndex.from_arrays(index, names=["cluster", "row"]))
