"""The object that `run`, `check` and `load` return."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.options import Folder, Names
from fastlift.results import store
from fastlift.results.manifest import MANIFEST
from fastlift.results.record import Record
from fastlift.text import quoted

if TYPE_CHECKING:
    from altair import LayerChart

TABLES = ("gains", "summary", "checks")


@dataclass(eq=False, repr=False)
class Result:
    """The tables of one run, with its notes and charts."""

    gains: pl.DataFrame
    summary: pl.DataFrame
    record: Record
    checks: pl.DataFrame | None = None
    baseline_folder: Path | None = field(default=None, kw_only=True)

    @property
    def notes(self) -> list[str]:
        return self.record.notes

    @property
    def passed(self) -> bool:
        """Whether `fastlift.check` found no failure."""
        if self.checks is None:
            raise FastliftError("Only a check can pass or fail. Call fastlift.check(source, baseline=...)")
        return not (self.checks["outcome"] == "failed").any()

    @property
    def groups(self) -> int:
        """The pooled group and the segments."""
        return self.summary.height // len(self.record.models)

    @property
    def segments(self) -> pl.DataFrame:
        """The `by` columns, with a row per segment."""
        summary = self.summary.slice(1, self.groups - 1)
        return pl.DataFrame([summary[column.name] for column in self.record.segment_columns])

    def by_group(self, table: pl.DataFrame, column: str, model: int) -> Array:
        """One model's values of a column of `gains` or `summary`, with a row per group."""
        rows = table.height // len(self.record.models)
        return table[column].slice(model * rows, rows).to_numpy().reshape(self.groups, -1)

    def has_column(self, name: str) -> bool:
        """Whether a column that comes on request is there. A `by` column of that name does not count."""
        is_key = any(column.name == name for column in self.record.segment_columns)
        return not is_key and (name in self.gains.columns or name in self.summary.columns)

    def gains_chart(self) -> "LayerChart":
        """The share of positives captured at each depth."""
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
        """Profit at each depth, with its optimum."""
        return self._chart("profit")

    def amount_chart(self) -> "LayerChart":
        """The share of the positives' amount captured at each depth."""
        return self._chart("amount")

    def drift_chart(self) -> "LayerChart":
        """Each band's share of the rows, now and in the baseline."""
        return self._chart("drift")

    def save(self, folder: Folder, *, report: Names = None, title: str | None = None) -> list[Path]:
        """Write the tables, the chart specs and `run.json`. `report` adds any of html, png and svg."""
        from fastlift.render.files import parse_formats, render_files

        target, formats = store.local_folder(folder), parse_formats(report)
        check_outside_baseline(target, self.baseline_folder)
        files = {f"{name}.parquet": _as_parquet(table) for name in TABLES if (table := getattr(self, name)) is not None}
        files |= render_files(self, ["vl.json", *formats], title)
        store.check_room(target, files)
        store.write_results(target, self.record.to_json(), files)
        return [target / name for name in (*files, MANIFEST)]

    def __repr__(self) -> str:
        from fastlift.render.terminal import as_text

        return "\n".join([as_text(self), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        from fastlift.render.report import notebook_html

        return notebook_html(self)

    def _chart(self, name: str) -> "LayerChart":
        from fastlift.render.charts import build_chart

        return build_chart(self, name)


def load(folder: Folder) -> Result:
    """Open the results that a run or a check saved."""
    return load_with_manifest(store.local_folder(folder))[0]


def load_with_manifest(folder: Path) -> tuple[Result, dict[str, Any]]:
    manifest, files = store.read_results(folder, [f"{name}.parquet" for name in TABLES])
    tables = {name.removesuffix(".parquet"): pl.read_parquet(content) for name, content in files.items()}
    try:
        return Result(tables["gains"], tables["summary"], Record.from_json(manifest), tables.get("checks")), manifest
    except (KeyError, TypeError, AttributeError):
        raise FastliftError(f"{quoted(folder / MANIFEST)} is damaged. Restore it, or run again") from None


def check_outside_baseline(out: Path, baseline: Path | None) -> None:
    if baseline and out.resolve().is_relative_to(baseline.resolve()):
        raise FastliftError(f"--out {quoted(out)} would write into the baseline. Choose another folder")


def _as_parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="snappy")
    return buffer.getvalue()
