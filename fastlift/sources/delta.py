"""A Delta table, read through its log."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastlift.errors import FastliftError, import_extra
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.sources.source import Part
from fastlift.text import first_line, quoted

_READABLE_FEATURES = {"deletionVectors", "timestampNtz"}
_COLUMN_MAPPING_READER_VERSION = 2  # it implies that feature; only later versions list theirs


@dataclass
class DeltaPart(Part):
    """One version of a Delta table, so that every pass sees the same rows even while the table is written to."""

    location: str  # a bucket's URL, or an absolute path
    version: int

    @classmethod
    def of(cls, location: str) -> "DeltaPart":
        """Open the latest version of a table, or raise an error if it uses a feature that Polars cannot read."""
        deltalake = import_extra("deltalake", "delta", "Reading a Delta table")
        absolute_location = location if is_bucket_url(location) else os.path.abspath(location)
        try:
            url, storage_options = _url_and_options(absolute_location)
            table = deltalake.DeltaTable(url, storage_options=storage_options)
            unreadable = _reader_features(table.protocol()) - _READABLE_FEATURES
            if unreadable:
                raise deltalake.exceptions.DeltaProtocolError(", ".join(sorted(unreadable)))
            version = table.version()
            schema = dict(_scan(absolute_location, version).collect_schema())
        except deltalake.exceptions.DeltaError as error:
            is_about_features = isinstance(error, deltalake.exceptions.DeltaProtocolError) or "feature" in str(error)
            if not is_about_features:
                raise OSError(str(error)) from None
            raise FastliftError(
                f"The Delta table {quoted(location)} uses features that Polars cannot read: {first_line(error)}. "
                "Read it with Spark and pass that frame to fastlift.run, or export it as Parquet"
            ) from None
        return cls(name=location, schema=schema, location=absolute_location, version=version)

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield _scan(self.location, self.version)


def _reader_features(protocol: Any) -> set[str]:
    if protocol.reader_features:
        return set(protocol.reader_features)
    if protocol.min_reader_version == _COLUMN_MAPPING_READER_VERSION:
        return {"columnMapping"}
    return set()


def _scan(location: str, version: int) -> pl.LazyFrame:
    url, storage_options = _url_and_options(location)
    return pl.scan_delta(url, version=version, storage_options=storage_options, credential_provider=None)


def _url_and_options(location: str) -> tuple[str, dict[str, str] | None]:
    """Return what deltalake needs to reach a table. It takes the current credentials among its storage options."""
    if not is_bucket_url(location):
        return location, None
    bucket, key = open_bucket(location)
    keywords = bucket.settings.scan_keywords()
    storage_options = keywords["storage_options"]
    if credential_provider := keywords["credential_provider"]:
        credentials, _ = credential_provider()
        storage_options = storage_options | credentials
    return f"{bucket.url}/{key}", storage_options
