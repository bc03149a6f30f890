"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from typing import NamedTuple

#: Cells that say nothing on whether their column holds numbers, in lower case.
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".", "\\n"}


def pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|(?P<grouped>[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)"
    number = rf"(?:{whole})(?:[{point}]\d*)?|[{point}]\d+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?\d+)?", re.ASCII)


PATTERNS = {".": pattern(".", ","), ",": pattern(",", ".")}
#: Negative amounts, as (1.50) or 1.50-.
ACCOUNTING = re.compile(r"\((\d[\d., ']*)\)|(\d[\d., ']*)-")
TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def tidy(cell: str) -> str:
    """With plain spaces, digits and minus signs. Superscripts stay as they are."""
    if not cell.isascii() and not any(unicodedata.category(c) == "No" for c in cell):
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    cell = cell.strip()
    if cell.endswith((")", "-")) and (match := ACCOUNTING.fullmatch(cell)):
        return f"-{match[1] or match[2]}"
    return cell


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """In either style."""
    cell = tidy(cell)
    return bool(PATTERNS["."].fullmatch(cell) or PATTERNS[","].fullmatch(cell))


class Style(NamedTuple):
    decimal: str
    grouped: bool  # whether a single thousands mark, as in 1,234, is trusted

    def read(self, cell: str) -> float:
        """NaN for what is no number."""
        match = PATTERNS[self.decimal].fullmatch(cell := tidy(cell))
        if not match or (match["grouped"] and not self.grouped and is_ambiguous(cell)):
            return math.nan
        return float(cell.translate(TO_PYTHON[self.decimal]))


def is_ambiguous(cell: str) -> bool:
    """Whether its mark could be a decimal or a thousands mark."""
    return ("." in cell or "," in cell) and all(p.fullmatch(cell) for p in PATTERNS.values())


def find_style(cells: list[str], delimiter: str, decimal: str | None) -> Style:
    """The style of a sample of cells. Raises ValueError if they could be in either."""
    if decimal:
        return Style(decimal, grouped=True)
    marked = [tidy(cell) for cell in cells if "." in cell or "," in cell]
    if any("," in cell for cell in marked) or delimiter == ";":
        counts = {
            mark: sum(map(bool, map(p.fullmatch, marked))) for mark, p in PATTERNS.items()
        }
        doubt = next(filter(is_ambiguous, marked), None)
        if doubt and counts["."] == counts[","] and (delimiter != "," or "," in doubt):
            raise ValueError(
                f"the mark in {doubt!r} could set off decimals or thousands. Give the "
                "decimal mark (--decimal)"
            )
        decimal = "," if counts[","] > counts["."] else "."
        matches = map(PATTERNS[decimal].fullmatch, marked)
        return Style(decimal, sum(bool(match and match["grouped"]) for match in matches) > 1)
    return Style(".", grouped=False)
