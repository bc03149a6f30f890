"""Puts labels back beside the rows of the files, of which some may have been skipped."""

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.scratch import Budget, Spool, release
from kmeansx._files.table import BATCH_BYTES, Batch
from kmeansx._input.reading import with_gaps
from kmeansx._typing import Floating, Labels, Matrix

#: Which rows of a batch were good, and the ids of all.
type Entry = tuple[NDArray[np.bool_], Any]
#: Gives the distances from rows to the centers of their labels; None if none are wanted.
type Measure = Callable[[Matrix, Labels], Floating] | None


class Labeled(NamedTuple):
    """All the rows of a batch. A bad one has the label -1, and NaN for a distance."""

    labels: Labels
    distances: Floating | None
    ids: Any

    @classmethod
    def of(cls, entry: Entry, X: Matrix, labels: Labels, measure: Measure) -> Labeled:
        """X and `labels` are those of the good rows."""
        good, ids = entry
        distances = with_gaps(measure(X, labels), good, np.nan) if measure else None
        return cls(with_gaps(labels, good, -1), distances, ids)


@dataclass
class Flaws:
    """Counts what the reading passed over, or left to be filled."""

    n_skipped: int = 0
    n_empty: int = 0
    n_missing: int = 0

    def add(self, batch: Batch) -> None:
        self.n_skipped += len(batch.good) - len(batch.values)
        self.n_empty += batch.n_empty
        self.n_missing += batch.n_missing

    def __add__(self, other: Flaws) -> Flaws:
        return Flaws(*map(operator.add, astuple(self), astuple(other), strict=True))


class RowIndex:
    """Which rows of the files were good, and their ids, kept on disk during a fit."""

    def __init__(self, budget: Budget) -> None:
        self.spool, self.flaws = Spool(BATCH_BYTES, budget.folder), Flaws()
        self.sizes: list[int] = []

    def note(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            entry = pickle.dumps((len(batch.good), np.packbits(batch.good), batch.ids))
            self.spool.append(np.frombuffer(entry, np.uint8))
            self.sizes.append(len(entry))
            self.flaws.add(batch)
            yield batch

    def __iter__(self) -> Iterator[Entry]:
        entries = self.spool.finish()
        for size in self.sizes:
            count, bits, ids = pickle.loads(entries[:size].tobytes())
            yield np.unpackbits(bits, count=count).view(bool), ids
            release(entries[:size])
            entries = entries[size:]


def spread(
    index: Iterable[Entry], X: Matrix, labels: Labels, measure: Measure
) -> Iterator[Labeled]:
    """The batches of an index, given all of their good rows and the labels of those."""
    for entry in index:
        count = np.count_nonzero(entry[0])
        yield Labeled.of(entry, X[:count], labels[:count], measure)
        release(X[:count])
        release(labels[:count])
        X, labels = X[count:], labels[count:]
