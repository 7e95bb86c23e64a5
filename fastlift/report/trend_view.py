"""A history as a report looks at it: the timeline, with names for its groups, and the figures that it can show."""

from functools import cached_property

import polars as pl

from fastlift.checks.history import History
from fastlift.findings.timeline import Timeline
from fastlift.ranking.tally import POOLED
from fastlift.report.words import Words

_MOST_CHOICES = 60
_OTHER_FIGURES = ("ks", "gini", "base_rate", "rows", "psi")


class TrendView(Timeline):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.words = Words.of(history.record)
        self.names = [self.words.pooled, *self.segment_names]  # by group
        self.has_checks = self.rows["outcome"].count() > 0
        figures = (self.outcome.headline.column, *_OTHER_FIGURES)
        self.figures = [column for column in figures if column in self.rows.columns and self.rows[column].count()]

    @cached_property
    def choices(self) -> dict[int, str]:
        """By group, the names of the pooled rows, of the segments that failed most often, and of the largest."""
        failures = (pl.col("outcome") == "failed").sum().alias("failures")
        groups = self.rows.group_by("group").agg(failures, pl.col("rows").sum())
        ranked = groups.sort(pl.col("group") == POOLED, "failures", "rows", "group", descending=True)
        return {group: self.names[group] for group in sorted(ranked["group"][: _MOST_CHOICES + 1])}
