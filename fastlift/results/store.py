"""Replace the results in a folder all at once.

New files are written to a hidden folder, and one rename commits them. They then move into place, `run.json`
last. Readers look in the committed folder first, and the next writer finishes what a killed one began.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from fastlift.errors import FastliftError
from fastlift.options import Folder
from fastlift.results.manifest import (
    COMMITTED,
    FORMAT_VERSION,
    MANIFEST,
    digest,
    listed_files,
    own_files,
    read_manifest,
)
from fastlift.text import quoted

_STAGED = ".fastlift-staged"
_LOCK = ".fastlift-lock"


def local_folder(folder: Folder) -> Path:
    if "://" in os.fspath(folder):
        raise FastliftError(f"{quoted(folder)} is a URL, but results live in a local folder. Copy them yourself")
    return Path(folder).expanduser()


def check_room(folder: Path, names: Iterable[str]) -> None:
    """Refuse to write where that would replace something of the user's."""
    blocker = next((path for path in (folder, *folder.parents) if os.path.lexists(path)), folder)
    if not blocker.is_dir():
        raise FastliftError(f"{quoted(blocker)} is a file, not a folder. Give --out a folder")
    # Listed first: another run moves its files in before its manifest.
    present = [name for name in (MANIFEST, *names) if os.path.lexists(folder / name)]
    for _ in range(2):
        ours = own_files(folder) if present else ()
        present = [name for name in present if name not in ours and os.path.lexists(folder / name)]
    if present:
        raise FastliftError(
            f"{quoted(folder / present[0])} was not written by fastlift, so it will not be replaced. "
            "Move it, or choose another --out"
        )


def write_results(folder: Path, record: dict[str, Any], files: dict[str, bytes]) -> None:
    with _locked(folder):
        _commit(folder, record | {"files": {}}, files)


def add_files(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    """Add files that were rendered from the results that `manifest` describes."""
    with _locked(folder):
        current = read_manifest(folder) or {}
        if current | {"files": {}} != manifest | {"files": {}} or any(
            listed_files(current).get(name) != value
            for name, value in listed_files(manifest).items()
            if ".parquet" in name
        ):
            raise FastliftError(f"Another run has just replaced the results in {quoted(folder)}. Try again")
        _commit(folder, current, files)


def read_results(folder: Path, wanted: Collection[str]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and the wanted files that it lists, all of one run. Needs no lock, and no write access."""
    for _ in range(50):  # a writer may replace the files between two reads
        manifest = read_manifest(folder / COMMITTED) or read_manifest(folder)
        if manifest is None:
            raise FastliftError(f"{quoted(folder)} holds no fastlift results. Give the --out folder of an earlier run")
        _check_version(folder, manifest)
        digests = {name: value for name, value in listed_files(manifest).items() if name in wanted}
        files = {name: _read_either(folder / COMMITTED / name, folder / name) for name in digests}
        damaged = [name for name, content in files.items() if digest(content) != digests[name]]
        if not damaged:
            return manifest, files
    raise FastliftError(
        f"{quoted(folder / damaged[0])} is missing, or has changed since fastlift wrote it. Restore it, or run again"
    )


def _check_version(folder: Path, manifest: dict[str, Any]) -> None:
    if manifest["format_version"] != FORMAT_VERSION:
        raise FastliftError(
            f"{quoted(folder)} was saved in format {manifest['format_version']} by fastlift "
            f"{manifest['fastlift_version']}, but this version reads format {FORMAT_VERSION}. Upgrade fastlift"
        )


def _read_either(*paths: Path) -> bytes:
    for path in paths:
        with suppress(FileNotFoundError):
            return path.read_bytes()
    return b""


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        try:
            _move_into_place(folder)
            shutil.rmtree(folder / _STAGED, ignore_errors=True)
            yield
        except BaseException:
            shutil.rmtree(folder / _STAGED, ignore_errors=True)
            _move_into_place(folder)
            raise
        finally:
            # Safe while it is held: filelock lets a waiter on a removed file start again.
            with suppress(OSError):
                (folder / _LOCK).unlink()


def _commit(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    check_room(folder, files)
    manifest = manifest | {"files": listed_files(manifest) | {name: digest(content) for name, content in files.items()}}
    (folder / _STAGED).mkdir()
    for name, content in {**files, MANIFEST: json.dumps(manifest, indent=2, allow_nan=False).encode()}.items():
        with open(folder / _STAGED / name, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    os.rename(folder / _STAGED, folder / COMMITTED)
    _move_into_place(folder)


def _move_into_place(folder: Path) -> None:
    committed = folder / COMMITTED
    if manifest := read_manifest(committed):
        new = listed_files(manifest)
        for name, written in listed_files(read_manifest(folder)).items():
            # A stale file that the user has edited is theirs now.
            if name not in new and (folder / name).is_file() and digest((folder / name).read_bytes()) == written:
                (folder / name).unlink()
        for name in (*new, MANIFEST):
            if (committed / name).exists():
                os.replace(committed / name, folder / name)
    with suppress(FileNotFoundError):
        committed.rmdir()
