"""Choices that change speed alone. Check one with ``make bench ARGS="-k sweep"``."""

import math
from enum import Enum, auto
from typing import TYPE_CHECKING

from kmeansx import _core

if TYPE_CHECKING:
    from kmeansx._engine.rows import Rows
    from kmeansx._engine.screen import Screen


class Use(Enum):
    """What a screen is for."""

    SEEDING = auto()
    ONE_PASS = auto()
    ITERATING = auto()
    LONG_RUN = auto()  # iterating, with many labels still changing


#: Below this many cycles a pass, measuring every distance beats setting up a screen.
SMALLEST_SCREENED_PASS = 20_000
MOST_SHORT_COLUMNS = 24
#: One pass over this few centers does not repay turning the rows into integers.
MOST_FLOAT_CENTERS = 12
#: Bytes halve the cost of k scores, but leave more close calls, at d + 130 each. They pay from
#: this k * d / (d + 130) on, and always in seeding, which is bound by memory.
BYTES_PAY = 120
#: Of the 48 bytes that a row may take beyond 4 * d, the words left for its record, its lower
#: bounds and its share of the trail. Its weight, upper bound and two labels take the rest.
SPARE_WORDS = 7
LONGEST_TRAIL = 8
FEWEST_BOXED_ROWS = 2048
#: With fewer centers, sorting the rows pays in a long run only.
FEWEST_BOXED_CENTERS = 16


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
    bytes_pay = use is Use.SEEDING or k * d >= BYTES_PAY * (d + 130)
    return _core.coarsest_precision() if bytes_pay and d > MOST_SHORT_COLUMNS else _core.SHORTS


def choose_boxed_rows(n: int) -> int:
    """More rows in a tree make its boxes smaller, but each thread needs its share of trees."""
    threads = _core.thread_count()
    n_trees = threads * -(-n // (threads * _core.MOST_BOXED_ROWS))
    return min(n, max(FEWEST_BOXED_ROWS, -(-n // n_trees)))


def is_long_run(passes: int, k: int, changed_share: float) -> bool:
    """Whether the passes have cost as much as sorting the rows would, with more to come."""
    return passes > 1 and passes * k >= FEWEST_BOXED_CENTERS and changed_share > 1e-3


def boxes_pay(rows: "Rows", k: int, use: Use) -> bool:
    """They must be small beside a cluster, which takes six times the rows for each column."""
    n, d = rows.shape
    if rows.is_sparse or d > _core.MOST_BOXED_COLUMNS:
        return False
    repays_sorting = use is Use.LONG_RUN or (use is Use.ITERATING and k >= FEWEST_BOXED_CENTERS)
    return repays_sorting and choose_boxed_rows(n) >= k * math.pow(6, d - 1)


def choose_group_size(screen: "Screen", k: int) -> int:
    """Small groups skip more, but each costs a row a bound, and a gather if it fails."""
    if not screen.words:
        return k
    most_groups = screen.shape[1] + SPARE_WORDS - screen.words
    fastest = min(32, max(8, 140 / math.sqrt(screen.words)))
    n_groups = max(1, min(most_groups, round(k / fastest)))
    return -(-k // (4 * n_groups)) * 4


def choose_trail_length(screen: "Screen", k: int, n_groups: int) -> int:
    """How many passes back the centers' ways are kept. Each costs a pass over the centers."""
    n, d = screen.shape
    spare_words = min(d // 2, d + SPARE_WORDS - screen.words - n_groups)
    length = min(LONGEST_TRAIL, n // (8 * k), n * spare_words // (k * d))
    return length if length > 2 and n_groups > 1 else 0
