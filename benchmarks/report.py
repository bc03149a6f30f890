"""A run as Markdown. ``python -m benchmarks.report FILE`` prints a saved one."""

import io
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from benchmarks.libraries import QUANTIZED

OURS = "kmeansx"
FIGURES = "median", "spread", "rounds", "ratio", "inertia", "iterations", "peak MB"
LEGEND = (
    "Spread is the interquartile range over the median. Ratio is a peer's time over\n"
    "ours. Peak is the resident memory that the first round added; buffers that a\n"
    "library kept from an earlier case do not count. `elkan` is scikit-learn's other\n"
    "algorithm. faiss and SuperKMeans get float32 data; both SuperKMeans draw their start.\n"
    "A compressed mode has no ratio where its inertia is over 1% above ours."
)

Record = dict[str, Any]  # as pytest-benchmark saves it
Section = dict[str, dict[str, Record]]  # by case, then by library


def median(record: Record) -> float:
    return record["stats"]["median"]


def ratios(records: dict[str, Record]) -> dict[str, float]:
    """Each peer's time over ours, in one case."""
    if OURS not in records:
        return {}
    inertias = {library: record["extra_info"]["inertia"] for library, record in records.items()}
    peers = (
        library
        for library in records
        if library != OURS
        and not (library in QUANTIZED and inertias[library] > 1.01 * inertias[OURS])
    )
    return {peer: median(records[peer]) / median(records[OURS]) for peer in peers}


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def figures(record: Record, ratio: float | None) -> list[str]:
    stats, info = record["stats"], record["extra_info"]
    return [
        duration(median(record)),
        f"{stats['iqr'] / median(record):.0%}" if stats["rounds"] > 1 else "",
        str(stats["rounds"]),
        "" if ratio is None else f"{ratio:.2f}x",
        "" if info["inertia"] is None else f"{info['inertia']:.7g}",
        "" if info["n_iter"] is None else str(info["n_iter"]),
        "" if info["peak_bytes"] is None else f"{info['peak_bytes'] / 1e6:.1f}",
    ]


def table(section: Section) -> str:
    """Each case has our row, then the peers' from the fastest down."""
    columns = (Column(name, justify="right") for name in FIGURES)
    rows = Table("case", "library", *columns, box=box.MARKDOWN)
    for case, records in section.items():
        order = sorted(records, key=lambda name: (name != OURS, median(records[name])))
        for library in order:
            cells = figures(records[library], ratios(records).get(library))
            rows.add_row(case if library == order[0] else "", library, *cells)
    text = io.StringIO()
    Console(file=text, width=200, color_system=None, markup=False).print(rows)
    return text.getvalue().strip()


def summary(section: Section) -> str:
    by_peer: dict[str, dict[str, float]] = defaultdict(dict)
    for case, records in section.items():
        found = ratios(records)
        if len(found) > 1:
            found = {"the fastest peer": min(found.values())} | found
        for peer, ratio in found.items():
            by_peer[peer][case] = ratio
    return "\n".join(
        f"- Against {peer}: geometric mean {geometric_mean(found.values()):.2f}x, "
        f"least {min(found.values()):.2f}x ({min(found, key=found.__getitem__)})"
        for peer, found in by_peer.items()
    )


def setting(machine: dict[str, Any]) -> str:
    ours = machine["kmeansx"]
    versions = ", ".join(" ".join(pair) for pair in machine["versions"].items())
    kernels = ", ".join(" ".join(pair) for pair in machine["openblas"].items())
    return (
        f"{machine['cpu'].get('brand_raw', machine['machine'])}, "
        f"instruction set {ours['isa']}, threads {ours['threads']}, "
        f"OpenBLAS kernels: {kernels or 'unknown'}\n"
        f"kmeansx {ours['version']}, Python {machine['python_version']}, {versions}"
    )


def markdown(run: dict[str, Any]) -> str:
    sections: dict[str, Section] = defaultdict(lambda: defaultdict(dict))
    notes: dict[str, list[str]] = defaultdict(list)  # results that are not a call's time
    for record in run["benchmarks"]:
        info = record["extra_info"]
        if "note" in info:
            notes[record["group"]].append(f"- {info['note']}")
        elif info:  # empty if the test failed
            sections[record["group"]][info["case"]][info["library"]] = record
        if "remark" in info:
            remark = f"- {info['case']}, {info['library']}: {info['remark']}"
            notes[f"{record['group']}: remarks"].append(remark)
    parts = []
    for title, section in sections.items():
        parts += [f"## {title}", table(section), summary(section)]
    for title, lines in notes.items():
        parts += [f"## {title}", "\n".join(lines)]
    return "\n\n".join(filter(None, [*parts, LEGEND, setting(run["machine_info"])]))


if __name__ == "__main__":
    print(markdown(json.loads(Path(sys.argv[1]).read_text())))
