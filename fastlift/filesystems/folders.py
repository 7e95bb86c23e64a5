"""A folder to write results in, local or in a bucket. Neither kind needs to be able to rename."""

import errno
import os
import posixpath
import secrets
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from fastlift.errors import FastliftError, writing_in
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.options import Location
from fastlift.text import quoted, redact

HIDDEN = ".fastlift-"  # starts the name of everything temporary
Writer = Callable[[IO[bytes]], object]  # writes a file's content to the stream that it is given

_CANNOT_RENAME = (errno.ENOSYS, errno.ENOTSUP, errno.EPERM, errno.EXDEV)
_LONGEST_NAME_IN_PARTIAL = 100  # leaves space for a prefix and a suffix, within the system's limit on a name


class Folder(ABC):
    """A folder whose files are read and written whole, by name. It need not exist until the first write."""

    location: str  # for messages, so it holds no secret

    @abstractmethod
    def path(self, name: str) -> Path | str:
        """Return the local path or the URL of a file in this folder."""

    @abstractmethod
    def resolved(self) -> str:
        """Return the location in a standard form, which is the same however the user spelled it."""

    @abstractmethod
    def names(self) -> dict[str, float]:
        """Return the name of everything directly in the folder, with the Unix time at which it was written."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""

    @abstractmethod
    def write_with(self, name: str, writer: Writer) -> None:
        """Replace a file with what `writer` writes, all or nothing."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Delete whatever has this name. It is no error if nothing does."""

    @abstractmethod
    def check_writable(self) -> None:
        """Write and remove an empty file, so that a lack of access shows before a long scan and not after it."""

    def locked(self) -> AbstractContextManager[bool]:
        """Keep other writers out during a `with` block. Its target says whether the folder could be locked."""
        return nullcontext(False)

    def write(self, name: str, content: bytes) -> None:
        """Replace a file with this content, all or nothing."""
        self.write_with(name, lambda file: file.write(content))

    def is_inside(self, other: "Folder") -> bool:
        """Say whether this folder is `other`, or lies anywhere below it."""
        inner = self.resolved().rstrip("/") + "/"
        outer = other.resolved().rstrip("/") + "/"
        return inner.startswith(outer)


def open_folder(location: Location) -> Folder:
    """Return the folder at a local path or a bucket's URL, without creating it."""
    text = os.fspath(location)
    if is_bucket_url(text):
        return BucketFolder(text)
    if "://" in text:
        raise FastliftError(f"Results cannot live at {quoted(text)}. Use a local path, s3://, gs:// or az://")
    return LocalFolder(Path(text).expanduser())


def folder_and_name(location: Location) -> tuple[Folder, str]:
    """Return a file's folder, and its name in that folder. A link leads to the file that it points at."""
    text = os.fspath(location)
    if "://" in text:
        folder_url, _, name = text.rpartition("/")
        return open_folder(folder_url), name
    path = Path(text).expanduser()
    if path.is_symlink():
        path = path.resolve()
    return LocalFolder(path.parent), path.name


class LocalFolder(Folder):
    """A folder on a local disk, or on anything that is mounted like one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.location = str(path)

    def path(self, name: str) -> Path:
        return self._path / name

    def resolved(self) -> str:
        return self._path.resolve().as_posix()

    def names(self) -> dict[str, float]:
        written_at = {}
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._path) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # another writer has just removed it
                    written_at[entry.name] = entry.stat(follow_symlinks=False).st_mtime
        return written_at

    def read(self, name: str) -> bytes | None:
        try:
            return self.path(name).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def write_with(self, name: str, writer: Writer) -> None:
        target = self.path(name)
        partial = self.path(_hidden_name(f"-{name[-_LONGEST_NAME_IN_PARTIAL:]}.part"))
        with writing_in(self._path):
            self._path.mkdir(parents=True, exist_ok=True)
            try:
                with open(partial, "xb") as file:
                    with suppress(OSError):  # a file that was private stays so
                        partial.chmod(target.stat().st_mode)
                    writer(file)
                    file.flush()
                    os.fsync(file.fileno())
                _rename_or_copy(partial, target)
            finally:
                partial.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        path = self.path(name)
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def check_writable(self) -> None:
        # The folder may not exist yet, and then it will be made in the nearest one above it that does.
        upwards = (self._path, *self._path.absolute().parents)
        nearest = next(filter(os.path.lexists, upwards))
        if not nearest.is_dir():
            raise FastliftError(f"{quoted(nearest)} is a file, not a folder. Give --out a folder")
        probe = nearest / _hidden_name(".probe")
        try:
            probe.touch()
        except OSError as error:
            raise FastliftError(f"Cannot write in {quoted(nearest)}: {error.strerror}. Choose another --out") from None
        finally:
            with suppress(OSError):
                probe.unlink()

    @contextmanager
    def locked(self) -> Iterator[bool]:
        self._path.mkdir(parents=True, exist_ok=True)
        handle = None
        is_locked = False
        try:
            with suppress(ImportError, OSError):  # Windows and some mounts cannot lock a folder
                import fcntl

                handle = os.open(self._path, os.O_RDONLY)
                fcntl.flock(handle, fcntl.LOCK_EX)
                is_locked = True
            yield is_locked
        finally:
            if handle is not None:
                os.close(handle)


class BucketFolder(Folder):
    """The objects of a bucket whose keys start with one folder's path. It cannot be locked."""

    def __init__(self, url: str) -> None:
        self._bucket, self._key = open_bucket(url)
        self.location = redact(url.rstrip("/"))

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    def resolved(self) -> str:
        return f"{self._bucket.url}/{self._key}"

    def names(self) -> dict[str, float]:
        return {posixpath.basename(entry.key): entry.modified for entry in self._bucket.directly_in(self._key)}

    def read(self, name: str) -> bytes | None:
        return self._bucket.read(self._key_of(name))

    def write(self, name: str, content: bytes) -> None:
        self._bucket.write(self._key_of(name), content)

    def write_with(self, name: str, writer: Writer) -> None:
        with temporary_file() as file:
            with writing_temporary_files():
                writer(file)
            file.seek(0)
            self._bucket.write(self._key_of(name), file)

    def remove(self, name: str) -> None:
        self._bucket.remove(self._key_of(name))

    def check_writable(self) -> None:
        probe = _hidden_name(".probe")
        self.write(probe, b"")
        self.remove(probe)

    def _key_of(self, name: str) -> str:
        return f"{self._key}/{name}".lstrip("/")


def temporary_file() -> IO[bytes]:
    """Open a new temporary file. It has no name on disk, so it cannot outlive the process."""
    return tempfile.TemporaryFile()


def writing_temporary_files() -> AbstractContextManager[None]:
    """Name the temporary folder, and the way to choose another, if a write in a `with` block runs out of space."""
    return writing_in(tempfile.gettempdir(), "Free some space there, or set TMPDIR to a larger folder")


def _hidden_name(ending: str) -> str:
    """Make up a name for a temporary file, which no other writer will choose."""
    return f"{HIDDEN}{secrets.token_hex(6)}{ending}"


def _rename_or_copy(partial: Path, target: Path) -> None:
    try:
        os.replace(partial, target)
    except OSError as error:
        if error.errno not in _CANNOT_RENAME:
            raise
        # This is still all or nothing, because a mounted bucket shows a file only once it is closed.
        shutil.copyfile(partial, target)
