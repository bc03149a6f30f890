"""JSON Lines: an object on each line."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from kmeansx._files import table
from kmeansx._files.arrow import LISTS, ArrowTable
from kmeansx._files.formats import read_pieces
from kmeansx._files.table import BadRowError, Batch, Request

#: Python writes these, but they are not JSON, and only some versions of Arrow read them.
NOT_FINITE = re.compile(rb'("(?:[^"\\\n]|\\.)*")|NaN|-?Infinity')


def to_array(values: list[Any]) -> Any:
    """Those values that are of the usual kind. Whole numbers keep all their digits."""
    kinds = [float if type(value) is int else type(value) for value in values]
    usual = Counter(kind for kind in kinds if kind is not type(None)).most_common(1)
    values = [v for v, kind in zip(values, kinds, strict=True) if usual and kind is usual[0][0]]
    for kind in (None, pa.uint64()):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values, kind)
    return pa.array(map(json.dumps, values))


class JsonTable(ArrowTable):
    is_empty = False

    def __init__(self, path: Path, encoding: str) -> None:
        self.encoding, cells = encoding, dict[str, list[Any]]()
        with closing(read_pieces(path, encoding, table.BATCH_BYTES)) as pieces:
            for line in islice(next(pieces)[0].splitlines(), table.SAMPLE_ROWS):
                with suppress(ValueError, AttributeError, RecursionError):  # a bad row
                    for name, value in json.loads(line).items():
                        cells.setdefault(name, []).append(value)
        self.samples = {name: to_array(values) for name, values in cells.items()}
        super().__init__(path, pa.schema((name, a.type) for name, a in self.samples.items()))
        self.columns = [c._replace(dtype=c.dtype and table.FLOAT64) for c in self.columns]

    def _sample(self, field: Any) -> Any:
        return self.samples.pop(field.name)

    def _batches(self, names: list[str], size: int) -> Iterator[tuple[Any, float]]:
        """The lines themselves, which the jobs parse. Blank ones and comments are dropped."""
        for piece, share in read_pieces(self.path, self.encoding, table.BATCH_BYTES):
            if b"NaN" in piece or b"Infinity" in piece:
                piece = NOT_FINITE.sub(lambda found: found[1] or b"null", piece)
            if lines := [
                line for line in piece.splitlines() if line.lstrip()[:1] not in b"#/`"
            ]:
                yield lines, share

    def _convert(
        self, cells: list[bytes], request: Request, unread: Sequence[int] = ()
    ) -> Batch:
        """Numbers are parsed as floats: any of them may have a fraction further down."""
        types = {self.columns[index].name: self.types[index] for index in request.ids}
        for index in request.columns:
            kind = self.types[index]
            item = kind.value_type if isinstance(kind, LISTS) else kind
            if not (pa.types.is_boolean(item) or item.num_fields):
                kind = pa.float64() if item is kind else pa.list_(pa.float64())
            types[self.columns[index].name] = kind
        for name in (self.columns[index].name for index in request.assumed_empty):
            filled = re.compile(re.escape(json.dumps(name).encode()) + rb"\s*:[\s\[]*-?\d")
            if any(map(filled.search, cells)):
                raise table.not_empty(self.path, name)
        faults: dict[int, str] = {}
        parts = pa.concat_tables(parse(cells, 0, pa.schema(types), faults)).combine_chunks()
        try:
            return super()._convert(parts.to_batches()[0], request, [*unread, *faults])
        except BadRowError as error:
            row = error.args[1]
            raise BadRowError(f": {faults[row]}", row) if row in faults else error from None


def parse(lines: list[bytes], first: int, schema: Any, faults: dict[int, str]) -> Iterator[Any]:
    """Tables with a row for each line. A bad line is found by halving, and gives nulls."""
    data, problem = b"\n".join(lines), "the line is not one JSON object."
    try:
        cells = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
        if len(cells) == len(lines):
            yield cells
            return
    except pa.ArrowInvalid as error:
        problem = f"{str(error).removesuffix(' in row 0').rstrip('.')}."
    if half := len(lines) // 2:
        yield from parse(lines[:half], first, schema, faults)
        yield from parse(lines[half:], first + half, schema, faults)
    else:
        faults[first] = problem
        yield pa.table([pa.nulls(1, kind) for kind in schema.types], schema=schema)
