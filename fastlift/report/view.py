"""A run as a report looks at it: the evidence, with names for everything, and which segments there is room for."""

from functools import cached_property

import numpy as np
import polars as pl

from fastlift.findings.check import surest_failures
from fastlift.findings.evidence import Evidence
from fastlift.ranking.tally import POOLED
from fastlift.report.document import Room
from fastlift.report.sentences import say, template
from fastlift.report.words import Words
from fastlift.tables.run import Run
from fastlift.text import printable, quoted

MOST_SERIES = 8  # in a chart
MOST_SEGMENT_BINS = 20
_MOST_POINTS = 1700  # keeps a spec under 1 MB


class View(Evidence):
    def __init__(self, run: Run, room: Room) -> None:
        super().__init__(run)
        self.room = room
        self.words = Words.of(run.record)
        self.vocabulary = self.words.vocabulary
        keys = zip(self.options.by, self.record.segment_columns, strict=True)
        names = [f"{spec.rpartition(':')[0]} ({key.period})" if key.period else spec for spec, key in keys]
        self.segment_title = printable(" / ".join(names))

    def series_name(self, index: int) -> str:
        """A lone model's classes go by their own names."""
        series = self.record.series[index]
        if not series.class_name:
            return printable(series.name)
        return printable(f"{series.name} / {series.class_name}" if len(self.models) > 1 else series.class_name)

    def subject(self, series: int) -> str:
        """What a sentence about a series begins with."""
        return quoted(self.series_name(series)) if len(self.series) > 1 else say("The score")

    def name(self, group: int) -> str:
        return self.words.pooled if group == POOLED else self.run.segment_name(self.run.segments.row(group - 1))

    def rule(self, series: int, cutoff: float) -> str:
        """A cut-off as a condition on its score."""
        return printable(self.record.series[series].rule(cutoff))

    def featured(self, most: int) -> list[int]:
        """The groups of all segments; past `most`, of the largest and of those that most need a look."""
        if self.segment_count <= most:
            return list(range(1, self.segment_count + 1))
        if self.has_outcomes:
            concern = np.lexsort((self.per_segment(self.outcome.headline.upper_bound), self.is_thin()))
        else:
            concern = np.argsort(-self.per_segment("psi"), kind="stable")
        largest = np.argsort(-self.per_segment("rows"), kind="stable")[:most]
        chosen = [*self.failed_groups[:most], *(concern[: most // 2] + 1).tolist(), *(largest + 1).tolist()]
        return sorted(list(dict.fromkeys(chosen))[:most])

    def shown_note(self, shown: int) -> str:
        if shown >= self.segment_count:
            return ""
        text = self.vocabulary.segments_shown
        if not self.has_outcomes:
            text = template("Showing $shown of $count segments: the largest, and most drifted.")
        return say(text, shown=f"{shown:,}", count=f"{self.segment_count:,}")

    @cached_property
    def choices(self) -> list[int]:
        """The segments whose own curves and bins can be chosen."""
        points = min(len(self.series), MOST_SERIES) * (min(self.run.bins, MOST_SEGMENT_BINS) + 1)
        return self.featured(min(self.room.choices, _MOST_POINTS // points)) if self.room.choices else []

    @cached_property
    def failures(self) -> pl.DataFrame:
        return surest_failures(self.run)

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
        at = self.options.at_depth
        depth = say("$count $rows", count=at.amount, rows=self.words.rows) if at.in_rows else str(at)
        if self.options.rank == "overall" and self.segment_count:
            return say("the top $depth of all $size", depth=depth, size=self.words.size)
        if self.options.exposure:
            return say("the top $depth of exposure", depth=depth)
        return say("the top $depth", depth=depth)
