"""A description as plain text."""

from collections.abc import Sequence

from kmeansx._analysis.profile import Profile
from kmeansx._report.traits import worded_traits
from kmeansx._words import counted, printable

#: A printed description stops at this many clusters, and at this many traits of each.
BRIEF_CLUSTERS, BRIEF_TRAITS = 30, 3
TRAITS_HEADING, NO_TRAIT = "what sets it apart (and overall)", "near the overall means"


def heading(profile: Profile) -> str:
    return f"{counted(len(profile.sizes), 'cluster')} of {counted(profile.sizes.sum(), 'row')}"


def with_rest(profile: Profile, notes: Sequence[str]) -> list[str]:
    rest = len(profile.sizes) - BRIEF_CLUSTERS
    more = f"And {counted(rest, 'more cluster')}: see sizes, means and traits, or to_html()."
    return [more] * (rest > 0) + list(notes)


def brief(profile: Profile, notes: Sequence[str]) -> str:
    sizes = profile.sizes
    width = max(len("rows"), len(f"{sizes.max():,}"))
    lines = [heading(profile), f"cluster  {'rows':>{width}}  share  {TRAITS_HEADING}"]
    for cluster, traits in enumerate(worded_traits(profile, BRIEF_CLUSTERS)):
        size, words = sizes[cluster], ", ".join(map(str, traits[:BRIEF_TRAITS]))
        words = printable(words or NO_TRAIT) if size else ""
        lines.append(
            f"{cluster:7}  {size:{width},} {size / sizes.sum():6.1%}  {words}".rstrip()
        )
    return "\n".join([*lines, *map(printable, with_rest(profile, notes))])
