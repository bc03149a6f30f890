"""What each parameter accepts, checked at fit with scikit-learn's messages."""

import math
import os
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.random import MT19937, Generator, RandomState
from numpy.random.bit_generator import ISeedSequence

from kmeansx._input.budget import to_bytes
from kmeansx._input.sparse import issparse
from kmeansx._input.tensors import is_tensor
from kmeansx._typing import Seed


class InvalidParameterError(ValueError, TypeError):
    """A parameter has a wrong type or value."""


class Option(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


Rules = Mapping[str, tuple[Option, ...]]


def int_from(least: int) -> Option:
    return Option(
        f"an int in the range [{least}, inf)",
        lambda value: isinstance(value, int | Integral) and int(value) >= least,
    )


def one_of(*names: str) -> Option:
    return Option(
        f"a str among {{{', '.join(map(repr, names))}}}",
        lambda value: isinstance(value, str) and value in names,
    )


def instance_of(name: str, kind: Any) -> Option:
    return Option(f"an instance of {name!r}", lambda value: isinstance(value, kind))


def is_array_like(value: Any) -> bool:
    if isinstance(value, np.ndarray) or is_tensor(value):
        return True
    is_sized = any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))
    return is_sized and not np.isscalar(value) and not issparse(value)


COUNT = int_from(1)
NONE = Option("None", lambda value: value is None)
CALLABLE = Option("a callable", callable)
ARRAY = Option("an array-like", is_array_like)
BOOLEAN = instance_of("bool", bool), instance_of("numpy.bool", np.bool_)
NOT_NEGATIVE = Option(
    "a float in the range [0.0, inf)",
    lambda value: isinstance(value, float | Real) and 0 <= float(value) < math.inf,
)
SIZE = Option("a size in bytes, such as 10**9 or '1GB'", lambda value: to_bytes(value) > 0)
PATH = Option("a path", lambda value: isinstance(value, str | os.PathLike))
SEED = (
    Option(
        "an int in the range [0, 4294967295]",
        lambda value: isinstance(value, int | Integral) and 0 <= int(value) < 2**32,
    ),
    instance_of("numpy.random.mtrand.RandomState", RandomState),
    instance_of("numpy.random.Generator", Generator),
    NONE,
)


def check_parameters(owner: str, rules: Rules, values: Mapping[str, Any]) -> None:
    for name, options in rules.items():
        value = values[name]
        for option in options:
            if option.accepts(value):
                break
        else:
            *others, last = (option.description for option in options)
            allowed = f"{', '.join(others)} or {last}" if others else last
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {allowed}. Got {value!r} instead."
            )


def check_neighbor_count(n: Any, k: int) -> None:
    if isinstance(n, bool) or not isinstance(n, int | Integral) or not 1 <= int(n) <= k:
        raise InvalidParameterError(
            f"The 'n' parameter of nearest must be an int from 1 to the number of centers, "
            f"{k}. Got {n!r} instead."
        )


class NoEntropy(ISeedSequence):
    """For a generator that is seeded next: hashing entropy is a fifth of a small fit."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.zeros(n_words, dtype)


def random_stream(seed: Seed) -> RandomState:
    if isinstance(seed, Generator):
        return RandomState(seed.bit_generator)  # draws advance the generator too
    if isinstance(seed, int):
        seeded = RandomState(MT19937(NoEntropy()))  # type: ignore[arg-type]
        seeded.seed(seed)  # it is now RandomState(seed)
        return seeded
    from sklearn.utils import check_random_state  # slow, and the command does without

    stream: RandomState = check_random_state(seed)
    return stream
