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
from fastlift.ranking.tally import POOLED
from fastlift.saving import commit, formats
from fastlift.tables.baseline import Baseline
from fastlift.tables.run import Run
from fastlift.text import free_name, quoted

if TYPE_CHECKING:
    from altair import LayerChart

# An `--out` with one of these endings was probably meant as a file. Some are those of a kind of report.
_REPORT_OF_ENDING = {"xlsx": "xlsx", "xls": "xlsx", "html": "html", "md": "md", "png": "png", "svg": "svg"}
_TABLE_ENDINGS = ("csv", "json", "parquet")

_METRIC_PREFIX_LENGTH = 210  # MLflow takes keys of 250 characters, and a column's name must fit too
_UNSAFE_IN_METRIC_KEY = r"[^\w\- ]+"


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
        """Wrap a run's tables and record in the object that users get."""
        contents = {run_field.name: getattr(run, run_field.name) for run_field in fields(Run)}
        return cls(**contents, baseline_location=baseline_location)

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
        """How a check ended: "passed", "failed" or "inconclusive"."""
        return check_outcome(self._require_check())

    @property
    def passed(self) -> bool:
        """Whether everything that a check was asked was judged, and nothing failed."""
        return self.outcome == "passed"

    @property
    def verdict(self) -> str:
        """What a check found, as a sentence."""
        from fastlift.report.rendering import check_verdict

        return check_verdict(self._require_check())

    def metrics(self) -> dict[str, float]:
        """The summary's finite numbers, under keys that MLflow accepts.

        One model's pooled values keep their column names. Other keys start with the model, class and segment,
        like `challenger/north/lift_at`. A check adds `passed`, as 1 or 0.
        """
        metrics: dict[str, float] = {}
        has_several_models = len({series.name for series in self.record.series}) > 1
        prefixes: set[str] = set()
        for row in self.numbered("summary").select(pl.selectors.numeric()).iter_rows(named=True):
            series = self.record.series[row.pop("series")]
            group = row.pop("group")
            model_name = series.name if has_several_models else None
            segment_name = None
            if group != POOLED:
                segment_name = self.segment_name(self.segments.row(group - 1))

            # Different names can come to the same prefix, once they are made safe and short.
            prefix = free_name(_metric_prefix([model_name, series.class_name, segment_name]), prefixes, "_")
            prefixes.add(prefix)
            for column, number in row.items():
                if number is not None and math.isfinite(number):
                    key = f"{prefix}/{column}" if prefix else column
                    metrics[key] = float(number)
        if self.record.check:
            metrics["passed"] = float(self.passed)
        return metrics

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
        target = results_folder(folder, self.baseline_location)
        result = self.renamed(names)
        files = formats.table_files(self) | result.rendered(kinds_to_save(report), title)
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
        """Return the same results, with other words for the rows and the positives."""
        if not names:
            return self
        return replace(self, record=self.record.renamed(names))

    def rendered(self, kinds: list[str], title: str | None) -> dict[str, bytes]:
        """Render the given kinds of report and chart, such as "html", and return each file's bytes by its name."""
        from fastlift.report.rendering import as_files

        return as_files(self, kinds, title)

    def __repr__(self) -> str:
        from fastlift.report.rendering import as_text

        lines = [as_text(self)]
        lines += [f"Note: {note}" for note in self.notes]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from fastlift.report.rendering import for_notebook

        return for_notebook(self)

    def _chart(self, name: str) -> "LayerChart":
        from fastlift.report.charts.to_altair import to_altair
        from fastlift.report.rendering import chart_spec

        chart: LayerChart = to_altair(chart_spec(self, name))
        return chart

    def _require_check(self) -> Self:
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
    run, _ = formats.read_run(open_folder(folder))
    return Result.of(run)


def open_baseline(saved: Location | Result, *, is_for_check: bool = False) -> tuple[Baseline, str | None]:
    """Open an earlier result, or its folder, as a baseline. Also return that folder's full location, if it has one."""
    if isinstance(saved, Result):
        return Baseline(saved, "(a Result)", is_for_check), None
    folder = open_folder(saved)
    run, _ = formats.read_run(folder)
    return Baseline(run, folder.location, is_for_check), folder.resolved()


def results_folder(location: Location, baseline: Location | None) -> Folder:
    """Open a folder to save results in. Refuse one that was probably meant as a file, or that lies in the baseline."""
    folder = open_folder(location)
    _refuse_file_name(folder)
    if baseline and folder.is_inside(open_folder(baseline)):
        raise FastliftError(f"--out {quoted(folder.location)} would write into the baseline. Choose another folder")
    return folder


def kinds_to_save(report: Names) -> list[str]:
    """List the kinds of file that a `save` renders: the chart specs, and then any reports that were asked for."""
    return ["vl.json", *Delivery.parse({"report": report}).report]


def _refuse_file_name(folder: Folder) -> None:
    _, dot, ending = folder.location.lower().rpartition(".")
    looks_like_file = bool(dot) and (ending in _REPORT_OF_ENDING or ending in _TABLE_ENDINGS)
    if not looks_like_file or folder.names():  # one that holds files is a folder, whatever it is called
        return
    if ending in _REPORT_OF_ENDING:
        report = _REPORT_OF_ENDING[ending]
        hint = f"--report {report} also writes a .{report} file there"
    else:
        hint = "the tables are Parquet files there, and --format csv or json prints them"
    raise FastliftError(
        f"--out names a folder, but {quoted(folder.location)} looks like a file. "
        f"Give a folder, such as --out results: {hint}"
    )


def _metric_prefix(names: list[str | None]) -> str:
    """Join the names that are not None with slashes, in a form that MLflow accepts."""
    safe_names = []
    for name in names:
        if name is not None:
            safe_name = re.sub(_UNSAFE_IN_METRIC_KEY, "_", name).strip()
            safe_names.append(safe_name or "_")
    return "/".join(safe_names)[:_METRIC_PREFIX_LENGTH].rstrip("/")
