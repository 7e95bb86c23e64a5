"""Replace the results in a folder, so that a reader always finds one run's, whole. No rename is needed.

A writer first saves everything as one *bundle*, a hidden zip file. It then *publishes* the files one by one,
`run.json` last, and removes its bundle only once it has seen the folder agree with its `run.json`. So whenever the
published files are a mix, some bundle is there, and readers take that instead. Results that are still in a bundle
are *pending*.
"""

import io
import json
import random
import secrets
import time
import zipfile
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fastlift.errors import FastliftError, UnavailableError
from fastlift.filesystems.folders import HIDDEN, Folder
from fastlift.filesystems.manifest import MANIFEST, Manifest, digest, listed_files, parse_manifest
from fastlift.tables.run import TABLES
from fastlift.text import quoted

_FORMAT_1_COMMIT = f"{HIDDEN}committed"  # a folder, where a killed run of format 1 left its files
_PARTIAL_TABLE_ENDINGS = tuple(f"-{name}.parquet.part" for name in (*TABLES, "trend"))
_ATTEMPTS = 8
_FIRST_BACKOFF_SECONDS = 0.1
_ABANDONED_SECONDS = 3600  # a temporary file this old has no writer any more


class Saved(NamedTuple):
    """A manifest, and the content of some of the files that it lists."""

    manifest: Manifest
    files: dict[str, bytes]

    def damaged_files(self, wanted: Collection[str]) -> list[str]:
        """Name the wanted files that are missing, or are not what the manifest says that they are."""
        damaged = []
        for name, listed_digest in listed_files(self.manifest).items():
            if name in wanted and digest(self.files.get(name, b"")) != listed_digest:
                damaged.append(name)
        return damaged


def read_results(folder: Folder, wanted: Collection[str]) -> Saved:
    """Read the manifest and the wanted files that it lists, all of one run. This needs no lock and no write access."""
    for _ in range(_ATTEMPTS):  # a writer may finish between two reads
        published = _read_published(folder, wanted)
        if published and not published.damaged_files(wanted):
            return published
        newest_pending = next(_read_pending(folder, wanted), None)
        if newest_pending:
            return newest_pending
        if published is None and _read_manifest(folder) is None:
            raise FastliftError(
                f"{quoted(folder.location)} holds no fastlift results. Give the --out folder of an earlier run"
            )
    damaged = published.damaged_files(wanted)[0] if published else MANIFEST
    raise FastliftError(
        f"{quoted(folder.path(damaged))} is missing, or has changed since fastlift wrote it. Restore it, or run again"
    )


def refuse_replacing_user_files(folder: Folder, names: Collection[str]) -> None:
    """Raise an error if saving files under these names, and a manifest, would replace something of the user's."""
    unclaimed = {MANIFEST, *names} & folder.names().keys()
    # Look twice, because another run writes its files before its manifest, and removes its bundle after.
    for _ in range(2):
        if not unclaimed:
            return
        for manifest in _all_manifests(folder):
            unclaimed.difference_update(listed_files(manifest))
        if MANIFEST in unclaimed and _read_manifest(folder):
            unclaimed.remove(MANIFEST)
    if unclaimed:
        unclaimed.intersection_update(folder.names())  # another run may have removed them meanwhile
    if unclaimed:
        raise FastliftError(
            f"{quoted(folder.path(min(unclaimed)))} was not written by fastlift, so it will not be replaced. "
            "Move it, or choose another --out"
        )


def write_results(folder: Folder, manifest: Manifest, files: dict[str, bytes], *, adds_to: Saved | None = None) -> None:
    """Replace the results in a folder with these files, and a manifest to which their digests are added.

    With `adds_to`, the files were rendered from those results, which must still be the folder's, and which are kept.
    """
    with folder.locked() as is_locked:
        refuse_replacing_user_files(folder, files)
        digests: dict[str, str] = {}
        if adds_to:
            current = _reread_unchanged(folder, adds_to)
            digests = listed_files(current.manifest)
            files = current.files | files
        digests |= {name: digest(content) for name, content in files.items()}
        manifest = manifest | {"files": digests}
        files = files | {MANIFEST: json.dumps(manifest, indent=2, allow_nan=False).encode()}
        names_before = folder.names()
        _commit(folder, manifest, files, is_locked=is_locked)
        _remove_leftovers(folder, names_before, is_locked=is_locked)


def _reread_unchanged(folder: Folder, expected: Saved) -> Saved:
    """Read the folder's results again, and raise an error unless they are those of the expected run."""
    current = read_results(folder, expected.files)
    # The list of files may differ, since other reports may have been added to the same run.
    no_files: Manifest = {"files": {}}
    has_same_manifest = (current.manifest | no_files) == (expected.manifest | no_files)
    if current.files != expected.files or not has_same_manifest:
        raise FastliftError(f"Another run has just replaced the results in {quoted(folder.location)}. Try again")
    return current


def _commit(folder: Folder, manifest: Manifest, files: dict[str, bytes], *, is_locked: bool) -> None:
    """Write the bundle, publish its files, and remove it. `files` includes `run.json`."""
    bundle_name = f"{HIDDEN}{time.time_ns()}-{secrets.token_hex(4)}.zip"  # such names sort by age
    try:
        folder.write(bundle_name, _zipped(files))
        _publish(folder, manifest, files, is_locked=is_locked)
        folder.remove(bundle_name)
    except (KeyboardInterrupt, SystemExit):
        if bundle_name in folder.names():  # it is committed, so finish rather than leave a mix
            _publish(folder, manifest, files, is_locked=is_locked)
            folder.remove(bundle_name)
        raise


def _publish(folder: Folder, manifest: Manifest, files: dict[str, bytes], *, is_locked: bool) -> None:
    """Write each file under its real name. Without a lock, do so again until the folder holds one whole run."""
    names = [name for name in files if name != MANIFEST]
    earlier_manifests: list[Manifest] = []
    for attempt in range(_ATTEMPTS):
        for name in names:
            folder.write(name, files[name])
        # These are read last, since another writer's files are known only by its manifest.
        earlier_manifests += _all_manifests(folder)
        _remove_stale(folder, earlier_manifests, manifest)
        folder.write(MANIFEST, files[MANIFEST])
        if is_locked:
            return
        published = _read_published(folder, names)
        if published and not published.damaged_files(names):
            _remove_stale(folder, [manifest], published.manifest)  # another writer may have won
            return
        time.sleep(random.uniform(0, _FIRST_BACKOFF_SECONDS * 2**attempt))
    raise UnavailableError(f"Other runs keep writing to {quoted(folder.location)}. Give each its own --out")


def _remove_stale(folder: Folder, earlier_manifests: list[Manifest], current_manifest: Manifest) -> None:
    """Remove the files that only earlier manifests list. One that the user has edited is theirs now, and stays."""
    current_files = listed_files(current_manifest)
    stale = set()
    for manifest in earlier_manifests:
        for name, listed_digest in listed_files(manifest).items():
            if name not in current_files:
                stale.add((name, listed_digest))
    for name, listed_digest in stale:
        content = folder.read(name)
        if content is not None and digest(content) == listed_digest:
            folder.remove(name)


def _remove_leftovers(folder: Folder, written_at: dict[str, float], *, is_locked: bool) -> None:
    """Among these names, remove the temporary files that killed writers left behind."""
    for name, written in written_at.items():
        if not name.startswith(HIDDEN):
            continue
        # The lock shows that no other save is under way. But `select` writes without it, so its file may still grow.
        has_no_writer = is_locked and not _is_partial_selection(name)
        is_abandoned = time.time() - written > _ABANDONED_SECONDS
        if has_no_writer or is_abandoned:
            folder.remove(name)


def _is_partial_selection(name: str) -> bool:
    return name.endswith((".csv.part", ".parquet.part")) and not name.endswith(_PARTIAL_TABLE_ENDINGS)


def _read_manifest(folder: Folder) -> Manifest | None:
    return parse_manifest(folder.read(MANIFEST))


def _all_manifests(folder: Folder) -> list[Manifest]:
    """Read the manifests of any pending results, and then the published one."""
    manifests = [pending.manifest for pending in _read_pending(folder, wanted=())]
    if published := _read_manifest(folder):
        manifests.append(published)
    return manifests


def _read_published(folder: Folder, wanted: Collection[str]) -> Saved | None:
    """Read the files that the user sees, which may be a mix of several runs. A missing file reads as empty."""
    manifest = _read_manifest(folder)
    if manifest is None:
        return None
    files = {name: folder.read(name) or b"" for name in listed_files(manifest) if name in wanted}
    return Saved(manifest, files)


def _read_pending(folder: Folder, wanted: Collection[str]) -> Iterator[Saved]:
    """Yield the whole results that a writer has not finished publishing, newest first."""
    for name in sorted(folder.names(), reverse=True):
        pending = None
        if name == _FORMAT_1_COMMIT:
            pending = _read_format_1_commit(folder, wanted)
        elif name.startswith(HIDDEN) and name.endswith(".zip"):
            pending = _read_bundle(folder, name, wanted)
        if pending:
            yield pending


def _read_bundle(folder: Folder, bundle_name: str, wanted: Collection[str]) -> Saved | None:
    """Return None if the bundle is broken, or if its writer has removed it by now."""
    try:
        with zipfile.ZipFile(io.BytesIO(folder.read(bundle_name) or b"")) as bundle:
            manifest = parse_manifest(bundle.read(MANIFEST))
            if manifest is None:
                return None
            return Saved(manifest, {name: bundle.read(name) for name in bundle.namelist() if name in wanted})
    except (zipfile.BadZipFile, KeyError):
        return None


def _read_format_1_commit(folder: Folder, wanted: Collection[str]) -> Saved | None:
    """Format 1 moved its files out of a subfolder one by one, so each is either still there or already published."""
    manifest = parse_manifest(folder.read(f"{_FORMAT_1_COMMIT}/{MANIFEST}"))
    if manifest is None:
        return None
    files = {}
    for name in listed_files(manifest):
        if name in wanted:
            files[name] = folder.read(f"{_FORMAT_1_COMMIT}/{name}") or folder.read(name) or b""
    saved = Saved(manifest, files)
    return None if saved.damaged_files(wanted) else saved


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return buffer.getvalue()
