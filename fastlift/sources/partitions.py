"""Columns that Hive-style folders such as `region=north/` hold in their names. There, `region` is a partition key."""

import os
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import polars as pl

from fastlift.sources.files import File
from fastlift.sources.source import Schema

_NULL_MARKER = "__HIVE_DEFAULT_PARTITION__"


class PartitionedFile(NamedTuple):
    """A file, with the value that all its rows have in each column that its folders add. There may be none."""

    file: File
    partition_values: dict[str, Any]


class Partitions:
    """The partition columns of a source's files. Each column has one type, which suits its values in all of them."""

    def __init__(self, files: list[File]) -> None:
        texts_by_key: dict[str, set[str | None]] = defaultdict(set)
        for file in files:
            for key, text in partition_texts(file).items():
                texts_by_key[key].add(text)
        self._dtypes: Schema = {}
        self._parsed: dict[str, dict[str | None, Any]] = {}  # for each key, the value that each text stands for
        for key, distinct_texts in texts_by_key.items():
            texts = pl.Series(list(distinct_texts), dtype=pl.String)
            dtype = lossless_type(texts)
            self._dtypes[key] = dtype
            self._parsed[key] = dict(zip(texts, parse_as(texts, dtype), strict=True))

    def schema(self, file: File, stored: Schema) -> Schema:
        """Return the columns that a file's folders add to those that it stores."""
        return {key: self._dtypes[key] for key in partition_texts(file) if key not in stored}

    def values(self, file: File, stored: Schema) -> dict[str, Any]:
        """Return a file's value in each column that its folders add to those that it stores."""
        return {key: self._parsed[key][text] for key, text in partition_texts(file).items() if key not in stored}


def partition_texts(file: File) -> dict[str, str | None]:
    """Return each partition key in a file's path with its text, or None for a null. Pipes and downloads have none."""
    if file.copy:
        return {}
    return _partition_texts_in(os.path.dirname(file.path))


def lossless_type(texts: pl.Series) -> pl.DataType:
    """Choose integers or dates if every text reads back as written, and otherwise text, so that 01 stays 01."""
    texts = texts.drop_nulls()
    if texts.is_empty():
        return pl.String()
    for dtype in (pl.Int64(), pl.Date()):
        if reads_back(texts, dtype):
            return dtype
    return pl.String()


def reads_back(texts: pl.Series, dtype: pl.DataType) -> bool:
    """Say whether every text comes out the same when it is parsed as this type and written again."""
    rewritten = parse_as(texts, dtype).cast(pl.String)
    return bool(rewritten.eq_missing(texts).all())


def parse_as(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Parse texts as a type, with null for those that do not fit it. A date must be written as YYYY-MM-DD."""
    if dtype == pl.Date:
        return texts.str.to_date("%F", strict=False)
    return texts.cast(dtype, strict=False)


@cache
def _partition_texts_in(folder: str) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    for name in folder.replace(os.sep, "/").split("/"):
        if name.count("=") != 1:
            continue
        key, text = name.split("=")
        if key:
            texts[unquote(key)] = None if text in ("", _NULL_MARKER) else unquote(text)
    return texts
