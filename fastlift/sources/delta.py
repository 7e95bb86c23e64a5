"""A Delta table, read through its log."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from fastlift.errors import FastliftError, import_extra
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.sources.source import Part
from fastlift.text import first_line, quoted

_READABLE_FEATURES = {"deletionVectors", "timestampNtz"}


@dataclass
class DeltaPart(Part):
    location: str
    version: int

    @classmethod
    def of(cls, location: str) -> "DeltaPart":
        deltalake = import_extra("deltalake", "delta", "Reading a Delta table")
        address = location if is_bucket_url(location) else os.path.abspath(location)
        try:
            url, options = _address(address)
            table = deltalake.DeltaTable(url, storage_options=options)
            protocol = table.protocol()
            features = sorted(set(protocol.reader_features or ["columnMapping"] * (protocol.min_reader_version == 2)))
            if unread := [feature for feature in features if feature not in _READABLE_FEATURES]:
                raise deltalake.exceptions.DeltaProtocolError(", ".join(unread))
            part = cls(location, {}, address, table.version())
            part.schema = dict(next(part.frames([])).collect_schema())
        except deltalake.exceptions.DeltaError as error:
            if not isinstance(error, deltalake.exceptions.DeltaProtocolError) and "feature" not in str(error):
                raise OSError(str(error)) from None
            raise FastliftError(
                f"The Delta table {quoted(location)} uses features that Polars cannot read: {first_line(error)}. "
                "Read it with Spark and pass that frame to fastlift.run, or export it as Parquet"
            ) from None
        return part

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        url, options = _address(self.location)
        yield pl.scan_delta(url, version=self.version, storage_options=options, credential_provider=None)


def _address(location: str) -> tuple[str, dict[str, str] | None]:
    if not is_bucket_url(location):
        return location, None
    bucket, key = open_bucket(location)
    settings = bucket.settings.for_polars()
    credentials = settings["credential_provider"]()[0] if settings["credential_provider"] else {}
    return f"{bucket.url}/{key}", settings["storage_options"] | credentials
