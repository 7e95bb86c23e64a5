"""A history as a report looks at it: the timeline, with names for its groups, and the figures that it can show."""

from functools import cached_property

import polars as pl

from fastlift.checks.history import History
from fastlift.findings.timeline import Timeline
from fastlift.ranking.tally import POOLED
from fastlift.report.words import Words

_MOST_CHOICES = 60  # segments
_OTHER_FIGURES = ("ks", "gini", "base_rate", "rows", "psi")


class TrendView(Timeline):
    """What the sentences, tables and chart of a trend's report are made from.

    Attributes:
        words: The nouns of its runs.
        names: The name of each group.
        has_checks: Whether any of the runs is a check.
        figures: The columns to show, with the headline figure first.
    """

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.words = Words.of(history.record)
        self.names = [self.words.pooled, *self.segment_names]
        self.has_checks = self._has_values("outcome")
        figures = (self.outcome.headline.column, *_OTHER_FIGURES)
        self.figures = [column for column in figures if self._has_values(column)]

    @cached_property
    def choices(self) -> dict[int, str]:
        """By group, the names of the pooled rows, of the segments that failed most often, and of the largest."""
        failures = (pl.col("outcome") == "failed").sum().alias("failures")
        totals = self.rows.group_by("group").agg(failures, pl.col("rows").sum())
        is_pooled = pl.col("group") == POOLED
        ranked = totals.sort(is_pooled, "failures", "rows", "group", descending=True)
        groups = ranked["group"].head(1 + _MOST_CHOICES)
        return {group: self.names[group] for group in sorted(groups)}

    def _has_values(self, column: str) -> bool:
        return column in self.rows.columns and self.rows[column].count() > 0
