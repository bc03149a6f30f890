"""The one Lloyd driver. It owns stopping, empty clusters and restarts, for any source."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from kmeansx._engine.source import Source
from kmeansx._engine.sums import Means
from kmeansx._typing import Doubles

#: A weighted mean of equal values is this close to them.
MEAN_ROUNDING = 4 * np.finfo(np.float64).eps


class Iteration(NamedTuple):
    """The rows were assigned, and then the centers moved."""

    number: int  # from 1
    n_changed: int
    sq_shift: float
    stop: Literal["labels", "tolerance", "max_iter"] | None


class Result(NamedTuple):
    centers: Doubles
    labels: Any  # as the source holds them
    inertia: float
    n_iter: int
    n_distinct: int  # clusters that have a row
    start: Doubles
    prices: Doubles | None = None  # under size limits


class Lloyd:
    """Iterate over it to take steps; `finish` may be called after any of them."""

    def __init__(self, source: Source, start: Doubles, max_iter: int, tol: float) -> None:
        """`tol` bounds the summed squared shift of the centers, and is not scaled."""
        self.source, self.start, self.centers = source, start, start
        self.max_iter, self.tol = max_iter, tol
        self.run = source.start(len(start))
        self.n_iter = 0
        self.is_settled = False  # whether the run's labels are those of `centers`

    def __iter__(self) -> Iterator[Iteration]:
        source, run = self.source, self.run
        stop: Literal["labels", "tolerance", "max_iter"] | None = None
        while stop is None:
            n_changed = run.assign(self.centers)
            means = run.sums.means(self.centers, source.dtype, source.spherical)
            if means.n_empty:
                means = self._refill(means)
            self.is_settled = n_changed == 0 and np.array_equal(means.centers, self.centers)
            self.centers, self.n_iter = means.centers, self.n_iter + 1
            if n_changed == 0:
                stop = "labels"
            elif means.sq_shift <= self.tol:
                stop = "tolerance"
            elif self.n_iter >= self.max_iter:
                stop = "max_iter"
            yield Iteration(self.n_iter, n_changed, means.sq_shift, stop)

    def settle(self) -> Any:
        """The labels that match the centers, which may take one more assignment."""
        if not self.is_settled:
            self.run.assign(self.centers)
            self.is_settled = True
        return self.run.labels

    def finish(self) -> Result:
        run, labels, k = self.run, self.settle(), len(self.centers)
        n_distinct = k if run.sums.all_have_weight() else int(np.count_nonzero(run.sizes()))
        found = self.centers, labels, run.inertia(), self.n_iter, n_distinct
        return Result(*found, self.start, run.prices())

    def _refill(self, means: Means) -> Means:
        """Give empty clusters the farthest rows, or else the heaviest cluster's center."""
        source, old = self.source, self.centers
        empty = np.flatnonzero(means.weights == 0).astype(np.int32)
        far = self.run.farthest(len(empty))
        donors = source.subset(far.indices)
        points, own = donors.take(np.arange(len(far.indices))), old[far.labels]
        gaps = np.abs(points.astype(source.dtype) - own)
        if (gaps > MEAN_ROUNDING * np.abs(own)).any():
            sums = self.run.sums.copy()  # the run's own sums keep following its labels
            sums.move(donors, far.labels, empty[: len(points)])
            means = sums.means(old, source.dtype, source.spherical)
        centers = means.centers
        centers[means.weights == 0] = centers[means.weights.argmax()]
        return means._replace(sq_shift=float(np.square(centers - old).sum()))


def run_lloyd(source: Source, start: Doubles, max_iter: int, tol: float = 0) -> Result:
    """A run that nobody watches."""
    lloyd = Lloyd(source, start, max_iter, tol)
    for _ in lloyd:
        pass
    return lloyd.finish()


def best_of[T](
    count: int,
    attempt: Callable[[], T],
    beats: Callable[[Any, Any], bool] = lambda new, best: new.inertia < best.inertia,
) -> T:
    """The best of some attempts; the earliest of equals. Only that one is kept meanwhile."""
    best = attempt()
    for _ in range(count - 1):
        best = new if beats(new := attempt(), best) else best
        del new
    return best
