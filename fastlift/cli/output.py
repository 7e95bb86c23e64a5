"""The command line's two streams: results on stdout; notes, errors and progress on stderr."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from fastlift import progress
from fastlift.text import printable, redact

_PROGRESS_DELAY = 1.0  # seconds


def show(text: str) -> None:
    _write(sys.stdout, text)


def tell(message: str) -> None:
    _write(sys.stderr, printable(redact(message)))


def _write(stream: TextIO, text: str) -> None:
    try:
        # A file or a pipe gets UTF-8 in any locale, so that names arrive whole.
        stream.buffer.write(f"{text}\n".encode(stream.encoding if stream.isatty() else "utf-8", "backslashreplace"))
        stream.flush()
    except BrokenPipeError:
        # The reader has had enough. The exit code should still say how the run went.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar(*, quiet: bool) -> Iterator[None]:
    """On a terminal, once a run has taken long enough to need one."""
    started, bars = time.monotonic(), list[Any]()

    def watch(step: str, done: int, expected: int | None) -> None:
        if time.monotonic() - started < _PROGRESS_DELAY:
            return
        if not bars:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn

            bars.append(
                Progress(
                    "{task.description}",
                    BarColumn(),
                    TaskProgressColumn(),
                    console=Console(stderr=True),
                    transient=True,
                )
            )
            bars[0].add_task(step, total=expected)
            bars[0].start()
        bars[0].update(bars[0].task_ids[0], description=step, completed=done, total=expected)

    token = progress.watcher.set(watch) if sys.stderr.isatty() and not quiet else None
    try:
        yield
    finally:
        if token:
            progress.watcher.reset(token)
        for bar in bars:
            bar.stop()
