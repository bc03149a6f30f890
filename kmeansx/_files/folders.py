"""From folders and patterns to the files that hold data."""

import errno
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kmeansx._files.formats import find_format, read_head
from kmeansx._files.splitting import find_split
from kmeansx._words import listed

DATA_NAME = re.compile(
    r"\.(npy|parquet|pq|arrow|feather|.vecs|fbin|[iu]8bin|(csv|tsv|jsonl|ndjson)"
    r"(\.(gz|bz2|zst|lz4))?)$",
    re.IGNORECASE,
)
#: Documents, pictures, programs, checksums, backups, and what tools mark folders with.
OTHER_NAME = re.compile(
    r"(readme|licen[cs]e|makefile|thumbs)(\..*)?|_[^.]*|.*(~|\.(md|rst|html?|pdf|docx?|pptx?"
    r"|png|jpe?g|gif|svg|py|ipynb|r|sh|sql|ya?ml|toml|ini|cfg|crc|md5|sha\d+|lock|bak))",
    re.IGNORECASE,
)
#: Folders of unfinished work, or logs. Those of partitions have a =.
ASIDE = re.compile("_[^=]*")
VERSIONED = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}


def walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, but not in a circle."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:
        for entry in sorted(entry for entry in path.iterdir() if entry.name[0] != "."):
            yield from walk(entry, (*above, real))


def is_notes(path: Path, encoding: str) -> bool:
    """Whether a file that its name does not explain holds something else than rows."""
    form = find_format(path)
    if form not in ("text", "JSON Lines", "a JSON document") or not path.stat().st_size:
        return form == "a kmeansx model"
    lines = read_head(path, encoding)
    if len(lines) == 1 and not re.search(r"part|\d{3}", path.name):  # or else a tiny shard
        return True
    if form != "text":
        return form != "JSON Lines"
    fit = find_split(lines, None, None)
    is_prose = fit.split.delimiter == " " and fit.misfits and fit.share_of_numbers() <= 0.5
    return bool(is_prose) or not fit.merit()[0] or 2 * fit.misfits >= len(lines) > 2


def expand(name: str | os.PathLike[str], encoding: str) -> dict[Path, bool]:
    """The files under a path or pattern, in order, and whether each holds data."""
    path = Path(name).expanduser()
    if path.exists() and not (path.is_dir() or path.is_file()):
        raise ValueError(f"{path} is not a regular file. Save its data to one first.")
    matches = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    files = [file for match in map(Path, matches) for file in walk(match)]
    refuse_versioned(files)
    # A pattern that ends in * says as little of its files as a folder does.
    named = set() if path.name.endswith("*") else set(matches)
    found: dict[Path, bool] = {}
    for file in files:
        if any(map(ASIDE.fullmatch, set(file.parent.parts) - set(path.parts))):
            found |= {file: False} if DATA_NAME.search(file.name) else {}
        elif DATA_NAME.search(file.name) or str(file) in named:
            found[file] = True
        elif not OTHER_NAME.fullmatch(file.name):
            found[file] = not is_notes(file, encoding)
    if not any(found.values()):
        others = f" These seem to hold no rows: {listed(list(map(str, found)))}." * bool(found)
        raise ValueError(f"There are no data files in {path}.{others}")
    return found


def refuse_versioned(paths: Iterable[Path]) -> None:
    """Only the log of such a table tells which of its files, and rows, are deleted."""
    folders = {path.parent for path in paths if path.suffix == ".parquet"}
    for folder in {above for each in folders for above in (each.resolve() / "_").parents}:
        for name, pattern in VERSIONED.items():
            if any(folder.glob(pattern)):
                raise ValueError(
                    f"{folder} is a table in the {name} format, whose files may hold deleted "
                    "rows. Export its current rows to Parquet first."
                )
