"""Parquet files, gathered into as few scans as their schemas allow."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from fastlift import limits
from fastlift.sources.files import File
from fastlift.sources.partitions import Partitions
from fastlift.sources.source import Part, reading


def open_parquet(files: list[File], partitions: Partitions) -> list[Part]:
    with ThreadPoolExecutor(16) as pool:
        schemas = list((pool.map if any(file.is_remote for file in files) else map)(_schema, files))
    alike: dict[Any, list[File]] = defaultdict(list)
    by_polars: dict[Any, bool] = {}
    for file, schema in zip(files, schemas, strict=True):
        keys = partitions.keys_of(file)
        # Polars reads keys from paths faster, but differently if one is empty, names a column of the file,
        # or lies above the path that was given.
        path = str(file.content)
        is_hive = 0 < len(keys) == path.count("=") and "=/" not in path and not any(key in schema for key in keys)
        values = () if is_hive else tuple(value for key, value in keys.items() if key not in schema)
        group = (tuple(schema.items()), tuple(keys), values, file.copy, file.is_remote and _bucket(file))
        alike[group].append(file)
        by_polars[group] = is_hive
    return [_part(files, partitions, is_hive=by_polars[group]) for group, files in alike.items()]


def estimate_rows(files: list[File]) -> int:
    """Scale up the largest file: reading every footer again is slow, and Polars cannot count past 2^32."""
    largest = max(files, key=lambda file: file.size)
    rows: int = _scan([largest]).select(pl.len()).collect().item()
    return round(rows * sum(file.size for file in files) / largest.size)


def _part(files: list[File], partitions: Partitions, *, is_hive: bool) -> Part:
    first = files[0]
    if is_hive:
        keys = {key: partitions.types[key] for key in partitions.keys_of(first)}
        part = Part.of_frame(first.path, _scan(files, keys))
    else:
        part = partitions.add_keys(Part.of_frame(first.path, _scan(files)), first)
    part.split = lambda: (partitions.add_keys(piece, file) for file in files for piece in _slices(file))
    return part


def _slices(file: File) -> Iterator[Part]:
    frame, count = _scan([file]), 1 + file.size // limits.PIECE_BYTES
    with reading(file.path):
        rows = 1 + estimate_rows([file]) // count if count > 1 else None
        slices = [Part.of_frame(file.path, frame.slice(place * (rows or 0), rows)) for place in range(count)]
    return iter(slices)


def _scan(files: list[File], hive_schema: dict[str, pl.DataType] | None = None) -> pl.LazyFrame:
    contents: Any = [file.content for file in files]
    return pl.scan_parquet(contents, glob=False, hive_partitioning=bool(hive_schema), hive_schema=hive_schema)


def _schema(file: File) -> pl.Schema:
    with reading(file.path):
        return _scan([file]).collect_schema()


def _bucket(file: File) -> tuple[str, ...]:
    return tuple(file.path.split("/")[:3])
