"""How every fit starts: with checked rows, and initial centers."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from kmeansx._engine.rows import Rows
from kmeansx._engine.seeding import STRATEGIES
from kmeansx._estimators.validation import naming_bad_values, to_centers, to_weights
from kmeansx._typing import Doubles, Matrix, Tick

Init: TypeAlias = str | ArrayLike | Callable[..., ArrayLike]


def check_enough_rows(n_samples: int, n_clusters: int) -> None:
    if n_samples < n_clusters:
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={n_clusters}.")


def checked_rows(X: Matrix, sample_weight: ArrayLike | None, spherical: bool = False) -> Rows:
    """Rows to train on, with all their values checked."""
    with naming_bad_values(X):
        rows = Rows(X, to_weights(sample_weight, X.shape[0]), spherical=spherical)
        rows.summary.check_scale()
    return rows


class Starting:
    n_clusters: int
    init: Init
    n_init: int | str

    def _count_starts(self, default: int, stacklevel: int = 3) -> int:
        """Resolve `n_init`; "auto" means `default` for the strategies that vary most."""
        is_array = not isinstance(self.init, str) and not callable(self.init)
        if isinstance(self.n_init, str):
            return 1 if is_array or self.init in ("k-means++", "k-means||") else default
        if is_array and self.n_init != 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=stacklevel,
            )
        return 1 if is_array else int(self.n_init)

    def _draw_start(
        self, rows: Rows, k: int, random: RandomState, tick: Tick | None = None
    ) -> Doubles:
        """Initial centers, rounded to the dtype of the result."""
        init = self.init
        if isinstance(init, str):
            start = STRATEGIES[init](rows, int(k), random, tick)
        else:
            if callable(init):
                init = init(
                    read_only(rows.X.astype(rows.dtype, copy=False)),
                    k,
                    random_state=random,
                )
            start = to_centers(init, "init")
            check_start_shape(start, k, rows.shape[1])
        return fit_start(start, rows.dtype, rows.spherical)


def fit_start(start: Doubles, dtype: type, spherical: bool) -> Doubles:
    """A start as the driver takes it: of unit length for cosine, and rounded."""
    if spherical:
        start = Rows(start, spherical=True).take(np.arange(len(start)))
    if dtype is np.float32:
        with np.errstate(over="ignore"):
            return to_centers(start.astype(np.float32), "init")
    return start


def read_only(X: Matrix) -> Matrix:
    """What a callable `init` sees: it cannot change the user's X."""
    if not isinstance(X, np.ndarray):
        return X.copy()
    view = X.view()
    view.flags.writeable = False
    return view


def check_start_shape(start: Any, k: int, n_features: int) -> None:
    problem = f"The shape of the initial centers {start.shape} does not match the number"
    if start.shape[0] != k:
        raise ValueError(f"{problem} of clusters {k}.")
    if start.shape[1] != n_features:
        raise ValueError(f"{problem} of features of the data {n_features}.")
