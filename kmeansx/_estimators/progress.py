"""Progress bars on stderr, or as widgets in a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kmeansx._extras import require
from kmeansx._typing import Tick


def open_bar(title: str, **options: Any) -> Any:
    require("tqdm", "progress", "Showing progress")
    from tqdm.auto import tqdm

    return tqdm(desc=title, **options)


@contextmanager
def ticking(title: str) -> Iterator[Tick]:
    """A bar for work that reports how much of its total is done."""
    layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    with open_bar(title, total=1, bar_format=layout) as bar:

        def tick(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield tick
        tick(bar.total, bar.total)
