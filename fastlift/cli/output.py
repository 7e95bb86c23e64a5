"""The command line's two streams: results on stdout; notes, errors and progress on stderr."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from fastlift import progress
from fastlift.text import printable, redact

if TYPE_CHECKING:
    from rich.progress import Progress

_PROGRESS_DELAY = 1.0  # seconds


def show(text: str) -> None:
    """Print a result on stdout, as it is. The caller must have made any text of the user's printable."""
    _write(sys.stdout, text)


def tell(message: str) -> None:
    """Print a note or an error on stderr, without any secret or control character that it holds."""
    _write(sys.stderr, printable(redact(message)))


def _write(stream: TextIO, text: str) -> None:
    # A file or a pipe gets UTF-8 in any locale, so that names arrive whole.
    encoding = stream.encoding if stream.isatty() else "utf-8"
    try:
        stream.buffer.write(f"{text}\n".encode(encoding, "backslashreplace"))
        stream.flush()
    except BrokenPipeError:
        # The reader has had enough. The exit code should still say how the run went.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar(*, quiet: bool) -> Iterator[None]:
    """Show the progress of any scan inside this block, if stderr is a terminal."""
    if quiet or not sys.stderr.isatty():
        yield
        return
    bar = _DelayedBar()
    token = progress.watcher.set(bar.update)
    try:
        yield
    finally:
        progress.watcher.reset(token)
        bar.stop()


class _DelayedBar:
    """A progress bar that appears only once a run has taken long enough to need one."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: Progress | None = None

    def update(self, step: str, done: int, expected: int | None) -> None:
        if time.monotonic() - self._started < _PROGRESS_DELAY:
            return
        if self._display is None:
            self._display = _new_display()
            self._display.add_task(step, total=expected)
            self._display.start()
        (task,) = self._display.task_ids
        self._display.update(task, description=step, completed=done, total=expected)

    def stop(self) -> None:
        if self._display is not None:
            self._display.stop()


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    return Progress(
        "{task.description}", BarColumn(), TaskProgressColumn(), console=Console(stderr=True), transient=True
    )
