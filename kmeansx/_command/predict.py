"""``kmeansx predict``."""

import time

from kmeansx._command import inputs, outputs
from kmeansx._command.connection import open_backend
from kmeansx._command.options import Options
from kmeansx._command.summary import describe_rows, show
from kmeansx._model.file import load_model


def run(options: Options) -> None:
    with open_backend(options) as backend:
        began, files = time.perf_counter(), inputs.open_files(options)
        targets = {"--labels": (options.labels, outputs.TABLES)}
        backend.check_outputs(targets, [*files.paths, options.model])
        outputs.check_not_next_input(targets, options.data, options.encoding)
        model = load_model(options.model)
        selection = model.select(files, options.ids)
        outputs.check_ids(options.labels, selection)
        summary = describe_rows(files, selection, *backend.predict(model, selection))
    summary["seconds"] = time.perf_counter() - began
    show(summary, selection.features, options.json)
