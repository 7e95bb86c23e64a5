"""One input file: local, in a bucket, or a copy of a stream that can be read only once."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import IO, Self, cast

from fastlift.errors import UnavailableError
from fastlift.filesystems.buckets import Bucket, Entry, open_bucket
from fastlift.filesystems.clouds import ScanKeywords
from fastlift.filesystems.folders import temporary_file, writing_temporary_files
from fastlift.text import quoted, redact

_DOWNLOAD_TIMEOUT_SECONDS = 60
_FIRST_SERVER_ERROR = 500
_STATUSES_WORTH_A_RETRY = (408, 429)  # a timeout, and too many requests
_GZIP_MAGIC = b"\x1f\x8b"


@dataclass
class File:
    """A file as it was when it was listed. Exactly one of `modified`, `entry` and `copy` is set."""

    path: str  # or its URL, or "stdin"
    size: int  # in bytes
    modified: int | None = None  # if it is local: when it was written, in nanoseconds
    entry: Entry | None = None  # if it is in a bucket
    copy: IO[bytes] | None = None  # if it came from a pipe or a download: the temporary file that holds it

    def __post_init__(self) -> None:
        # A local file is opened by its absolute path, because Spark's executors start in another folder.
        self._absolute_path = self.path if self.modified is None else os.path.abspath(self.path)

    def __del__(self) -> None:
        if self.copy:
            self.copy.close()  # a Polars scan keeps a handle of its own

    @classmethod
    def local(cls, path: str) -> Self:
        """Describe a local file. Anything else at that path, such as a named pipe, is copied."""
        if not os.path.isfile(path):
            with open(path, "rb") as pipe:
                return cls._copied(path, pipe)
        status = os.stat(path)
        return cls(path, status.st_size, modified=status.st_mtime_ns)

    @classmethod
    def stdin(cls) -> Self:
        """Copy the standard input to a temporary file."""
        return cls._copied("stdin", sys.stdin.buffer)

    @classmethod
    def download(cls, url: str) -> Self:
        """Download a web address to a temporary file. Raise `UnavailableError` if a retry may work."""
        from http.client import HTTPException, InvalidURL
        from urllib.error import HTTPError, URLError
        from urllib.request import urlopen

        try:
            with urlopen(url, timeout=_DOWNLOAD_TIMEOUT_SECONDS) as response:
                file = cls._copied(url, response)
                bytes_still_due = response.length
            if not bytes_still_due:
                return file
            cause = "the download ended early"
        except HTTPError as error:
            if error.code < _FIRST_SERVER_ERROR and error.code not in _STATUSES_WORTH_A_RETRY:
                raise
            cause = f"the server answered {error.code}"
        except (InvalidURL, ValueError):
            # Their messages quote pieces of the URL, which redaction would not recognise.
            raise OSError("the URL is malformed") from None
        except URLError as error:
            cause = str(error.reason)
        except (HTTPException, TimeoutError, ConnectionError):
            cause = "the connection broke"
        raise UnavailableError(f"Cannot read {quoted(url)}: {cause}. Try again later")

    @classmethod
    def _copied(cls, name: str, stream: IO[bytes]) -> Self:
        copy = temporary_file()
        with writing_temporary_files():
            shutil.copyfileobj(stream, copy)
            copy.flush()
        return cls(redact(name), size=copy.tell(), copy=copy)

    def scan_target(self) -> str | IO[bytes]:
        """Return the path, URL or rewound stream to give to a Polars reader, along with `scan_keywords`."""
        if self.entry:
            return f"{self._bucket().url}/{self.entry.key}"
        if self.copy is None:
            return self._absolute_path
        self.copy.seek(0)
        return self.copy

    def scan_keywords(self) -> ScanKeywords:
        """Return the keyword arguments that a Polars reader needs to reach the file."""
        if self.entry:
            return self._bucket().settings.scan_keywords()
        return {}

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """Open the file's bytes as they are stored, as a seekable stream."""
        if self.entry:
            return self._bucket().open(self.entry)
        if self.copy is None:
            return open(self._absolute_path, "rb")
        self.copy.seek(0)
        return open(self.copy.fileno(), "rb", closefd=False)

    @contextmanager
    def open_unzipped(self) -> Iterator[IO[bytes]]:
        """Open the file, and decompress it as it is read if its first bytes show that it is gzipped."""
        with self.open() as stream:
            stream.seek(0)
            is_zipped = stream.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
            stream.seek(0)
            if is_zipped:
                yield cast(IO[bytes], gzip.open(stream))  # noqa: SIM115
            else:
                yield stream

    def has_changed(self) -> bool:
        """Say whether the file has been written to or removed since it was listed. A copy never changes."""
        if self.entry:
            current = self._bucket().entry(self.entry.key)
            # A server may quote a version in one kind of answer and not in another.
            return current is None or current.version.strip('"') != self.entry.version.strip('"')
        if self.modified is None:
            return False
        try:
            status = os.stat(self._absolute_path)
        except OSError:
            return True
        return status.st_size != self.size or status.st_mtime_ns != self.modified

    def _bucket(self) -> Bucket:
        """A file keeps no connection of its own, so that it can be pickled for Spark."""
        bucket, _ = open_bucket(self.path)
        return bucket
