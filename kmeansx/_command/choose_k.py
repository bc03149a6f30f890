"""``kmeansx choose-k``."""

import json
import math
import time

import click

from kmeansx._analysis.choose_k import MAX_K, MAX_K_VALUES, choose_k
from kmeansx._analysis.samples import pick_rows
from kmeansx._command import inputs
from kmeansx._command.messages import as_typed
from kmeansx._command.options import Options
from kmeansx._command.summary import describe_rows, heading_lines
from kmeansx._engine.scratch import working_bytes
from kmeansx._input import reading
from kmeansx._input.budget import ORDINARY
from kmeansx._model.dataset import Dataset

#: More rows than this rarely change the choice.
MAX_ROWS = 1_000_000
#: Scores and refinement take a few times the memory of a plain fit.
FITS_OF_MEMORY = 4


def run(options: Options) -> None:
    began, files = time.perf_counter(), inputs.open_files(options)
    ks = range(options.min_k, options.max_k + 1)
    if len(ks) > MAX_K_VALUES or ks[-1] > MAX_K:
        raise ValueError(
            f"--max-k may be at most {MAX_K:,}, and less than {MAX_K_VALUES:,} above --min-k."
        )
    selection, budget = reading.select(files), inputs.find_budget(options)
    dataset, row_index = inputs.load(selection, options, budget)
    X = dataset.X
    room = ORDINARY if options.memory is None else budget.size
    count = min(MAX_ROWS, room // (FITS_OF_MEMORY * working_bytes(X)))
    picked = pick_rows(len(X), max(count, ks[-1]), seed=options.seed)
    rows, weights = inputs.take_rows(X, picked), dataset.sample_weight
    if len(rows) < ks[0]:
        raise ValueError(
            f"There are {len(X):,} rows of numbers, too few for {ks[0]:,} clusters."
        )
    choice = choose_k(
        Dataset(rows, None if weights is None else weights[picked], dataset.columns),
        ks,
        metric=options.metric or "euclidean",
        random_state=options.seed,
    )

    notes = []
    if len(rows) < len(X):
        notes = [f"All scores are from a sample of {len(rows):,} of {len(X):,} rows."]
    counts = [row_index.flaws.n_skipped, len(X)]
    summary = describe_rows(files, selection, counts, row_index.flaws)
    del summary["sizes"]
    if not options.json:
        heading = heading_lines(summary, selection.features, "left out")
        click.echo("\n".join([*heading, "", as_typed(str(choice)), *notes]))
        return
    names = choice.table.dtype.names or ()
    summary |= {
        "best_k": choice.best_k,
        "elbow_k": choice.elbow_k,
        "table": [  # JSON has neither NaN nor infinity
            {name: v if math.isfinite(v) else None for name, v in zip(names, row, strict=True)}
            for row in choice.table.tolist()
        ],
        "rows_used": len(rows),
        "notes": [*map(as_typed, choice.notes), *notes],
        "seconds": time.perf_counter() - began,
    }
    click.echo(json.dumps(summary))
