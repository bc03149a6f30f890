"""Choices that change speed alone. Check one with ``make bench ARGS="-k sweep"``."""

from typing import TYPE_CHECKING

from kmeansx import _core

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows
    from kmeansx._engine.screen import Screen

#: Below this many cycles a pass, measuring every distance beats setting up a screen.
SMALLEST_SCREENED_PASS = 20_000
MOST_FLOAT_COLUMNS = 4
MOST_SHORT_COLUMNS = 24
#: One pass over this few centers does not repay turning the rows into integers.
MOST_FLOAT_CENTERS = 12
#: Of the 48 bytes that a row may take beyond 4 * d, the words left for its record and
#: lower bounds. Its weight, upper bound and labels (also the best run's) take the rest.
SPARE_WORDS = 7


def first_precision(rows: "Rows", k: int, reused: bool) -> int:
    """The screen to start with. The core reports when a finer one would pay."""
    n, d = rows.shape
    if n < 4 or n * k * (10 + rows.mean_length // 2) < SMALLEST_SCREENED_PASS:
        return _core.UNSCREENED
    if rows.is_sparse:
        repays_transposing = 3 * n * (rows.mean_length + 1) >= d
        return _core.FLOATS if repays_transposing else _core.UNSCREENED
    if d <= MOST_FLOAT_COLUMNS or (k <= MOST_FLOAT_CENTERS and not reused):
        return _core.FLOATS
    return _core.SHORTS if d <= MOST_SHORT_COLUMNS else _core.coarsest_precision()


def choose_group_size(screen: "Screen", k: int) -> int:
    """Small groups skip more, but each costs a row a bound, and a gather if it fails."""
    if not screen.words or not screen.reused:
        return k
    most_groups = screen.shape[1] + SPARE_WORDS - screen.words
    fastest = 32 if screen.words <= 35 else 16
    n_groups = max(1, min(most_groups, round(k / fastest)))
    return -(-k // (4 * n_groups)) * 4
