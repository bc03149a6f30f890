"""Small things that texts for people need."""

from typing import Any


def counted(number: Any, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * bool(number != 1)


def printable(value: object, most: int | None = None) -> str:
    """On one line, without control characters, and cut to at `most` characters."""
    text = str(value)
    text = text if most is None or len(text) <= most else text[: most - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in text)
