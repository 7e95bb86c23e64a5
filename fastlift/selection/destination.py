"""The file that `select` writes to. It must never replace or join the rows that are being read."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from fastlift.errors import FastliftError
from fastlift.filesystems.folders import Folder, folder_and_name, open_folder
from fastlift.filesystems.manifest import MANIFEST, result_file_names
from fastlift.options import Location
from fastlift.selection.writing import table_format
from fastlift.sources.files import File
from fastlift.sources.listing import reaches
from fastlift.sources.opening import locations_of
from fastlift.text import quoted


class Destination(NamedTuple):
    """A file that is safe to write. Its `format` is "csv" or "parquet"."""

    folder: Folder
    name: str
    format: str

    @property
    def path(self) -> Path | str:
        return self.folder.path(self.name)


def open_destination(out: Location, source: Any, source_files: list[File]) -> Destination:
    """Check that `out` is safe and possible to write, before any time is spent on the scans.

    `source` is as the user gave it, and `source_files` are the files that it was found to hold.
    """
    folder, name = folder_and_name(out)
    destination = Destination(folder, name, table_format(name))
    path = destination.path
    if name in folder.names():
        _refuse_replacing_input(path, source, source_files)
    if name in result_file_names(folder.read(MANIFEST)):
        raise FastliftError(f"--out {quoted(path)} belongs to saved results. Choose another file")
    for location in locations_of(source):
        if _lies_in(destination, location):
            raise FastliftError(
                f"--out {quoted(path)} lies in the source {quoted(location)}, so the next run would read it as "
                "scored rows. Choose a place outside it"
            )
    folder.check_writable()
    return destination


def _refuse_replacing_input(existing: Path | str, source: Any, source_files: list[File]) -> None:
    if isinstance(existing, Path):
        local_paths = (file.path for file in source_files if file.modified)  # only a local file has that time
        if existing.is_dir() or any(map(existing.samefile, local_paths)):
            raise FastliftError(
                f"--out {quoted(existing)} is an input or a folder, which select never overwrites. Choose another file"
            )
    if isinstance(source, pl.LazyFrame):
        raise FastliftError(
            f"{quoted(existing)} exists, and the lazy frame may be reading it. Remove it, or choose another"
        )


def _lies_in(destination: Destination, location: str) -> bool:
    """Return whether reading a location, which may be a folder or a glob, would read the destination too."""
    is_stream = location == "-" or location.lower().startswith(("http://", "https://"))
    if is_stream:
        return False
    pattern = open_folder(os.fspath(location).removeprefix("file://")).resolved()
    if not pattern:
        return False
    full_name = f"{destination.folder.resolved().rstrip('/')}/{destination.name}"
    return reaches(pattern.rstrip("/").split("/"), full_name.split("/"))
