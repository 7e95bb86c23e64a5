"""Rows set aside during a run, and sorted, in bounded memory."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.filesystems.folders import temporary_file, writing_temporary_files
from fastlift.sources.source import regroup

_PAGES_PER_RUN = 128
_PAGES_AT_ONCE = 64
_PAGE = "\0page"  # a column that no user's can clash with


class InMemory(NamedTuple):
    """The handle of an array or a frame that was not written out."""

    rows: Any

    def read(self) -> Any:
        return self.rows

    def sliced(self, rows: slice) -> "InMemory":
        return InMemory(self.rows[rows])


class _ArrayInFile(NamedTuple):
    """The handle of a flat array that was written as its bare bytes."""

    file: IO[bytes]
    offset: int
    length: int  # in rows
    dtype: np.dtype[Any]

    def read(self) -> Array:
        content = os.pread(self.file.fileno(), self.length * self.dtype.itemsize, self.offset)
        return np.frombuffer(content, self.dtype)

    def sliced(self, rows: slice) -> "_ArrayInFile":
        offset = self.offset + rows.start * self.dtype.itemsize
        return _ArrayInFile(self.file, offset, rows.stop - rows.start, self.dtype)


class _FrameInFile(NamedTuple):
    """The handle of a frame that was written in Arrow's format, with codes in place of its categories."""

    file: IO[bytes]
    offset: int
    size: int  # in bytes
    # The categorical columns, emptied. Their codes hold for as long as a column of them exists, even an empty one.
    categoricals: list[pl.Series]

    def read(self) -> pl.DataFrame:
        rows = pl.read_ipc(os.pread(self.file.fileno(), self.size, self.offset))
        return _with_columns(rows, [rows[column.name].cat.to(column.dtype) for column in self.categoricals])


Handle = InMemory | _ArrayInFile | _FrameInFile  # says where a spill has put some rows


class Spill:
    """Holds flat arrays and frames in memory up to a budget, then in temporary files. Threads may share it."""

    def __init__(self, budget: float | None = None) -> None:
        """The budget is in bytes, and is MEMORY_BYTES unless given."""
        self._bytes_left = limits.MEMORY_BYTES if budget is None else budget
        self._files: dict[int, IO[bytes]] = {}  # one per thread, since writes to one file take turns
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            with suppress(OSError):  # a full disk has been reported already
                file.close()

    def put(self, rows: Array | pl.DataFrame) -> Handle:
        """Set rows aside, and return the handle that `get` takes."""
        if isinstance(rows, pl.DataFrame):
            return self._put_frame(rows)
        return self._put_array(rows)

    def put_slices(self, rows: Array | pl.DataFrame, slices: Iterable[slice]) -> list[Handle]:
        """Set rows aside, with a handle for each slice. An array takes one write, however many slices it has."""
        if isinstance(rows, pl.DataFrame):
            return [self._put_frame(rows[span]) for span in slices]
        whole = self._put_array(rows)
        return [whole.sliced(span) for span in slices]

    def get(self, handle: Handle) -> Any:
        """Return the array or the frame that was set aside. It can be fetched again until the spill is closed."""
        return handle.read()

    def _put_array(self, rows: Array) -> InMemory | _ArrayInFile:
        if self._fits_in_memory(rows.nbytes):
            return InMemory(rows)
        file, offset = self._write(rows.view(np.uint8).data)
        return _ArrayInFile(file, offset, len(rows), rows.dtype)

    def _put_frame(self, rows: pl.DataFrame) -> InMemory | _FrameInFile:
        if self._fits_in_memory(rows.estimated_size()):
            return InMemory(rows)
        categoricals = [column for column in rows if isinstance(column.dtype, pl.Categorical)]
        coded = _with_columns(rows, [column.to_physical() for column in categoricals])
        # Not as a stream: with each slice of a struct, that writes all the text of the frame it came from.
        content = coded.write_ipc(None).getbuffer()
        file, offset = self._write(content)
        return _FrameInFile(file, offset, len(content), [column.clear() for column in categoricals])

    def _fits_in_memory(self, size: float) -> bool:
        """Take so many bytes off the budget. Once it is overdrawn, nothing more fits."""
        with self._lock:
            self._bytes_left -= size
            return self._bytes_left >= 0

    def _write(self, content: memoryview) -> tuple[IO[bytes], int]:
        """Append to this thread's file. Returns the file, and where in it the content starts."""
        thread = threading.get_ident()
        if thread not in self._files:
            self._files[thread] = temporary_file()
        file = self._files[thread]
        with writing_temporary_files():
            offset = file.tell()
            file.write(content)
            file.flush()
        return file, offset


def _with_columns(rows: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    return rows.with_columns(columns) if columns else rows


def sort_frames(frames: Iterable[pl.DataFrame], by: list[str], most_bytes: int) -> Iterator[pl.DataFrame]:
    """Sort any number of rows by some columns, and yield them in order.

    This is a merge sort. Runs of about `most_bytes` are sorted and written out in pages, and then the pages are merged.
    """
    with Spill(budget=0) as spill:
        pages: list[Handle] = []
        first_keys = []  # of each page
        for run in regroup(frames, size=most_bytes):
            is_only_run = not pages and run.estimated_size() < most_bytes
            run = run.sort(by)
            if is_only_run:
                yield run
                return
            page_rows = max(run.height // _PAGES_PER_RUN, 2)
            pages += [spill.put(page) for page in run.iter_slices(page_rows)]
            first_keys.append(run.select(by).gather_every(page_rows))
        if pages:
            yield from _merge_pages(spill, pages, pl.concat(first_keys), by)


def _merge_pages(spill: Spill, pages: list[Handle], first_keys: pl.DataFrame, by: list[str]) -> Iterator[pl.DataFrame]:
    """Load the pages a few at a time, in the order of their first rows.

    Whatever sorts before the first row of the next page is final. Less than a page per sorted run is left over.
    """
    queue = first_keys.with_row_index(_PAGE).sort(by)
    loaded: list[pl.DataFrame] = []
    for start in range(0, queue.height, _PAGES_AT_ONCE):
        end = start + _PAGES_AT_ONCE
        loaded += [spill.get(pages[page]) for page in queue[_PAGE][start:end]]
        # The next page's first key is sorted in with the rows, as a marker. Only the marker has a page number.
        marker = queue.slice(end, 1)
        merged = pl.concat([*loaded, marker], how="diagonal").sort([*by, _PAGE])
        final_rows = merged.height
        if marker.height:
            final_rows = merged[_PAGE].is_not_null().arg_max() or 0
        merged = merged.drop(_PAGE)
        if final_rows:
            yield merged.head(final_rows)
        loaded = [merged.slice(final_rows + 1)]
