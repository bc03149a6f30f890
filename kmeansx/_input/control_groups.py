"""The memory that Linux's control groups leave this process: a container's, or a job's."""

import os
from collections.abc import Iterator
from pathlib import Path

MEMBERSHIPS, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: For versions 2 and 1: the folder, the files of the limit and of the use, and the prefix
#: of the figures that include a group's children.
LAYOUTS = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def rooms() -> Iterator[int]:
    """One for each limited group that holds the process. The page cache counts as free.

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
