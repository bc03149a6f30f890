"""The chosen columns of one or more files, as a single run of rows."""

import difflib
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from kmeansx import _core
from kmeansx._files.files import Files, listed
from kmeansx._files.table import BadRowError, Batch, Column, Job, Request, Table
from kmeansx._typing import Tick

LIST_ITEM = re.compile(r"(.*)\[\d+\]", re.DOTALL)
KEPT_DTYPES = [np.dtype(name) for name in ("f4", "f2", "u1", "i1")]
#: Each holds a few batches in memory.
MOST_READERS = 4


def locate(table: Table, wanted: Iterable[str]) -> list[int]:
    names = [column.name for column in table.columns]
    places, counts = {name: index for index, name in enumerate(names)}, Counter(names)
    for name in (wanted := list(wanted)):
        if counts[name] > 1:
            raise ValueError(f"{table.path} has {counts[name]} columns named {name!r}.")
        if not counts[name]:
            close = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(names)}."
            raise ValueError(f"{table.path} has no column {name!r}. {hint}")
    return [places[name] for name in wanted]


def in_order(jobs: Iterator[Job]) -> Iterator[tuple[Batch, float]]:
    """Run the jobs on threads, a few ahead of the caller."""
    n_readers = min(_core.thread_count(), MOST_READERS)
    waiting: deque[tuple[Future[Batch], float]] = deque()
    with ThreadPoolExecutor(n_readers) as pool:
        for job, share in jobs:
            waiting.append((pool.submit(job), share))
            if len(waiting) > n_readers:
                future, share = waiting.popleft()
                yield future.result(), share
        for future, share in waiting:
            yield future.result(), share


class Selection:
    """The same columns of every file, matched by name."""

    def __init__(
        self, files: Files, features: Sequence[str] | None = None, id_column: str | None = None
    ) -> None:
        """`features` names what a fitted model expects, in its order."""
        self.files, self.id_column, self.tables = files, id_column, files.tables
        first = self.tables[0]
        self.places = [self._choose(table, features) for table in self.tables]
        chosen = [
            [table.columns[index] for index in places]
            for table, places in zip(self.tables, self.places, strict=True)
        ]
        self.columns = chosen[0]
        self.features = features_of(self.columns)
        #: None if the files have no names of their own.
        self.names = self.features if first.has_names else None
        self.left_out = [c for c in first.columns if c.unfit and c not in self.columns]
        self.left_out = [c for c in self.left_out if c.name not in (*files.exclude, id_column)]
        if files.columns or features:
            self.left_out = []

        order = {column.name: index for index, column in enumerate(self.columns)}
        for table, places, columns in zip(self.tables, self.places, chosen, strict=True):
            if features is None or not table.has_names:
                check_same(table, columns, first, self.columns, by_name=features is None)
            if features is None:
                places.sort(key=lambda index: order[table.columns[index].name])
        dtypes: set[Any] = {column.dtype for columns in chosen for column in columns}
        dtype = np.result_type(*dtypes).newbyteorder("=")
        self.dtype = dtype if dtype in KEPT_DTYPES else np.dtype(np.float64)

    def _choose(self, table: Table, features: Sequence[str] | None) -> list[int]:
        if features is not None and table.has_names:
            places = match_features(table, features)
        else:
            names = self.files.columns or [c.name for c in table.columns if not c.unfit]
            unwanted = [*self.files.exclude, *filter(None, [self.id_column])]
            locate(table, unwanted)
            places = locate(table, dict.fromkeys(n for n in names if n not in unwanted))
        if not places:
            found = [f"{c.name} ({c.unfit or 'excluded'})" for c in table.columns]
            raise ValueError(f"{table.path} has no columns of numbers, only {listed(found)}.")
        for column in (table.columns[index] for index in places):
            if column.dtype is None:
                raise ValueError(
                    f"{table.path}: column {column.name!r} holds no numbers ({column.unfit})."
                )
        return places

    def batches(self, skip_bad: bool = False, tick: Tick | None = None) -> Iterator[Batch]:
        """Raises BadRowError at the first bad row, unless those are to be skipped."""
        sizes = [table.path.stat().st_size for table in self.tables]
        total, done = sum(sizes), 0
        for table, places, size in zip(self.tables, self.places, sizes, strict=True):
            ids = None if self.id_column is None else locate(table, [self.id_column])[0]
            empty = [
                index
                for index, column in enumerate(table.columns)
                if column.unfit == "empty" and column in self.left_out
            ]
            request, n_rows = Request(places, self.dtype, ids, empty, skip_bad), 0
            try:
                for batch, share in in_order(table.jobs(request)):
                    n_rows += len(batch.good)
                    if len(batch.good):
                        yield batch
                    if tick:
                        tick(done + int(share * size), total)
            except BadRowError as error:
                raise at_row(error, table, n_rows) from None
            done += size


def at_row(error: BadRowError, table: Table, first: int) -> BadRowError:
    """A job's error with its place, given the number of the batch's first row."""
    return BadRowError(f"{table.path}, row {first + error.args[1] + 1}{error.args[0]}")


def features_of(columns: Sequence[Column]) -> list[str]:
    return [feature for column in columns for feature in column.features]


def match_features(table: Table, features: Sequence[str]) -> list[int]:
    lists = {column.name for column in table.columns if column.length}
    items = (LIST_ITEM.fullmatch(feature) for feature in features)
    names = [i[1] if i and i[1] in lists else f for i, f in zip(items, features, strict=True)]
    places = locate(table, dict.fromkeys(names))
    if (found := features_of([table.columns[index] for index in places])) != list(features):
        raise ValueError(
            f"The lists in {table.path} give {len(found)} values a row, but the model has "
            f"{len(features)}."
        )
    return places


def check_same(
    table: Table, columns: list[Column], first: Table, expected: list[Column], by_name: bool
) -> None:
    own, others = features_of(columns), features_of(expected)
    if len(own) != len(others) or (by_name and set(own) != set(others)):
        raise ValueError(
            f"{table.path} and {first.path} have different columns of numbers: only one has "
            f"{listed(sorted(set(own) ^ set(others)))}. Choose the columns (--columns)."
        )
