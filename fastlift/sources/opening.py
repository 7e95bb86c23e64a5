"""Open whatever the user passed as a `Source`."""

import os
from collections import defaultdict
from functools import cache
from typing import Any
from urllib.parse import quote

from fastlift.errors import FastliftError
from fastlift.observations import PassedOver, WiderPart
from fastlift.options import Options
from fastlift.sources.delta import DeltaPart
from fastlift.sources.files import File
from fastlift.sources.formats import format_of
from fastlift.sources.frames import open_frame
from fastlift.sources.listing import list_files
from fastlift.sources.parquet import ParquetPart, estimate_rows, is_selection, open_parquet
from fastlift.sources.partitions import Partitions
from fastlift.sources.source import Source, reading
from fastlift.sources.streamed import Reader, StreamedPart
from fastlift.text import listed, quoted, redact

_MANY_FILES, _FEW_ROWS = 200, 30_000


def open_source(source: Any, options: Options) -> Source:
    locations = locations_of(source)
    return _open_locations(locations, options) if locations else open_frame(source)


def locations_of(source: Any) -> list[str]:
    """The paths and URLs in a source; none if it is a frame."""
    items = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in items] if all(isinstance(i, str | os.PathLike) for i in items) else []
    # Escaped as a browser would. Redaction also needs that, to tell where a URL ends.
    return [quote(p, safe="%/:=&?~#+!$,;@()*[]") if p.lower().startswith(("http://", "https://")) else p for p in paths]


def _open_locations(locations: list[str], options: Options) -> Source:
    source = Source([], [redact(location) for location in locations])
    found: dict[str, tuple[File, str]] = {}

    @cache
    def real_path(path: str) -> str:
        folder, name = os.path.split(path)
        is_plain = folder and name not in ("", ".", "..") and not os.path.islink(path)
        return os.path.join(real_path(folder), name) if is_plain else os.path.realpath(path)

    tables: dict[str, DeltaPart] = {}
    passed_over = []
    for location in dict.fromkeys(locations):
        with reading(redact(location)):
            listing = list_files(location)
            if listing.is_delta:
                table = DeltaPart.of(location.rstrip("/"))
                tables[os.path.realpath(table.location)] = table
            formats = [format_of(file) for file in listing.files]
        if len(set(formats)) > 1:
            examples = {kind: file.path for file, kind in zip(listing.files, formats, strict=True)}
            raise FastliftError(
                f"{quoted(location)} mixes formats, which may be copies of the same rows or a broken part: "
                f"{listed([f'{quoted(path)} is {kind}' for kind, path in examples.items()])}. "
                "Pick the files with a glob, such as *.parquet"
            )
        passed_over += listing.passed_over
        for file, kind in zip(listing.files, formats, strict=True):
            # Two signed URLs may differ only in what is redacted.
            identity = location if file.copy else file.path if file.entry else real_path(file.path)
            found.setdefault(identity, (file, kind))
    if passed_over:
        source.observations.append(PassedOver(tuple(passed_over)))
    source.parts += tables.values()
    _add_files(source, list(found.values()), options)
    _check_parts_belong(source)
    return source


def _add_files(source: Source, found: list[tuple[File, str]], options: Options) -> None:
    source.files = [file for file, _ in found]
    partitions = Partitions(source.files)
    parquet = [file for file, kind in found if kind == "Parquet"]
    source.parts += open_parquet(parquet, partitions)
    alike: dict[tuple[Reader, tuple[str, ...]], list[tuple[File, dict[str, Any]]]] = defaultdict(list)
    reader: Any = None
    for file, kind in found:
        if kind != "Parquet":
            with reading(file.path):
                reader = _reader(file, kind, options, reader)
            keys = partitions.values(file, reader.schema)
            alike[reader, tuple(keys)].append((file, keys))
            source.untyped |= kind != "Arrow"
    for (reader, _), files in alike.items():
        first = files[0][0]
        source.parts.append(
            StreamedPart(first.path, reader.schema | partitions.schema(first, reader.schema), reader, files)
        )
        source.has_semicolons |= getattr(reader, "separator", None) == ";"
        source.repeated_names |= getattr(reader, "repeated_names", frozenset())
    if all(isinstance(part, ParquetPart) for part in source.parts) and not any(file.entry for file in parquet):
        rows = estimate_rows(parquet)
        # Opening many small files again costs more than setting their rows aside.
        source.rows = None if len(parquet) > _MANY_FILES and rows < len(parquet) * _FEW_ROWS else rows


def _reader(file: File, kind: str, options: Options, earlier: Reader | None) -> Reader:
    # The readers are imported here, because a run on Parquet need not wait for them, or for pyarrow.
    if kind == "CSV":
        from fastlift.sources.delimited import DelimitedReader

        return DelimitedReader.of(file, options, earlier if isinstance(earlier, DelimitedReader) else None)
    if kind == "Arrow":
        from fastlift.sources.arrow import IpcReader

        return IpcReader.of(file, options)
    if kind == "Excel":
        from fastlift.sources.excel import SheetReader

        return SheetReader.of(file, options)
    from fastlift.sources.json_lines import JsonLinesReader

    return JsonLinesReader.of(file, options)


def _check_parts_belong(source: Source) -> None:
    """A copy of some rows that was saved beside them would count twice."""
    fewest = min(len(part.schema) for part in source.parts)
    wider = [part for part in source.parts if len(part.schema) > fewest]
    for part in wider[:100]:
        if is_selection(part):
            raise FastliftError(f"{quoted(part.name)} is the output of select, whose rows would count twice. Move it")
    if wider:
        source.observations.append(WiderPart(wider[0].name))
