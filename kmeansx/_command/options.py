"""Groups of options that subcommands share."""

import csv
import re
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from kmeansx._extras import is_installed

COUNT = click.IntRange(1)
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


class Options(SimpleNamespace):
    """A subcommand's options and arguments, as attributes."""


def group[Function: Callable[..., Any]](
    *members: Callable[[Any], Any],
) -> Callable[[Function], Function]:
    return lambda function: reduce(lambda f, member: member(f), reversed(members), function)


def split_names(context: object, option: object, values: tuple[str, ...]) -> list[str]:
    """As a line of CSV, so that quotes keep a comma in a name."""
    rows = csv.reader(values, skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def names(flag: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, metavar="A,B", multiple=True, callback=split_names, help=help)


def to_sizes(context: object, option: object, text: str | None) -> Any:
    """The library checks their range."""
    if text is None:
        return None
    if re.fullmatch(r"\d(,\d{3})+|\d+(,000)+|0,\d+", text):
        raise click.BadParameter(
            f"{text} could be one number or a list. Write a number without a comma, and a list "
            "with a space after each, in quotes."
        )
    try:
        sizes = list(map(to_size, text.split(",")))
    except ValueError, ZeroDivisionError:
        raise click.BadParameter(
            f"{text!r} is neither a number of rows, as 500, nor a share, as 0.25, 25% or 1/4."
        ) from None
    return sizes if len(sizes) > 1 else sizes[0]


def to_size(text: str) -> float:
    if (text := text.strip()).isdecimal():
        return int(text)
    share = Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise ValueError
    return float(share)


def can_show_bars() -> bool:
    return sys.stderr.isatty() and is_installed("tqdm")


data = click.argument("data", nargs=-1, required=True)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="The seed of the random starts.",
)
metric = click.option(
    "--metric",
    type=click.Choice(["euclidean", "cosine"]),
    help="cosine suits embeddings.  [default: euclidean]",
)
size_limits = group(
    *(
        click.option(
            f"--size-{end}",
            metavar="ROWS|SHARE",
            callback=to_sizes,
            help=f"The {word} rows in a cluster: as 500, 0.25, 25% or 1/4, or A,B for each.",
        )
        for end, word in [("min", "least"), ("max", "most")]
    )
)
scale = click.option("--scale", is_flag=True, help="Give each column mean 0 and variance 1.")
weight = click.option("--weight", metavar="COLUMN", help="How many times each row counts.")
reading = group(
    names(
        "--columns", "Use these columns.  [default: the vectors, or else all numbers but ids]"
    ),
    names("--exclude", "Leave these columns out."),
    click.option(
        "--impute",
        is_flag=True,
        help="Fill a missing value with its column's mean, which the model keeps.",
    ),
    click.option(
        "--skip-bad",
        is_flag=True,
        help="Pass over rows with a bad or empty cell: their label is -1.",
    ),
    click.option(
        "--delimiter",
        metavar="CHAR",
        callback=lambda context, option, value: "\t" if value in ("\\t", "tab") else value,
        help="Of text files.  [default: found]",
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: found]"
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether a line names the columns."
    ),
    click.option(
        "--quotes/--no-quotes", default=None, help="Whether double quotes enclose cells."
    ),
    click.option("--encoding", default="utf-8", help="Of text files."),
)
budget = group(
    click.option(
        "--memory",
        metavar="SIZE",
        help="The most memory to take, such as 1GB.  [default: follows what is free]",
    ),
    click.option(
        "--scratch",
        type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path),
        help="The folder for what exceeds it.  [default: the temporary one]",
    ),
)
labels = group(
    click.option(
        "--labels",
        type=click.Path(readable=False, path_type=Path),
        help="Write each row's cluster: .csv, .parquet or .npy.",
    ),
    click.option(
        "--distances", is_flag=True, help="Add each row's distance to its center to the labels."
    ),
    click.option(
        "--id",
        "ids",
        metavar="COLUMN",
        multiple=True,
        help="Copy this column into the labels table. Can be repeated.",
    ),
)
reporting = group(
    click.option("--json", is_flag=True, help="Print the summary as JSON."),
    click.option(
        "--progress/--no-progress",
        default=None,
        callback=lambda context, option, value: can_show_bars() if value is None else value,
        help="Show bars on stderr.  [default: on a terminal]",
    ),
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster, from Parquet files. --labels is then a folder of parts.",
)
