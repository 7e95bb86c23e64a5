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

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER_OR_PHONE = r"^ *[+-]?([\d .,()/-]*(([eE][+-]?|\s?(x|ext\.?) ?)\d+)?%?|(?i:inf(inity)?))$"


def table_format(name: str) -> str:
    kind = name.lower().rpartition(".")[2]
    if kind not in ("csv", "parquet"):
        raise FastliftError(f"Cannot write {quoted(name)}. Name a file that ends in .csv or .parquet")
    return kind


def write_table(frames: Iterator[pl.DataFrame], folder: Folder, name: str, mark: str | None = None) -> None:
    """`frames` holds at least one frame. `mark` goes in a Parquet file's footer."""
    if table_format(name) == "csv":
        folder.write_with(name, lambda file: write_csv(frames, file))
    else:
        folder.write_with(name, lambda file: _write_parquet(frames, file, mark))


def write_csv(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for place, rows in enumerate(frames):
        if not place:
            names = _as_inert_text(pl.Series(rows.columns))
            file.write(pl.DataFrame([names.to_list()], orient="row").write_csv(include_header=False).encode())
        for some in rows.iter_slices(_rows_in_a_batch(rows)):
            file.write(pl.DataFrame([_as_cells(values) for values in some]).write_csv(include_header=False).encode())


def _write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes], mark: str | None) -> None:
    first = next(frames)
    first = first if first.height else next(frames, first)
    rows = _rows_in_a_batch(first)
    slices = (some for frame in chain([first], frames) for some in frame.iter_slices(rows))
    source = register_io_source(lambda *_: slices, schema=first.schema)
    source.sink_parquet(file, compression="snappy", row_group_size=rows, metadata={mark: "true"} if mark else None)


def _rows_in_a_batch(rows: pl.DataFrame) -> int:
    return 1 + int(limits.BATCH_BYTES * max(rows.height, 1) / max(rows.estimated_size(), 16 * rows.height, 1))


def _as_cells(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_nested():
        json = values.alias("v").to_frame().to_struct(values.name).struct.json_encode()
        return json.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)
    if dtype == pl.Binary:
        return values.bin.encode("hex")
    if dtype == pl.Duration:
        return _as_inert_text(values.dt.to_string())
    return _as_inert_text(values.cast(pl.String)) if is_text(dtype) else values


def _as_inert_text(texts: pl.Series) -> pl.Series:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    could_run = texts.str.contains(_FORMULA)
    if not could_run.any():
        return texts
    return (
        ("'" + texts)
        .zip_with((could_run & ~texts.str.contains(_NUMBER_OR_PHONE)).fill_null(False), texts)
        .alias(texts.name)
    )
