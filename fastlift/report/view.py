"""A run as a report looks at it: the evidence, with names for everything, and a choice of the segments to show."""

from functools import cached_property

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.findings.check import surest_failures
from fastlift.findings.evidence import Evidence
from fastlift.ranking.tally import POOLED
from fastlift.report import numbers
from fastlift.report.document import DisplayLimits
from fastlift.report.sentences import say, template
from fastlift.report.words import Words
from fastlift.tables.record import Record
from fastlift.tables.run import Run
from fastlift.text import printable, quoted

MOST_SERIES = 8  # in a chart
MOST_SEGMENT_BINS = 20  # that are shown of a segment that can be chosen
_MOST_POINTS = 1700  # on those segments' curves, which keeps a spec under 1 MB


class View(Evidence):
    """What the sentences, tables and charts of one report are made from.

    Attributes:
        limits: How much the report's writer can show.
        words: The run's nouns.
        vocabulary: The templates for its kind of outcome.
        segment_title: What its segments are split by, as in "region / day (month)".
    """

    def __init__(self, run: Run, limits: DisplayLimits) -> None:
        super().__init__(run)
        self.limits = limits
        self.words = Words.of(run.record)
        self.vocabulary = self.words.vocabulary
        self.segment_title = _segment_title(run.record)

    @property
    def has_several_series(self) -> bool:
        return len(self.series) > 1

    def series_name(self, index: int) -> str:
        """Name a series by its model and class. A lone model's classes go by their own names."""
        series = self.record.series[index]
        if not series.class_name:
            return printable(series.name)
        if len(self.models) > 1:
            return printable(f"{series.name} / {series.class_name}")
        return printable(series.class_name)

    def subject(self, series_index: int) -> str:
        """Name a series at the start of a sentence. A lone one is "The score"."""
        if self.has_several_series:
            return quoted(self.series_name(series_index))
        return say("The score")

    def name(self, group: int) -> str:
        """Name the pooled rows, or a segment."""
        if group == POOLED:
            return self.words.pooled
        return self.run.segment_name(self.run.segments.row(group - 1))

    def rule(self, series: int, cutoff: float) -> str:
        """Write a cut-off as a condition on its score, as in "score >= 0.4"."""
        return printable(self.record.series[series].rule(cutoff))

    @property
    def cut_name(self) -> str:
        """The name of the headline cut, as in "the top 10%"."""
        at = self.options.at_depth
        depth = say("$count $rows", count=at.amount, rows=self.words.rows) if at.in_rows else str(at)
        if self.options.rank == "overall" and self.segment_count:
            return say("the top $depth of all $size", depth=depth, size=self.words.size)
        if self.is_capacity:
            return say("the top $depth of each segment", depth=depth)
        if self.options.exposure:
            return say("the top $depth of exposure", depth=depth)
        return say("the top $depth", depth=depth)

    def name_of_cut_at(self, depth: float) -> str:
        """Name the headline cut by the depth that it really reaches. A capacity keeps the name that was typed."""
        if self.is_capacity:
            return self.cut_name
        return say("the top $depth", depth=numbers.depth(depth))

    def featured(self, most: int) -> list[int]:
        """Choose up to `most` segments to show, and return their groups in order.

        Those that failed a check have the first claim. Then the weakest may take half of the places, and the largest
        fill the rest.
        """
        if self.segment_count <= most:
            return list(range(1, self.segment_count + 1))
        weakest = _groups_of(self._weakest_segments_first()[: most // 2])
        largest = _groups_of(self._highest_segments_first("rows")[:most])
        by_claim = list(dict.fromkeys([*self.failed_groups[:most], *weakest, *largest]))
        return sorted(by_claim[:most])

    def shown_remark(self, shown: int) -> str:
        """Say how `featured` chose the segments that are shown. The text is empty if they all are."""
        if shown >= self.segment_count:
            return ""
        text = self.vocabulary.segments_shown
        if not self.has_outcomes:
            text = template("Showing $shown of $count segments: the largest, and most drifted.")
        return say(text, shown=f"{shown:,}", count=f"{self.segment_count:,}")

    @cached_property
    def choices(self) -> list[int]:
        """The groups of the segments whose own curves and bins a reader can choose to see."""
        if not self.limits.choices:
            return []
        curves = min(len(self.series), MOST_SERIES)
        points_per_curve = min(self.run.bins, MOST_SEGMENT_BINS) + 1
        most_segments = _MOST_POINTS // (curves * points_per_curve)
        return self.featured(min(self.limits.choices, most_segments))

    @cached_property
    def chosen(self) -> int:
        """The group that the charts open on: a segment that failed a check, unless the pooled rows did too."""
        if self.run.checks is None or POOLED in self.failures["group"]:
            return POOLED
        for group in self.failed_groups:
            if group in self.choices:
                return group
        return POOLED

    @cached_property
    def failures(self) -> pl.DataFrame:
        """A check's failed tests: those of the pooled rows, and then the surest first."""
        return surest_failures(self.run)

    @cached_property
    def failed_groups(self) -> list[int]:
        """The groups of the segments that failed a test, the surest first."""
        if self.run.checks is None:
            return []
        groups = dict.fromkeys(self.failures["group"].drop_nulls())  # a segment that has vanished has no group
        return [group for group in groups if group != POOLED]

    def _weakest_segments_first(self) -> Array:
        """Order the segments by the upper bound of their headline figure or, without outcomes, by their drift."""
        if not self.has_outcomes:
            return self._highest_segments_first("psi")
        upper_bounds = self.per_segment(self.outcome.headline.upper_bound)
        return np.lexsort((upper_bounds, self.is_thin()))  # those too thin to judge come last

    def _highest_segments_first(self, column: str) -> Array:
        return np.argsort(-self.per_segment(column), kind="stable")


def _groups_of(segments: Array) -> list[int]:
    """Segments are numbered from 0, and their groups from 1."""
    return [segment + 1 for segment in segments.tolist()]


def _segment_title(record: Record) -> str:
    names = []
    for as_typed, column in zip(record.options.by, record.segment_columns, strict=True):
        if column.period:
            column_name, _, _ = as_typed.rpartition(":")
            names.append(f"{column_name} ({column.period})")
        else:
            names.append(as_typed)
    return printable(" / ".join(names))
