"""Rows set aside during a run, and sorted, in bounded memory."""

import io
import tempfile
import threading
from collections.abc import Iterable, Iterator
from typing import IO, Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array

Item = Array | pl.DataFrame
Ticket = Item | tuple[int, int, tuple[int, ...] | None]


class Spill:
    """Holds arrays and frames in memory up to a budget, then in a file that has no name on disk."""

    def __init__(self) -> None:
        self._room = limits.MEMORY_BYTES
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def put(self, item: Item) -> Ticket:
        is_frame = isinstance(item, pl.DataFrame)
        with self._lock:
            self._room -= int(item.estimated_size()) if isinstance(item, pl.DataFrame) else item.nbytes
            if self._room >= 0:
                return item
        content = item.write_ipc(None).getbuffer() if isinstance(item, pl.DataFrame) else item.data
        with self._lock:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            offset = self._file.seek(0, io.SEEK_END)
            return offset, self._file.write(content), None if is_frame else item.shape

    def array(self, ticket: Ticket) -> Array:
        if isinstance(ticket, tuple):
            return np.frombuffer(self._read(*ticket[:2])).reshape(ticket[2] or ())
        assert isinstance(ticket, np.ndarray)
        return ticket

    def frame(self, ticket: Ticket) -> pl.DataFrame:
        if isinstance(ticket, tuple):
            return pl.read_ipc(self._read(*ticket[:2]))
        assert isinstance(ticket, pl.DataFrame)
        return ticket

    def _read(self, offset: int, size: int) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)


def sort_frames(frames: Iterable[pl.DataFrame], by: list[str], most_rows: int) -> Iterator[pl.DataFrame]:
    """Sort any number of rows, about `most_rows` at a time, and yield them in order."""
    with Spill() as spill:
        tickets: list[Ticket] = []
        heads = []
        for rows in regroup(frames, most_rows):
            rows = rows.sort(by)
            if not tickets and rows.height < most_rows:
                yield rows
                return
            page_rows = max(most_rows // 256, 2)
            tickets += [spill.put(page) for page in rows.iter_slices(page_rows)]
            heads.append(rows.select(by).gather_every(page_rows))
        if not tickets:
            return
        # Pages are loaded in the order of their first rows. Whatever sorts before the first row of the
        # next page is final; less than a page per sorted run is left over.
        pages = pl.concat(heads).with_row_index("\0page").sort(by)
        waiting: list[pl.DataFrame] = []
        for start in range(0, pages.height, 128):
            waiting += [spill.frame(tickets[page]) for page in pages["\0page"].slice(start, 128)]
            merged = pl.concat([*waiting, pages.slice(start + 128, 1)], how="diagonal")
            merged = merged.sort([*by, "\0page"])
            final = merged.height if start + 128 >= pages.height else merged["\0page"].is_not_null().arg_max() or 0
            merged = merged.drop("\0page")
            if final:
                yield merged.head(final)
            waiting = [merged.slice(final + 1)]


def regroup(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    count = 0
    for frame in frames:
        held.append(frame)
        count += frame.height
        if count >= max(rows, 1):
            yield pl.concat(held) if len(held) > 1 else frame
            held, count = [], 0
    if count:
        yield pl.concat(held)
