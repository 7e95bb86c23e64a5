"""`fastlift.trend`: saved results over time."""

import glob
import os
import posixpath
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from fastlift.api.result import Result, results_folder
from fastlift.checks.history import History, history_of
from fastlift.errors import FastliftError
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.filesystems.folders import Folder, open_folder
from fastlift.filesystems.manifest import MANIFEST, parse_manifest
from fastlift.findings.timeline import Timeline
from fastlift.options import Delivery, Location, Names
from fastlift.report.charts.trend import trend_figure
from fastlift.report.findings_table import findings_of_trend
from fastlift.report.trend import trend_document
from fastlift.report.trend_view import TrendView
from fastlift.report.writers import html, terminal
from fastlift.report.writers.files import render_files
from fastlift.saving import commit, formats
from fastlift.sources.listing import fixed_folder, reaches
from fastlift.tables.run import Run
from fastlift.text import quoted

if TYPE_CHECKING:
    from altair import VConcatChart


@dataclass(frozen=True, eq=False, repr=False)
class Trend(History):
    """Results over time.

    Attributes:
        table: Their summaries, led by `as_of` and in its order, with each group's `outcome` for checks.
    """

    @property
    def findings(self) -> pl.DataFrame:
        """A row per model: whether its headline figure moved, beyond noise. The columns are `Result.findings`'."""
        return findings_of_trend(Timeline(self))

    def chart(self) -> "VConcatChart":
        """Lift, KS, the base rate, the volume and PSI over time."""
        from fastlift.report.charts.to_altair import to_altair

        chart: VConcatChart = to_altair(trend_figure(TrendView(self)).spec)
        return chart

    def to_html(self) -> str:
        """The headline and the tables, as a fragment for another page."""
        return html.write_fragment(trend_document(self, html.FRAGMENT_ROOM))

    def save(self, folder: Location, *, report: Names = None, title: str | None = None) -> list[Path | str]:
        """Write `trend.parquet` and `trend.vl.json`. The arguments are those of `Result.save`."""
        target, kinds = trend_folder(folder), ["vl.json", *Delivery.parse({"report": report}).report]
        files = {"trend.parquet": formats.as_parquet(self.table)}
        files |= render_files(
            kinds, partial(trend_document, self, title=title), lambda: [trend_figure(TrendView(self))]
        )
        commit.write_results(target, formats.VERSIONS | {"kind": "trend"}, files)
        return [target.path(name) for name in (*files, MANIFEST)]

    def __repr__(self) -> str:
        return terminal.write(trend_document(self, terminal.ROOM))

    def _repr_html_(self) -> str:
        return html.write_fragment(trend_document(self, html.NOTEBOOK_ROOM), pictures=1)


def trend(results: Location | Iterable[Location | Result], *, names: Names = None) -> Trend:
    """Saved results over time. No rows are read.

    Args:
        results: Folders of results, local or in a bucket; globs of them; folders that hold them; or `Result`s.
        names: What to call the rows and the positives. Default: what the latest result calls them.

    Raises:
        FastliftError: If the results do not belong together, two describe one day, or one has no date.

    Example:
        >>> import fastlift
        >>> days = [fastlift.run(score=[0.9, 0.1], label=[1, 0], as_of=f"2025-01-0{day}") for day in (2, 1)]
        >>> [str(day) for day in fastlift.trend(days).table["as_of"]]
        ['2025-01-01', '2025-01-02']
    """
    given = [results] if isinstance(results, str | os.PathLike) else list(results)
    runs: dict[str, Run] = {f"result {place}": own for place, own in enumerate(given, 1) if isinstance(own, Result)}
    folders = [
        open_folder(found) for own in given if not isinstance(own, Result) for found in _locations(os.fspath(own))
    ]
    folders = list({folder.resolved(): folder for folder in folders}.values())
    with ThreadPoolExecutor(8) as pool:
        runs |= {folder.location: run for folder, run in zip(folders, pool.map(_read, folders), strict=True) if run}
    if not runs:
        raise FastliftError("There are no results to show. Give the --out folders of some runs or checks")
    history = history_of(runs)
    if names:
        history = replace(history, record=history.record.renamed(names))
    return Trend(**{own.name: getattr(history, own.name) for own in fields(History)})


def trend_folder(location: Location) -> Folder:
    folder = results_folder(location, None)
    if (manifest := parse_manifest(folder.read(MANIFEST))) and manifest.get("kind") != "trend":
        raise FastliftError(
            f"--out {quoted(folder.location)} holds a run's results, which a trend would replace. Choose another"
        )
    return folder


def _read(folder: Folder) -> Run | None:
    """An earlier trend may lie among the results."""
    is_trend = (parse_manifest(folder.read(MANIFEST)) or {}).get("kind") == "trend"
    return None if is_trend else formats.read_run(folder, ["summary", "checks"])[0]


def _locations(location: str) -> Iterator[str]:
    """The folders with results at or below a location. If there are none, itself, which then says so."""
    if open_folder(location).read(MANIFEST) is not None:
        return iter([location])
    if is_bucket_url(location):
        bucket, key = open_bucket(location)
        keys = [
            entry.key for entry in bucket.below(fixed_folder(key + "/")) if posixpath.basename(entry.key) == MANIFEST
        ]
        found = [
            f"{location.rstrip('/').removesuffix(key).rstrip('/')}/{posixpath.dirname(own)}"
            for own in keys
            if not key or reaches(key.split("/"), own.split("/"))
        ]
    else:
        pattern = os.path.expanduser(glob.escape(location) if os.path.isdir(location) else location)
        found = [os.path.dirname(path) for path in glob.glob(os.path.join(pattern, "**", MANIFEST), recursive=True)]
    return iter(sorted(found) or [location])
