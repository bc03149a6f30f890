"""Which columns of the tables are clustered."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from kmeansx._files.identifiers import find_identifiers, is_id_name
from kmeansx._files.table import Column, Request, Table, name_key, numbered_name
from kmeansx._typing import Doubles
from kmeansx._words import listed, suggestion

LIST_ITEM = re.compile(r"(.*)\[\d+\]", re.DOTALL)


def locate(table: Table, wanted: Iterable[str]) -> list[int]:
    names = [column.name for column in table.columns]
    exact, alike = defaultdict(list), defaultdict(list)
    for index, name in enumerate(names):
        exact[name].append(index)
        alike["" if name == numbered_name(index) else name_key(name)].append(index)
    places = []
    for name in wanted:
        if len(found := exact[name] or alike[name_key(name)]) > 1:
            raise ValueError(f"{table.path} has {len(found)} columns named {name!r}.")
        if not found:
            raise ValueError(f"{table.path} has no column {name!r}. {suggestion(name, names)}")
        places += found
    return places


def features_of(columns: Iterable[Column]) -> list[str]:
    return [feature for column in columns for feature in column.features]


def match_features(table: Table, features: Sequence[str]) -> list[int]:
    """The columns that a fitted model names. It names each value of a vector."""
    vectors = {column.name for column in table.columns if column.length is not None}
    items = (LIST_ITEM.fullmatch(feature) for feature in features)
    names = [i[1] if i and i[1] in vectors else f for i, f in zip(items, features, strict=True)]
    return locate(table, dict.fromkeys(names))


def numeric_names(table: Table) -> set[str]:
    return {column.name for column in table.columns if not column.unfit}


def leading_rows(tables: Sequence[Table], names: list[str]) -> Iterator[tuple[int, Doubles]]:
    for number, table in enumerate(tables):
        if numeric_names(table) >= set(names):
            with closing(table.jobs(Request(locate(table, names)))) as jobs:
                yield from ((number, job().values.astype(float)) for job, _ in jobs)


def choose_by_default(tables: Sequence[Table], unwanted: set[str]) -> dict[str, str]:
    """For each column the reason to leave it out, or "" to cluster it."""
    columns: dict[str, Column] = {}
    for column in (c for table in tables for c in table.columns if c.name not in unwanted):
        seen = columns.setdefault(column.name, column)
        is_text_id = "text" in (seen.unfit, column.unfit) and is_id_name(column.name)
        if seen.unfit == "empty" or column.unfit == ("text" if is_text_id else ""):
            columns[column.name] = column
    reasons = {name: column.unfit for name, column in columns.items()}
    vectors = [name for name, column in columns.items() if column.length is not None]
    if len(vectors) > 1:
        raise ValueError(
            f"{tables[0].path} has several columns of vectors: {listed(vectors)}. Choose "
            f"among them: Files(..., columns={[min(vectors, key=reasons.__getitem__)]!r})."
        )
    if vectors and reasons[vectors[0]]:
        raise ValueError(
            f"{tables[0].path}: column {vectors[0]!r} seems to hold vectors, in a form that "
            f"is not read ({reasons[vectors[0]]}). Store them as lists of numbers of one "
            f"length, or leave them out: Files(..., exclude={vectors!r})."
        )
    if vectors:
        return {n: why or "beside the vectors" for n, why in reasons.items()} | {vectors[0]: ""}
    numeric = [column for column in columns.values() if not column.unfit]
    if names := [c.name for c in numeric if c.may_count or is_id_name(c.name)]:
        found = find_identifiers(names, leading_rows(tables, names))
        if len(found) == len(numeric):  # then a count is all there is to cluster
            found = {name: why for name, why in found.items() if why == "identifier"}
        reasons |= found
    return reasons


def check_same(tables: Sequence[Table], names: Sequence[str]) -> None:
    """Each has these as columns of numbers, or at least as empty ones."""
    for table in tables:
        own = {column.name for column in table.columns if column.unfit in ("", "empty")}
        if missing := [name for name in names if name not in own]:
            other = next(each for each in tables if missing[0] in numeric_names(each))
            raise ValueError(
                f"{table.path} and {other.path} have different columns of numbers: only one "
                f"has {listed(missing)}. Name only the files that belong together, or choose "
                "their columns: Files(..., columns=[...])."
            )
