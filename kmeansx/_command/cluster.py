"""``--scheduler``: the workers read Parquet files, and write the labels.

This process reads the files' descriptions, and writes the centers and the model.
"""

import copy
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import dask
import dask.array as da
import numpy as np
import pyarrow.parquet as pq
from distributed import Client, KilledWorker
from numpy.typing import NDArray

from kmeansx._command import outputs
from kmeansx._command.backend import Backend, write_predictions
from kmeansx._command.options import Options
from kmeansx._command.row_index import Entry, Flaws, Measure, spread
from kmeansx._files.parquet import ParquetTable
from kmeansx._files.selection import Selection, at_row, run
from kmeansx._files.table import BadRowError, Batch, Request
from kmeansx._input.arrays import NO_WEIGHT
from kmeansx._input.reading import NO_GOOD_ROW
from kmeansx._model.dataset import Dataset
from kmeansx._model.model import Fit, Model
from kmeansx._model.preparation import Preparation
from kmeansx._model.settings import Settings
from kmeansx._typing import Labels, Matrix
from kmeansx.dask._dataset import DaskDataset, refuse_local_settings
from kmeansx.dask._pieces import on_one_thread

#: Row groups are joined into blocks of this size, or else into this many blocks.
BLOCK_BYTES, MIN_BLOCKS = 1 << 27, 8
#: What a folder of labels holds.
PART = re.compile(r"labels-\d{6}\.(csv|parquet|npy)")


class Span(NamedTuple):
    """Consecutive row groups of one file."""

    table: ParquetTable
    request: Request
    groups: list[int]
    first: int  # the number of its first row in the file


def plan_blocks(selection: Selection) -> list[list[Span]]:
    """They follow from the files alone, so no cluster's size changes the result."""
    files = [pq.read_metadata(table.path) for table in selection.tables]
    most = BLOCK_BYTES // (len(selection.features) * selection.dtype.itemsize)
    enough = max(1, min(most, sum(file.num_rows for file in files) // MIN_BLOCKS))
    blocks: list[list[Span]] = []
    n_rows = enough
    for number, (table, file) in enumerate(zip(selection.tables, files, strict=True)):
        assert isinstance(table, ParquetTable)
        table, first = copy.copy(table), 0
        table.path = table.path.absolute()
        request = selection.request(number)
        for group in range(file.num_row_groups):
            if not (size := file.row_group(group).num_rows):
                continue
            if n_rows >= enough:
                blocks.append([])
                n_rows = 0
            if not (n_rows and first):
                blocks[-1].append(Span(table, request, [], first))
            blocks[-1][-1].groups.append(group)
            first, n_rows = first + size, n_rows + size
    return blocks


def read_batches(spans: list[Span], id_types: list[Any]) -> Iterator[Batch]:
    for span in spans:
        row = span.first
        try:
            for job, _ in span.table.jobs(span.request, groups=span.groups):
                yield (batch := run(job, span.request, id_types))
                row += len(batch.good)
        except BadRowError as error:
            raise at_row(error, span.table, row) from None


def read_block(
    spans: list[Span], id_types: list[Any]
) -> tuple[NDArray[Any], Any, list[Entry], int]:
    """Its good rows, their weights if any, its index, and the number of missing values."""
    batches = list(read_batches(spans, id_types))
    values = np.concatenate([batch.values for batch in batches])
    weights = (
        np.concatenate([b.weights for b in batches]) if spans[0].request.has_weights else None
    )
    index = [(batch.good, batch.ids) for batch in batches]
    return values, weights, index, sum(batch.n_missing for batch in batches)


def write_part(
    index: list[Entry],
    X: Matrix,
    labels: Labels,
    measure: Measure,
    id_names: list[str],
    k: int,
    path: Path | None,
) -> list[int]:
    parts = spread(index, X, labels, measure)
    counts: list[int] = on_one_thread(outputs.write_labels, path, parts, id_names, k)
    return counts


def predict_part(
    read: Callable[[], Iterator[Batch]],
    model: Model,
    ids: list[str],
    distances: bool,
    path: Path | None,
) -> Any:
    return on_one_thread(write_predictions, path, read(), model, ids, distances)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Fill a folder beside `path`, which takes its place once all the parts are there."""
    target = path.resolve()
    draft = target.with_name(f".kmeansx-{secrets.token_hex(6)}.partial")
    earlier = draft.with_suffix(".earlier")
    draft.mkdir()
    try:
        yield draft
        for unfinished in draft.glob(".*"):  # from a worker that was lost
            unfinished.unlink()
        if target.exists():
            check_replaceable(target)
            shutil.copymode(target, draft)
            target.rename(earlier)
        draft.rename(target)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_replaceable(folder: Path) -> None:
    if not folder.is_dir():
        raise ValueError(f"--labels {folder} is a file, but the workers write a folder.")
    for entry in folder.iterdir():
        if not (PART.fullmatch(entry.name) and entry.is_file()):
            raise ValueError(f"--labels {folder} would be replaced, but holds {entry.name}.")


class Cluster(Backend):
    def __init__(self, options: Options, client: Client) -> None:
        super().__init__(options)
        self.client = client

    def check_outputs(self, targets: outputs.Targets, sources: list[Path]) -> None:
        if (path := self.options.labels) is not None:
            written = (other for flag, (other, _) in targets.items() if flag != "--labels")
            others = filter(None, [*sources, *written])
            if any(other.resolve().is_relative_to(path.resolve()) for other in others):
                raise ValueError(f"--labels {path} would overwrite an input or another output.")
            if path.exists():
                check_replaceable(path)
        outputs.check_outputs(targets, sources, folder="--labels")
        if path is not None:
            self._check_shared(path.resolve().parent, os.W_OK, "write to")

    def _check_shared(self, path: Path, mode: int, verb: str) -> None:
        for worker, has_access in self.client.run(os.access, path, mode).items():
            if not has_access:
                raise ValueError(
                    f"The worker {worker} cannot {verb} {path}. The workers need the same "
                    "paths as this machine."
                )

    def _readers(self, read: Callable[..., Any], selection: Selection) -> list[Any]:
        """A call for each block. As arguments, Dask would take the tuples apart."""
        for table in selection.tables:
            if not isinstance(table, ParquetTable):
                raise ValueError(f"--scheduler reads only Parquet, which {table.path} is not.")
        self._check_shared(selection.tables[0].path.absolute(), os.R_OK, "read")
        return [partial(read, spans, selection.id_types) for spans in plan_blocks(selection)]

    def _write_parts(self, write: Callable[..., Any], blocks: Sequence[Sequence[Any]]) -> Any:
        """Calls `write` with each block's arguments, and then the path of its part."""
        path = self.options.labels
        with whole_folder(path) if path else nullcontext() as draft:
            tasks = []
            for number, arguments in enumerate(blocks):
                part = draft and draft / f"labels-{number:06}{path.suffix.lower()}"
                tasks.append(dask.delayed(write)(*arguments, part))
            return dask.compute(*tasks)

    def load(self, selection: Selection, known: Preparation) -> Dataset:
        readers = self._readers(read_block, selection)
        results = [dask.delayed(reader, nout=4)() for reader in readers]
        blocks, weights, self.indexes, missing = dask.persist(*zip(*results, strict=True))
        self.lengths, missing = dask.compute(list(map(dask.delayed(len), blocks)), missing)
        self.flaws = Flaws(n_missing=sum(missing))
        if not (filled := [p for p in zip(blocks, weights, self.lengths, strict=True) if p[2]]):
            raise ValueError(NO_GOOD_ROW)

        def each(task: Any) -> Any:
            return dask.compute(*(dask.delayed(task)(X, w) for X, w, _ in filled))

        if selection.weight and not any(each(lambda X, w: w.any())):
            raise ValueError(NO_WEIGHT)
        names, d = selection.features, len(selection.features)
        steps = known.completed(each, names, selection.keep_missing, self.options.scale)
        apply = dask.delayed(steps.apply) if steps.is_needed else steps.apply
        dtype = steps.apply(np.zeros((1, d), selection.dtype)).dtype
        X = da.concatenate([da.from_delayed(apply(b), (n, d), dtype) for b, _, n in filled])
        own = [da.from_delayed(w, (n,), float) for _, w, n in filled if selection.weight]
        sample_weight = da.concatenate(own) if own else None
        return DaskDataset(X.persist(), sample_weight, selection.names or (), steps)

    def write_labels(self, fit: Fit, dataset: Dataset, ids: list[str]) -> list[int]:
        X, measure = dataset.X, dask.delayed(self._measure(fit))
        found = zip(X.to_delayed().ravel(), fit.labels.to_delayed(), strict=True)
        nothing = np.empty((0, X.shape[1]), X.dtype), np.empty(0, np.int32)
        blocks = [
            (index, *(next(found) if n else nothing), measure, ids, len(fit.model.centers))
            for n, index in zip(self.lengths, self.indexes, strict=True)
        ]
        return list(map(int, np.sum(self._write_parts(write_part, blocks), axis=0)))

    def predict(self, model: Model, selection: Selection) -> tuple[list[int], Flaws]:
        shared = dask.delayed(model, traverse=False), selection.ids, self.options.distances
        blocks = [(read, *shared) for read in self._readers(read_batches, selection)]
        counts, flaws = np.zeros(1 + len(model.centers), np.int64), Flaws()
        for own_counts, own_flaws in self._write_parts(predict_part, blocks):
            counts, flaws = counts + own_counts, flaws + own_flaws
        return counts.tolist(), flaws


@contextmanager
def connect(options: Options, settings: Settings | None) -> Iterator[Cluster]:
    if settings:
        refuse_local_settings(settings)
    for flag in ("plot", "report"):
        if getattr(options, flag, None):
            raise ValueError(
                f"--{flag} does not work on Dask. It needs the rows in this process."
            )
    with Client(options.scheduler) as client:
        if not client.nthreads():
            click.echo("Waiting for the cluster's first worker.", err=True)
            client.wait_for_workers(1)
        try:
            yield Cluster(options, client)
        except (KilledWorker, CancelledError) as error:
            raise ConnectionError(f"The cluster could not finish its work: {error}") from error
