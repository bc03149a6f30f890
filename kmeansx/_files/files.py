"""Files to cluster, and the tables that they open as."""

from __future__ import annotations

import codecs
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kmeansx._files.folders import expand
from kmeansx._files.formats import find_format
from kmeansx._files.layout import Dialect
from kmeansx._files.npy import NpyTable, VectorTable
from kmeansx._files.numbers import Style
from kmeansx._files.table import Table
from kmeansx._public import public
from kmeansx._words import listed


@public
class Files:
    """Files to cluster, for when a path alone does not say enough.

    Parameters
    ----------
    *paths : path
        Files, folders of them, or glob patterns. The formats are CSV and other text tables,
        JSON Lines, Parquet, Arrow, .npy, .fvecs, .bvecs and .fbin.
    columns : list of str, default=None
        The columns to use. By default, the one that holds vectors, or else all that hold
        numbers, except identifiers and row numbers.
    exclude : list of str, default=()
        Columns to leave out.
    delimiter, decimal : str, default=None
        The delimiter and decimal mark of text files; found from the text by default.
    header : bool, default=None
        Whether text files name their columns; found from the text by default.
    quotes : bool, default=None
        Whether double quotes enclose cells, or are plain text; found from the text by default.
    encoding : str, default="utf-8"
        The encoding of text files.
    impute : bool, default=False
        Fill each missing value with its column's mean. The fitted model keeps the means as
        ``fill_values_``, and from then on fills any rows that it is given.
    skip_bad : bool, default=False
        Pass over rows with a bad or missing value, in place of an error. They get the label
        -1, and NaN for distances.
    weight : str, default=None
        The column that says how many times each row counts, in place of ``sample_weight``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from kmeansx import Files, KMeans
    >>> _ = Path("people.csv").write_text("age,height\\n8,128\\n9,135\\n40,171\\n")
    >>> model = KMeans(2).fit(Files("people.csv", columns=["height"]))
    >>> sorted(model.cluster_centers_.tolist())
    [[131.5], [171.0]]
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        delimiter: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        quotes: bool | None = None,
        encoding: str = "utf-8",
        impute: bool = False,
        skip_bad: bool = False,
        weight: str | None = None,
    ) -> None:
        if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
            raise ValueError(f"The delimiter must be one ASCII character, not {delimiter!r}.")
        if decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
        if header not in (None, True, False) or type(header) is int:  # as pandas counts rows
            raise ValueError(f"header must be True, False or None, not {header!r}.")
        if not isinstance(impute, bool | np.bool_):
            raise ValueError(
                f"impute must be True or False, not {impute!r}. It fills in means."
            )
        if not isinstance(weight, str | None):
            raise ValueError(
                f"weight must be the name of a column, not {type(weight).__name__}."
            )
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"There is no encoding called {encoding!r}.") from None
        found = [item for path in paths for item in expand(path, encoding).items()]
        self.paths = [path for path, is_data in found if is_data]
        self.passed_over = [path for path, is_data in found if not is_data]
        self.columns = [columns] if isinstance(columns, str) else columns
        self.exclude = [exclude] if isinstance(exclude, str) else exclude
        self.dialect = Dialect(delimiter, decimal, header, codecs.lookup(encoding).name, quotes)
        self.impute, self.skip_bad, self.weight = impute, skip_bad, weight

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"dialect": tuple(self.dialect)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In 0.1.0, the tables that had been opened were stored too."""
        defaults = {"passed_over": [], "impute": False, "skip_bad": False, "weight": None}
        vars(self).update(defaults | state, dialect=Dialect(*state["dialect"]))
        vars(self).pop("tables", None)


def open_tables(files: Files, known: Sequence[str] = ()) -> list[Table]:
    """Those that have rows. `known` has the names that a model expects."""
    tables: list[Table] = []
    texts: list[Any] = []
    for path in files.paths:
        if (form := find_format(path)) == "text":
            from kmeansx._files.text import TextTable

            earlier = texts[0].layout if texts else None
            table: Table = TextTable(path, files.dialect, known, earlier)
            if not table.is_empty:
                texts.append(table)
                known = known or [column.name for column in table.columns if not column.unfit]
        else:
            table = open_typed(path, form, files.dialect)
        tables += [] if table.is_empty else [table]
    if not tables:
        names = listed(list(map(str, files.paths or files.passed_over)), 3)
        raise ValueError(
            f"There are no rows of numbers in {names or 'an empty list of files'}."
        )
    settle_styles(texts, files.dialect.decimal)
    return tables


def open_typed(path: Path, form: str, dialect: Dialect) -> Table:
    if form in ("NumPy", "vectors"):
        return NpyTable(path) if form == "NumPy" else VectorTable(path)
    if form == "JSON Lines":
        from kmeansx._files.jsonl import JsonTable

        return JsonTable(path, dialect.encoding)
    if form in ("Parquet", "Arrow", "Arrow stream"):
        from kmeansx._files.parquet import FeatherTable, ParquetTable

        return ParquetTable(path) if form == "Parquet" else FeatherTable(path, form != "Arrow")
    raise ValueError(
        f"{path} is {form}, which is not read. Save its rows as CSV, JSON Lines, Parquet "
        "or .npy."
    )


def settle_styles(texts: Sequence[Any], decimal: str | None) -> None:
    """Files with one delimiter share what they show of their decimal mark."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        votes[text.layout.split.delimiter] += text.layout.marks.votes
    for text in texts:
        mark, marks = text.layout.split.delimiter, text.layout.marks
        try:
            text.style = Style(decimal, True) if decimal else marks.style(votes[mark], mark)
        except ValueError as error:
            raise ValueError(f"{text.path}: {error}.") from None
