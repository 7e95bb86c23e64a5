"""From a path, folder, glob or URL to the files that hold rows."""

import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from fastlift.errors import FastliftError
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.filesystems.folders import LocalFolder
from fastlift.filesystems.manifest import MANIFEST, own_files
from fastlift.sources.files import File
from fastlift.sources.table_formats import logs_above, refuse_table_files, uncommitted_parts
from fastlift.text import quoted

_WILDCARD = re.compile(r"[*?\[]")
# Documents, and what Athena and Redshift write beside their parts.
_NOT_ROWS = re.compile(
    r"(\.(md|html|pdf|png|svg|log|py|ipynb|sql|toml|ya?ml|metadata|crc)|manifest(\.csv|\.json)?)$", re.IGNORECASE
)


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # empty, uncommitted, or no table
    is_delta: bool = False


def list_files(location: str) -> Listing:
    scheme = location.partition("://")[0].lower() if "://" in location else ""
    if location == "-":
        return Listing([File.stdin()])
    if scheme in ("http", "https"):
        return Listing([File.download(location)])
    if is_bucket_url(location):
        return _list_bucket(location.rstrip("/"))
    if scheme not in ("", "file"):
        raise FastliftError(f"Cannot read {scheme}:// sources. Use a path, s3://, gs://, az:// or https://")
    return _list_local(os.path.expanduser(location.removeprefix("file://")).rstrip("/") or "/")


def _list_local(location: str) -> Listing:
    exists = os.path.exists(location)
    is_file = exists and not os.path.isdir(location)
    root = location if exists else fixed_folder(location)
    matches = [location] if exists else glob.glob(location, recursive=True, include_hidden=True)
    if not matches:
        raise FastliftError(f"No file or folder matches {quoted(location)}. Check the path")
    if exists and os.path.isdir(os.path.join(location, "_delta_log")):
        return Listing(is_delta=True)
    paths = sorted({path for match in matches for path in _walk(match) if _is_visible(path[len(root) :])})
    folders = {os.path.dirname(path) for path in paths}
    refuse_table_files(location, logs_above((Path(os.path.abspath(f)).as_posix() for f in folders), _paths_in))
    read = LocalFolder(Path()).read
    if is_file:
        return _of_one_file(File.local(location), read(os.path.join(os.path.dirname(location), MANIFEST)))
    siblings = {folder: os.listdir(folder or ".") for folder in folders}
    return _of_data_files(location, {path: File.local(path) for path in paths}, siblings, read)


def _list_bucket(url: str) -> Listing:
    bucket, key = open_bucket(url)
    prefix = url[: len(url) - len(key)].rstrip("/")
    if (entry := bucket.entry(key)) and entry.size:
        refuse_table_files(url, logs_above([posixpath.dirname(key)], bucket.first_keys))
        return Listing([File(url, entry.size, entry=entry)])
    root, entries = key, bucket.below(key)
    if not entries and _WILDCARD.search(key):
        root = fixed_folder(key)
        entries = bucket.below(root)
    if root == key and any(entry.key.startswith(posixpath.join(key, "_delta_log/")) for entry in entries):
        return Listing(is_delta=True)
    refuse_table_files(url, [*(entry.key for entry in entries), *logs_above([root], bucket.first_keys)])
    siblings = defaultdict(list)
    for entry in entries:
        siblings[posixpath.dirname(entry.key)].append(posixpath.basename(entry.key))
    files = {
        entry.key: File(f"{prefix}/{entry.key}", entry.size, entry=entry)
        for entry in sorted(entries, key=lambda entry: entry.key)
        if _is_visible(entry.key[len(root) :])
        and entry.key not in siblings  # a folder's own marker
        and (root == key or reaches(key.split("/"), entry.key.split("/")))
    }
    return _of_data_files(url, files, siblings, bucket.read)


def _of_one_file(file: File, manifest: bytes | None) -> Listing:
    if os.path.basename(file.path) in own_files(manifest):
        raise FastliftError(f"{quoted(file.path)} is a fastlift result. Give the file of scored rows")
    return Listing([file])


def _of_data_files(
    location: str, files: dict[str, File], siblings: dict[str, list[str]], read: Callable[[str], bytes | None]
) -> Listing:
    """`siblings` has every name in the files' folders, the hidden ones too."""

    def results_and_leftovers(folder: str, names: list[str]) -> tuple[set[str], set[str]]:
        results = own_files(read(posixpath.join(folder, MANIFEST))) if MANIFEST in names else set()
        return results, uncommitted_parts(names, lambda name: read(posixpath.join(folder, name)))

    skipped = {folder: results_and_leftovers(folder, names) for folder, names in siblings.items()}
    listing = Listing()
    for path, file in files.items():
        folder, name = os.path.split(path)
        results, leftovers = skipped[folder]
        if name in results:
            continue
        if file.size and name not in leftovers and not _NOT_ROWS.search(name):
            listing.files.append(file)
        else:
            listing.passed_over.append(file.path)
    if not listing.files:
        raise FastliftError(f"{quoted(location)} holds no data files. Check the path, and that its job has finished")
    return listing


def _paths_in(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in ("", *os.listdir(folder))] if os.path.isdir(folder) else []


def _walk(path: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    if not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=fail, followlinks=True):
        subfolders[:] = filter(_is_visible, subfolders)
        yield from (os.path.join(folder, name) for name in names)


def _is_visible(relative_path: str) -> bool:
    """Spark and Hive start their bookkeeping with "_" or ".". A partition key may start with "_" too."""
    return not any(
        name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name) or name.endswith("$folder$")
        for name in relative_path.replace(os.sep, "/").split("/")
    )


def fixed_folder(pattern: str) -> str:
    return os.path.dirname(_WILDCARD.split(pattern)[0])


def reaches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a glob matches a path, or a folder above it. Both are split at their slashes."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return reaches(pattern[1:], names) or reaches(pattern, names[1:])
    return (names[0] == pattern[0] or fnmatchcase(names[0], pattern[0])) and reaches(pattern[1:], names[1:])
