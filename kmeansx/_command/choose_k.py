"""``kmeansx choose-k``."""

import json
import math
import time

import click

from kmeansx._analysis.choose_k import checked_ks, choose_k
from kmeansx._command import inputs, report
from kmeansx._command.options import Options
from kmeansx._command.sample import sample_rows
from kmeansx._engine.scratch import working_bytes
from kmeansx._files.selection import Selection
from kmeansx._input.budget import ORDINARY

#: More rows than this rarely change the choice.
MOST_ROWS = 1_000_000
#: Scores and refinement take a few times the memory of a plain fit.
FITS_OF_MEMORY = 4


def run(options: Options) -> None:
    began, files = time.perf_counter(), inputs.open_files(options)
    ks = checked_ks(range(options.min_k, options.max_k + 1))
    selection, budget = Selection(files), inputs.find_budget(options)
    X, roster, _ = inputs.load(selection, options, budget)
    room = ORDINARY if options.memory is None else budget.size
    count = min(MOST_ROWS, room // (FITS_OF_MEMORY * working_bytes(X)))
    rows = sample_rows(X, max(count, ks[-1]), options.seed)
    if len(rows) < ks[0]:
        raise ValueError(
            f"There are {len(X):,} rows of numbers, too few for {ks[0]:,} clusters."
        )
    choice = choose_k(rows, ks, metric=options.metric or "euclidean", random_state=options.seed)

    notes = []
    if len(rows) < len(X):
        notes = [f"All scores are from a sample of {len(rows):,} of {len(X):,} rows."]
    summary = report.describe_rows(selection, [roster.n_skipped, len(X)])
    del summary["sizes"]
    if not options.json:
        heading = report.heading_lines(summary, selection.features, "left out")
        click.echo("\n".join([*heading, "", str(choice), *notes]))
        return
    names = choice.table.dtype.names or ()
    summary |= {
        "best_k": choice.best_k,
        "table": [  # JSON has neither NaN nor infinity
            {name: v if math.isfinite(v) else None for name, v in zip(names, row, strict=True)}
            for row in choice.table.tolist()
        ],
        "rows_used": len(rows),
        "notes": [*choice.notes, *notes],
        "seconds": time.perf_counter() - began,
    }
    click.echo(json.dumps(summary))
