"""One input file, local or remote, and the stores that hold such files."""

import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, Self

from fastlift.errors import FastliftError
from fastlift.text import quoted, redact

STORE_SCHEMES = ("s3", "s3a", "gs", "gcs", "az")


@dataclass
class File:
    path: str
    size: int
    modified: int | None = None  # local files only
    copy: IO[bytes] | None = None  # the content of a stream that can be read only once

    def __del__(self) -> None:
        if self.copy:
            self.copy.close()  # a Polars scan keeps a handle of its own

    @classmethod
    def local(cls, path: str) -> Self:
        if not os.path.isfile(path):
            with open(path, "rb") as pipe:
                return cls.copied(path, pipe)
        status = os.stat(path)
        return cls(path, status.st_size, status.st_mtime_ns)

    @classmethod
    def stdin(cls) -> Self:
        return cls.copied("stdin", sys.stdin.buffer)

    @classmethod
    def download(cls, url: str) -> Self:
        from http.client import HTTPException
        from urllib.request import urlopen

        try:
            with urlopen(url, timeout=60) as response:
                file = cls.copied(url, response)
                if response.length:
                    raise OSError("the download ended early")
        except (HTTPException, ValueError):
            # Their messages quote pieces of the URL, which redaction would not recognise.
            raise OSError("the URL or the server's answer is malformed") from None
        return file

    @classmethod
    def copied(cls, name: str, stream: IO[bytes]) -> Self:
        # A temporary file with no name on disk cannot outlive the process.
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.flush()
        return cls(redact(name), copy.tell(), copy=copy)

    @property
    def is_remote(self) -> bool:
        return self.modified is None and self.copy is None

    @property
    def content(self) -> str | IO[bytes]:
        """What a Polars reader takes."""
        if self.copy is None:
            # Absolute, because Spark's executors start in another folder.
            return self.path if self.is_remote else os.path.abspath(self.path)
        self.copy.seek(0)
        return self.copy

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.copy is not None:
            self.copy.seek(0)
            yield self.copy
        elif self.is_remote:
            scheme, _, key = self.path.partition("://")
            with store(scheme, key.partition("/")[0]).open_input_file(key) as stream:
                yield stream
        else:
            with open(self.path, "rb") as stream:
                yield stream

    @contextmanager
    def open_unzipped(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            zipped = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield gzip.open(stream) if zipped else stream  # type: ignore[misc]  # noqa: SIM115

    def has_changed(self) -> bool:
        if self.modified is None:
            return False
        try:
            status = os.stat(self.path)
        except OSError:
            return True
        return (status.st_size, status.st_mtime_ns) != (self.size, self.modified)


def store(scheme: str, bucket: str) -> Any:
    """A pyarrow file system that finds its credentials where the cloud's own tools do."""
    from pyarrow import fs

    if scheme == "az":
        if not (account := os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")):
            raise FastliftError(f"Set AZURE_STORAGE_ACCOUNT_NAME to the account that holds {quoted(bucket)}")
        return fs.AzureFileSystem(account, account_key=os.environ.get("AZURE_STORAGE_ACCOUNT_KEY"))
    if scheme in ("gs", "gcs"):
        return fs.GcsFileSystem()
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    return fs.S3FileSystem(endpoint_override=endpoint, region=None if endpoint else _s3_region(bucket))


@cache
def _s3_region(bucket: str) -> str:
    from pyarrow import fs

    return str(fs.resolve_s3_region(bucket))
