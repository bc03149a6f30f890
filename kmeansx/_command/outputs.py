"""Writes labels and centers, and checks beforehand that it can."""

import csv
import errno
import io
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kmeansx._command.row_index import Labeled
from kmeansx._files.files import Files
from kmeansx._files.formats import require_arrow
from kmeansx._files.selection import Selection
from kmeansx._files.whole import whole_file
from kmeansx._typing import Floating

TABLES = ".csv", ".parquet", ".npy"
#: A spreadsheet would run text that starts like this. Signed numbers are harmless.
FORMULA = r"^([=@\t\r]|[+-].*[^0-9.])"

Targets = Mapping[str, tuple[Path | None, Sequence[str]]]


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def check_outputs(outputs: Targets, inputs: Sequence[Path], folder: str = "") -> None:
    """`outputs` gives each option's path, and the suffixes that it may have.

    The option named by `folder` is for a folder of such files.
    """
    taken: dict[str, Path] = {}
    for flag, (path, suffixes) in outputs.items():
        if path is None:
            continue
        if any(same_file(path, other) for other in inputs):
            raise ValueError(f"{flag} {path} would overwrite an input. Choose another path.")
        for other, other_path in taken.items():
            if same_file(path, other_path):
                raise ValueError(f"{other} and {flag} both name {path}.")
        if path.suffix.lower() not in suffixes:
            raise ValueError(f"{flag} {path} must end in {' or '.join(suffixes)}.")
        if path.suffix.lower() in (".csv", ".parquet"):
            require_arrow(f"Writing {path}")
        try:
            if path.is_dir() and flag != folder:
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            is_its_kind = path.is_dir() if flag == folder else path.is_file()
            if path.exists() and not (is_its_kind and os.access(path, os.W_OK)):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise ValueError(f"{flag} {path} cannot be written: {error.strerror}.") from None
        taken[flag] = path


def check_not_next_input(outputs: Targets, data: Sequence[str], encoding: str) -> None:
    """A table among the data would be read with it next time. An empty one shows if it is."""
    for flag, (path, suffixes) in outputs.items():
        if path is None or suffixes != TABLES or path.exists():
            continue
        path.resolve().touch()
        try:
            is_input = any(map(path.samefile, Files(*data, encoding=encoding).paths))
        finally:
            path.resolve().unlink()
        if is_input:
            raise ValueError(
                f"{flag} {path} lies among the data, so the next run would read it as input. "
                "Choose another path."
            )


def check_ids(path: Path | None, selection: Selection) -> None:
    """Try writing ids of their types, so that it cannot fail after the work."""
    if not selection.ids:
        return
    if path is None or path.suffix.lower() == ".npy":
        raise ValueError("--id needs a table to go in: add --labels with .csv or .parquet.")
    import pyarrow as pa

    as_csv = path.suffix.lower() == ".csv"
    for name, kind in zip(selection.ids, selection.id_types, strict=True):
        try:
            part = Labeled(np.zeros(1, np.int32), None, [pa.nulls(1, kind)])
            write_table_labels(io.BytesIO(), [part], [name], as_csv)
        except pa.ArrowException:
            other = ".parquet" if as_csv else ".csv"
            raise ValueError(
                f"--id {name} holds {kind}, which {path} cannot. Try --labels with {other}."
            ) from None


def csv_line(cells: Iterable[Any]) -> bytes:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def csv_header(names: Iterable[str]) -> bytes:
    return csv_line(re.sub(FORMULA, r"'\1", name, flags=re.DOTALL) for name in names)


def to_array(part: Labeled) -> NDArray[Any]:
    """With distances, it is one of records."""
    labels, distances, _ = part
    if distances is None:
        return labels
    fields = [("label", labels.dtype), ("distance", distances.dtype)]
    return np.rec.fromarrays([labels, distances], fields)


def write_npy_labels(file: BinaryIO, parts: Iterable[Labeled]) -> None:
    arrays = map(to_array, parts)
    first = next(arrays)
    fields = npy.header_data_from_array_1_0(first)

    def write_header(n_rows: int) -> None:  # NumPy pads it, so that the count can grow
        npy.write_array_header_1_0(file, fields | {"shape": (n_rows,)})

    write_header(n_rows := 0)
    for array in chain([first], arrays):
        file.write(array.data)
        n_rows += len(array)
    file.seek(0)
    write_header(n_rows)


def free_title(ids: Sequence[str], *choices: str) -> str:
    """The first that no id has; or else the last, with a number."""
    titles = chain(choices, (f"{choices[-1]}{number}" for number in count(2)))
    return next(title for title in titles if title not in ids)


def to_table(part: Labeled, ids: Sequence[str]) -> Any:
    import pyarrow as pa

    from kmeansx._files.arrow import from_numbers

    added = {free_title(ids, "label", "cluster"): from_numbers(part.labels)}
    if part.distances is not None:
        added[free_title(ids, "distance")] = from_numbers(part.distances, part.labels >= 0)
    return pa.table([*part.ids, *added.values()], [*ids, *added])


def write_table_labels(
    file: BinaryIO, parts: Iterable[Labeled], ids: Sequence[str], as_csv: bool
) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    tables = (to_table(part, ids) for part in parts)
    first = next(tables)
    if as_csv:
        file.write(csv_header(first.column_names))
        for table in chain([first], tables):
            cells = pa.table(list(map(as_csv_cells, table.columns)), table.column_names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False))
        return
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def as_csv_cells(ids: Any) -> Any:
    """Text stays text in a spreadsheet. Bytes, which need not be text, are refused."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if "binary" in str(getattr(ids.type, "storage_type", ids.type)):
        raise pa.ArrowTypeError("bytes are no text")
    if ids.type not in (pa.string(), pa.large_string()):
        return ids
    return pc.replace_substring_regex(ids, f"(?s){FORMULA}", r"'\1", max_replacements=1)


def write_labels(
    path: Path | None, parts: Iterable[Labeled], ids: Sequence[str], k: int
) -> list[int]:
    """Write the labels as they come, if there is a path. Counts each, from -1 on."""
    counts = np.zeros(k + 1, np.int64)

    def counted() -> Iterable[Labeled]:
        for part in parts:
            counts[:] += np.bincount(part.labels + 1, minlength=k + 1)
            yield part

    if path is None:
        for _ in counted():
            pass
    else:
        with whole_file(path) as file:
            if (suffix := path.suffix.lower()) == ".npy":
                write_npy_labels(file, counted())
            else:
                write_table_labels(file, counted(), ids, as_csv=suffix == ".csv")
    return list(map(int, counts))


def write_centers(path: Path, centers: Floating, names: Sequence[str]) -> None:
    with whole_file(path) as file:
        if (suffix := path.suffix.lower()) == ".npy":
            np.save(buffer := io.BytesIO(), centers)  # saving to a file hides why it failed
            file.write(buffer.getbuffer())
        elif suffix == ".csv":
            file.write(csv_header(names))
            file.writelines(map(csv_line, centers.tolist()))
        else:
            import pyarrow as pa
            import pyarrow.parquet

            pyarrow.parquet.write_table(pa.table(list(centers.T), list(names)), file)
