"""Lets the command line watch a scan. The library alone reports to nobody."""

from collections.abc import Callable
from contextvars import ContextVar

# It is called with the name of the step, the rows done so far, and the rows expected if that is known.
Watcher = Callable[[str, int, int | None], None]


def _ignore_progress(step: str, rows_done: int, rows_expected: int | None) -> None:
    pass


watcher: ContextVar[Watcher] = ContextVar("watcher", default=_ignore_progress)
