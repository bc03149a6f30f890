"""All that differs between operating systems, beyond what src/system.c has."""

import mmap
import os
import sys
from collections.abc import Iterator
from pathlib import Path

MEMBERSHIPS, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: For versions 2 and 1: the folder, the files of the limit and of the use, and the prefix
#: of the figures that include a group's children.
LAYOUTS = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def allow_other_openmp_runtimes() -> None:
    """On a Mac, each wheel brings its own libomp, and a second would end the process.

    scikit-learn sets the same variable, but may be imported later, or never.
    """
    if sys.platform == "darwin":
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")


def drop_pages(mapping: mmap.mmap, start: int, length: int) -> None:
    """From the resident set. Windows has no such call, and trims it when memory runs short."""
    if sys.platform != "win32":
        mapping.madvise(mmap.MADV_DONTNEED, start, length)


def rooms() -> Iterator[int]:
    """The memory left in each of Linux's control groups that limits this process, such as a
    container's or a job's. The page cache counts as free.

    In a container the groups on the way may be out of sight, and its own is then the root.
    """
    for line in read(MEMBERSHIPS).splitlines():
        _, controllers, path = line.split(":", 2)
        for controller in LAYOUTS.keys() & controllers.split(","):
            top, limit_file, use_file, prefix = LAYOUTS[controller]
            own = Path(path.lstrip("/"))
            for group in (ROOT / top / part for part in (own, *own.parents)):
                if limit := read(group / limit_file).removesuffix("max"):
                    used = int(read(group / use_file) or 0) - cached_bytes(group, prefix)
                    yield int(limit) - used


def cached_bytes(group: Path, prefix: str) -> int:
    figures = dict(map(str.split, read(group / "memory.stat").splitlines()))
    return sum(int(figures.get(f"{prefix}{state}_file", 0)) for state in ("active", "inactive"))


def read(file: Path) -> str:
    """Empty if there is none: sandboxes show only some of these files."""
    return file.read_text().strip() if os.access(file, os.R_OK) else ""
