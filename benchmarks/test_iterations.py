"""Equal work for every library: 25 iterations from one start, validation included."""

from benchmarks.cases import AWKWARD, HELD_OUT, MAIN, compare
from benchmarks.libraries import FROM_START


@compare("25 iterations", MAIN + AWKWARD + HELD_OUT, FROM_START)
def test_fit(measure, case, library):
    X = case.load()
    measure(FROM_START[library](X, case.start(X), 25), X)
