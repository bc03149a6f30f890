"""Shows a fit as it goes: as bars on stderr or in a notebook, or as lines for `verbose`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from kmeansx._engine.lloyd import Iteration, Lloyd
from kmeansx._engine.search.fast import FastRun, Round
from kmeansx._extras import require
from kmeansx._typing import Tick


def open_bar(title: str, **options: Any) -> Any:
    require("tqdm", "progress", "Showing progress")
    from tqdm.auto import tqdm

    return tqdm(desc=title, **options)


@contextmanager
def ticking(title: str, is_shown: bool) -> Iterator[Tick | None]:
    """A bar for work that reports how much of its total is done."""
    if not is_shown:
        yield None
        return
    layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    with open_bar(title, total=1, bar_format=layout) as bar:

        def tick(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield tick
        tick(bar.total, bar.total)


def watched(lloyd: Lloyd, verbose: int, progress: bool = False) -> Iterator[Iteration]:
    for step in with_bar(lloyd) if progress else lloyd:
        if verbose:
            report_step(lloyd, step)
        yield step


def with_bar(lloyd: Lloyd) -> Iterator[Iteration]:
    with open_bar("Iterating", total=lloyd.max_iter) as bar:
        for step in lloyd:
            bar.set_postfix_str(f"{step.n_changed:,} rows moved", refresh=False)
            if step.stop:
                bar.total = step.number
            bar.update()
            yield step


def watched_rounds(run: FastRun, verbose: int, progress: bool) -> Iterator[Round]:
    """How many there will be is not known."""
    with open_bar("Searching", unit=" rounds") if progress else nullcontext() as bar:
        for taken in run:
            if bar is not None:
                bar.set_postfix_str(f"inertia about {taken.inertia:.5g}", refresh=False)
                bar.update()
            if verbose:
                part = f", going by {taken.share:.1%} of the rows" if taken.share < 1 else ""
                part += ", within the size limits" * taken.keeps_limits
                print(f"Round {taken.number}, inertia about {taken.inertia:.6g}{part}.")
            yield taken


def report_step(lloyd: Lloyd, step: Iteration) -> None:
    index = step.number - 1
    print(f"Iteration {index}, inertia {lloyd.run.inertia()}.")
    if step.stop == "labels":
        print(f"Converged at iteration {index}: strict convergence.")
    elif step.stop == "tolerance":
        print(
            f"Converged at iteration {index}: center shift {step.sq_shift} within "
            f"tolerance {lloyd.tol}."
        )
