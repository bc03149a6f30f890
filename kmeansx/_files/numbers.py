"""Numbers as people and spreadsheets write them. The patterns suit Python and Arrow alike."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

#: Cells that say nothing on whether their column holds numbers, in lower case.
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".", "\\n"}
PLAIN = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
#: The words for 1 and 0 in a column that has no others.
BOOLEANS = {"1": r"(?i)^\s*(true|t|yes)\s*$", "0": r"(?i)^\s*(false|f|no)\s*$"}
#: Other ways to write a negative number, as (1.50) or 1.50-, and what replaces them.
NEGATIVES = {"\N{MINUS SIGN}": "-", r"^\((\d[\d., ']*)\)$": r"-\1", r"^(\d[\d., ']*)-$": r"-\1"}
#: What Python and Postgres put around and between the numbers of a vector.
VECTOR_MARKS = re.compile(r"(?:[\s,;()\[\]{}]|\.\.\.|np\.\w+|array|tensor|\w+=[\w.]+)+")
VECTOR_NAME = re.compile(r"embed|vector|feature|\b(emb|vec)\b", re.IGNORECASE)
DIGIT = re.compile(r"\d")
ALIKE = str.maketrans("23456789", "1" * 8)
PACKED = re.compile(r"[A-Za-z\d+/]{16,}=*")


def pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|(?P<grouped>[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)"
    number = rf"(?:{whole})(?:[{point}]\d*)?|[{point}]\d+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?\d+)?", re.ASCII)


PATTERNS = {".": pattern(".", ","), ",": pattern(",", ".")}


def tidy(cell: str) -> str:
    """With plain spaces, digits and minus signs. Superscripts stay as they are."""
    if not cell.isascii() and not any(unicodedata.category(c) == "No" for c in cell):
        cell = unicodedata.normalize("NFKC", cell)
    cell = cell.strip()
    if cell.endswith((")", "-")) or not cell.isascii():
        for form, replacement in NEGATIVES.items():
            cell = re.sub(form, replacement, cell)
    return cell


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """In either style."""
    if PLAIN.fullmatch(cell.strip()):
        return True
    return bool(DIGIT.search(cell)) and any(p.fullmatch(tidy(cell)) for p in PATTERNS.values())


def holds_numbers(cells: Sequence[str]) -> bool:
    """A quarter of those that say anything will do, so that slips hide no column."""
    stated = [cell for cell in cells if not is_missing(cell)]
    numbers = (cell for cell in stated if is_number(cell))
    return any(islice(numbers, max(len(stated) - 1, 0) // 4, None))


def vector_length(cell: str) -> int:
    """Up to 30. It is 0 for other text, such as a date, a phone number or a place."""
    items = VECTOR_MARKS.split(cell[:1000])[: -1 if len(cell) > 1000 else None]
    items = [item for item in items if item and item.lower() not in ("nan", "none", "null")]
    least = 2 if re.search(r"[\[{]", cell) else 3 if re.search("[.,;]", cell) else 8
    return min(len(items), 30) * (len(items) >= least and all(map(PLAIN.fullmatch, items)))


def holds_vectors(name: str, cells: Sequence[str]) -> bool:
    """For a column of text. Only its name tells of packed vectors, as in base64."""
    stated = [cell for cell in cells[:100] if not is_missing(cell)]
    if VECTOR_NAME.search(name) and stated and all(map(PACKED.fullmatch, stated)):
        return True
    counts = Counter(filter(None, map(vector_length, stated)))
    return 2 * max(counts.values(), default=0) > len(stated)


class Style(NamedTuple):
    decimal: str
    grouped: bool  # whether a single thousands mark, as in 1,234, is trusted


class Marks(NamedTuple):
    """What a sample of cells says of its decimal mark."""

    votes: Counter[str]  # for each mark, the cells that need it; with "+", that group with it
    doubt: str  # a cell that either would read, as another number

    @classmethod
    def of(cls, cells: Iterable[str]) -> Marks:
        votes, doubt = Counter[str](), ""
        marked = [cell for cell in cells if "." in cell or "," in cell]
        by_shape = defaultdict(list)  # the patterns tell only 0 from the other digits
        for cell in sorted(marked, key=lambda cell: "," not in cell)[:3000]:
            by_shape[cell.translate(ALIKE)].append(cell)
        for alike in by_shape.values():
            cell = tidy(alike[0])
            matches = {mark: m for mark, p in PATTERNS.items() if (m := p.fullmatch(cell))}
            for mark, match in matches.items():
                votes[mark] += len(alike) * (len(matches) == 1)
                votes[f"{mark}+"] += len(alike) * bool(match["grouped"])
            if len(matches) > 1 and (not doubt or "," in cell):
                doubt = cell
        return cls(votes, doubt)

    def style(self, shards: Counter[str], delimiter: str) -> Style:
        """`shards` has the votes of all files like this one, which decide if its own do not."""
        own = self.votes
        if own["."] != own[","]:
            decimal = max(".,", key=own.__getitem__)
        elif bool(shards["."]) != bool(shards[","]):
            decimal = "." if shards["."] else ","
        elif self.doubt and ("," in self.doubt or delimiter == ";" or shards[","]):
            raise ValueError(
                f"the mark in {self.doubt!r} could set off decimals or thousands. Give the "
                "decimal mark: Files(..., decimal='.') or Files(..., decimal=',')"
            )
        else:
            decimal = "."
        return Style(decimal, shards[f"{decimal}+"] > 1)
