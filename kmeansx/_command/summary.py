"""The summary that a subcommand prints: one dict, as JSON or as text."""

import json
from collections.abc import Sequence
from typing import Any

import click

from kmeansx._command.row_index import Flaws
from kmeansx._files.files import Files
from kmeansx._files.selection import Selection
from kmeansx._words import listed

#: Centers are printed up to this many clusters and columns, and sizes in a table.
FEW_CLUSTERS, FEW_COLUMNS = 30, 8

Summary = dict[str, Any]


def describe_rows(
    files: Files, selection: Selection, counts: Sequence[int], flaws: Flaws
) -> Summary:
    """`counts` has the rows of each label, from -1 on."""
    return {
        "files": list(map(str, files.paths)),
        "other_files": list(map(str, files.passed_over)),
        "rows": sum(counts),
        "skipped": counts[0],
        "empty_rows": flaws.n_empty,
        "filled_values": flaws.n_missing,
        "columns": [column.name for column in selection.columns],
        "features": len(selection.features),
        "left_out": selection.left_out,
        "sizes": list(counts[1:]),
    }


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]


def cluster_lines(summary: Summary, features: Sequence[str]) -> list[str]:
    sizes = summary["sizes"]
    if len(sizes) > FEW_CLUSTERS:
        shown = listed(list(map(str, sizes)), FEW_CLUSTERS)
        return [f"Sizes:      {shown} (from {min(sizes):,} to {max(sizes):,})"]
    rows = [["cluster", "size"], *([str(c), f"{size:,}"] for c, size in enumerate(sizes))]
    if "centers" in summary and len(features) <= FEW_COLUMNS:
        rows[0] += features
        for row, center in zip(rows[1:], summary["centers"], strict=True):
            row += (f"{value:.6g}" for value in center)
    return ["", *aligned(rows), ""]


def line(title: str, value: object) -> list[str]:
    return [f"{title + ':':<12}{value}"] if value else []


def heading_lines(summary: Summary, features: Sequence[str], fate_of_bad: str) -> list[str]:
    rows, columns = f"{summary['rows']:,}", listed(summary["columns"], 40)
    if len(summary["files"]) > 1:
        rows += f" in {len(summary['files']):,} files"
    if summary["skipped"]:
        rows += f", of which {summary['skipped']:,} are bad and {fate_of_bad}"
    if n_empty := summary["empty_rows"]:
        rows += f", besides {n_empty:,} empty {'rows' if n_empty > 1 else 'row'} passed over"
    if len(features) != len(summary["columns"]):
        columns += f" ({len(features):,} values a row)"
    left_out = [f"{name} ({why})" for name, why in summary["left_out"].items()]
    lines = line("Rows", rows) + line("Not read", listed(summary["other_files"]))
    lines += line("Columns", columns) + line("Left out", listed(left_out, 1000))
    n_filled = summary["filled_values"]
    values = "value, with its column's mean" if n_filled == 1 else "values, with column means"
    return lines + line("Filled", n_filled and f"{n_filled:,} missing {values}")


def as_text(summary: Summary, features: Sequence[str]) -> str:
    lines = heading_lines(summary, features, "labeled -1") + cluster_lines(summary, features)
    if "inertia" in summary:
        notes = [summary["metric"], *(["scaled columns"] if summary["scaled"] else [])]
        ending = "" if summary["iterations"] < summary["max_iter"] else " (the limit)"
        lines += line("Inertia", f"{summary['inertia']:.8g} ({', '.join(notes)})")
        title = "Rounds" if summary["algorithm"] == "fast" else "Iterations"
        lines += line(title, f"{summary['iterations']}{ending}, from {summary['init']}")
    return "\n".join(lines + line("Time", f"{summary['seconds']:.2f} s"))


def show(summary: Summary, features: Sequence[str], as_json: bool) -> None:
    click.echo(json.dumps(summary) if as_json else as_text(summary, features))
