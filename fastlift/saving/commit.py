"""Replace the results in a folder, so that a reader always finds one run's, whole. No rename is needed.

A writer first saves everything as one *bundle*, a zip file. It then writes the files one by one, `run.json` last,
and removes its bundle only once it has seen the folder agree with its `run.json`. So whenever the files are a
mix, some bundle is there, and readers take that instead.
"""

import io
import json
import random
import secrets
import time
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from fastlift.errors import FastliftError, UnavailableError
from fastlift.filesystems.folders import HIDDEN, Folder
from fastlift.filesystems.manifest import MANIFEST, Manifest, digest, listed_files, parse_manifest
from fastlift.tables.run import TABLES
from fastlift.text import quoted

_FORMAT_1_COMMIT = f"{HIDDEN}committed"  # a folder, where a killed run of format 1 left its files
_TABLE_PARTS = tuple(f"-{name}.parquet.part" for name in (*TABLES, "trend"))
_ATTEMPTS = 8
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Saved:
    manifest: Manifest
    files: dict[str, bytes]

    def lacks(self, wanted: Collection[str]) -> list[str]:
        listed = listed_files(self.manifest).items()
        return [name for name, value in listed if name in wanted and digest(self.files.get(name, b"")) != value]


def read_results(folder: Folder, wanted: Collection[str]) -> Saved:
    """The manifest and the wanted files that it lists, all of one run. Needs no lock, and no write access."""
    for _ in range(_ATTEMPTS):  # a writer may finish between two reads
        visible = _visible(folder, wanted)
        if visible and not visible.lacks(wanted):
            return visible
        for pending in _pending(folder, wanted):
            return pending
        if visible is None and parse_manifest(folder.read(MANIFEST)) is None:
            raise FastliftError(
                f"{quoted(folder.location)} holds no fastlift results. Give the --out folder of an earlier run"
            )
    damaged = visible.lacks(wanted)[0] if visible else MANIFEST
    raise FastliftError(
        f"{quoted(folder.path(damaged))} is missing, or has changed since fastlift wrote it. Restore it, or run again"
    )


def check_room(folder: Folder, names: Collection[str]) -> None:
    """Refuse to write where that would replace something of the user's."""
    present = {MANIFEST, *names} & folder.names().keys()
    for _ in range(2):  # another run writes its files before its manifest, and removes its bundle after
        manifests = _manifests(folder) if present else []
        present -= {name for manifest in manifests for name in listed_files(manifest)}
        present -= {MANIFEST} if parse_manifest(folder.read(MANIFEST) if MANIFEST in present else None) else set()
    if present := present & folder.names().keys() if present else present:
        raise FastliftError(
            f"{quoted(folder.path(min(present)))} was not written by fastlift, so it will not be replaced. "
            "Move it, or choose another --out"
        )


def write_results(folder: Folder, manifest: Manifest, files: dict[str, bytes], *, adds_to: Saved | None = None) -> None:
    """With `adds_to`, the files were rendered from those results, which must still be the folder's."""
    with folder.locked() as is_alone:
        check_room(folder, files)
        kept: dict[str, str] = {}
        if adds_to:
            now = read_results(folder, adds_to.files)
            if now.files != adds_to.files or now.manifest | {"files": {}} != adds_to.manifest | {"files": {}}:
                raise FastliftError(
                    f"Another run has just replaced the results in {quoted(folder.location)}. Try again"
                )
            kept, files = listed_files(now.manifest), now.files | files
        manifest = manifest | {"files": kept | {name: digest(content) for name, content in files.items()}}
        files = files | {MANIFEST: json.dumps(manifest, indent=2, allow_nan=False).encode()}
        leftovers = folder.names()
        bundle = f"{HIDDEN}{time.time_ns()}-{secrets.token_hex(4)}.zip"
        try:
            folder.write(bundle, _zipped(files))
            _publish(folder, manifest, files, is_alone=is_alone)
            folder.remove(bundle)
        except (KeyboardInterrupt, SystemExit):
            if bundle in folder.names():  # it is committed, so finish rather than leave a mix
                _publish(folder, manifest, files, is_alone=is_alone)
                folder.remove(bundle)
            raise
        for name, written in leftovers.items():
            # `select` writes without the lock, so its unfinished list may be one that still grows.
            is_list = name.endswith((".csv.part", ".parquet.part")) and not name.endswith(_TABLE_PARTS)
            if name.startswith(HIDDEN) and ((is_alone and not is_list) or time.time() - written > _ABANDONED_SECONDS):
                folder.remove(name)


def _publish(folder: Folder, manifest: Manifest, files: dict[str, bytes], *, is_alone: bool) -> None:
    written, earlier = [name for name in files if name != MANIFEST], list[Manifest]()
    for attempt in range(_ATTEMPTS):
        for name in written:
            folder.write(name, files[name])
        earlier += _manifests(folder)  # read last, since another writer's files are known only by its manifest
        _remove_stale(folder, earlier, manifest)
        folder.write(MANIFEST, files[MANIFEST])
        if is_alone:
            return
        if (visible := _visible(folder, written)) and not visible.lacks(written):
            _remove_stale(folder, [manifest], visible.manifest)  # another writer may have won
            return
        time.sleep(random.uniform(0, 0.1 * 2**attempt))
    raise UnavailableError(f"Other runs keep writing to {quoted(folder.location)}. Give each its own --out")


def _remove_stale(folder: Folder, earlier: list[Manifest], current: Manifest) -> None:
    """A stale file that the user has edited is theirs now."""
    stale = {
        item for manifest in earlier for item in listed_files(manifest).items() if item[0] not in listed_files(current)
    }
    for name, written in stale:
        if (content := folder.read(name)) is not None and digest(content) == written:
            folder.remove(name)


def _visible(folder: Folder, wanted: Collection[str], inside: str = "") -> Saved | None:
    manifest = parse_manifest(folder.read(inside + MANIFEST))
    names = [name for name in listed_files(manifest) if name in wanted]
    files = {name: (inside and folder.read(inside + name)) or folder.read(name) or b"" for name in names}
    return Saved(manifest, files) if manifest else None


def _pending(folder: Folder, wanted: Collection[str]) -> Iterator[Saved]:
    """Whole results that a writer has not finished putting in place, newest first."""
    for name in sorted(folder.names(), reverse=True):
        if name == _FORMAT_1_COMMIT and (saved := _visible(folder, wanted, f"{name}/")) and not saved.lacks(wanted):
            yield saved
        elif name.startswith(HIDDEN) and name.endswith(".zip"):
            with (
                suppress(zipfile.BadZipFile, KeyError),
                zipfile.ZipFile(io.BytesIO(folder.read(name) or b"")) as bundle,
            ):
                if manifest := parse_manifest(bundle.read(MANIFEST)):
                    yield Saved(manifest, {own: bundle.read(own) for own in bundle.namelist() if own in wanted})


def _manifests(folder: Folder) -> list[Manifest]:
    pending = [saved.manifest for saved in _pending(folder, ())]
    return pending + ([visible] if (visible := parse_manifest(folder.read(MANIFEST))) else [])


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return buffer.getvalue()
