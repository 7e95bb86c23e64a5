"""`fastlift.trend`: saved results over time."""

import glob
import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from fastlift.api.result import Result, kinds_to_save, results_folder
from fastlift.checks.history import History, history_of
from fastlift.errors import FastliftError
from fastlift.filesystems.buckets import is_bucket_url, open_bucket
from fastlift.filesystems.folders import Folder, open_folder
from fastlift.filesystems.manifest import MANIFEST, parse_manifest
from fastlift.findings.timeline import Timeline
from fastlift.options import Location, Names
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
from fastlift.threads import in_parallel

if TYPE_CHECKING:
    from altair import VConcatChart

_TREND_KIND = "trend"  # the `kind` in the manifest of a saved trend


@dataclass(frozen=True, eq=False, repr=False)
class Trend(History):
    """Results over time.

    Attributes:
        table: Their summaries, led by `as_of` and in its order, with each group's `outcome` for checks.
    """

    @property
    def findings(self) -> pl.DataFrame:
        """A row per model, on whether its headline figure moved, and one per day that looks wrongly delivered.

        The columns are those of `Result.findings`.
        """
        return findings_of_trend(Timeline(self))

    def chart(self) -> "VConcatChart":
        """Lift, KS, the base rate, the volume and PSI over time."""
        from fastlift.report.charts.to_altair import to_altair

        chart: VConcatChart = to_altair(trend_figure(TrendView(self)).spec)
        return chart

    def to_html(self) -> str:
        """The headline and the tables, as a fragment for another page."""
        return html.write_fragment(trend_document(self, html.FRAGMENT_LIMITS))

    def save(self, folder: Location, *, report: Names = None, title: str | None = None) -> list[Path | str]:
        """Write `trend.parquet` and `trend.vl.json`. The arguments are those of `Result.save`."""
        target = trend_folder(folder)
        kinds = kinds_to_save(report)
        files = {"trend.parquet": formats.as_parquet(self.table)}
        make_document = partial(trend_document, self, title=title)
        files |= render_files(kinds, make_document, lambda: [trend_figure(TrendView(self))])
        commit.write_results(target, formats.VERSIONS | {"kind": _TREND_KIND}, files)
        return [target.path(name) for name in (*files, MANIFEST)]

    def __repr__(self) -> str:
        return terminal.write(trend_document(self, terminal.LIMITS))

    def _repr_html_(self) -> str:
        return html.write_fragment(trend_document(self, html.NOTEBOOK_LIMITS), pictures=1)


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
    runs = _runs_by_name(given)
    if not runs:
        raise FastliftError("There are no results to show. Give the --out folders of some runs or checks")
    history = history_of(runs)
    if names:
        history = replace(history, record=history.record.renamed(names))
    return Trend(**{field.name: getattr(history, field.name) for field in fields(History)})


def trend_folder(location: Location) -> Folder:
    """Open a folder to save a trend in. It may hold an earlier trend, but not a run's results."""
    folder = results_folder(location, baseline=None)
    manifest = parse_manifest(folder.read(MANIFEST))
    if manifest and manifest.get("kind") != _TREND_KIND:
        raise FastliftError(
            f"--out {quoted(folder.location)} holds a run's results, which a trend would replace. Choose another"
        )
    return folder


def _runs_by_name(given: Iterable[Location | Result]) -> dict[str, Run]:
    """Gather the runs, each under the name that an error message would give it."""
    runs: dict[str, Run] = {}
    folders: list[Folder] = []
    for place, result_or_location in enumerate(given, 1):
        if isinstance(result_or_location, Result):
            runs[f"result {place}"] = result_or_location
        else:
            folders += map(open_folder, _result_locations(os.fspath(result_or_location)))

    # Two locations may lead to the same folder. Even a local one may be on a slow network.
    distinct_folders = list({folder.resolved(): folder for folder in folders}.values())
    saved_runs = in_parallel(_read_run, distinct_folders, waits=True)
    for folder, run in zip(distinct_folders, saved_runs, strict=True):
        if run is not None:
            runs[folder.location] = run
    return runs


def _read_run(folder: Folder) -> Run | None:
    """Read the tables that a trend needs. An earlier trend may lie among the results, and gives None."""
    manifest = parse_manifest(folder.read(MANIFEST))
    if manifest and manifest.get("kind") == _TREND_KIND:
        return None
    run, _ = formats.read_run(folder, ["summary", "checks"])
    return run


def _result_locations(location: str) -> list[str]:
    """List the folders with results at or below a location, which may be a glob."""
    if open_folder(location).read(MANIFEST) is not None:
        return [location]
    below = _results_in_bucket(location) if is_bucket_url(location) else _results_on_disk(location)
    if not below:
        return [location]  # reading it then raises the error that says it holds no results
    return sorted(below)


def _results_in_bucket(url: str) -> list[str]:
    bucket, pattern = open_bucket(url)
    bucket_url = url.rstrip("/").removesuffix(pattern).rstrip("/")
    locations = []
    for entry in bucket.below(fixed_folder(pattern + "/")):
        if posixpath.basename(entry.key) != MANIFEST:
            continue
        if not pattern or reaches(pattern.split("/"), entry.key.split("/")):
            locations.append(f"{bucket_url}/{posixpath.dirname(entry.key)}")
    return locations


def _results_on_disk(location: str) -> list[str]:
    pattern = location
    if os.path.isdir(location):  # then any wildcard in it is part of its name
        pattern = glob.escape(location)
    manifests = glob.glob(os.path.join(os.path.expanduser(pattern), "**", MANIFEST), recursive=True)
    return [os.path.dirname(manifest) for manifest in manifests]
