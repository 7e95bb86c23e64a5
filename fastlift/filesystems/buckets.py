"""Objects in S3, Google Cloud Storage and Azure."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import IO, Any, NamedTuple

from fastlift.errors import FastliftError, UnavailableError, import_extra, source_changed
from fastlift.filesystems import clouds
from fastlift.text import first_line, quoted

_USUAL_SCHEME = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs", "az": "az", "abfs": "az", "abfss": "az"}
_EXTRA_FOR_SCHEME = {"s3": "s3", "gs": "gcs", "az": "azure"}
_CLOUD_VARIABLE_PREFIXES = ("AWS", "AZ", "GOOGLE", "STORAGE")
_RETRIES: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=60)}
_READ_BYTES = 256 * 1024
_KEYS_PER_PAGE = 1000
# An HTTP status such as "403 Forbidden". A retry mends none of the 400s but 408 (timeout) and 429 (too many requests).
_LASTING_REFUSAL = r"\b4(?!08|29)\d\d [A-Z]"


class Entry(NamedTuple):
    """What a bucket says about one of its objects."""

    key: str
    size: int  # in bytes
    version: str  # the ETag, which changes whenever the object is written
    modified: float  # as a Unix time


def is_bucket_url(location: str) -> bool:
    """Say whether a location starts with the scheme of a supported cloud, such as `s3://`."""
    scheme, separator, _ = location.partition("://")
    return bool(separator) and scheme.lower() in _USUAL_SCHEME


def open_bucket(url: str) -> tuple["Bucket", str]:
    """Return the bucket of a URL, and the key that the URL names in it. Connections are reused, so this is cheap."""
    scheme, _, host_and_key = url.partition("://")
    host, _, key = host_and_key.partition("/")
    # Azure's long form is abfs://container@account.dfs.core.windows.net. In any other URL, "@" follows a login.
    name, _, server = host.partition("@")
    has_login = ":" in host or (server and not scheme.lower().startswith("abfs"))
    has_query = re.search(r"\?.*=", host_and_key)
    if has_login or has_query:
        raise FastliftError(f"Give {scheme}:// credentials in the environment, not in the URL")
    account, _, _ = server.partition(".")
    return _cached_bucket(scheme.lower(), name, account, _cloud_variables()), key.strip("/")


def _cloud_variables() -> tuple[tuple[str, str], ...]:
    return tuple((name, setting) for name, setting in os.environ.items() if name.startswith(_CLOUD_VARIABLE_PREFIXES))


@lru_cache(maxsize=16)
def _cached_bucket(scheme: str, name: str, account: str, _environment: object) -> "Bucket":
    """The environment is only part of the cache's key, so that a change of credentials makes a new connection."""
    return Bucket(scheme, name, account)


class Bucket:
    """A connection to one bucket. A request that fails raises `FastliftError` or `UnavailableError`."""

    def __init__(self, scheme: str, name: str, account: str) -> None:
        usual_scheme = _USUAL_SCHEME[scheme]
        stores = import_extra("obstore.store", _EXTRA_FOR_SCHEME[usual_scheme], f"{scheme}://")
        self.url = f"{usual_scheme}://{name}"
        if usual_scheme == "s3":
            self.settings = clouds.s3_settings(name)
            store_class = stores.S3Store
        elif usual_scheme == "gs":
            self.settings = clouds.gcs_settings()
            store_class = stores.GCSStore
        else:
            self.settings = clouds.azure_settings(name, account)
            store_class = stores.AzureStore
        with self._explaining_errors(""):
            self._store = store_class(
                name,
                config=self.settings.options,
                client_options={"allow_http": self.settings.allows_http},
                credential_provider=self.settings.credentials,
                retry_config=_RETRIES,
            )

    def entry(self, key: str) -> Entry | None:
        """Look up one object. Return None if no object has this key, as when it names a folder."""
        if not key:
            return None
        with self._explaining_errors(key):
            try:
                return _as_entry(self._store.head(key))
            except FileNotFoundError:
                return None

    def below(self, folder: str) -> list[Entry]:
        """List every object under a folder, at any depth."""
        entries: list[Entry] = []
        with self._explaining_errors(folder):
            for page in self._store.list(folder or None):
                entries.extend(map(_as_entry, page))
        return entries

    def directly_in(self, folder: str) -> list[Entry]:
        """List the objects of a folder, without those of its subfolders."""
        with self._explaining_errors(folder):
            listing = self._store.list_with_delimiter(folder or None)
            return [_as_entry(metadata) for metadata in listing["objects"]]

    def first_keys(self, folder: str) -> list[str]:
        """List enough of a folder's keys to tell what it is. A folder that may not be listed has none."""
        try:
            with self._explaining_errors(folder):
                pages = iter(self._store.list(folder, chunk_size=_KEYS_PER_PAGE))
                return [metadata["path"] for metadata in next(pages, [])]
        except FastliftError:
            return []

    def read(self, key: str) -> bytes | None:
        """Return an object's content, or None if there is no such object."""
        with self._explaining_errors(key):
            try:
                return bytes(self._store.get(key).bytes())
            except FileNotFoundError:
                return None

    def read_range(self, entry: Entry, start: int, end: int) -> bytes:
        """Return the bytes from `start` up to `end`, or raise an error if the object is no longer that version."""
        with self._explaining_errors(entry.key):
            response = self._store.get(entry.key, options={"range": (start, end), "if_match": entry.version})
            return bytes(response.bytes())

    def open(self, entry: Entry) -> IO[bytes]:
        """Open an object as a seekable file, which downloads only the ranges that are read."""
        return io.BufferedReader(_ObjectStream(self, entry), _READ_BYTES)

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        """Create or replace an object, all or nothing."""
        with self._explaining_errors(key, "write"):
            self._store.put(key, content)

    def remove(self, key: str) -> None:
        """Delete an object. It is no error if there is none."""
        with self._explaining_errors(key, "remove"):
            try:
                self._store.delete(key)
            except FileNotFoundError:
                return

    @contextmanager
    def _explaining_errors(self, key: str, verb: str = "read") -> Iterator[None]:
        """Turn obstore's errors into ours, which name the object and say whether a retry may work."""
        from obstore import exceptions

        try:
            yield
        except exceptions.PreconditionError:  # the version that `read_range` asked for is gone
            raise source_changed() from None
        except (exceptions.BaseError, FileNotFoundError, ValueError) as error:
            url = f"{self.url}/{key}"
            message = f"Cannot {verb} {quoted(url)}: {first_line(error)}"
            if isinstance(error, exceptions.GenericError) and not re.search(_LASTING_REFUSAL, str(error)):
                raise UnavailableError(f"{message}. Try again later") from None
            raise FastliftError(f"{message}. Check the URL, and the credentials' rights") from None


def _as_entry(metadata: Any) -> Entry:
    return Entry(
        key=metadata["path"],
        size=metadata["size"],
        version=metadata["e_tag"],
        modified=metadata["last_modified"].timestamp(),
    )


class _ObjectStream(io.RawIOBase):
    """One version of an object, as a file. Each read is a request for a range of bytes."""

    def __init__(self, bucket: Bucket, entry: Entry) -> None:
        self._bucket = bucket
        self._entry = entry
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._entry.size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        byte_count = min(len(buffer), self._bytes_left())
        if byte_count:
            buffer[:byte_count] = self._bucket.read_range(self._entry, self._position, self._position + byte_count)
            self._position += byte_count
        return byte_count

    def readall(self) -> bytes:
        return self.read(self._bytes_left()) or b""

    def _bytes_left(self) -> int:
        return max(self._entry.size - self._position, 0)
