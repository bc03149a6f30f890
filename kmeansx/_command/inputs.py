"""From the options to rows that are ready to cluster."""

import warnings
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._command.options import Options
from kmeansx._engine.scratch import Budget, ScratchFile, Spool, release, slices
from kmeansx._files.files import Files, Selection
from kmeansx._files.table import BATCH_BYTES, Batch
from kmeansx._input import reading
from kmeansx._input.arrays import standardized
from kmeansx._input.budget import to_budget, to_bytes
from kmeansx._typing import Doubles, Labels

#: What Python, its libraries, and the readers and writers take, beside the budget for rows.
RESERVE = 300_000_000
LEAST_BUDGET = 64_000_000


def open_files(options: Options) -> Files:
    return Files(
        *options.data,
        columns=options.columns,
        exclude=options.exclude,
        delimiter=options.delimiter,
        decimal=options.decimal,
        header=options.header,
        encoding=options.encoding,
    )


def find_budget(options: Options) -> Budget:
    """--memory is for the whole process. A fixed share comes off, so that runs repeat."""
    if options.memory is None:
        return to_budget(None, options.scratch)
    if not (allowed := to_bytes(options.memory)):
        raise ValueError(f"--memory must be a size such as 1GB, not {options.memory!r}.")
    if (size := allowed - RESERVE) < LEAST_BUDGET:
        least = (RESERVE + LEAST_BUDGET) / 1e6
        warnings.warn(f"--memory is too low: a run may take {least:.0f} MB.", stacklevel=1)
    return Budget(max(size, LEAST_BUDGET), options.scratch)


class Moments(NamedTuple):
    """Of each column, measured from a row, so that those of a constant one are exactly 0."""

    anchor: Doubles
    n_rows: int
    mean: Doubles
    scatter: Doubles

    @classmethod
    def of(cls, X: NDArray[Any], anchor: Doubles) -> "Moments":
        gaps = X - anchor
        mean = gaps.mean(axis=0)
        gaps -= mean
        return cls(anchor, len(X), mean, np.square(gaps, out=gaps).sum(axis=0))

    def join(self, other: "Moments") -> "Moments":
        n_rows, gap = self.n_rows + other.n_rows, other.mean - self.mean
        share = other.n_rows / n_rows
        scatter = self.scatter + (other.scatter + gap**2 * self.n_rows * share)
        return Moments(self.anchor, n_rows, self.mean + gap * share, scatter)


class Scaling(NamedTuple):
    offset: Doubles
    scale: Doubles

    @classmethod
    def of(cls, X: NDArray[Any]) -> "Scaling":
        """Each column's mean and standard deviation; 1 for that of a constant column."""
        anchor = X[0].astype(np.float64)
        return cls.joining(Moments.of(part, anchor) for part in fixed_slices(X))

    @classmethod
    def joining(cls, parts: Iterable[Moments]) -> "Scaling":
        total = reduce(Moments.join, parts)
        deviation = np.sqrt(total.scatter / total.n_rows)
        return cls(total.anchor + total.mean, np.where(deviation > 0, deviation, 1))

    def apply(self, X: NDArray[Any], budget: Budget) -> NDArray[Any]:
        return reading.gather((standardized(part, *self) for part in fixed_slices(X)), budget)


def fixed_slices(X: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Their size does not follow the budget, so neither does the rounding of a sum."""
    return slices(X, 1 + BATCH_BYTES // (8 * X.shape[1]))


class Roster:
    """Which rows of the files were good, and their ids, kept on disk during a fit."""

    def __init__(self, budget: Budget) -> None:
        self.folder = budget.folder
        self.bits = Spool(BATCH_BYTES, budget.folder)
        self.sizes: list[int] = []
        self.n_skipped = 0
        self.ids: ScratchFile | None = None
        self.id_spans: list[tuple[Any, int, int]] = []

    def note(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self.bits.append(np.packbits(batch.good))
            self.sizes.append(len(batch.good))
            self.n_skipped += len(batch.good) - len(batch.values)
            if batch.ids is not None:
                self._keep_ids(batch.ids)
            yield batch

    def _keep_ids(self, ids: Any) -> None:
        import pyarrow as pa

        if pa.types.is_dictionary(ids.type):
            ids = ids.dictionary_decode()
        self.ids = self.ids or ScratchFile(self.folder)
        batch = pa.record_batch([ids], ["id"])
        packed = np.frombuffer(batch.serialize(), np.uint8)
        start = self.id_spans[-1][2] if self.id_spans else 0
        self.ids.write(packed, start)
        self.id_spans.append((batch.schema, start, start + len(packed)))

    def _read_ids(self) -> Iterator[Any]:
        import pyarrow as pa

        assert self.ids is not None
        for schema, start, end in self.id_spans:
            packed = np.memmap(self.ids.file, np.uint8, "r", start, end - start).tobytes()
            yield pa.ipc.read_record_batch(pa.py_buffer(packed), schema)[0]

    def spread(self, labels: Labels) -> Iterator[tuple[Labels, Any]]:
        """The labels of all rows, given those of the good ones, with their ids."""
        bits, all_ids = self.bits.finish(), self._read_ids() if self.ids else repeat(None)
        for size, ids in zip(self.sizes, all_ids, strict=False):
            good = np.unpackbits(take(bits, -(-size // 8)), count=size).view(bool)
            found = take(labels, int(np.count_nonzero(good)))
            bits, labels = bits[-(-size // 8) :], labels[len(found) :]
            yield with_gaps(found, good), ids


def take(array: NDArray[Any], count: int) -> NDArray[Any]:
    head = np.array(array[:count])
    release(array[:count])
    return head


def with_gaps(labels: Labels, good: NDArray[np.bool_]) -> Labels:
    spread = np.full(len(good), -1, np.int32)
    spread[good] = labels
    return spread


class Loaded(NamedTuple):
    X: NDArray[Any]  # the good rows, scaled if asked; a memory map if beyond the budget
    roster: Roster
    scaling: Scaling | None


def load(
    selection: Selection, options: Options, budget: Budget, scaling: Scaling | None = None
) -> Loaded:
    """Parse the files, once. A given `scaling` takes the place of the data's own."""
    roster, will_scale = Roster(budget), bool(scaling or options.scale)
    batches = roster.note(reading.read(selection, options.progress, options.skip_bad))
    room = budget._replace(size=budget.size // 3) if will_scale else budget
    X = reading.to_array(selection, batches, room)
    warn_of_row_numbers(counters(X), selection)
    if will_scale:
        scaling = scaling or Scaling.of(X)
        X = scaling.apply(X, budget)
    return Loaded(X, roster, scaling)


def counters(X: NDArray[Any]) -> list[int]:
    """The columns that start out like row numbers."""
    steps = np.diff(X[:20].astype(float), axis=0)
    return np.flatnonzero((steps == 1).all(axis=0)).tolist() if len(X) >= 20 else []


def warn_of_row_numbers(columns: list[int], selection: Selection) -> None:
    if len(selection.features) > 1 and not selection.files.columns:
        for index in columns:
            warnings.warn(
                f"Column {selection.features[index]!r} counts up like a row number, and is "
                "being clustered. --exclude or --id leaves it out.",
                stacklevel=1,
            )
