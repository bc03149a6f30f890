"""Chooses where a command works: on this machine, or on a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext

from kmeansx._command.backend import Backend
from kmeansx._command.options import Options
from kmeansx._extras import require
from kmeansx._model.settings import Settings


def open_backend(
    options: Options, settings: Settings | None = None
) -> AbstractContextManager[Backend]:
    """`settings` are those of a fit."""
    if options.scheduler is None:
        return nullcontext(Backend(options))
    for module in ("distributed", "pyarrow"):
        require(module, "dask", "--scheduler")
    from kmeansx._command.cluster import connect

    return connect(options, settings)
