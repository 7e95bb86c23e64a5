"""Objects in S3, Google Cloud Storage and Azure."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import IO, Any

from fastlift.errors import FastliftError, UnavailableError, import_extra, source_changed
from fastlift.filesystems import clouds
from fastlift.text import first_line, quoted

# Each scheme's usual spelling, and the extra that it needs.
_SCHEMES = {
    **dict.fromkeys(("s3", "s3a"), ("s3", "s3")),
    **dict.fromkeys(("gs", "gcs"), ("gs", "gcs")),
    **dict.fromkeys(("az", "abfs", "abfss"), ("az", "azure")),
}
_RETRIES: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=60)}
_READ_BYTES = 256 * 1024


@dataclass(frozen=True)
class Entry:
    key: str
    size: int
    version: str  # changes whenever the object is written
    modified: float


def is_bucket_url(location: str) -> bool:
    return "://" in location and location.partition("://")[0].lower() in _SCHEMES


def open_bucket(url: str) -> tuple["Bucket", str]:
    """The bucket of a URL, and the key in it."""
    scheme, _, rest = url.partition("://")
    host, _, key = rest.partition("/")
    name, _, server = host.partition("@")
    if ":" in host or re.search(r"\?.*=", rest) or (server and not scheme.lower().startswith("abfs")):
        raise FastliftError(f"Give {scheme}:// credentials in the environment, not in the URL")
    environment = tuple(item for item in os.environ.items() if item[0].startswith(("AWS", "AZ", "GOOGLE", "STORAGE")))
    return _bucket(scheme.lower(), name, server.partition(".")[0], environment), key.strip("/")


@lru_cache(maxsize=16)
def _bucket(scheme: str, name: str, account: str, _environment: object) -> "Bucket":
    return Bucket(scheme, name, account)


class Bucket:
    def __init__(self, scheme: str, name: str, account: str) -> None:
        kind, extra = _SCHEMES[scheme]
        stores = import_extra("obstore.store", extra, f"{scheme}://")
        self.url = f"{kind}://{name}"
        if kind == "s3":
            self.settings, store = clouds.s3_settings(name), stores.S3Store
        elif kind == "gs":
            self.settings, store = clouds.gcs_settings(), stores.GCSStore
        else:
            self.settings, store = clouds.azure_settings(name, account), stores.AzureStore
        with self._asking(""):
            self._store = store(
                name,
                config=self.settings.options,
                client_options={"allow_http": self.settings.allows_http},
                credential_provider=self.settings.credentials,
                retry_config=_RETRIES,
            )

    def entry(self, key: str) -> Entry | None:
        with self._asking(key):
            try:
                return _entry(self._store.head(key)) if key else None
            except FileNotFoundError:
                return None

    def below(self, folder: str) -> list[Entry]:
        """Every object under a folder, at any depth."""
        with self._asking(folder):
            return [_entry(found) for page in self._store.list(folder or None) for found in page]

    def directly_in(self, folder: str) -> list[Entry]:
        with self._asking(folder):
            return list(map(_entry, self._store.list_with_delimiter(folder or None)["objects"]))

    def first_keys(self, folder: str) -> list[str]:
        """Enough of a folder's keys to tell what it is. A folder that may not be listed has none."""
        try:
            with self._asking(folder):
                return [found["path"] for found in next(iter(self._store.list(folder, chunk_size=1000)), [])]
        except FastliftError:
            return []

    def read(self, key: str) -> bytes | None:
        with self._asking(key):
            try:
                return bytes(self._store.get(key).bytes())
            except FileNotFoundError:
                return None

    def read_range(self, entry: Entry, start: int, end: int) -> bytes:
        with self._asking(entry.key):
            return bytes(self._store.get(entry.key, options={"range": (start, end), "if_match": entry.version}).bytes())

    def open(self, entry: Entry) -> IO[bytes]:
        return io.BufferedReader(_Ranges(self, entry), _READ_BYTES)

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        """All or nothing."""
        with self._asking(key, "write"):
            self._store.put(key, content)

    def remove(self, key: str) -> None:
        with self._asking(key, "remove"):
            try:
                self._store.delete(key)
            except FileNotFoundError:
                return

    @contextmanager
    def _asking(self, key: str, verb: str = "read") -> Iterator[None]:
        from obstore import exceptions

        try:
            yield
        except exceptions.PreconditionError:
            raise source_changed() from None
        except (exceptions.BaseError, FileNotFoundError, ValueError) as error:
            message = f"Cannot {verb} {quoted(f'{self.url}/{key}')}: {first_line(error)}"
            if isinstance(error, exceptions.GenericError) and not re.search(r"\b4(?!08|29)\d\d [A-Z]", str(error)):
                raise UnavailableError(f"{message}. Try again later") from None
            raise FastliftError(f"{message}. Check the URL, and the credentials' rights") from None


def _entry(found: Any) -> Entry:
    return Entry(found["path"], found["size"], found["e_tag"], found["last_modified"].timestamp())


class _Ranges(io.RawIOBase):
    """One version of an object, as a file."""

    def __init__(self, bucket: Bucket, entry: Entry) -> None:
        self._bucket, self._entry, self._place = bucket, entry, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._entry.size)[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        count = max(min(len(buffer), self._entry.size - self._place), 0)
        if count:
            buffer[:count] = self._bucket.read_range(self._entry, self._place, self._place + count)
            self._place += count
        return count

    def readall(self) -> bytes:
        return self.read(max(self._entry.size - self._place, 0)) or b""
