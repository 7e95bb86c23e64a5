"""From a path, folder, glob or URL to the files that hold rows."""

import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from fastlift.errors import FastliftError
from fastlift.filesystems.buckets import Entry, is_bucket_url, open_bucket
from fastlift.filesystems.folders import LocalFolder
from fastlift.filesystems.manifest import MANIFEST, result_file_names
from fastlift.sources.files import File
from fastlift.sources.table_formats import DELTA_LOG, logs_above, refuse_table_files, uncommitted_files
from fastlift.text import quoted

_WILDCARD = re.compile(r"[*?\[]")
# Documents, and what Athena and Redshift write beside their files of rows.
_NOT_ROWS = re.compile(
    r"(\.(md|html|pdf|png|svg|log|py|ipynb|sql|toml|ya?ml|metadata|crc)|manifest(\.csv|\.json)?)$", re.IGNORECASE
)

_ReadFile = Callable[[str], bytes | None]  # returns the content at a path or key, or None if there is no such file


class Listing(NamedTuple):
    """What one location holds."""

    files: Sequence[File] = ()
    passed_over: Sequence[str] = ()  # the paths of files that are empty, uncommitted, or not tables
    is_delta: bool = False  # then no files are listed, because the table's log says which of them count


def list_files(location: str) -> Listing:
    """List the files of rows at a path, folder, glob or URL. "-" is the standard input.

    A pipe or a web address is copied to a temporary file, since it can be read only once.
    """
    if location == "-":
        return Listing([File.stdin()])
    scheme = _scheme_of(location)
    if scheme in ("http", "https"):
        return Listing([File.download(location)])
    if is_bucket_url(location):
        return _list_bucket(location.rstrip("/"))
    if scheme not in ("", "file"):
        raise FastliftError(f"Cannot read {scheme}:// sources. Use a path, s3://, gs://, az:// or https://")
    path = os.path.expanduser(location.removeprefix("file://"))
    return _list_local(path.rstrip("/") or "/")


def fixed_folder(pattern: str) -> str:
    """Return the folder of a glob that comes before its first wildcard. All of its matches lie below that."""
    before_wildcard, *_ = _WILDCARD.split(pattern)
    return os.path.dirname(before_wildcard)


def reaches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """Say whether a glob matches a path, or a folder above it. Both are given split at their slashes."""
    if not pattern:
        return True
    if not names:
        return False
    if pattern[0] == "**":  # it stands for no name, or for this one and perhaps more
        return reaches(pattern[1:], names) or reaches(pattern, names[1:])
    first_matches = names[0] == pattern[0] or fnmatchcase(names[0], pattern[0])
    return first_matches and reaches(pattern[1:], names[1:])


def _scheme_of(location: str) -> str:
    scheme, separator, _ = location.partition("://")
    return scheme.lower() if separator else ""


def _list_local(location: str) -> Listing:
    """A location is taken for a glob only if nothing has that very name."""
    exists = os.path.exists(location)
    if exists and os.path.isdir(os.path.join(location, DELTA_LOG)):
        return Listing(is_delta=True)
    if exists:
        paths = _visible_files([location], root=location)
    else:
        matches = glob.glob(location, recursive=True, include_hidden=True)
        if not matches:
            raise FastliftError(f"No file or folder matches {quoted(location)}. Check the path")
        paths = _visible_files(matches, root=fixed_folder(location))

    folders = {os.path.dirname(path) for path in paths}
    absolute_folders = (Path(os.path.abspath(folder)).as_posix() for folder in folders)
    refuse_table_files(location, logs_above(absolute_folders, _local_paths_in))

    read = LocalFolder(Path()).read
    if exists and not os.path.isdir(location):
        return _list_one_file(File.local(location), read)
    names_by_folder = {folder: os.listdir(folder or ".") for folder in folders}
    files = {path: File.local(path) for path in paths}
    return _pick_data_files(location, files, names_by_folder, read)


def _list_one_file(file: File, read: _ReadFile) -> Listing:
    folder, name = os.path.split(file.path)
    if name in result_file_names(read(os.path.join(folder, MANIFEST))):
        raise FastliftError(f"{quoted(file.path)} is a fastlift result. Give the file of scored rows")
    return Listing([file])


def _list_bucket(url: str) -> Listing:
    """The URL's key is tried as an object, then as a folder, and then as a glob."""
    bucket, key = open_bucket(url)
    exact_entry = bucket.entry(key)
    if exact_entry and exact_entry.size:
        refuse_table_files(url, logs_above([posixpath.dirname(key)], bucket.first_keys))
        return Listing([File(url, exact_entry.size, entry=exact_entry)])

    root = key
    entries = bucket.below(key)
    is_glob = not entries and bool(_WILDCARD.search(key))
    if is_glob:
        root = fixed_folder(key)
        entries = bucket.below(root)
    entry_keys = [entry.key for entry in entries]
    delta_log_prefix = posixpath.join(key, f"{DELTA_LOG}/")
    if not is_glob and any(entry_key.startswith(delta_log_prefix) for entry_key in entry_keys):
        return Listing(is_delta=True)
    refuse_table_files(url, [*entry_keys, *logs_above([root], bucket.first_keys)])

    names_by_folder = _names_by_folder(entries)
    bucket_url_as_given = url[: len(url) - len(key)].rstrip("/")
    files = {}
    for entry in sorted(entries, key=lambda entry: entry.key):
        is_folder_marker = entry.key in names_by_folder
        if is_folder_marker or not _is_visible(entry.key[len(root) :]):
            continue
        if is_glob and not reaches(key.split("/"), entry.key.split("/")):
            continue
        files[entry.key] = File(f"{bucket_url_as_given}/{entry.key}", entry.size, entry=entry)
    return _pick_data_files(url, files, names_by_folder, bucket.read)


def _names_by_folder(entries: list[Entry]) -> dict[str, list[str]]:
    names_by_folder = defaultdict(list)
    for entry in entries:
        folder, name = posixpath.split(entry.key)
        names_by_folder[folder].append(name)
    return names_by_folder


def _pick_data_files(
    location: str, files: dict[str, File], names_by_folder: dict[str, list[str]], read: _ReadFile
) -> Listing:
    """Tell the files of rows from the others. fastlift's own results are left out without a mention.

    `files` is keyed by the paths that `read` takes. `names_by_folder` has every name in their folders, hidden or not.
    """
    results_by_folder = {}
    uncommitted_by_folder = {}
    for folder, names in names_by_folder.items():
        read_by_name = _reader_in(folder, read)
        manifest_content = read_by_name(MANIFEST) if MANIFEST in names else None
        results_by_folder[folder] = result_file_names(manifest_content)
        uncommitted_by_folder[folder] = uncommitted_files(names, read_by_name)

    data_files = []
    passed_over = []
    for path, file in files.items():
        folder, name = os.path.split(path)
        if name in results_by_folder[folder]:
            continue
        if not file.size or name in uncommitted_by_folder[folder] or _NOT_ROWS.search(name):
            passed_over.append(file.path)
        else:
            data_files.append(file)
    if not data_files:
        raise FastliftError(f"{quoted(location)} holds no data files. Check the path, and that its job has finished")
    return Listing(data_files, passed_over)


def _reader_in(folder: str, read: _ReadFile) -> _ReadFile:
    """Return a function that reads the files of one folder by their names."""
    return lambda name: read(posixpath.join(folder, name))


def _local_paths_in(folder: str) -> list[str]:
    """List a folder, if there is one. Its own path comes first, so that even an empty log is noticed."""
    if not os.path.isdir(folder):
        return []
    return [f"{folder}/{name}" for name in ("", *os.listdir(folder))]


def _visible_files(matches: list[str], root: str) -> list[str]:
    """Return the sorted paths of the files at or below these. The user spelled out `root`, so it may be hidden."""
    paths = set()
    for match in matches:
        for path in _walk(match):
            if _is_visible(path[len(root) :]):
                paths.add(path)
    return sorted(paths)


def _walk(path: str) -> Iterator[str]:
    """Yield a file's path, or the paths of the files below a folder, without entering hidden subfolders."""

    def fail(error: OSError) -> None:
        raise error  # by default, a folder that cannot be read is skipped in silence

    if not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=fail, followlinks=True):
        subfolders[:] = filter(_is_visible, subfolders)
        for name in names:
            yield os.path.join(folder, name)


def _is_visible(relative_path: str) -> bool:
    names = relative_path.replace(os.sep, "/").split("/")
    return not any(map(_is_bookkeeping, names))


def _is_bookkeeping(name: str) -> bool:
    """Spark and Hive start their bookkeeping with "_" or ".", and Excel its lock files with "~$".

    Hadoop ends the marker of a folder in a bucket with "$folder$".
    """
    if name.startswith((".", "~$")) or name.endswith("$folder$"):
        return True
    return name.startswith("_") and "=" not in name  # a partition key may start with "_" too
