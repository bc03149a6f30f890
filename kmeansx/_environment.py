"""Shields NumPy's arithmetic from the floating-point flags that other libraries set.

Flush-to-zero, another rounding mode or a trap would change or stop it. The core shields
its own threads: see src/environment.h.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from kmeansx._core import call_in_default_environment


def default_environment[Function: Callable[..., Any]](function: Function) -> Function:
    """Run an entry point in IEEE 754's default environment, and give the caller's back.

    It covers the call alone, and so not the steps of a generator that the call returns.
    It adds a frame to the stack, which `_warnings.warn` passes over.
    """

    @wraps(function)
    def shielded(*args: Any, **kwargs: Any) -> Any:
        return call_in_default_environment(function, args, kwargs)

    return cast(Function, shielded)
