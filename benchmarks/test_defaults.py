"""What most programs run: seeding, then iterations until convergence."""

from benchmarks.cases import AWKWARD, HELD_OUT, MAIN, compare
from benchmarks.libraries import api


@compare("Default fit", MAIN + AWKWARD + HELD_OUT)
def test_fit(measure, case, library):
    X, KMeans = case.load(), api(library).KMeans
    measure(lambda: KMeans(case.k, random_state=0).fit(X), X)
