"""Folders that hold more files than the table has rows for: table formats, and Databricks' commit markers."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastlift.errors import FastliftError
from fastlift.text import quoted

DELTA_LOG = "_delta_log"  # the folder that makes its parent a Delta table
_HUDI_LOG = ".hoodie"


class _TableFormat(NamedTuple):
    """A format whose log says which of its files count, so that reading all of them would be wrong."""

    description: str
    log_pattern: str  # matches the path of a file in its log
    remedy: str


_TABLE_FORMATS = (
    _TableFormat(
        description="a Delta table",
        log_pattern=r"/_delta_log/",
        remedy="Give the table's own folder, and filter with --where",
    ),
    _TableFormat(
        description="a Hudi table",
        log_pattern=r"/\.hoodie/",
        remedy="Read it with Spark, and pass that frame to fastlift.run",
    ),
    _TableFormat(
        description="an Iceberg table",
        log_pattern=r"/metadata/([^/]*\.metadata\.json|snap-[^/]*\.avro)$",
        remedy="Pass the frame from polars.scan_iceberg to fastlift.run",
    ),
)


def logs_above(folders: Iterable[str], paths_in: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Yield the paths in any table format's log that lies in these folders, or above them.

    `paths_in` lists a folder, and gives nothing for one that does not exist.
    """
    seen = set()
    for folder in folders:
        while folder not in seen:  # the root is its own parent, which ends the climb
            seen.add(folder)
            yield from paths_in(posixpath.join(folder, DELTA_LOG))
            yield from paths_in(posixpath.join(folder, _HUDI_LOG))
            parent, name = posixpath.split(folder)
            if name in ("data", "metadata"):  # Iceberg keeps its log in "metadata", beside "data"
                yield from paths_in(posixpath.join(parent, "metadata"))
            folder = parent


def refuse_table_files(location: str, paths: Iterable[str]) -> None:
    """Raise an error if any of these paths, found in or above a location, belongs to a table format's log."""
    for path in paths:
        for description, log_pattern, remedy in _TABLE_FORMATS:
            if re.search(log_pattern, f"/{path}"):
                raise FastliftError(
                    f"{quoted(location)} reaches into {description}, whose files also hold deleted rows. {remedy}"
                )


def uncommitted_files(names: list[str], read: Callable[[str], bytes | None]) -> set[str]:
    """Among one folder's files, name those that a Databricks job wrote and never committed, or has since replaced.

    A job writes the marker `_started_<id>`, then files with `-tid-<id>-` in their names, and then the marker
    `_committed_<id>`, which lists the files that it added and removed. `read` returns a file's content by its name.
    """
    job_ids = {_job_id(name) for name in names if re.fullmatch(r"_(started|committed)_\d+", name)}
    added = set()
    removed = set()
    for name in names:
        if re.fullmatch(r"_committed_\w+", name):
            try:
                changes = json.loads(read(name) or b"")
                added.update(changes["added"])
                removed.update(changes["removed"])
            except (ValueError, KeyError, TypeError):  # a marker that lists nothing commits all of its job's files
                job_ids.discard(_job_id(name))
    written = set()
    for name in names:
        match = re.search(r"-tid-(?P<job_id>\d+)-", name)
        if match and match["job_id"] in job_ids:
            written.add(name)
    return (written - added) | removed


def _job_id(marker_name: str) -> str:
    _, _, job_id = marker_name.rpartition("_")
    return job_id
