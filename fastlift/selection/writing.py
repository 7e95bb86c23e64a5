"""Write a stream of frames to one CSV or Parquet file, all or nothing."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl

from fastlift.errors import FastliftError
from fastlift.text import quoted

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER_OR_PHONE = r"^ *[+-]?([\d .,()/-]*(([eE][+-]?|\s?(x|ext\.?) ?)\d+)?%?|(?i:inf(inity)?))$"


def table_format(path: Path) -> str:
    if path.suffix.lower() not in (".csv", ".parquet") or path.is_dir():
        raise FastliftError(f"Cannot write {quoted(path)}. Name a file that ends in .csv or .parquet")
    return path.suffix.lower()[1:]


def write_table(frames: Iterator[pl.DataFrame], path: Path) -> None:
    """`frames` holds at least one frame."""
    write = write_csv if table_format(path) == "csv" else _write_parquet
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".fastlift-{secrets.token_hex(6)}")
    try:
        with open(partial, "xb") as file:
            if path.exists():  # a list that was private stays so
                partial.chmod(path.stat().st_mode)
            write(frames, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_csv(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for place, rows in enumerate(frames):
        if not place:
            names = _as_inert_text(pl.Series(rows.columns))
            file.write(pl.DataFrame([names.to_list()], orient="row").write_csv(include_header=False).encode())
        for some in rows.iter_slices(100_000):
            file.write(pl.DataFrame([_as_cells(values) for values in some]).write_csv(include_header=False).encode())


def _write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(frames).to_arrow()
    is_text = [field.name for field in first.schema if "string" in str(field.type)]
    with ParquetWriter(file, first.schema, use_dictionary=is_text) as writer:
        if first.num_rows:
            writer.write_table(first)
        for rows in frames:
            writer.write_table(rows.to_arrow())


def _as_cells(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_nested():
        json = values.alias("v").to_frame().to_struct(values.name).struct.json_encode()
        return json.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)
    if dtype == pl.Binary:
        return values.bin.encode("hex")
    if dtype == pl.Duration:
        return _as_inert_text(values.dt.to_string())
    return _as_inert_text(values.cast(pl.String)) if dtype in (pl.String, pl.Categorical, pl.Enum) else values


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
