"""A folder to write results in, local or in a bucket. Neither kind needs to be able to rename."""

import errno
import os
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
Writer = Callable[[IO[bytes]], object]

_NO_RENAME = (errno.ENOSYS, errno.ENOTSUP, errno.EPERM, errno.EXDEV)


class Folder(ABC):
    location: str

    @abstractmethod
    def path(self, name: str) -> Path | str: ...

    @abstractmethod
    def names(self) -> dict[str, float]:
        """What the folder holds, and when each was written."""

    @abstractmethod
    def read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def write_with(self, name: str, writer: Writer) -> None:
        """Replace a file with what `writer` writes, all or nothing."""

    @abstractmethod
    def remove(self, name: str) -> None: ...

    @abstractmethod
    def check_writable(self) -> None: ...

    def locked(self) -> AbstractContextManager[bool]:
        """Keep other writers out, and say whether that could be done."""
        return nullcontext(False)

    def write(self, name: str, content: bytes) -> None:
        self.write_with(name, lambda file: file.write(content))

    def is_inside(self, other: "Folder") -> bool:
        own, theirs = (f"{folder.resolved().rstrip('/')}/" for folder in (self, other))
        return own.startswith(theirs)

    @abstractmethod
    def resolved(self) -> str:
        """The one spelling of its location."""


def open_folder(location: Location) -> Folder:
    text = os.fspath(location)
    if is_bucket_url(text):
        return BucketFolder(text)
    if "://" in text:
        raise FastliftError(f"Results cannot live at {quoted(text)}. Use a local path, s3://, gs:// or az://")
    return LocalFolder(Path(text).expanduser())


def open_file(location: Location) -> tuple[Folder, str]:
    """A file's folder and name. A link leads to the file that it points at."""
    text = os.fspath(location)
    if "://" in text:
        folder, _, name = text.rpartition("/")
        return open_folder(folder), name
    path = Path(text).expanduser()
    path = path.resolve() if path.is_symlink() else path
    return LocalFolder(path.parent), path.name


class LocalFolder(Folder):
    def __init__(self, path: Path) -> None:
        self._path, self.location = path, str(path)

    def path(self, name: str) -> Path:
        return self._path / name

    def resolved(self) -> str:
        return self._path.resolve().as_posix()

    def names(self) -> dict[str, float]:
        found = {}
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._path) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    found[entry.name] = entry.stat(follow_symlinks=False).st_mtime
        return found

    def read(self, name: str) -> bytes | None:
        try:
            return self.path(name).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def write_with(self, name: str, writer: Writer) -> None:
        target, partial = self.path(name), self.path(f"{HIDDEN}{secrets.token_hex(6)}-{name[-100:]}.part")
        with writing_in(self._path):
            self._path.mkdir(parents=True, exist_ok=True)
            try:
                with open(partial, "xb") as file:
                    with suppress(OSError):  # a list that was private stays so
                        partial.chmod(target.stat().st_mode)
                    writer(file)
                    file.flush()
                    os.fsync(file.fileno())
                try:
                    os.replace(partial, target)
                except OSError as error:
                    if error.errno not in _NO_RENAME:
                        raise
                    shutil.copyfile(partial, target)  # a mounted bucket shows a file once it is closed
            finally:
                partial.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        if self.path(name).is_dir():
            shutil.rmtree(self.path(name))
        self.path(name).unlink(missing_ok=True)

    def check_writable(self) -> None:
        nearest = next(path for path in (self._path, *self._path.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise FastliftError(f"{quoted(nearest)} is a file, not a folder. Give --out a folder")
        probe = nearest / f"{HIDDEN}{secrets.token_hex(6)}.probe"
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
        handle, is_locked = None, False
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
    def __init__(self, url: str) -> None:
        self._bucket, self._key = open_bucket(url)
        self.location = redact(url.rstrip("/"))

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    def resolved(self) -> str:
        return f"{self._bucket.url}/{self._key}"

    def names(self) -> dict[str, float]:
        return {entry.key.rpartition("/")[2]: entry.modified for entry in self._bucket.directly_in(self._key)}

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
        probe = f"{HIDDEN}{secrets.token_hex(6)}.probe"
        self.write(probe, b"")
        self.remove(probe)

    def _key_of(self, name: str) -> str:
        return f"{self._key}/{name}".lstrip("/")


def temporary_file() -> IO[bytes]:
    """It has no name on disk, so it cannot outlive the process."""
    return tempfile.TemporaryFile()


def writing_temporary_files() -> AbstractContextManager[None]:
    return writing_in(tempfile.gettempdir(), "Free some space there, or set TMPDIR to a larger folder")
