"""A run as a report looks at it: models best first, segments by name, and rows as dicts."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import are_few
from fastlift.ranking.tally import POOLED
from fastlift.report.document import Room
from fastlift.report.words import Words
from fastlift.tables.run import Run
from fastlift.text import printable

Row = dict[str, Any]

MOST_SERIES = 8  # in a chart
MOST_SEGMENT_BINS = 20
_MOST_POINTS = 1700  # keeps a spec under 1 MB
# What models are judged by: the first of these that the run has, its column, and its name in a sentence.
_CRITERIA = (
    ("qini", "qini", "the Qini area"),
    ("lorenz_gini", "lorenz_gini", "Gini"),
    ("auc", "auc", "AUC"),
    ("uplift", "uplift_at", "uplift"),
    ("lift", "lift_at", "lift"),
)


class View:
    def __init__(self, run: Run, room: Room) -> None:
        self.run, self.room, self.record, self.options = run, room, run.record, run.record.options
        self.words, self.has_outcomes = Words.of(run.record), run.record.has_outcomes
        self.segment_count = run.groups - 1
        self.test, self.criterion, self.criterion_name = next(own for own in _CRITERIA if run.has_column(own[1]))
        keys = zip(self.options.by, self.record.segment_columns, strict=True)
        names = [f"{spec.rpartition(':')[0]} ({key.period})" if key.period else spec for spec, key in keys]
        self.segment_title = printable(" / ".join(names))
        self._bins: dict[tuple[int, int], list[Row]] = {}

    @cached_property
    def merit(self) -> dict[str, float]:
        """Each model's value of the criterion, summed over its classes."""
        found: dict[str, float] = {}
        for place, own in enumerate(self.record.series):
            found[own.name] = round(found.get(own.name, 0) + (self.summary(place)[self.criterion] or 0), 9)
        return found

    @cached_property
    def models(self) -> list[str]:
        """Best first, whatever the order in which they were typed."""
        return sorted(self.merit, key=lambda name: (-self.merit[name], name))

    @cached_property
    def series(self) -> list[int]:
        return sorted(range(len(self.record.series)), key=lambda own: self.models.index(self.record.series[own].name))

    @cached_property
    def lead(self) -> int:
        """The first series that has figures to show."""
        return next((own for own in self.series if self.summary(own)[self.criterion] is not None), self.series[0])

    def series_name(self, series: int) -> str:
        own = self.record.series[series]
        return printable(
            " / ".join(filter(None, [own.name * (len(self.models) > 1 or not own.class_name), own.class_name]))
        )

    def name(self, group: int) -> str:
        return f"All {self.words.items}" if group == POOLED else self.run.segment_name(self.run.segments.row(group - 1))

    def summary(self, series: int | None = None, group: int = POOLED) -> Row:
        place = (self.lead if series is None else series) * self.run.groups + group
        return self.run.numbered("summary").row(place, named=True)

    def bins(self, series: int | None = None, group: int = POOLED, most: int | None = None) -> list[Row]:
        """A group's bins. Past `most`, evenly spaced ones, with the first and the last."""
        key, count = (self.lead if series is None else series, group), self.run.bins
        rows = self.run.numbered("gains").slice((key[0] * self.run.groups + group) * count, count)
        if most and most < count:
            return rows[evenly(count, most)].to_dicts()
        if key not in self._bins:
            self._bins[key] = rows.to_dicts()
        return self._bins[key]

    def column(self, name: str, series: int | None = None) -> Array:
        """A summary column, for the segments."""
        return self.run.array("summary", name, self.lead if series is None else series)[1:, 0]

    def is_thin(self, series: int | None = None) -> Array:
        """Per segment, whether it has too little to judge by."""
        if self.options.treatment:
            return np.asarray(self.column("status", series) != "ok")
        positives = self.column(
            "effective_positives" if self.run.has_column("effective_positives") else "positives", series
        )
        return np.asarray(are_few(positives) | np.isnan(positives + self.column("lift_at", series)))

    def featured(self, most: int) -> list[int]:
        """The groups of all segments; past `most`, of the largest and of those that most need a look."""
        if self.segment_count <= most:
            return list(range(1, self.segment_count + 1))
        if self.has_outcomes:
            high = self.column("uplift_at_high" if self.options.treatment else "lift_at_high")
            concern = np.lexsort((high, self.is_thin()))
        else:
            concern = np.argsort(-self.column("psi"), kind="stable")
        largest = np.argsort(-self.column("rows"), kind="stable")[:most]
        chosen = [*self.failed_groups[:most], *(concern[: most // 2] + 1).tolist(), *(largest + 1).tolist()]
        return sorted(list(dict.fromkeys(chosen))[:most])

    def shown_note(self, shown: int) -> str:
        if shown >= self.segment_count:
            return ""
        other = (
            "most drifted"
            if not self.has_outcomes
            else f"those of lowest {'uplift' if self.options.treatment else 'lift'}"
        )
        return f"Showing {shown:,} of {self.segment_count:,} segments: the largest, and {other}."

    @cached_property
    def choices(self) -> list[int]:
        """The segments whose own curves and bins can be chosen."""
        points = min(len(self.series), MOST_SERIES) * (min(self.run.bins, MOST_SEGMENT_BINS) + 1)
        return self.featured(min(self.room.choices, _MOST_POINTS // points)) if self.room.choices else []

    @cached_property
    def failures(self) -> pl.DataFrame:
        """A check's failed tests with their segments' names: the pooled rows' first, then the surest."""
        assert self.run.checks is not None
        is_failed = self.run.checks["outcome"] == "failed"
        return self.named_checks(is_failed).sort(
            pl.col("group").ne_missing(POOLED), "p_value", "test", maintain_order=True
        )

    def named_checks(self, wanted: pl.Series) -> pl.DataFrame:
        assert self.run.checks is not None
        rows, names = self.run.checks.filter(wanted), self.run.key_names("checks")
        keys = zip(*(rows[name] for name in names), strict=True) if names else [()] * rows.height
        found = [
            self.run.segment_name(own) if scope == "segment" else None
            for scope, own in zip(rows["scope"], keys, strict=True)
        ]
        values = pl.DataFrame([values for values in rows if values.name not in names]).with_columns(
            segment=pl.Series(found, dtype=pl.String)
        )
        return self.run.numbers("checks").filter(wanted).hstack(values)

    @cached_property
    def failed_groups(self) -> list[int]:
        if self.run.checks is None:
            return []
        return [group for group in dict.fromkeys(self.failures["group"]) if group]

    @cached_property
    def chosen(self) -> int:
        """The segment that the charts open on: the one that failed, unless all rows together did too."""
        has_pooled_failure = self.run.checks is not None and POOLED in self.failures["group"]
        return next((group for group in self.failed_groups if group in self.choices and not has_pooled_failure), POOLED)

    @property
    def cut_name(self) -> str:
        depth = str(self.options.at_depth).replace("rows", f" {self.words.rows}")
        is_pooled = self.options.rank == "overall" and self.segment_count
        return f"the top {depth}" + (
            f" of all {self.words.size}" if is_pooled else " of exposure" * bool(self.options.exposure)
        )


def evenly(count: int, most: int) -> list[int]:
    return [round(place * (count - 1) / (most - 1)) for place in range(most)] if count > most else list(range(count))
