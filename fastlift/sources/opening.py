"""Open whatever the user passed as a `Source`."""

import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

import polars as pl

from fastlift.errors import FastliftError, import_extra
from fastlift.options import Options
from fastlift.sources.delimited import open_delimited
from fastlift.sources.excel import open_workbook
from fastlift.sources.files import File
from fastlift.sources.json_lines import open_json_lines
from fastlift.sources.listing import list_files
from fastlift.sources.parquet import estimate_rows, open_parquet
from fastlift.sources.partitions import Partitions
from fastlift.sources.source import Part, Source, first_line, reading
from fastlift.text import counted, listed, quoted, redact

_SUFFIXES = {
    "Parquet": (".parquet", ".parq", ".pq"),
    "Arrow": (".arrow", ".feather", ".ipc", ".arrows"),
    "Excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "JSON Lines": (".jsonl", ".ndjson", ".json"),
}
_MAGIC = {"Parquet": b"PAR1", "Arrow": (b"ARROW1", b"\xff\xff\xff\xff"), "Excel": b"PK\x03\x04", "JSON Lines": b"{"}


def open_source(source: Any, options: Options) -> Source:
    if locations := locations_of(source):
        return _open_locations(locations, options)
    name = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}".removeprefix("builtins.")
    if isinstance(source, pl.LazyFrame):
        with reading(name):
            return Source([Part.of_frame(name, source)], [name])
    frame = _as_polars(source, name)
    return Source([Part.of_frame(name, frame.lazy())], [name], rows=frame.height)


def locations_of(source: Any) -> list[str]:
    """The paths and URLs in a source; none if it is a frame."""
    items = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in items] if all(isinstance(i, str | os.PathLike) for i in items) else []
    # Escaped as a browser would. Redaction also needs that, to tell where a URL ends.
    return [quote(p, safe="%/:=&?~#+!$,;@()*[]") if p.lower().startswith(("http://", "https://")) else p for p in paths]


def _open_locations(locations: list[str], options: Options) -> Source:
    source = Source([], [redact(location) for location in locations])
    found: dict[str, tuple[File, str]] = {}
    tables: dict[str, Part] = {}
    passed_over, real_folder = [], cache(os.path.realpath)
    for location in dict.fromkeys(location.rstrip("/") or "/" for location in locations):
        with reading(redact(location)):
            listing = list_files(location)
            if listing.is_delta:
                import_extra("deltalake", "delta", "Reading a Delta table")
                tables[location if "://" in location else os.path.realpath(location)] = _open_delta(location)
            formats = [_format_of(file) for file in listing.files]
        if len(set(formats)) > 1:
            examples = {kind: file.path for file, kind in zip(listing.files, formats, strict=True)}
            raise FastliftError(
                f"{quoted(location)} mixes formats, which may be copies of the same rows or a broken part: "
                f"{listed([f'{quoted(path)} is {kind}' for kind, path in examples.items()])}. "
                "Pick the files with a glob, such as *.parquet"
            )
        passed_over += listing.passed_over
        for file, kind in zip(listing.files, formats, strict=True):
            found.setdefault(file.path if file.modified is None else _real_path(file.path, real_folder), (file, kind))
    if passed_over:
        names = listed([quoted(path) for path in passed_over], most=3)
        source.notes.append(f"Passed over {counted(len(passed_over), 'empty or non-data file')}: {names}.")
    source.parts += tables.values()
    _add_files(source, list(found.values()), options)
    selections = [part.name for part in source.parts if list(part.schema)[-2:] == ["rank", "bin"]]
    if 0 < len(selections) < len(source.parts):
        raise FastliftError(
            f"{quoted(selections[0])} looks like the output of select, whose rows would count twice. Move it"
        )
    return source


def _real_path(path: str, real_folder: Callable[[str], str]) -> str:
    folder, name = os.path.split(path)
    return os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name)


def _add_files(source: Source, found: list[tuple[File, str]], options: Options) -> None:
    source.files = [file for file, _ in found]
    partitions = Partitions(source.files)
    parquet = [file for file, kind in found if kind == "Parquet"]
    is_plain_parquet = len(parquet) == len(found) and not source.parts
    source.parts += open_parquet(parquet, partitions)
    readers = {"Arrow": _open_arrow, "Excel": open_workbook, "JSON Lines": open_json_lines, "CSV": open_delimited}
    for file, kind in found:
        if kind != "Parquet":
            with reading(file.path):
                local = file
                if file.is_remote:
                    with file.open() as stream:
                        local = File.copied(file.path, stream)
                part = readers[kind](local, options)
            source.parts.append(partitions.add_keys(part, file))
            source.has_semicolons |= part.separator == ";"
            source.untyped |= kind != "Arrow"
    if is_plain_parquet and not any(file.is_remote for file in parquet):
        source.rows = estimate_rows(parquet)


def _format_of(file: File) -> str:
    if not file.size:
        raise FastliftError(f"{quoted(file.path)} is empty, so there are no rows. Check the job that writes it")
    name = file.path.partition("?")[0].lower().removesuffix(".gz")
    if kind := next((kind for kind, suffixes in _SUFFIXES.items() if name.endswith(suffixes)), None):
        return kind
    with file.open_unzipped() as stream:
        start = stream.read(16).removeprefix(b"\xef\xbb\xbf")
    return next((kind for kind, magic in _MAGIC.items() if start.startswith(magic)), "CSV")  # type: ignore[arg-type]


def _open_arrow(file: File, _: Options) -> Part:
    with file.open() as stream:
        if stream.read(6) != b"ARROW1":
            stream.seek(0)
            return Part.of_frame(file.path, pl.read_ipc_stream(stream.read()).lazy())
    return Part.of_frame(file.path, pl.scan_ipc(file.content, glob=False, hive_partitioning=False))


def _open_delta(location: str) -> Part:
    from deltalake.exceptions import DeltaError

    try:
        return Part.of_frame(location, pl.scan_delta(location if "://" in location else os.path.abspath(location)))
    except DeltaError as error:
        raise OSError(str(error)) from None


def _as_polars(source: Any, name: str) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    try:
        if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
            return _from_pandas(source)
        if isinstance(source, Mapping):
            return pl.DataFrame({str(key): values for key, values in source.items()}, strict=False)
        if hasattr(source, "__arrow_c_stream__"):
            return pl.DataFrame(source)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise FastliftError(f"Cannot read this {name} as a table: {first_line(error)}") from None
    raise FastliftError(
        f"Cannot read rows from a {name}. Pass a path, a Polars, pandas, Arrow or Spark table, "
        'or a dict such as {"score": y_prob, "label": y_test}'
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    levels = {name: frame.index.get_level_values(name) for name in frame.index.names if name is not None}
    columns = {}
    for name, values in [*levels.items(), *frame.items()]:
        try:
            columns[str(name)] = _from_pandas_column(values)
        except (TypeError, ValueError):
            # Arrow cannot hold a column of mixed Python objects, which the run may not even use.
            columns[str(name)] = pl.Series(values.astype("string"))
    if not frame.columns.is_unique:
        raise ValueError("its column names repeat. Rename them")
    return pl.DataFrame(columns)


def _from_pandas_column(values: Any) -> pl.Series:
    """Periods and the bands of `pandas.cut` become their labels. Ordered labels keep their order."""
    kind = getattr(values.dtype, "categories", values).dtype
    is_ordered_text = getattr(values.dtype, "ordered", False) and kind.kind == "O"
    if not (is_ordered_text or str(kind).startswith(("period", "interval"))):
        return pl.Series(values)
    if not is_ordered_text:
        return pl.Series(values.astype("string"))
    labels = list(map(str, values.dtype.categories))
    return pl.Series([*labels, None], dtype=pl.Enum(labels)).gather(values.array.codes)  # a missing value's is -1
