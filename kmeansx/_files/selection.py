"""The chosen columns of one or more tables, as a single run of rows."""

import copy
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._environment import default_environment
from kmeansx._files import columns as choice
from kmeansx._files.columns import features_of, locate
from kmeansx._files.table import BadRowError, Batch, Column, Request, Table, name_key
from kmeansx._typing import CORE_DTYPES, Tick
from kmeansx._words import listed

#: Each holds a few batches in memory.
MAX_READERS = 4


class Selection:
    """The same columns of every table: those asked for, a model's, or the default ones."""

    def __init__(
        self,
        tables: Sequence[Table],
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        ids: Sequence[str] = (),
        expected: Sequence[str] | int | None = None,
        *,
        weight: str | None = None,
        skip_bad: bool = False,
        keep_missing: bool = False,
    ) -> None:
        """`expected` has a fitted model's features: their names in order, or their number."""
        self.tables, self.ids = tables, list(dict.fromkeys(ids))
        self.weight = [] if weight is None else [weight]
        self.skip_bad, self.keep_missing = skip_bad, keep_missing
        exclude = [*exclude, *self.weight]
        features = None if isinstance(expected, int) else expected
        width = len(expected) if isinstance(expected, Sequence) else expected
        #: The reason for each column that is left out without being asked.
        self.left_out: dict[str, str] = {}
        by_position = [table for table in tables if features is None or not table.has_names]
        names = self._choose(by_position, columns, exclude, width) if by_position else []
        self.places = [
            choice.match_features(table, features)
            if features is not None and table.has_names
            else locate(table, names)
            for table in tables
        ]
        chosen = [
            [table.columns[index] for index in places]
            for table, places in zip(tables, self.places, strict=True)
        ]
        self.columns, self.features = chosen[0], features_of(chosen[0])
        #: None if the files have no names of their own.
        self.names = self.features if tables[0].has_names else None
        for table, own in zip(tables, chosen, strict=True):
            weights = [table.columns[index] for index in locate(table, self.weight)]
            if any(column.length for column in weights):
                raise ValueError(f"{table.path}: column {weight!r} has vectors, not weights.")
            for name, _, why, *_ in (c for c in own + weights if c.dtype is None):
                raise ValueError(
                    f"{table.path}: column {name!r} cannot be read as numbers ({why})."
                )
            if (count := len(features_of(own))) != (width or len(self.features)):
                other = "the model" if width else tables[0].path
                names = [column.name for column in own]
                raise ValueError(
                    f"{table.path} has {count} numbers a row, in {listed(names)}, "
                    f"but {other} has {width or len(self.features)}."
                )
        dtypes: set[Any] = {column.dtype for own in chosen for column in own}
        dtype = np.result_type(*dtypes).newbyteorder("=")
        kept = CORE_DTYPES[:2] if keep_missing else CORE_DTYPES  # the others cannot hold a mean
        self.dtype = dtype if dtype in kept else CORE_DTYPES[0]
        self.id_types = [common_type(tables, name) for name in self.ids]

    def _choose(
        self,
        tables: Sequence[Table],
        columns: Sequence[str] | None,
        exclude: Sequence[str],
        width: int | None,
    ) -> list[str]:
        first = tables[0]
        unwanted = {first.columns[index].name for index in locate(first, [*exclude, *self.ids])}
        if columns is not None and len(columns):
            reasons = {name: "excluded" * (name in {*exclude, *self.ids}) for name in columns}
        else:
            reasons = choice.choose_by_default(tables, unwanted)
            numeric = [c for c in first.columns if not (c.unfit or c.name in unwanted)]
            if len(features_of(numeric)) == width:  # a model without names was fitted to all
                reasons |= {column.name: "" for column in numeric}
            choice.check_same(tables, [name for name, why in reasons.items() if not why])
            self.left_out = {name: why for name, why in reasons.items() if why}
        if not (names := [name for name, why in reasons.items() if not why]):
            found = [f"{c.name} ({reasons.get(c.name, 'excluded')})" for c in first.columns]
            raise ValueError(f"{first.path} has no columns of numbers, only {listed(found)}.")
        return names

    def other_columns(self, number: int, exclude: Sequence[str]) -> list[Column]:
        """Those of one table that are neither clustered nor excluded, and hold plain values."""
        table, places = self.tables[number], set(self.places[number])
        counts = Counter(name_key(column.name) for column in table.columns)
        counts.update(map(name_key, exclude))
        return [
            column
            for index, column in enumerate(table.columns)
            if index not in places
            and counts[name_key(column.name)] == 1
            and column.length is None
            if not table.id_type(index).num_fields
        ]

    def of_table(self, number: int, ids: Sequence[str]) -> Selection:
        """The same columns of one table, with other ids. A bad id skips its row."""
        part = copy.copy(self)
        part.tables, part.places = [self.tables[number]], [self.places[number]]
        part.ids, part.id_types = list(ids), [common_type(part.tables, name) for name in ids]
        part.skip_bad = True
        return part

    def request(self, number: int) -> Request:
        """What to read from one of the tables."""
        table = self.tables[number]
        places = [*self.places[number], *locate(table, self.weight)]
        empty = [j for j, c in enumerate(table.columns) if self.left_out.get(c.name) == "empty"]
        rules = self.skip_bad, self.keep_missing, bool(self.weight)
        return Request(places, self.dtype, locate(table, self.ids), empty, *rules)

    def batches(self, tick: Tick | None = None) -> Iterator[Batch]:
        """Raises BadRowError at the first bad row, unless those are to be skipped."""
        sizes = [table.path.stat().st_size if tick else 0 for table in self.tables]
        total, done = sum(sizes), 0
        for number, (table, size) in enumerate(zip(self.tables, sizes, strict=True)):
            n_rows = 0
            try:
                for batch, share in self._read(table, self.request(number)):
                    n_rows += len(batch.good)
                    yield batch
                    if tick:
                        tick(done + int(share * size), total)
            except BadRowError as error:
                raise at_row(error, table, n_rows) from None
            done += size

    def _read(self, table: Table, request: Request) -> Iterator[tuple[Batch, float]]:
        """Runs the table's jobs on threads, a few ahead of the caller."""
        n_readers = min(_core.thread_count(), MAX_READERS)
        waiting: deque[tuple[Future[Batch], float]] = deque()
        with closing(table.jobs(request)) as jobs, ThreadPoolExecutor(n_readers) as pool:
            for job, share in jobs:
                waiting.append((pool.submit(run, job, request, self.id_types), share))
                if len(waiting) > n_readers:
                    future, share = waiting.popleft()
                    yield future.result(), share
            for future, share in waiting:
                yield future.result(), share


@default_environment
def run(job: Callable[[], Batch], request: Request, id_types: Sequence[Any]) -> Batch:
    """A job's batch, with its good rows alone, and in the types that all tables share."""
    values, good, ids, n_empty, weights, _ = job()
    values = values if good.all() else values[good]
    if request.has_weights:
        values, weights = values[:, :-1], values[:, -1].astype(np.float64)
    values = np.ascontiguousarray(values, request.dtype)
    ids = [as_type(column, kind) for column, kind in zip(ids, id_types, strict=True)]
    n_missing = int(np.isnan(values).sum()) if request.keep_missing else 0
    return Batch(values, good, ids, n_empty, weights, n_missing)


def as_type(ids: Any, kind: Any) -> Any:
    """A copy, which holds on to no larger batch."""
    import pyarrow as pa

    if pa.types.is_dictionary(ids.type):  # Arrow does not decode polars' string views
        return ids.dictionary.cast(kind).take(ids.indices)
    return pa.concat_arrays([ids.cast(kind)])


def at_row(error: BadRowError, table: Table, first: int) -> BadRowError:
    """A job's error with its place, given the number of the batch's first row."""
    return BadRowError(f"{table.path}, row {first + error.args[1] + 1}{error.args[0]}")


def common_type(tables: Sequence[Table], name: str) -> Any:
    """An Arrow type that keeps the value of every id in this column; text if no other does."""
    import pyarrow as pa

    kinds = {table.id_type(locate(table, [name])[0]) for table in tables} - {pa.null()}
    kinds = {kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds}
    if len(kinds) == 1 and kinds != {pa.string_view()}:
        return kinds.pop()
    if kinds and all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in kinds):
        return pa.int64()
    if any(kind.num_fields or isinstance(kind, pa.BaseExtensionType) for kind in kinds):
        raise ValueError(
            f"The files hold the ids in column {name!r} as different types: "
            f"{listed(sorted(map(str, kinds)))}."
        )
    return pa.string()
