"""A description as HTML. The templates escape all that they are given."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kmeansx._analysis.clustering import Clustering
from kmeansx._analysis.profile import Profile
from kmeansx._extras import require
from kmeansx._report import text
from kmeansx._report.traits import worded_traits
from kmeansx._words import printable

require("jinja2", "report", "A description in HTML")

import jinja2  # noqa: E402

#: A table has at most this many columns: in a notebook, and on the page.
BRIEF_COLUMNS, MAX_COLUMNS = 12, 40
#: A page has this many clusters' sections, and this many characters of a cell.
MAX_SECTIONS, MAX_CELL = 1000, 200
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("kmeansx._report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Cell(NamedTuple):
    text: str
    spread: str
    score: float


def tables(profile: Profile, n_clusters: int, n_columns: int) -> dict[str, Any]:
    """What the overview and the table of means show."""
    places, scores = profile.telling(n_columns).tolist(), np.nan_to_num(profile.scores)

    def cell(cluster: int, place: int) -> Cell:
        measure, spread = profile.measures[place], profile.spreads[cluster, place]
        has_spread = measure.level is None and measure.origin is None and spread == spread
        spread_text = profile.text(place, spread) if has_spread else ""
        mean = profile.text(place, profile.means[cluster, place])
        return Cell(mean, spread_text, scores[cluster, place])

    clusters = range(min(n_clusters, len(profile.sizes)))
    return {
        "heading": text.heading(profile),
        "words": text,
        "sizes": profile.sizes.tolist(),
        "traits": worded_traits(profile, n_clusters),
        "titles": [printable(profile.measures[place].title, 60) for place in places],
        "n_measures": len(profile.measures),
        "overall": [profile.text(place, profile.overall[place]) for place in places],
        "means": [[cell(cluster, place) for place in places] for cluster in clusters],
    }


def brief(profile: Profile, notes: Sequence[str]) -> str:
    parts = tables(profile, text.BRIEF_CLUSTERS, BRIEF_COLUMNS)
    return TEMPLATES.get_template("brief.html").render(
        parts, notes=text.with_rest(profile, notes)
    )


def whole(
    title: str,
    profile: Profile,
    sample: Clustering,
    clustered: Sequence[Any],
    examples: tuple[Any, Any],
    notes: list[str],
) -> str:
    """`examples` are the frames of typical rows, and of outliers."""
    typical, outliers = examples
    if len(profile.sizes) > MAX_SECTIONS:
        notes.append(f"The tables end after the first {MAX_SECTIONS:,} clusters.")
    columns = shown_columns(profile, list(typical.columns))
    return TEMPLATES.get_template("page.html").render(
        tables(profile, MAX_SECTIONS, MAX_COLUMNS),
        title=title,
        notes=notes,
        clustered=[printable(name, 60) for name in clustered],
        pictures=pictures(profile, sample),
        columns=[printable(name, 60) for name in columns],
        typical=rows_by_cluster(typical[columns]),
        outliers=rows_by_cluster(outliers[columns]),
    )


def shown_columns(profile: Profile, columns: list[Any]) -> list[Any]:
    """Of a wide table: those that tell the clusters apart, and those without a mean."""
    if len(columns) <= MAX_COLUMNS:
        return columns
    measured = {measure.column for measure in profile.measures}
    kept = {profile.measures[place].column for place in profile.telling(MAX_COLUMNS // 2)}
    return [name for name in columns if name in kept or name not in measured][:MAX_COLUMNS]


def rows_by_cluster(frame: Any) -> dict[int, list[list[str]]]:
    def shown(value: Any, is_missing: bool) -> str:
        if isinstance(value, float | np.floating) and not is_missing:
            return f"{value:.0f}" if 1e6 <= abs(float(value)) < 1e16 else f"{value:.7g}"
        return "" if is_missing else printable(value, MAX_CELL).removesuffix(" 00:00:00")

    rows: dict[int, list[list[str]]] = {}
    for ((cluster, name), *cells), gaps in zip(
        frame.itertuples(name=None), frame.isna().values, strict=True
    ):
        if cluster < MAX_SECTIONS:
            own = [printable(name, MAX_CELL), *map(shown, cells, gaps, strict=True)]
            rows.setdefault(cluster, []).append(own)
    return rows


def pictures(profile: Profile, sample: Clustering) -> dict[str, str]:
    """As SVG with its text left to the browser, which has the fonts for any name."""
    require("matplotlib", "report", "A page of clusters")
    import matplotlib.style
    from matplotlib.figure import Figure  # unlike pyplot, it never looks for a display

    from kmeansx._drawing.profiles import figure_size
    from kmeansx.plot._clusters import draw_sample
    from kmeansx.plot._profiles import MAX_DRAWN, draw_profile

    addresses = {}
    settings = {"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        size = figure_size(len(profile.sizes), min(len(profile.measures), MAX_DRAWN))
        axes = {
            "profiles": Figure(size, layout="constrained").subplots(),
            "rows": Figure((8, 5.5), layout="constrained").subplots(),
        }
        draw_profile(profile, None, axes["profiles"])
        draw_sample(sample, profile.sizes, axes["rows"])
        for collection in axes["rows"].collections[:-1]:  # all but the centers
            collection.set_rasterized(True)
        for name, ax in axes.items():
            figure: Any = ax.figure
            figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None})
            addresses[name] = (
                f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
            )
    return addresses
