"""The memory that Linux's control groups leave this process: a container's, or a job's."""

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
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        for controller in LAYOUTS.keys() & controllers.split(","):
            top, limit_file, use_file, prefix = LAYOUTS[controller]
            own = Path(path.lstrip("/"))
            for group in (ROOT / top / part for part in (own, *own.parents)):
                if (group / limit_file).exists() and (
                    limit := read(group / limit_file)
                ).isdigit():
                    figures = dict(map(str.split, read(group / "memory.stat").splitlines()))
                    cache = sum(
                        int(figures[f"{prefix}{s}_file"]) for s in ("active", "inactive")
                    )
                    yield int(limit) - int(read(group / use_file)) + cache


def read(file: Path) -> str:
    return file.read_text().strip()
