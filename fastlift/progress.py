"""Lets the command line watch a scan. The library alone reports to nobody."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]  # step, rows done, rows expected

watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda step, done, expected: None)
