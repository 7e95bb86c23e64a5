"""The object that `run`, `check` and `load` return."""

import math
import re
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from fastlift.checks.conclusion import CheckOutcome, check_outcome
from fastlift.errors import FastliftError
from fastlift.filesystems.folders import Folder, open_folder
from fastlift.filesystems.manifest import MANIFEST
from fastlift.options import Delivery, Location, Names
from fastlift.saving import commit, formats
from fastlift.tables.baseline import Baseline
from fastlift.tables.run import Run
from fastlift.text import free_name, quoted

if TYPE_CHECKING:
    from altair import LayerChart

_FILE_ENDINGS = {"xlsx": "xlsx", "xls": "xlsx", "html": "html", "md": "md", "png": "png", "svg": "svg"}
_METRIC_KEY_LENGTH = 240  # MLflow takes 250


@dataclass(frozen=True, eq=False, repr=False)
class Result(Run):
    """The tables of one run, with its notes and charts. It cannot be changed.

    Attributes:
        gains: A row per model, group and bin.
        summary: A row per model and group.
        comparisons: With several scores, a row per pair and group.
        double_lift: With `double_lift`, a row per group and bin.
        checks: From `check`, a row per test.

    Example:
        >>> import fastlift
        >>> result = fastlift.run(score=[0.9, 0.7, 0.4, 0.1], label=[1, 0, 1, 0], at="25%")
        >>> result.metrics()["lift_at"]
        2.0
    """

    baseline_location: str | None = field(default=None, kw_only=True)  # `save` never writes there

    @classmethod
    def of(cls, run: Run, baseline_location: str | None = None) -> Self:
        return cls(**{own.name: getattr(run, own.name) for own in fields(Run)}, baseline_location=baseline_location)

    @property
    def notes(self) -> list[str]:
        """The rows left out, and anything that looks like a mistake."""
        return [note.with_keywords(self.record.options.names) for note in self.record.notes]

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A row per verdict, worked out from the tables.

        Its columns are `kind`, `model`, `class`, `segment`, `verdict`, `estimate`, `low`, `high` and `text`.
        A verdict is "higher", "lower", "unclear" or "not_judged". A check's own tests are in `checks`.
        """
        from fastlift.report.findings_table import findings_of_run

        return findings_of_run(self)

    @property
    def outcome(self) -> CheckOutcome:
        """Of a check: "passed", "failed" or "inconclusive"."""
        return check_outcome(self._checked())

    @property
    def passed(self) -> bool:
        """Whether everything that a check was asked was judged, and nothing failed."""
        return self.outcome == "passed"

    @property
    def verdict(self) -> str:
        """What a check found, as a sentence."""
        from fastlift.report.rendering import check_verdict

        return check_verdict(self._checked())

    def metrics(self) -> dict[str, float]:
        """The summary's finite numbers, under keys that MLflow accepts.

        One model's pooled values keep their column names. Other keys start with the model, class and segment,
        like `challenger/north/lift_at`. A check adds `passed`, as 1 or 0.
        """
        found: dict[str, float] = {}
        has_several_models = len({series.name for series in self.record.series}) > 1
        prefixes: set[str] = set()
        for row in self.numbered("summary").select(pl.selectors.numeric()).iter_rows(named=True):
            series, group = self.record.series[row.pop("series")], row.pop("group")
            parts = [
                series.name if has_several_models else None,
                series.class_name,
                self.segment_name(self.segments.row(group - 1)) if group else None,
            ]
            safe = (re.sub(r"[^\w\- ]+", "_", part).strip() or "_" for part in parts if part is not None)
            prefix = "/".join(safe)[: _METRIC_KEY_LENGTH - 30].rstrip("/")
            prefixes.add(prefix := free_name(prefix, prefixes, "_"))
            values = {name: float(value) for name, value in row.items() if value is not None and math.isfinite(value)}
            found |= {f"{prefix}/{name}" if prefix else name: value for name, value in values.items()}
        return found | ({"passed": float(self.passed)} if self.record.check else {})

    def save(
        self, folder: Location, *, report: Names = None, title: str | None = None, names: Names = None
    ) -> list[Path | str]:
        """Write the tables, the chart specs and `run.json`, replacing earlier results there all at once.

        Args:
            folder: A local folder, or an `s3://`, `gs://` or `az://` URL.
            report: Any of "html", "xlsx", "md", "png" and "svg", to write as well.
            title: The report's title.
            names: What to call the rows and the positives, if not what the run was given.

        Returns:
            What was written: paths, or URLs in a bucket.

        Raises:
            FastliftError: If that would replace a file that fastlift did not write, or write into the baseline.
        """
        target, result = results_folder(folder, self.baseline_location), self.renamed(names)
        files = formats.table_files(self) | result.rendered(
            ["vl.json", *Delivery.parse({"report": report}).report], title
        )
        commit.write_results(target, formats.manifest_of(result.record), files)
        return [target.path(name) for name in (*files, MANIFEST)]

    def to_html(self) -> str:
        """The headline and the tables, as a fragment for another page. It has no script and no style."""
        from fastlift.report.rendering import as_fragment

        return as_fragment(self)

    def gains_chart(self) -> "LayerChart":
        """The share of positives, or of the target, captured at each depth."""
        return self._chart("gains")

    def lift_chart(self) -> "LayerChart":
        """How many times better than random the ranking is at each depth."""
        return self._chart("lift")

    def bins_chart(self) -> "LayerChart":
        """Each bin's own rate and lift."""
        return self._chart("bins")

    def ks_chart(self) -> "LayerChart":
        """The shares of both classes, and the widest gap between them."""
        return self._chart("ks")

    def segments_chart(self) -> "LayerChart":
        """Lift by segment or over time; with `rank="overall"`, each segment's share of each bin."""
        return self._chart("segments")

    def profit_chart(self) -> "LayerChart":
        """Profit at each depth, with its peak."""
        return self._chart("profit")

    def amount_chart(self) -> "LayerChart":
        """The share of the positives' amount captured at each depth."""
        return self._chart("amount")

    def drift_chart(self) -> "LayerChart":
        """Each band's share of the rows, now and in the baseline."""
        return self._chart("drift")

    def calibration_chart(self) -> "LayerChart":
        """Each bin's observed rate against its predicted one."""
        return self._chart("calibration")

    def double_lift_chart(self) -> "LayerChart":
        """Two predictions and the observed rate, over bins of their ratio."""
        return self._chart("double_lift")

    def incremental_chart(self) -> "LayerChart":
        """The extra outcome from treating the rows down to each depth."""
        return self._chart("incremental")

    def uplift_chart(self) -> "LayerChart":
        """Each bin's own uplift."""
        return self._chart("uplift")

    def checks_chart(self) -> "LayerChart":
        """The baseline beside today, for each segment."""
        return self._chart("checks")

    def renamed(self, names: Names) -> Self:
        """The same results, with other words for the rows and the positives."""
        return replace(self, record=self.record.renamed(names)) if names else self

    def rendered(self, kinds: list[str], title: str | None) -> dict[str, bytes]:
        """Reports and chart files, by name."""
        from fastlift.report.rendering import as_files

        return as_files(self, kinds, title)

    def __repr__(self) -> str:
        from fastlift.report.rendering import as_text

        return "\n".join([as_text(self), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        from fastlift.report.rendering import for_notebook

        return for_notebook(self)

    def _chart(self, name: str) -> "LayerChart":
        from fastlift.report.charts.to_altair import to_altair
        from fastlift.report.rendering import chart_spec

        chart: LayerChart = to_altair(chart_spec(self, name))
        return chart

    def _checked(self) -> Self:
        if self.checks is None:
            raise FastliftError("Only a check can pass or fail. Call fastlift.check(source, baseline=...)")
        return self


def load(folder: Location) -> Result:
    """Open the results that a run or a check saved, with this or any earlier release.

    Args:
        folder: A local folder, or an `s3://`, `gs://` or `az://` URL.

    Raises:
        FastliftError: If it holds no results, or a table was edited after the run.

    Example:
        >>> import fastlift
        >>> _ = fastlift.run(score=[0.9, 0.1], label=[1, 0]).save("results")
        >>> fastlift.load("results").summary["ks"].to_list()
        [1.0]
    """
    return Result.of(formats.read_run(open_folder(folder))[0])


def open_baseline(saved: Location | Result, *, is_for_check: bool = False) -> tuple[Baseline, str | None]:
    """And where it is saved, if anywhere."""
    if isinstance(saved, Result):
        return Baseline(saved, "(a Result)", is_for_check), None
    folder = open_folder(saved)
    return Baseline(formats.read_run(folder)[0], folder.location, is_for_check), folder.resolved()


def results_folder(location: Location, baseline: Location | None) -> Folder:
    folder = open_folder(location)
    ending = folder.location.lower().rpartition(".")[2]
    if ending in (*_FILE_ENDINGS, "csv", "json", "parquet") and "." in folder.location and not folder.names():
        report = (
            f"--report {_FILE_ENDINGS[ending]} also writes a .{_FILE_ENDINGS[ending]} file there"
            if ending in _FILE_ENDINGS
            else ""
        )
        raise FastliftError(
            (
                f"--out names a folder, but {quoted(folder.location)} looks like a file. Give a folder, "
                "such as --out results: "
            )
            + (report or "the tables are Parquet files there, and --format csv or json prints them")
        )
    if baseline and folder.is_inside(open_folder(baseline)):
        raise FastliftError(f"--out {quoted(folder.location)} would write into the baseline. Choose another folder")
    return folder
