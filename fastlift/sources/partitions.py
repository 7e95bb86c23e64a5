"""Columns that Hive-style folders such as `region=north/` hold in their names."""

import os
from functools import cache
from urllib.parse import unquote

import polars as pl

from fastlift.sources.files import File
from fastlift.sources.source import Part, column

_NULL_MARKER = "__HIVE_DEFAULT_PARTITION__"


class Partitions:
    def __init__(self, files: list[File]) -> None:
        values: dict[str, set[str | None]] = {}
        for file in files:
            for key, value in self.keys_of(file).items():
                values.setdefault(key, set()).add(value)
        self.types = {key: lossless_type(pl.Series(list(found), dtype=pl.String)) for key, found in values.items()}

    @staticmethod
    def keys_of(file: File) -> dict[str, str | None]:
        return {} if file.copy else _keys_in(os.path.dirname(file.path))

    def add_keys(self, part: Part, file: File) -> Part:
        keys = {key: value for key, value in self.keys_of(file).items() if key not in part.schema}
        if not keys:
            return part

        def scan(columns: list[str]) -> pl.LazyFrame:
            stored = [name for name in columns if name not in keys] or list(part.schema)[:1]
            added = [
                pl.lit(parse_as(pl.Series([value], dtype=pl.String), self.types[key])[0], self.types[key]).alias(key)
                for key, value in keys.items()
            ]
            return part.scan(stored).with_columns(added).select(map(column, columns))

        return Part(part.name, part.schema | {key: self.types[key] for key in keys}, scan)


def lossless_type(texts: pl.Series) -> pl.DataType:
    """Integers or dates, if every value reads back as written; otherwise text, so that 01 stays 01."""
    texts = texts.drop_nulls()
    for dtype in (pl.Int64(), pl.Date()):
        if len(texts) and parse_as(texts, dtype).cast(pl.String).eq_missing(texts).all():
            return dtype
    return pl.String()


def parse_as(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    return texts.str.to_date("%F", strict=False) if dtype == pl.Date else texts.cast(dtype, strict=False)


@cache
def _keys_in(folder: str) -> dict[str, str | None]:
    pairs = (name.split("=") for name in folder.replace(os.sep, "/").split("/") if name.count("=") == 1)
    return {unquote(key): None if value in ("", _NULL_MARKER) else unquote(value) for key, value in pairs if key}
