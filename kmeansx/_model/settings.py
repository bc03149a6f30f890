"""What a fit is asked to do."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from kmeansx._engine.seeding import STRATEGIES
from kmeansx._input import parameters
from kmeansx._input.limits import SIZES
from kmeansx._input.parameters import BOOLEAN, COUNT, NONE, Rules, int_from, one_of
from kmeansx._typing import Seed

type Init = str | ArrayLike | Callable[..., ArrayLike]
type Size = float | ArrayLike | None


class Settings(NamedTuple):
    """The estimators' parameters, with KMeans's defaults. `RULES` says which each one reads."""

    estimator: str = "KMeans"
    n_clusters: int = 8
    init: Init = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    verbose: int = 0
    random_state: Seed = None
    copy_x: bool = True
    algorithm: str = "lloyd"
    refine: bool = False
    metric: str = "euclidean"
    progress: bool = False
    memory: int | str | None = None
    scratch: str | Path | None = None
    size_min: Size = None
    size_max: Size = None
    bisecting_strategy: str = "biggest_inertia"
    batch_size: int = 1024
    compute_labels: bool = True
    max_no_improvement: int | None = 10
    init_size: int | None = None
    reassignment_ratio: float = 0.01

    @property
    def has_limits(self) -> bool:
        return self.size_min is not None or self.size_max is not None

    @property
    def grows_start(self) -> bool:
        """Whether a start that grows by splits stands in for `init`."""
        is_default = isinstance(self.init, str) and self.init in ("k-means++", "k-means||")
        return is_default and self.algorithm == "fast"


COMMON_RULES: Rules = {
    "n_clusters": (COUNT,),
    "init": (one_of(*STRATEGIES), parameters.CALLABLE, parameters.ARRAY),
    "n_init": (one_of("auto"), COUNT),
    "max_iter": (COUNT,),
    "tol": (parameters.NOT_NEGATIVE,),
    "verbose": (int_from(0), *BOOLEAN),
    "random_state": parameters.SEED,
    "metric": (one_of("euclidean", "cosine"),),
}
LLOYD_RULES: Rules = {
    **COMMON_RULES,
    "copy_x": BOOLEAN,
    "algorithm": (one_of("lloyd", "elkan", "fast"),),
}
RULES: dict[str, Rules] = {
    "KMeans": {
        **LLOYD_RULES,
        "refine": BOOLEAN,
        "progress": BOOLEAN,
        "memory": (NONE, parameters.SIZE),
        "scratch": (NONE, parameters.PATH),
        "size_min": SIZES,
        "size_max": SIZES,
    },
    "MiniBatchKMeans": {
        **COMMON_RULES,
        "batch_size": (COUNT,),
        "compute_labels": BOOLEAN,
        "max_no_improvement": (int_from(0), NONE),
        "init_size": (COUNT, NONE),
        "reassignment_ratio": (parameters.NOT_NEGATIVE,),
    },
    "BisectingKMeans": {
        **LLOYD_RULES,
        "init": (one_of(*STRATEGIES), parameters.CALLABLE),
        "n_init": (COUNT,),
        "algorithm": (one_of("lloyd", "elkan"),),
        "bisecting_strategy": (one_of("biggest_inertia", "largest_cluster"),),
    },
}
