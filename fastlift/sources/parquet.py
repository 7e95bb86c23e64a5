"""Parquet files, gathered into as few scans as their schemas allow."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from fastlift import limits
from fastlift.sources.files import File
from fastlift.sources.partitions import Partitions, keys_of
from fastlift.sources.source import Part, Schema, reading
from fastlift.sources.streamed import StreamedPart
from fastlift.threads import in_parallel

SELECTION_MARK = "fastlift_selection"  # in the footer of what `select` writes
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


@dataclass
class ParquetPart(Part):
    stored: Schema
    files: list[tuple[File, dict[str, Any]]]  # each with its partition keys
    is_hive: bool = False  # Polars reads the keys from the paths; otherwise all the files have the same
    rows: tuple[int, int | None] = (0, None)  # the slice to read

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        if is_wide and self._has_large_row_groups(columns):
            yield from StreamedPart(self.name, self.schema, _BatchReader(self.stored), self.files).frames(columns)
            return
        first, keys = self.files[0]
        contents: Any = [file.content for file, _ in self.files]
        rows = pl.scan_parquet(
            contents,
            glob=False,
            schema=self.stored,
            hive_partitioning=self.is_hive,
            hive_schema={key: self.schema[key] for key in keys} if self.is_hive else None,
            **first.settings,
        )
        if not self.is_hive:
            rows = rows.with_columns(pl.lit(value, self.schema[key]).alias(key) for key, value in keys.items())
        yield rows if self.rows == (0, None) else rows.slice(*self.rows)

    def pieces(self) -> Iterator[Part]:
        for file, keys in self.files:
            count = 1 + file.size // limits.PIECE_BYTES
            rows = 1 + estimate_rows([file]) // count if count > 1 else None
            for place in range(count):
                yield replace(
                    self, name=file.path, files=[(file, keys)], is_hive=False, rows=(place * (rows or 0), rows)
                )

    def _has_large_row_groups(self, columns: list[str]) -> bool:
        """Polars decodes several row groups whole at a time."""
        with _by_pyarrow(max((file for file, _ in self.files), key=lambda file: file.size)) as parquet:
            footer = parquet.metadata
        if not footer.num_row_groups:
            return False
        group = footer.row_group(0)
        chunks = [group.column(place) for place in range(group.num_columns)]
        used = [chunk for chunk in chunks if {chunk.path_in_schema, chunk.path_in_schema.split(".")[0]} & {*columns}]
        return bool(sum(max(c.total_uncompressed_size, 8 * c.num_values) for c in used) > limits.ROW_GROUP_BYTES)


@dataclass
class _BatchReader:
    """Through pyarrow: for row groups too large to decode whole, and types that Polars' reader cannot take."""

    schema: Schema

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        from fastlift.sources.arrow import from_arrow

        with _by_pyarrow(file) as parquet:
            footer = parquet.metadata
            stored = sum(footer.row_group(place).total_byte_size for place in range(footer.num_row_groups))
            row_bytes = max(stored / max(footer.num_rows, 1), 8 * len(columns))
            for batch in parquet.iter_batches(1 + int(limits.BATCH_BYTES / row_bytes), columns=columns):
                rows = from_arrow(batch, columns)
                yield pl.DataFrame([values.cast(self.schema[values.name]) for values in rows])


def open_parquet(files: list[File], partitions: Partitions) -> list[Part]:
    with _reading_any_zone():
        schemas = in_parallel(_schema, files, waits=any(file.entry for file in files))
    alike: dict[Any, list[tuple[File, dict[str, Any]]]] = defaultdict(list)
    for file, schema in zip(files, schemas, strict=True):
        keys, path = partitions.values(file, schema), str(file.content)
        # Polars reads keys from paths faster, but differently if one is empty, names a column of the file,
        # or lies above the path that was given.
        is_hive = 0 < len(keys) == len(keys_of(file)) == path.count("=") and "=/" not in path
        place = file.copy, file.entry and tuple(file.path.split("/")[:3])
        alike[tuple(schema.items()), is_hive, tuple(keys if is_hive else keys.items()), place].append((file, keys))
    return [_part(own, dict(schema), partitions, is_hive=is_hive) for (schema, is_hive, *_), own in alike.items()]


def estimate_rows(files: list[File]) -> int:
    """Scale up the largest file: reading every footer again is slow, and Polars cannot count past 2^32."""
    largest = max(files, key=lambda file: file.size)
    with reading(largest.path):
        rows: int = _scan(largest).select(pl.len()).collect().item()
    return round(rows * sum(file.size for file in files) / largest.size)


def is_selection(part: Part) -> bool:
    if not isinstance(part, ParquetPart):
        return False
    file = part.files[0][0]
    return SELECTION_MARK in pl.read_parquet_metadata(file.content, **file.settings)


def _part(files: list[tuple[File, dict[str, Any]]], stored: Schema, partitions: Partitions, *, is_hive: bool) -> Part:
    first = files[0][0]
    added = partitions.schema(first, stored)
    if any(map(_is_beyond_polars, stored.values())):
        from fastlift.sources.arrow import schema_of

        with _by_pyarrow(first) as parquet:
            stored = schema_of(parquet.schema_arrow)
        return StreamedPart(first.path, stored | added, _BatchReader(stored), files)
    return ParquetPart(first.path, stored | added, stored, files, is_hive)


def _is_beyond_polars(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct | pl.List):
        inner = [field.dtype for field in dtype.fields] if isinstance(dtype, pl.Struct) else [dtype.inner]
        return any(map(_is_beyond_polars, inner))
    if isinstance(dtype, pl.Datetime):
        return (dtype.time_zone or "").startswith(("+", "-"))
    return isinstance(dtype, pl.Decimal) and dtype.precision > 38


def _schema(file: File) -> Schema:
    with reading(file.path):
        schema = dict(_scan(file).collect_schema())
        # As nanoseconds, Spark's INT96 timestamps would be clamped to the years 1677 to 2262.
        return schema | dict.fromkeys(_int96_columns(file, schema), pl.Datetime("us"))


def _int96_columns(file: File, schema: Schema) -> list[str]:
    if pl.Datetime("ns") not in schema.values():
        return []
    with _by_pyarrow(file) as parquet:
        return [own.path for own in parquet.schema if own.physical_type == "INT96" and own.path in schema]


def _scan(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.content, glob=False, hive_partitioning=False, **file.settings)


@contextmanager
def _by_pyarrow(file: File) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with reading(file.path), file.open() as stream:
        yield ParquetFile(stream, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us")


@contextmanager
def _reading_any_zone() -> Iterator[None]:
    """Or Polars panics on the footer of a file that has a time zone such as +05:30."""
    was_set = _ANY_ZONE in os.environ
    os.environ.setdefault(_ANY_ZONE, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_ANY_ZONE, None)
