"""Parquet files, gathered into as few scans as their schemas allow."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

import polars as pl

from fastlift import limits
from fastlift.sources.files import File
from fastlift.sources.partitions import PartitionedFile, Partitions, partition_texts
from fastlift.sources.read_errors import reading
from fastlift.sources.source import Part, Schema
from fastlift.sources.streamed import StreamedPart
from fastlift.threads import in_parallel

SELECTION_MARK = "fastlift_selection"  # in the footer of what `select` writes

_IGNORE_ZONE_ERRORS = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_DECODED_VALUE_BYTES = 8  # at the least, however well a value is encoded in the file
_MOST_DECIMAL_DIGITS = 38  # that Polars can hold
_PYARROW_BUFFER_BYTES = 2**16


@dataclass
class ParquetPart(Part):
    """Parquet files that Polars reads in one scan, or a slice of the rows of one such file."""

    stored_schema: Schema  # without the partition columns
    files: list[PartitionedFile]
    is_hive: bool = False  # Polars reads the partition values from the paths; otherwise all the files have the same
    first_row: int = 0
    row_count: int | None = None  # None unless the part is a slice

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        if is_wide and self._has_large_row_groups(columns):
            streamed = StreamedPart(self.name, self.schema, _BatchReader(self.stored_schema), self.files)
            yield from streamed.frames(columns)
        elif self.row_count is None:
            yield self._scan()
        else:
            yield self._scan().slice(self.first_row, self.row_count)

    def pieces(self) -> Iterator[Part]:
        for partitioned in self.files:
            file = partitioned.file
            whole_file = replace(self, name=file.path, files=[partitioned], is_hive=False, first_row=0, row_count=None)
            piece_count = 1 + file.size // limits.PIECE_BYTES
            if piece_count == 1:
                yield whole_file
                continue
            rows_per_piece = 1 + estimate_rows([file]) // piece_count
            for index in range(piece_count):
                yield replace(whole_file, first_row=index * rows_per_piece, row_count=rows_per_piece)

    def _scan(self) -> pl.LazyFrame:
        first_file, partition_values = self.files[0]
        partition_schema = {key: self.schema[key] for key in partition_values}
        targets: Any = [partitioned.file.scan_target() for partitioned in self.files]
        rows = pl.scan_parquet(
            targets,
            glob=False,
            schema=self.stored_schema,
            hive_partitioning=self.is_hive,
            hive_schema=partition_schema if self.is_hive else None,
            **first_file.scan_keywords(),
        )
        if self.is_hive:
            return rows
        constants = [pl.lit(partition_values[key], dtype).alias(key) for key, dtype in partition_schema.items()]
        return rows.with_columns(constants)

    def _has_large_row_groups(self, columns: list[str]) -> bool:
        """Judge by the first row group of the largest file. It matters as Polars decodes several whole at a time."""
        with _open_with_pyarrow(_largest([partitioned.file for partitioned in self.files])) as parquet:
            footer = parquet.metadata
        if not footer.num_row_groups:
            return False
        row_group = footer.row_group(0)
        wanted = set(columns)
        decoded_bytes = 0
        for index in range(row_group.num_columns):
            chunk = row_group.column(index)
            top_level_name, _, _ = chunk.path_in_schema.partition(".")  # a nested column has a chunk for each leaf
            if chunk.path_in_schema in wanted or top_level_name in wanted:
                decoded_bytes += max(chunk.total_uncompressed_size, _DECODED_VALUE_BYTES * chunk.num_values)
        return decoded_bytes > limits.ROW_GROUP_BYTES


@dataclass
class _BatchReader:
    """Reads through pyarrow: for row groups too large to decode whole, and types that Polars' reader cannot take."""

    schema: Schema

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        from fastlift.sources.arrow import from_arrow

        with _open_with_pyarrow(file) as parquet:
            batch_rows = _rows_per_batch(parquet.metadata, len(columns))
            for batch in parquet.iter_batches(batch_rows, columns=columns):
                rows = from_arrow(batch, columns)
                yield pl.DataFrame([column.cast(self.schema[column.name]) for column in rows])


class _ScanKey(NamedTuple):
    """What files must have in common to be read in one scan."""

    schema_items: tuple[tuple[str, pl.DataType], ...]
    is_hive: bool
    partition_keys: tuple[str, ...]
    partition_values: tuple[Any, ...]  # empty if Polars reads them from the paths, since they may then differ
    bucket_url: str | None
    copy: IO[bytes] | None  # each copy is scanned alone


def open_parquet(files: list[File], partitions: Partitions) -> list[Part]:
    """Read the schema of every file, and make a part of each set of files that one scan can read."""
    is_remote = any(file.entry for file in files)
    with _accepting_any_time_zone():
        schemas = in_parallel(_stored_schema, files, waits=is_remote)
    files_by_scan: dict[_ScanKey, list[PartitionedFile]] = defaultdict(list)
    for file, schema in zip(files, schemas, strict=True):
        partitioned = PartitionedFile(file, partitions.values(file, schema))
        files_by_scan[_scan_key(partitioned, schema)].append(partitioned)
    return [_make_part(scan_key, scanned_files, partitions) for scan_key, scanned_files in files_by_scan.items()]


def estimate_rows(files: list[File]) -> int:
    """Estimate the rows of some files by scaling up the largest one's, which is exact for a single file.

    Reading every footer again would be slow, and Polars cannot count past 2^32.
    """
    largest = _largest(files)
    with reading(largest.path):
        rows_in_largest: int = _scan_file(largest).select(pl.len()).collect().item()
    total_size = sum(file.size for file in files)
    return round(rows_in_largest * total_size / largest.size)


def is_selection(part: Part) -> bool:
    """Say whether `select` wrote a part, going by the footer of its first file."""
    if not isinstance(part, ParquetPart):
        return False
    file = part.files[0].file
    return SELECTION_MARK in pl.read_parquet_metadata(file.scan_target(), **file.scan_keywords())


def _scan_key(partitioned: PartitionedFile, schema: Schema) -> _ScanKey:
    file, partition_values = partitioned
    is_hive = _polars_can_read_partitions(partitioned)
    return _ScanKey(
        schema_items=tuple(schema.items()),
        is_hive=is_hive,
        partition_keys=tuple(partition_values),
        partition_values=() if is_hive else tuple(partition_values.values()),
        bucket_url=_bucket_url(file),
        copy=file.copy,
    )


def _polars_can_read_partitions(partitioned: PartitionedFile) -> bool:
    """Polars reads partition values from paths faster, but in three cases it reads them differently."""
    file, partition_values = partitioned
    if not partition_values:
        return False
    full_path = str(file.scan_target())
    key_count = len(partition_texts(file))
    has_empty_value = "=/" in full_path
    key_names_stored_column = len(partition_values) != key_count
    has_key_above_given_path = full_path.count("=") != key_count
    return not (has_empty_value or key_names_stored_column or has_key_above_given_path)


def _bucket_url(file: File) -> str | None:
    if not file.entry:
        return None
    scheme, _, host_and_key = file.path.partition("://")
    host, _, _ = host_and_key.partition("/")
    return f"{scheme}://{host}"


def _make_part(scan_key: _ScanKey, files: list[PartitionedFile], partitions: Partitions) -> Part:
    first_file = files[0].file
    stored_schema = dict(scan_key.schema_items)
    partition_schema = partitions.schema(first_file, stored_schema)
    if any(map(_needs_pyarrow, stored_schema.values())):
        from fastlift.sources.arrow import schema_of

        with _open_with_pyarrow(first_file) as parquet:
            stored_schema = schema_of(parquet.schema_arrow)
        return StreamedPart(first_file.path, stored_schema | partition_schema, _BatchReader(stored_schema), files)
    return ParquetPart(first_file.path, stored_schema | partition_schema, stored_schema, files, scan_key.is_hive)


def _needs_pyarrow(dtype: Any) -> bool:
    """Say whether a type holds a time zone such as +05:30 or a very long decimal, which Polars cannot read."""
    if isinstance(dtype, pl.Struct):
        return any(_needs_pyarrow(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List):
        return _needs_pyarrow(dtype.inner)
    if isinstance(dtype, pl.Datetime):
        return (dtype.time_zone or "").startswith(("+", "-"))
    return isinstance(dtype, pl.Decimal) and dtype.precision > _MOST_DECIMAL_DIGITS


def _stored_schema(file: File) -> Schema:
    with reading(file.path):
        schema = dict(_scan_file(file).collect_schema())
        # As nanoseconds, Spark's INT96 timestamps would be clamped to the years 1677 to 2262.
        return schema | dict.fromkeys(_int96_columns(file, schema), pl.Datetime("us"))


def _int96_columns(file: File, schema: Schema) -> list[str]:
    if pl.Datetime("ns") not in schema.values():
        return []
    with _open_with_pyarrow(file) as parquet:
        return [column.path for column in parquet.schema if column.physical_type == "INT96" and column.path in schema]


def _rows_per_batch(footer: Any, column_count: int) -> int:
    """Work out how many of a file's rows fit in the memory that a batch may take."""
    uncompressed_bytes = sum(footer.row_group(index).total_byte_size for index in range(footer.num_row_groups))
    stored_row_bytes = uncompressed_bytes / max(footer.num_rows, 1)
    row_bytes = max(stored_row_bytes, _DECODED_VALUE_BYTES * column_count)
    return 1 + int(limits.BATCH_BYTES / row_bytes)


def _largest(files: list[File]) -> File:
    return max(files, key=lambda file: file.size)


def _scan_file(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.scan_target(), glob=False, hive_partitioning=False, **file.scan_keywords())


@contextmanager
def _open_with_pyarrow(file: File) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with reading(file.path), file.open() as stream:
        yield ParquetFile(stream, buffer_size=_PYARROW_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")


@contextmanager
def _accepting_any_time_zone() -> Iterator[None]:
    """Keep Polars from panicking on the footer of a file that has a time zone such as +05:30."""
    was_set = _IGNORE_ZONE_ERRORS in os.environ
    os.environ.setdefault(_IGNORE_ZONE_ERRORS, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_IGNORE_ZONE_ERRORS, None)
