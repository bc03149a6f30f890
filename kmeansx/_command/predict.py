"""``kmeansx predict``: one pass, which holds a few batches at a time."""

import time
from collections.abc import Iterator

import numpy as np

from kmeansx._command import inputs, outputs
from kmeansx._command.options import Options
from kmeansx._command.row_index import Flaws, Labeled
from kmeansx._command.summary import describe_rows, show
from kmeansx._input import reading
from kmeansx._model.file import load_model


def run(options: Options) -> None:
    began, files = time.perf_counter(), inputs.open_files(options)
    targets = {"--labels": (options.labels, outputs.TABLES)}
    outputs.check_outputs(targets, [*files.paths, options.model])
    outputs.check_not_next_input(targets, options.data, options.encoding)
    model = load_model(options.model)
    selection = model.select(files, options.ids)
    outputs.check_ids(options.labels, selection)
    flaws, measure = Flaws(), model.own_distances if options.distances else None

    def labeled() -> Iterator[Labeled]:
        for batch in reading.read(selection, options.progress):
            labels = model.predict(batch.values) if len(batch.values) else np.empty(0, np.int32)
            flaws.add(batch)
            yield Labeled.of((batch.good, batch.ids), batch.values, labels, measure)

    k = len(model.centers)
    counts = outputs.write_labels(options.labels, labeled(), selection.ids, k)
    summary = describe_rows(files, selection, counts, flaws)
    summary["seconds"] = time.perf_counter() - began
    show(summary, selection.features, options.json)
