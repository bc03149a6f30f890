"""Small things that texts for people need."""

import difflib
from collections.abc import Sequence
from typing import Any


def counted(number: Any, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * bool(number != 1)


def printable(value: object, most: int | None = None) -> str:
    """On one line, without control characters, and cut to at `most` characters."""
    text = str(value)
    text = text if most is None or len(text) <= most else text[: most - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in text)


def listed(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(wrong: object, names: Sequence[Any]) -> str:
    """For a message about something that has no such name."""
    texts = list(map(str, names))
    close = difflib.get_close_matches(str(wrong), texts, 1)
    return f"Did you mean {close[0]!r}?" if close else f"It has {listed(texts)}."
