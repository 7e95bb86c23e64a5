"""Rows set aside during a run, and sorted, in bounded memory."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.filesystems.folders import temporary_file, writing_temporary_files
from fastlift.sources.source import regroup

Item = Array | pl.DataFrame
# The item itself; or its place in a file, and its type or its categorical columns.
Ticket = Item | tuple[IO[bytes], int, int, np.dtype[Any] | list[pl.Series]]

_PAGES, _PAGES_AT_ONCE = 128, 64


class Spill:
    """Holds flat arrays and frames in memory up to a budget, then in temporary files."""

    def __init__(self, budget: float | None = None) -> None:
        self._room = limits.MEMORY_BYTES if budget is None else budget
        self._files: dict[int, IO[bytes]] = {}  # one per thread, since writes to one file take turns
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            with suppress(OSError):  # a full disk has been reported already
                file.close()

    def put(self, item: Item) -> Ticket:
        with self._lock:
            self._room -= item.estimated_size() if isinstance(item, pl.DataFrame) else item.nbytes
            if self._room >= 0:
                return item
        content, kind = _frame_bytes(item) if isinstance(item, pl.DataFrame) else (item.view(np.uint8).data, item.dtype)
        if (file := self._files.get(threading.get_ident())) is None:
            file = self._files[threading.get_ident()] = temporary_file()
        with writing_temporary_files():
            offset = file.tell()
            file.write(content)
            file.flush()
        return file, offset, len(content), kind

    def get(self, ticket: Ticket) -> Any:
        if not isinstance(ticket, tuple):
            return ticket
        file, offset, size, kind = ticket
        content = os.pread(file.fileno(), size, offset)
        if not isinstance(kind, list):
            return np.frombuffer(content, kind)
        rows = pl.read_ipc(content)
        return _replaced(rows, [rows[own.name].cat.to(own.dtype) for own in kind])


def _frame_bytes(rows: pl.DataFrame) -> tuple[memoryview, list[pl.Series]]:
    """Categories are written as their codes, which hold for as long as a column of them exists, even an empty one."""
    coded = [values for values in rows if isinstance(values.dtype, pl.Categorical)]
    plain = _replaced(rows, [values.to_physical() for values in coded])
    # Not as a stream: with each slice of a struct, that writes all the text of the frame it came from.
    return plain.write_ipc(None).getbuffer(), [values.clear() for values in coded]


def _replaced(rows: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    return rows.with_columns(columns) if columns else rows


def sliced(ticket: Ticket, rows: slice) -> Ticket:
    """The ticket for some rows of an array."""
    if not isinstance(ticket, tuple):
        return ticket[rows]
    file, offset, _, dtype = ticket
    assert isinstance(dtype, np.dtype)
    return file, offset + rows.start * dtype.itemsize, (rows.stop - rows.start) * dtype.itemsize, dtype


def sort_frames(frames: Iterable[pl.DataFrame], by: list[str], most_bytes: int) -> Iterator[pl.DataFrame]:
    """Sort any number of rows, about `most_bytes` at a time, and yield them in order."""
    with Spill(budget=0) as spill:
        tickets: list[Ticket] = []
        heads = []
        for rows in regroup(frames, size=most_bytes):
            is_all = not tickets and rows.estimated_size() < most_bytes
            rows = rows.sort(by)
            if is_all:
                yield rows
                return
            page_rows = max(rows.height // _PAGES, 2)
            tickets += [spill.put(page) for page in rows.iter_slices(page_rows)]
            heads.append(rows.select(by).gather_every(page_rows))
        if not tickets:
            return
        # Pages are loaded in the order of their first rows. Whatever sorts before the first row of the
        # next page is final; less than a page per sorted run is left over.
        pages = pl.concat(heads).with_row_index("\0page").sort(by)
        waiting: list[pl.DataFrame] = []
        for start in range(0, pages.height, _PAGES_AT_ONCE):
            end = start + _PAGES_AT_ONCE
            waiting += [spill.get(tickets[page]) for page in pages["\0page"][start:end]]
            merged = pl.concat([*waiting, pages.slice(end, 1)], how="diagonal").sort([*by, "\0page"])
            final = merged.height if end >= pages.height else merged["\0page"].is_not_null().arg_max() or 0
            merged = merged.drop("\0page")
            if final:
                yield merged.head(final)
            waiting = [merged.slice(final + 1)]
