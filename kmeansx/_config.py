"""What this process runs on."""

from typing import TypedDict

import kmeansx._engine  # noqa: F401  (caps the threads)
from kmeansx import _core
from kmeansx._public import public
from kmeansx._version import __version__
from kmeansx._warnings import NO_OPENMP


class Config(TypedDict):
    version: str
    isa: str
    threads: int


@public
def config() -> Config:
    """Tell what kmeansx runs on in this process.

    Returns
    -------
    dict
        ``"version"`` is that of kmeansx, ``"isa"`` the instruction set in use, and
        ``"threads"`` the most threads that a call takes.

    Examples
    --------
    >>> import kmeansx
    >>> sorted(kmeansx.config())
    ['isa', 'threads', 'version']
    """
    return {"version": __version__, "isa": _core.isa(), "threads": _core.thread_count()}


@public
def show_config() -> None:
    """Print the version, instruction set and threads, as for a bug report.

    It also says if kmeansx was built without OpenMP.

    Examples
    --------
    >>> import kmeansx
    >>> kmeansx.show_config()  # doctest: +ELLIPSIS
    kmeansx ...
    instruction set: ...
    threads: ...
    """
    lines = "kmeansx {version}\ninstruction set: {isa}\nthreads: {threads}".format(**config())
    print(lines if _core.has_openmp() else f"{lines} ({NO_OPENMP})")
