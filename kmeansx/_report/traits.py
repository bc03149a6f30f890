"""What sets each cluster apart, and how that is put into words."""

from typing import NamedTuple

import numpy as np

from kmeansx._analysis.measures import OTHER
from kmeansx._analysis.profile import Profile

#: A cluster has at most this many traits, each this many standard deviations from the mean.
MAX_TRAITS, LEAST_SCORE = 5, 0.2


class Trait(NamedTuple):
    title: str
    mean: str
    overall: str
    score: float

    def __str__(self) -> str:
        return f"{self.title} {self.mean} ({self.overall})"


def find_traits(profile: Profile, n_clusters: int | None = None) -> list[list[int]]:
    """For each cluster its most unusual measures. A category gives its likeliest value only."""
    measures, scores = profile.measures, np.nan_to_num(profile.scores[:n_clusters])
    is_number = np.array([measure.level is None for measure in measures], bool)
    strengths = np.where(is_number, np.abs(scores), scores)
    strengths[:, [measure.level == OTHER for measure in measures]] = 0
    traits = []
    for own in strengths:
        strong, found = np.flatnonzero(own >= LEAST_SCORE), dict[object, int]()
        for place in strong[np.argsort(-own[strong], kind="stable")].tolist():
            found.setdefault(measures[place].column, place)
            if len(found) == MAX_TRAITS:
                break
        traits.append(list(found.values()))
    return traits


def worded_traits(profile: Profile, n_clusters: int) -> list[list[Trait]]:
    """Of the first clusters."""
    scores = profile.scores

    def worded(cluster: int, place: int) -> Trait:
        both = profile.means[cluster, place], profile.overall[place]
        mean, overall = (profile.text(place, value) for value in both)
        return Trait(profile.measures[place].title, mean, overall, scores[cluster, place])

    found = find_traits(profile, n_clusters)
    return [[worded(c, place) for place in own] for c, own in enumerate(found)]
