"""From a path, folder, glob or URL to the files that hold rows."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from fastlift.errors import FastliftError
from fastlift.results.manifest import own_files
from fastlift.sources.files import STORE_SCHEMES, File, store
from fastlift.text import quoted

_WILDCARD = re.compile(r"[*?\[]")
_NOT_ROWS = (".md", ".html", ".pdf", ".png", ".svg", ".log", ".py", ".ipynb", ".sql", ".toml", ".yaml", ".yml")


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # empty files and documents
    is_delta: bool = False


def list_files(location: str) -> Listing:
    scheme = location.partition("://")[0].lower() if "://" in location else ""
    if location == "-":
        return Listing([File.stdin()])
    if scheme in ("http", "https"):
        return Listing([File.download(location)])
    if scheme in STORE_SCHEMES:
        return _list_store(location)
    if scheme not in ("", "file"):
        raise FastliftError(f"Cannot read {scheme}:// sources. Use a path, s3://, gs://, az:// or https://")
    return _list_local(os.path.expanduser(location.removeprefix("file://")))


def _list_local(location: str) -> Listing:
    @cache
    def results_in(folder: str) -> set[str]:
        return own_files(Path(folder))

    def is_result(path: str) -> bool:
        return os.path.basename(path) in results_in(os.path.dirname(path))

    exists = os.path.exists(location)
    if exists and not os.path.isdir(location):
        if is_result(location):
            raise FastliftError(f"{quoted(location)} is a fastlift result. Give the file of scored rows")
        _refuse_table_files(location, _table_markers([location]))
        return Listing([File.local(location)])
    root = location if exists else _fixed_folder(location)
    matches = [location] if exists else glob.glob(location, recursive=True, include_hidden=True)
    if not matches:
        raise FastliftError(f"No file or folder matches {quoted(location)}. Check the path")
    if exists and os.path.isdir(os.path.join(location, "_delta_log")):
        return Listing(is_delta=True)
    paths = sorted({path for match in matches for path in _walk(match) if _is_visible(path[len(root) :])})
    _refuse_table_files(location, _table_markers(paths))
    files = [File.local(path) for path in paths if not is_result(path)]
    return _of_data_files(location, files)


def _list_store(url: str) -> Listing:
    from pyarrow import fs

    scheme, _, key = url.rstrip("/").partition("://")
    if "@" in key.partition("/")[0] or re.search(r"\?.*=", key) or re.match(r"[^/]*:", key):
        raise FastliftError(f"Give {scheme}:// credentials in the environment, not in the URL")
    bucket = store(scheme, key.partition("/")[0])
    entry = bucket.get_file_info(key)
    if entry.type == fs.FileType.File:
        return Listing([File(url, entry.size)])
    root = key if entry.type == fs.FileType.Directory else _fixed_folder(key)
    entries = bucket.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=True))
    if root == key and any(entry.path.startswith(f"{key}/_delta_log/") for entry in entries):
        return Listing(is_delta=True)
    _refuse_table_files(url, [entry.path for entry in entries])
    files = [
        File(f"{scheme}://{entry.path}", entry.size)
        for entry in sorted(entries, key=lambda entry: entry.path)
        if entry.is_file
        and _is_visible(entry.path[len(root) :])
        and (root == key or reaches(key.split("/"), entry.path.split("/")))
    ]
    return _of_data_files(url, files)


def _of_data_files(location: str, files: list[File]) -> Listing:
    listing = Listing()
    for file in files:
        if file.size and not file.path.lower().endswith(_NOT_ROWS):
            listing.files.append(file)
        else:
            listing.passed_over.append(file.path)
    if not listing.files:
        raise FastliftError(f"{quoted(location)} holds no data files. Check the path")
    return listing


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


def _fixed_folder(pattern: str) -> str:
    return os.path.dirname(_WILDCARD.split(pattern)[0])


def reaches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a glob matches a path, or a folder above it. Both are split at their slashes."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return reaches(pattern[1:], names) or reaches(pattern, names[1:])
    return (names[0] == pattern[0] or fnmatchcase(names[0], pattern[0])) and reaches(pattern[1:], names[1:])


def _table_markers(paths: list[str]) -> Iterator[str]:
    """The logs of table formats in the folders above local files."""
    seen = set()
    for folder in (os.path.dirname(os.path.abspath(path)) for path in paths):
        while folder not in seen:
            seen.add(folder)
            yield from (f"{folder}/{name}/" for name in ("_delta_log", ".hoodie") if os.path.isdir(f"{folder}/{name}"))
            folder, name = os.path.split(folder)
            if name in ("data", "metadata"):
                yield from (file.as_posix() for file in Path(folder, "metadata").glob("*.metadata.json"))


def _refuse_table_files(location: str, paths: Iterator[str] | list[str]) -> None:
    for path in paths:
        for kind, (is_marker, remedy) in _TABLE_FORMATS.items():
            if is_marker(path):
                raise FastliftError(
                    f"{quoted(location)} reaches into {kind} table, whose files also hold deleted rows. {remedy}"
                )


_TABLE_FORMATS: dict[str, tuple[Callable[[str], bool], str]] = {
    "a Delta": (lambda path: "/_delta_log/" in path, "Give the table's own folder, and filter with --where"),
    "a Hudi": (lambda path: "/.hoodie/" in path, "Read it with Spark, and pass that frame to fastlift.run"),
    "an Iceberg": (
        lambda path: "/metadata/" in path and path.endswith(".metadata.json"),
        "Pass the frame from polars.scan_iceberg to fastlift.run",
    ),
}
