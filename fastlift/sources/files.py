"""One input file: local, in a bucket, or a copy of a stream that can be read only once."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import IO, Any, Self, cast

from fastlift.errors import UnavailableError
from fastlift.filesystems.buckets import Entry, open_bucket
from fastlift.filesystems.folders import temporary_file, writing_temporary_files
from fastlift.text import quoted, redact

_TRY_AGAIN = (408, 429)


@dataclass
class File:
    path: str
    size: int
    modified: int | None = None  # if it is local
    entry: Entry | None = None  # if it is in a bucket
    copy: IO[bytes] | None = None

    def __post_init__(self) -> None:
        # Absolute, because Spark's executors start in another folder.
        self._address = self.path if self.modified is None else os.path.abspath(self.path)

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
        from http.client import HTTPException, InvalidURL
        from urllib.error import HTTPError, URLError
        from urllib.request import urlopen

        try:
            with urlopen(url, timeout=60) as response:
                file = cls.copied(url, response)
                cause = "the download ended early" if response.length else ""
        except HTTPError as error:
            if error.code < 500 and error.code not in _TRY_AGAIN:
                raise
            cause = f"the server answered {error.code}"
        except (InvalidURL, ValueError):
            # Their messages quote pieces of the URL, which redaction would not recognise.
            raise OSError("the URL is malformed") from None
        except (URLError, HTTPException, TimeoutError, ConnectionError) as error:
            cause = str(error.reason) if isinstance(error, URLError) else "the connection broke"
        if cause:
            raise UnavailableError(f"Cannot read {quoted(url)}: {cause}. Try again later")
        return file

    @classmethod
    def copied(cls, name: str, stream: IO[bytes]) -> Self:
        copy = temporary_file()
        with writing_temporary_files():
            shutil.copyfileobj(stream, copy)
            copy.flush()
        return cls(redact(name), copy.tell(), copy=copy)

    @property
    def content(self) -> str | IO[bytes]:
        """What a Polars reader takes, with `settings`."""
        if self.entry:
            return f"{open_bucket(self.path)[0].url}/{self.entry.key}"
        if self.copy is None:
            return self._address
        self.copy.seek(0)
        return self.copy

    @property
    def settings(self) -> dict[str, Any]:
        return open_bucket(self.path)[0].settings.for_polars() if self.entry else {}

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.entry:
            return open_bucket(self.path)[0].open(self.entry)
        if self.copy is None:
            return open(self._address, "rb")
        self.copy.seek(0)
        return open(self.copy.fileno(), "rb", closefd=False)

    @contextmanager
    def open_unzipped(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            stream.seek(0)
            is_zipped = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield cast(IO[bytes], gzip.open(stream)) if is_zipped else stream  # noqa: SIM115

    def has_changed(self) -> bool:
        if self.entry:
            now = open_bucket(self.path)[0].entry(self.entry.key)
            return now is None or now.version.strip('"') != self.entry.version.strip('"')
        if self.modified is None:
            return False
        try:
            status = os.stat(self._address)
        except OSError:
            return True
        return (status.st_size, status.st_mtime_ns) != (self.size, self.modified)
