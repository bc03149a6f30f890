"""Swaps the five names, wherever scikit-learn's have been imported."""

import gc
import multiprocessing
import sys
from collections.abc import Iterator
from typing import Any

import joblib.executor
import sklearn.cluster

from kmeansx._estimators.functions import k_means, kmeans_plusplus
from kmeansx._estimators.model_file import ESTIMATORS

OURS = {**ESTIMATORS, "k_means": k_means, "kmeans_plusplus": kmeans_plusplus}
THEIRS = {name: getattr(sklearn.cluster, name) for name in OURS}
#: Pickles name the modules that define scikit-learn's, so those keep them.
HOMES = {value.__module__ for value in THEIRS.values()}

type Namespace = dict[str, Any]


class Patch:
    """Knows who took ours for scikit-learn's. Passed to another process, it applies there."""

    def __init__(self) -> None:
        #: For each namespace and alias, the namespace and which of the five the alias is for.
        self.taken: dict[tuple[int, str], tuple[Namespace, str]] = {}

    def swap_in(self, namespace: Namespace) -> None:
        names = {id(value): name for name, value in THEIRS.items()}
        for alias, value in list(namespace.items()):
            if name := names.get(id(value)):
                self.taken[id(namespace), alias] = namespace, name
                namespace[alias] = OURS[name]

    def hand_out(self, name: str) -> Any:
        """As `sklearn.cluster.__getattr__`, which sees who imports a name."""
        if name not in OURS:
            raise AttributeError(f"module 'sklearn.cluster' has no attribute {name!r}")
        namespace = sys._getframe(1).f_globals
        if namespace.get(name) is not OURS[name]:
            self.taken[id(namespace), name] = namespace, name
        return OURS[name]

    def give_back(self) -> None:
        for (_, alias), (namespace, name) in self.taken.items():
            if namespace.get(alias) is OURS[name]:
                namespace[alias] = THEIRS[name]

    def __reduce__(self) -> Any:
        return inherited, ()


current: Patch | None = None


def holders() -> Iterator[Namespace]:
    """The globals with any of theirs. Those of a worker's main program are no module's."""
    for holder in gc.get_referrers(*THEIRS.values()):
        name = holder.get("__name__") if type(holder) is dict else None
        if isinstance(name, str) and name not in HOMES and not name.startswith("kmeansx."):
            yield holder


def pass_on(patch: Patch | None) -> None:
    """New processes copy this one's config, whether multiprocessing or joblib starts them."""
    process: Any = multiprocessing.current_process()
    process._config["kmeansx.patch"] = patch
    joblib.executor._executor_args = {}  # so joblib does not reuse the workers that it has


def inherited() -> Patch | None:
    apply()
    return current


def apply() -> None:
    """Put our five names in `sklearn.cluster`, and in every module that imported them.

    That reaches scikit-learn's own callers, such as `GaussianMixture`, other libraries, and
    the worker processes that joblib and multiprocessing start from now on. Models that exist,
    or that were pickled, stay scikit-learn's. A second call does nothing.

    Examples
    --------
    >>> import kmeansx.patch, sklearn.cluster
    >>> kmeansx.patch.apply()
    >>> sklearn.cluster.KMeans
    <class 'kmeansx.KMeans'>
    >>> kmeansx.patch.undo()
    """
    global current
    if current:
        return
    current = patch = Patch()
    package = vars(sklearn.cluster)
    for name in OURS:
        del package[name]
    package.update(__getattr__=patch.hand_out, __dir__=lambda: [*package, *OURS])
    for namespace in holders():
        patch.swap_in(namespace)
    pass_on(patch)


def undo() -> None:
    """Give scikit-learn's names back, also to modules that were imported since `apply`.

    Models that were made in between stay ours. Without a patch, it does nothing.

    Examples
    --------
    >>> import kmeansx.patch, sklearn.cluster
    >>> kmeansx.patch.apply()
    >>> kmeansx.patch.undo()
    >>> sklearn.cluster.KMeans
    <class 'sklearn.cluster._kmeans.KMeans'>
    """
    global current
    if not current:
        return
    package = vars(sklearn.cluster)
    del package["__getattr__"], package["__dir__"]
    package.update(THEIRS)
    current.give_back()
    pass_on(current := None)


def is_applied() -> bool:
    """Tell whether `sklearn.cluster` has our names.

    Returns
    -------
    bool
        True from `apply` until `undo`.

    Examples
    --------
    >>> import kmeansx.patch
    >>> kmeansx.patch.is_applied()
    False
    """
    return current is not None
