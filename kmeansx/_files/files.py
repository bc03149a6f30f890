"""From paths, folders and patterns to open tables."""

import codecs
import errno
import glob
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from kmeansx._extras import require
from kmeansx._files.layout import Dialect
from kmeansx._files.npy import NpyTable
from kmeansx._files.table import Table

DATA_NAME = re.compile(r"\.(npy|parquet|pq|(csv|tsv)(\.(gz|bz2|zst|lz4))?)$", re.IGNORECASE)
UNREAD = {".xlsx", ".xls", ".ods", ".json", ".jsonl", ".npz", ".zip", ".xz", ".h5", ".feather"}


def require_arrow(purpose: str) -> None:
    require("pyarrow", "tables", purpose)


def expand(name: str | os.PathLike[str]) -> list[Path]:
    """A file, the data files under a folder, or the matches of a pattern, sorted."""
    path = Path(name).expanduser()
    if path.is_dir():
        found = [
            file
            for file in sorted(path.rglob("*"))
            if DATA_NAME.search(file.name) and file.is_file()
            if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
        ]
        if not found:
            raise ValueError(f"The folder {path} has no .csv, .tsv, .parquet or .npy files.")
        return found
    if path.is_file():
        return [path]
    if path.exists():
        raise ValueError(f"{path} is not a regular file. Save its data to one first.")
    if not (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return list(dict.fromkeys(file for match in matches for file in expand(match)))


def open_table(path: Path, dialect: Dialect) -> Table:
    with path.open("rb") as file:
        magic, suffix = file.read(6), path.suffix.lower()
    if suffix in UNREAD:
        raise ValueError(
            f"{path}: {suffix} files are not read. Save it as CSV, Parquet or .npy."
        )
    if suffix == ".npy" or magic == b"\x93NUMPY":
        return NpyTable(path)
    require_arrow(f"Reading {path}")
    if suffix in (".parquet", ".pq") or magic.startswith(b"PAR1\x15"):
        from kmeansx._files.parquet import ParquetTable

        return ParquetTable(path)
    from kmeansx._files.text import TextTable

    return TextTable(path, dialect)


def listed(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


class Files:
    """Files to cluster, for when a path alone does not say enough.

    Parameters
    ----------
    *paths : path
        CSV, Parquet or .npy files, folders of them, or glob patterns.
    columns : list of str, default=None
        The columns to use. By default, all that hold numbers.
    exclude : list of str, default=()
        Columns to leave out.
    delimiter, decimal : str, default=None
        The delimiter and decimal mark of text files; found from the text by default.
    header : bool, default=None
        Whether text files name their columns; found from the text by default.
    encoding : str, default="utf-8"
        The encoding of text files.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        delimiter: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        encoding: str = "utf-8",
    ) -> None:
        if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
            raise ValueError(f"The delimiter must be one ASCII character, not {delimiter!r}.")
        if decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"There is no encoding called {encoding!r}.") from None
        self.paths = [file for path in paths for file in expand(path)]
        self.columns = [columns] if isinstance(columns, str) else columns
        self.exclude = [exclude] if isinstance(exclude, str) else exclude
        self.dialect = Dialect(delimiter, decimal, header, codecs.lookup(encoding).name)

    @cached_property
    def tables(self) -> list[Table]:
        """Those that have rows."""
        tables = [open_table(path, self.dialect) for path in self.paths]
        if all(table.is_empty for table in tables):
            names = listed(list(map(str, self.paths)), 3) or "an empty list of files"
            raise ValueError(f"There are no rows of numbers in {names}.")
        return [table for table in tables if not table.is_empty]
