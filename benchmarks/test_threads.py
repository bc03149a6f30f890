"""What more threads gain over one."""

from threadpoolctl import threadpool_limits

from benchmarks.cases import Case, compare
from benchmarks.libraries import FROM_START

CASES = [Case("pixels", 64), Case("blobs", 100), Case("uniform", 256), Case("fashion", 256)]


@compare("Threads, 25 iterations", CASES, ["kmeansx", "one thread"])
def test_fit(measure, case, library):
    X = case.load()
    with threadpool_limits(None if library == "kmeansx" else 1, user_api="openmp"):
        measure(FROM_START["kmeansx"](X, case.start(X), 25), X)
