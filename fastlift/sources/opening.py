"""Open whatever the user passed as a `Source`."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from fastlift.errors import FastliftError
from fastlift.observations import PassedOver, WiderPart
from fastlift.options import Options
from fastlift.sources.delta import DeltaPart
from fastlift.sources.files import File
from fastlift.sources.formats import Format, format_of
from fastlift.sources.frames import open_frame
from fastlift.sources.listing import list_files
from fastlift.sources.parquet import ParquetPart, estimate_rows, is_selection, open_parquet
from fastlift.sources.partitions import PartitionedFile, Partitions
from fastlift.sources.read_errors import reading
from fastlift.sources.source import Source
from fastlift.sources.streamed import Reader, StreamedPart
from fastlift.text import listed, quoted, redact

_URL_PUNCTUATION = "%/:=&?~#+!$,;@()*[]"
_MANY_FILES = 200
_FEW_ROWS_PER_FILE = 30_000
_MOST_FOOTERS_CHECKED = 100


class _InputFile(NamedTuple):
    """A file of rows, and the format that it was found to have."""

    file: File
    format: Format


def open_source(source: Any, options: Options) -> Source:
    """Open a frame, or one or several paths, folders, globs and URLs, as one table whose schema is known."""
    locations = locations_of(source)
    if locations:
        return _open_locations(locations, options)
    return open_frame(source)


def locations_of(source: Any) -> list[str]:
    """Return the paths and URLs that a source consists of. A frame has none."""
    members = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(member, str | os.PathLike) for member in members):
        return []
    return [_escaped_if_http(os.fspath(member)) for member in members]


def _escaped_if_http(location: str) -> str:
    """Escape a web address as a browser would. Redaction also needs that, to tell where a URL ends."""
    if location.lower().startswith(("http://", "https://")):
        return quote(location, safe=_URL_PUNCTUATION)
    return location


def _open_locations(locations: list[str], options: Options) -> Source:
    """A file or a Delta table that several locations lead to is read only once."""
    inputs: dict[str, _InputFile] = {}
    delta_tables: dict[str, DeltaPart] = {}
    passed_over: list[str] = []
    real_path = _caching_real_path()
    for location in dict.fromkeys(locations):
        with reading(redact(location)):
            listing = list_files(location)
            if listing.is_delta:
                table = DeltaPart.of(location.rstrip("/"))
                delta_tables[os.path.realpath(table.location)] = table
            listed_inputs = [_InputFile(file, format_of(file)) for file in listing.files]
        _refuse_mixed_formats(location, listed_inputs)
        passed_over += listing.passed_over
        for input_file in listed_inputs:
            inputs.setdefault(_identity(input_file.file, location, real_path), input_file)

    source = Source(parts=list(delta_tables.values()), names=[redact(location) for location in locations])
    if passed_over:
        source.observations.append(PassedOver(tuple(passed_over)))
    _add_files(source, list(inputs.values()), options)
    _check_wider_parts(source)
    return source


def _caching_real_path() -> Callable[[str], str]:
    """Return a function like `os.path.realpath` that resolves each folder once, however many files it holds."""

    @cache
    def real_path(path: str) -> str:
        folder, name = os.path.split(path)
        if not folder or name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(real_path(folder), name)

    return real_path


def _identity(file: File, location: str, real_path: Callable[[str], str]) -> str:
    """Return a text that is the same for one file, whichever location led to it."""
    if file.copy:
        return location  # its path will not do, since two signed URLs may differ only in what is redacted
    if file.entry:
        return file.path
    return real_path(file.path)


def _refuse_mixed_formats(location: str, inputs: list[_InputFile]) -> None:
    example_paths = {file_format: file.path for file, file_format in inputs}
    if len(example_paths) > 1:
        examples = [f"{quoted(path)} is {file_format}" for file_format, path in example_paths.items()]
        raise FastliftError(
            f"{quoted(location)} mixes formats, which may be copies of the same rows or a broken part: "
            f"{listed(examples)}. Pick the files with a glob, such as *.parquet"
        )


def _add_files(source: Source, inputs: list[_InputFile], options: Options) -> None:
    source.files = [input_file.file for input_file in inputs]
    partitions = Partitions(source.files)
    parquet_files = [file for file, file_format in inputs if file_format == "Parquet"]
    other_inputs = [input_file for input_file in inputs if input_file.format != "Parquet"]
    source.parts += open_parquet(parquet_files, partitions)
    _add_streamed_parts(source, other_inputs, partitions, options)
    if all(isinstance(part, ParquetPart) for part in source.parts):
        source.rows = _rows_if_cheap_to_reread(parquet_files)


def _add_streamed_parts(source: Source, inputs: list[_InputFile], partitions: Partitions, options: Options) -> None:
    """Add a part for each set of files that have equal readers and the same partition columns."""
    alike: dict[tuple[Reader, tuple[str, ...]], list[PartitionedFile]] = defaultdict(list)
    previous_reader = None
    for file, file_format in inputs:
        with reading(file.path):
            reader = _reader_for(file, file_format, options, previous_reader)
        partition_values = partitions.values(file, reader.schema)
        alike[reader, tuple(partition_values)].append(PartitionedFile(file, partition_values))
        if file_format != "Arrow":
            source.untyped = True
        previous_reader = reader

    for (reader, _), files in alike.items():
        first_file = files[0].file
        schema = reader.schema | partitions.schema(first_file, reader.schema)
        source.parts.append(StreamedPart(first_file.path, schema, reader, files))
        # Only the reader of CSV has a separator, and only those of CSV and spreadsheets have a header.
        if getattr(reader, "separator", None) == ";":
            source.has_semicolons = True
        source.repeated_names |= getattr(reader, "repeated_names", frozenset())


def _reader_for(file: File, file_format: Format, options: Options, previous: Reader | None) -> Reader:
    # The readers are imported here, because a run on Parquet need not wait for them, or for pyarrow.
    if file_format == "CSV":
        from fastlift.sources.delimited import DelimitedReader

        return DelimitedReader.of(file, options, previous if isinstance(previous, DelimitedReader) else None)
    if file_format == "Arrow":
        from fastlift.sources.arrow import IpcReader

        return IpcReader.of(file)
    if file_format == "Excel":
        from fastlift.sources.excel import SheetReader

        return SheetReader.of(file, options)
    from fastlift.sources.json_lines import JsonLinesReader

    return JsonLinesReader.of(file, options)


def _rows_if_cheap_to_reread(parquet_files: list[File]) -> int | None:
    if any(file.entry for file in parquet_files):
        return None
    rows = estimate_rows(parquet_files)
    file_count = len(parquet_files)
    # Opening many small files again costs more than setting their rows aside.
    if file_count > _MANY_FILES and rows < file_count * _FEW_ROWS_PER_FILE:
        return None
    return rows


def _check_wider_parts(source: Source) -> None:
    """A part with more columns than the others may be a copy of some of their rows, which would count twice.

    Refuse it if `select` wrote it, and otherwise leave an observation.
    """
    fewest_columns = min(len(part.schema) for part in source.parts)
    wider_parts = [part for part in source.parts if len(part.schema) > fewest_columns]
    for part in wider_parts[:_MOST_FOOTERS_CHECKED]:
        if is_selection(part):
            raise FastliftError(f"{quoted(part.name)} is the output of select, whose rows would count twice. Move it")
    if wider_parts:
        source.observations.append(WiderPart(wider_parts[0].name))
