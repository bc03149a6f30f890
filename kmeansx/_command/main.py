"""Declares the command. A subcommand is imported when it runs, so --help answers at once."""

import math
import signal
import sys
import warnings
from typing import Any

import click

from kmeansx._command import options
from kmeansx._command.messages import as_typed, explain
from kmeansx._command.options import COUNT, FILE
from kmeansx._environment import default_environment
from kmeansx._version import __version__

INTERRUPTED = 130
CONTEXT = {"help_option_names": ["-h", "--help"], "show_default": True}


def tell(message: object) -> None:
    click.echo(message, err=True)


class Commands(click.Group):
    """Turns faults in the input into messages, and warnings into single lines."""

    @default_environment
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_, **__: tell(as_typed(f"Warning: {text}"))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (ValueError, OSError, ImportError, MemoryError) as error:
            raise click.ClickException(explain(error)) from error
        except KeyboardInterrupt as interrupt:
            tell(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]))
            ctx.exit(INTERRUPTED)


def check_distances(given: dict[str, Any]) -> None:
    if given["distances"] and given["labels"] is None:
        raise click.UsageError("--distances needs a file to go in: add --labels.")


@click.group(cls=Commands, context_settings=CONTEXT)
@click.version_option(__version__, prog_name="kmeansx")
def command() -> None:
    """Exact k-means on files of any size: CSV, JSON Lines, Parquet, Arrow, .npy and more."""


@command.command()
@options.data
@click.option("-k", "--clusters", "k", type=COUNT, help="The number of clusters.")
@options.seed
@click.option(
    "--init",
    metavar="NAME|FILE",
    help="k-means++, 'k-means||', random, uniform, a file of centers, or a model to go on "
    "from.  [default: k-means++, or k-means|| for large data]",
)
@click.option(
    "--algorithm",
    type=click.Choice(["lloyd", "fast"]),
    default="lloyd",
    help="fast suits many clusters.",
)
@click.option("--n-init", type=COUNT, default=1, help="Starts to try.")
@click.option("--max-iter", type=COUNT, default=300, help="The most iterations from one start.")
@click.option(
    "--tol",
    type=click.FloatRange(0),
    default=1e-4,
    help="Stop when the centers move less than this share of the variance.",
)
@click.option("--refine", is_flag=True, help="Search on for a lower inertia (in memory only).")
@options.size_limits
@options.metric
@options.scale
@options.weight
@options.reading
@options.budget
@options.scheduler
@options.labels
@click.option("--centers", type=FILE, help="Write the centers: .csv, .parquet or .npy.")
@click.option("--model", type=FILE, help="Write the model, for predict or --init: .npz.")
@click.option("--plot", type=FILE, help="Draw the clusters: .png, .svg or .pdf.")
@click.option("--report", type=FILE, help="Write a page that describes the clusters: .html.")
@options.reporting
def fit(**given: Any) -> None:
    """Cluster the rows of DATA: files, folders or quoted patterns."""
    if given["k"] is None and given["init"] is None:
        raise click.UsageError("Give the number of clusters, as in -k 8.")
    if not math.isfinite(given["tol"]):
        raise click.UsageError("--tol must be a finite number.")
    check_distances(given)
    from kmeansx._command.fit import run

    run(options.Options(**given))


@command.command()
@click.argument("model", type=FILE)
@options.data
@options.reading
@options.scheduler
@options.labels
@options.reporting
def predict(**given: Any) -> None:
    """Label the rows of DATA with a saved MODEL, matching columns by name."""
    check_distances(given)
    from kmeansx._command.predict import run

    run(options.Options(**given))


@command.command("choose-k")
@options.data
@click.option("--min-k", type=COUNT, default=1, help="The first k to try.")
@click.option("--max-k", type=COUNT, default=10, help="The last.")
@options.seed
@options.metric
@options.scale
@options.weight
@options.reading
@options.budget
@options.reporting
def choose(**given: Any) -> None:
    """Score each number of clusters for DATA, and choose one."""
    if given["min_k"] > given["max_k"]:
        raise click.UsageError("--min-k is above --max-k ({max_k}).".format_map(given))
    from kmeansx._command.choose_k import run

    run(options.Options(**given))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends as tidily as Ctrl-C
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    command(prog_name="kmeansx")
