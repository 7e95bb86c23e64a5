"""Write a stream of frames to one CSV or Parquet file, all or nothing."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.filesystems.folders import Folder
from fastlift.rows.numbers import is_text
from fastlift.text import quoted

# A spreadsheet could run text that starts like a formula. Text such as "-1.5e-3" or "+1 (555) 010-9999" is harmless.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER_OR_PHONE = r"^ *[+-]?([\d .,()/-]*(([eE][+-]?|\s?(x|ext\.?) ?)\d+)?%?|(?i:inf(inity)?))$"

_LEAST_ROW_BYTES = 16  # narrower rows count as this wide, which limits the rows in a batch


def table_format(name: str) -> str:
    """Return "csv" or "parquet", going by the ending of a file's name. Any other ending is refused."""
    _, _, ending = name.lower().rpartition(".")
    if ending not in ("csv", "parquet"):
        raise FastliftError(f"Cannot write {quoted(name)}. Name a file that ends in .csv or .parquet")
    return ending


def write_table(frames: Iterator[pl.DataFrame], folder: Folder, name: str, mark: str | None = None) -> None:
    """Write the frames to one file, in the format that its name gives. A failure leaves any earlier file as it was.

    There must be at least one frame, though it may be empty. `mark` is a key to set in a Parquet file's footer.
    """
    if table_format(name) == "csv":
        folder.write_with(name, lambda file: write_csv(frames, file))
    else:
        folder.write_with(name, lambda file: _write_parquet(frames, file, mark))


def write_csv(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """Write the frames to an open file, as CSV with one header, so that a spreadsheet can open it safely."""
    for place, rows in enumerate(frames):
        if place == 0:
            names = _as_inert_text(pl.Series(rows.columns))
            file.write(_csv_lines(pl.DataFrame([names.to_list()], orient="row")))
        for batch in rows.iter_slices(_rows_per_batch(rows)):
            file.write(_csv_lines(pl.DataFrame([_as_csv_fields(values) for values in batch])))


def _csv_lines(rows: pl.DataFrame) -> bytes:
    return rows.write_csv(include_header=False).encode()


def _write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes], footer_key: str | None) -> None:
    first = next(frames)
    if first.is_empty():  # it only gives the columns, and says nothing of how wide a row is
        first = next(frames, first)
    batch_rows = _rows_per_batch(first)
    batches = chain.from_iterable(frame.iter_slices(batch_rows) for frame in chain([first], frames))
    source = register_io_source(lambda *_: batches, schema=first.schema)
    metadata = {footer_key: "true"} if footer_key else None
    source.sink_parquet(file, compression="snappy", row_group_size=batch_rows, metadata=metadata)


def _rows_per_batch(rows: pl.DataFrame) -> int:
    """Return how many rows like these fit the budget of one batch. It is at least 1."""
    size = max(rows.estimated_size(), _LEAST_ROW_BYTES * rows.height, 1)
    return 1 + int(limits.BATCH_BYTES * max(rows.height, 1) / size)


def _as_csv_fields(values: pl.Series) -> pl.Series:
    """Convert a column to a type that CSV can hold."""
    dtype = values.dtype
    if dtype.is_nested():
        return _as_json(values)
    if dtype == pl.Binary:
        return values.bin.encode("hex")
    if dtype == pl.Duration:
        return _as_inert_text(values.dt.to_string())
    if is_text(dtype):
        return _as_inert_text(values.cast(pl.String))
    return values


def _as_json(values: pl.Series) -> pl.Series:
    # Polars encodes only structs, so each value is wrapped in one, and the wrapper is cut off the text.
    wrapped = values.alias("v").to_frame().to_struct(values.name).struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)


def _as_inert_text(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    starts_like_formula = texts.str.contains(_FORMULA)
    if not starts_like_formula.any():
        return texts
    could_run = (starts_like_formula & ~texts.str.contains(_NUMBER_OR_PHONE)).fill_null(False)
    return ("'" + texts).zip_with(could_run, texts).alias(texts.name)
