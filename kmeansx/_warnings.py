"""Warnings that point at the user's line, however deep the call that gives them."""

import inspect
import warnings
from functools import cache

from kmeansx import _core

#: The other two lie between the user and us in `set_output`'s wrappers and in pipelines.
LIBRARIES = "kmeansx", "sklearn", "joblib"
DUPLICATES = "Possibly due to duplicate points in X."
NO_OPENMP = "built without OpenMP"
#: From this many values on, threads would pay.
LARGE_FIT = 1_000_000


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_unused_clusters(n_used: int, n_clusters: int, cause: str = DUPLICATES) -> None:
    """Warn if fewer than `n_clusters` clusters have a row."""
    if n_used < n_clusters:
        from sklearn.exceptions import ConvergenceWarning  # the command does without it

        warn(
            f"Number of distinct clusters ({n_used}) found smaller than "
            f"n_clusters ({n_clusters}). {cause}",
            ConvergenceWarning,
        )


def warn_of_one_thread(n_values: int) -> None:
    if n_values >= LARGE_FIT and not _core.has_openmp():
        warn_once(
            f"kmeansx was {NO_OPENMP}, and so runs on one thread. Install a wheel, or build it "
            "again with OpenMP: on a Mac, after `brew install libomp`."
        )


#: Python's own record of warnings goes by line, and scikit-learn's filters clear it.
warn_once = cache(warn)
