"""Arrow arrays of text, as numbers."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeansx._files.arrow import from_numbers, is_true, rows_of, to_numbers
from kmeansx._files.numbers import BOOLEANS, MISSING, NEGATIVES, PATTERNS, Style
from kmeansx._typing import Doubles

#: A cell that is no number slows down this many around it.
RUN_CELLS = 1 << 14
#: Marks the bytes that no plain number has.
IS_ODD = bytes(byte not in b"0123456789.eE+-" for byte in range(256))


def matching(cells: Any, pattern: str) -> Any:
    return is_true(pc.match_substring_regex(cells, pattern))


def are_missing(cells: Any) -> Any:
    words = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    return is_true(cells.is_null()) | matching(
        words, f"^({'|'.join(map(re.escape, MISSING))})$"
    )


def cast(cells: Any) -> Doubles:
    return to_numbers(cells.cast(pa.float64()))


def booleans_as_digits(cells: Any) -> Any:
    for digit, words in BOOLEANS.items():
        cells = pc.replace_substring_regex(cells, words, digit)
    return cells


def read_numbers(cells: Any, style: Style) -> Doubles:
    """NaN for what is no number. Only the odd cells go the slow way."""
    if style.decimal == ",":  # with the marks swapped, it is the other style
        *others, chars = cells.buffers()
        swapped = pa.py_buffer(bytes(chars).translate(bytes.maketrans(b",.", b".,")))
        cells = pa.Array.from_buffers(cells.type, len(cells), [*others, swapped])
    # A cast goes on after it fails, and then slowly. So some cells are tried first.
    sample = cells.take(from_numbers(np.arange(0, len(cells), 1 + len(cells) // 256)))
    if not is_castable(sample):
        if not is_castable(pc.ascii_trim_whitespace(sample)):
            return read_odd(cells, style)
        cells = pc.ascii_trim_whitespace(cells)
    values = np.empty(len(cells))
    for first in range(0, len(cells), RUN_CELLS):
        run, own = cells.slice(first, RUN_CELLS), values[first : first + RUN_CELLS]
        try:
            own[:] = cast(run)
        except pa.ArrowInvalid:
            own[:] = read_odd(run, style)
    return values


def is_castable(cells: Any) -> bool:
    try:
        cast(cells)
    except pa.ArrowInvalid:
        return False
    return True


def read_odd(cells: Any, style: Style) -> Doubles:
    """Cells of which some are no plain numbers."""
    cells = pc.ascii_trim_whitespace(cells)
    _, starts, chars = cells.buffers()
    ends = np.frombuffer(starts, np.int32, len(cells) + 1)[1:]
    text = bytes(chars[: ends[-1]])
    odd_chars = np.frombuffer(text.translate(IS_ODD), bool).nonzero()[0]
    last_chars = np.frombuffer(b"0" + text, np.uint8)[ends]
    has_text = np.diff(ends, prepend=0) > 0
    is_odd = has_text & (last_chars - np.uint8(ord("0")) > 9)  # as "-" is
    is_odd[ends.searchsorted(odd_chars.astype(np.int32), "right")] = True
    is_plain = pa.py_buffer(np.packbits(~is_odd & has_text, bitorder="little"))
    try:
        values = cast(pa.Array.from_buffers(cells.type, len(cells), [is_plain, starts, chars]))
    except pa.ArrowInvalid:  # as at "1-2"
        return read_formatted(cells, style.grouped)
    if is_odd.any():
        values[is_odd] = read_formatted(rows_of(cells, is_odd), style.grouped)
    return values


def read_formatted(cells: Any, grouped: bool, is_tidy: bool = False) -> Doubles:
    """With thousands marks, and all that `numbers.tidy` takes."""
    is_number = matching(cells, f"^(?:{PATTERNS['.'].pattern})$")
    if not grouped:
        is_number &= ~matching(cells, r"^[+-]?\d+,\d+([eE]|$)")
    numbers, values = rows_of(cells, is_number), np.full(len(cells), np.nan)
    for mark in ", '":
        numbers = pc.replace_substring(numbers, mark, "")
    values[is_number] = cast(numbers)
    if not (is_tidy or is_number.all()):
        rest = rows_of(cells, ~is_number).dictionary_encode(null_encoding="encode")
        found = read_formatted(tidied(rest.dictionary), grouped, is_tidy=True)
        values[~is_number] = found[to_numbers(rest.indices)]
    return values


def tidied(cells: Any) -> Any:
    plain = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC"))
    cells = pc.if_else(pc.match_substring_regex(cells, r"\p{No}"), cells, plain)
    for form, replacement in NEGATIVES.items():
        cells = pc.replace_substring_regex(cells, form, replacement)
    return cells
