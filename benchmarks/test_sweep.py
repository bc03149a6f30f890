"""Shapes and containers, varied one at a time, to show any cliff between paths."""

from dataclasses import dataclass

import numpy as np

from benchmarks.cases import Case, compare
from benchmarks.libraries import api, require

ITERATIONS = 10


@dataclass(frozen=True)
class Point(Case):
    """`data` names the container."""

    n: int = 20_000
    d: int = 16
    dtype: str = "float32"

    @property
    def id(self) -> str:
        return f"{super().id}-{self.n}x{self.d}-{self.dtype}"

    def load(self) -> np.ndarray:
        """Thirty overlapping groups."""
        rng = np.random.default_rng(0)
        X = rng.standard_normal((self.n, self.d), dtype=np.float32)
        X += rng.standard_normal((30, self.d), dtype=np.float32)[rng.integers(0, 30, self.n)]
        return X.astype(self.dtype, order="C" if self.data in ("c", "weighted") else "F")


POINTS = [
    *(Point("c", 8, "rows", n=10**power, d=8) for power in range(2, 8)),
    *(
        Point("c", 32, "columns", n=min(50_000, 8_000_000 // d), d=d, dtype=dtype)
        for d in (1, 2, 4, 5, 12, 24, 25, 64, 256, 1024, 4096)
        for dtype in ("float32", "float64")
    ),
    *(Point("c", k, "clusters", n=max(20_000, 3 * k)) for k in (2, 4, 12, 47, 48, 256, 2048)),
    Point("c", 16_384, "clusters", n=50_000, d=4),
    *(
        Point(container, 32, "containers", n=n, d=d, dtype=dtype)
        for container in ("fortran", "frame", "weighted")
        for n, d, dtype in ((100_000, 6, "float64"), (20_000, 200, "float32"))
    ),
]


@compare(f"Sweep, {ITERATIONS} iterations", POINTS)
def test_fit(measure, case, library):
    X = case.load()
    given = require("pandas").DataFrame(X) if case.data == "frame" else X
    weights = np.random.default_rng(1).random(len(X)) if case.data == "weighted" else None
    model = api(library).KMeans(case.k, init=case.start(X), max_iter=ITERATIONS, tol=0)
    measure(lambda: model.fit(given, sample_weight=weights), X)
