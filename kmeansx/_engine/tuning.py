"""Choices that change speed alone. Check one with ``make bench ARGS="-k sweep"``."""

import math
from enum import Enum
from typing import TYPE_CHECKING

from kmeansx import _core

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows
    from kmeansx._engine.screen import Screen

#: Below this many cycles a pass, measuring every distance beats setting up a screen.
SMALLEST_SCREENED_PASS = 20_000
MOST_SHORT_COLUMNS = 24
#: One pass over this few centers does not repay turning the rows into integers.
MOST_FLOAT_CENTERS = 12
FEWEST_BOXED_ROWS = 2048
LONGEST_TRAIL = 8
#: Of the 48 bytes that a row may take beyond 4 * d, the words left for its record and
#: lower bounds. Its weight, upper bound and labels (also the best run's) take the rest.
SPARE_WORDS = 7


class Use(Enum):
    """What a screen is for. The value is the least k d / (d + 130) at which bytes pay.

    They halve the cost of k scores, and leave more close calls, at d + 130 each.
    """

    SEEDING = 0  # its passes are bound by memory
    ONE_PASS = 40
    ITERATING = 120  # bounds spare most scores, but few close calls


def first_precision(rows: "Rows", k: int, use: Use) -> int:
    """The screen to start with. The core reports when a finer one would pay."""
    n, d = rows.shape
    if n < 4 or n * k * (10 + rows.mean_length // 2) < SMALLEST_SCREENED_PASS:
        return _core.UNSCREENED
    if rows.is_sparse:
        repays_transposing = 3 * n * (rows.mean_length + 1) >= d
        return _core.FLOATS if repays_transposing else _core.UNSCREENED
    if d <= _core.MOST_BOXED_COLUMNS or (k <= MOST_FLOAT_CENTERS and use is Use.ONE_PASS):
        return _core.FLOATS
    bytes_pay = d > MOST_SHORT_COLUMNS and k * d >= use.value * (d + 130)
    return _core.coarsest_precision() if bytes_pay else _core.SHORTS


def choose_group_size(screen: "Screen", k: int) -> int:
    """Small groups skip more, but each costs a row a bound, and a gather if it fails."""
    if not screen.words:
        return k
    most_groups = screen.shape[1] + SPARE_WORDS - screen.words
    fastest = min(32, max(8, 140 / math.sqrt(screen.words)))
    n_groups = max(1, min(most_groups, round(k / fastest)))
    return -(-k // (4 * n_groups)) * 4


def choose_trail_length(screen: "Screen", k: int, group_size: int) -> int:
    """How many passes back the centers' ways are kept, at a small share of the rows' size."""
    length = min(LONGEST_TRAIL, screen.shape[0] // (8 * k))
    return length if length > 2 and group_size < k else 0


def choose_boxed_rows(n: int) -> int:
    """More rows in a tree make its boxes smaller, but each thread needs its share of trees."""
    threads = _core.thread_count()
    n_trees = threads * -(-n // (threads * _core.MOST_BOXED_ROWS))
    return min(n, max(FEWEST_BOXED_ROWS, -(-n // n_trees)))
