"""Writes labels and centers, and checks beforehand that it can."""

import csv
import errno
import io
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from kmeansx._files.files import require_arrow
from kmeansx._files.whole import whole_file
from kmeansx._typing import Floating, Labels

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


def check_id(labels: Path | None, id_column: str | None) -> None:
    if id_column is not None and (labels is None or labels.suffix.lower() == ".npy"):
        raise ValueError("--id needs a table to go in: add --labels with .csv or .parquet.")


def csv_line(cells: Iterable[Any]) -> bytes:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def csv_header(names: Iterable[str]) -> bytes:
    return csv_line(re.sub(FORMULA, r"'\1", name, flags=re.DOTALL) for name in names)


def write_npy_labels(file: BinaryIO, parts: Iterable[tuple[Labels, Any]]) -> None:
    def write_header(count: int) -> None:  # NumPy pads it, so that the count can grow
        fields = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": (count,)}
        npy.write_array_header_1_0(file, fields)

    write_header(count := 0)
    for labels, _ in parts:
        file.write(labels.data)
        count += len(labels)
    file.seek(0)
    write_header(count)


def write_table_labels(
    file: BinaryIO, parts: Iterable[tuple[Labels, Any]], id_column: str | None, as_csv: bool
) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    names = ["label"] if id_column is None else [id_column, "label"]
    if id_column == "label":
        names[1] = "cluster"
    with ExitStack() as stack:
        writer = None
        for labels, ids in parts:
            columns = [
                pa.Array.from_buffers(pa.int32(), len(labels), [None, pa.py_buffer(labels)])
            ]
            if ids is not None:
                ids = ids.dictionary_decode() if pa.types.is_dictionary(ids.type) else ids
                columns.insert(0, as_inert_text(ids) if as_csv else ids)
            batch = pa.record_batch(columns, names)
            if writer is None and as_csv:
                file.write(csv_header(names))
                plain = pyarrow.csv.WriteOptions(include_header=False)
                writer = stack.enter_context(
                    pyarrow.csv.CSVWriter(file, batch.schema, write_options=plain)
                )
                schema = batch.schema
            elif writer is None:
                writer = stack.enter_context(pyarrow.parquet.ParquetWriter(file, batch.schema))
                schema = batch.schema
            writer.write_batch(batch if batch.schema == schema else batch.cast(schema))


def as_inert_text(ids: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if "string" not in str(ids.type) and "binary" not in str(ids.type):
        return ids
    return pc.replace_substring_regex(
        ids.cast(pa.string()), f"(?s){FORMULA}", r"'\1", max_replacements=1
    )


def write_labels(
    path: Path | None, parts: Iterable[tuple[Labels, Any]], id_column: str | None, k: int
) -> list[int]:
    """Write the labels as they come, if there is a path. Counts each, from -1 on."""
    counts = np.zeros(k + 1, np.int64)

    def counted() -> Iterable[tuple[Labels, Any]]:
        for labels, ids in parts:
            counts[:] += np.bincount(labels + 1, minlength=k + 1)
            yield labels, ids

    if path is None:
        for _ in counted():
            pass
    else:
        with whole_file(path) as file:
            if (suffix := path.suffix.lower()) == ".npy":
                write_npy_labels(file, counted())
            else:
                write_table_labels(file, counted(), id_column, as_csv=suffix == ".csv")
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
