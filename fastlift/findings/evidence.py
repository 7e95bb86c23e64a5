"""A run's tables as the findings read them: the models best first, and a group's figures by name.

A *series* is a model or, with `--classes`, one class of it. *Group* 0 is the pooled rows, and the segments follow.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastlift.arrays import Array, evenly
from fastlift.measures.statistics import are_few
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run

TableRow = dict[str, Any]  # of a table, by column

# Each column of the gains table, and the summary's column that holds it at `--at`.
_AT_HEADLINE = {
    "depth": "at_depth",
    "cum_gain": "gain_at",
    "cum_amount_gain": "amount_gain_at",
    "cum_incremental": "incremental_at",
    "cum_lift": "lift_at",
    "cum_lift_low": "lift_at_low",
    "cum_lift_high": "lift_at_high",
    "cum_uplift": "uplift_at",
    "cum_uplift_low": "uplift_at_low",
    "cum_uplift_high": "uplift_at_high",
}
# These have no such column, and are a lift times the depth.
_FROM_LIFT = {"cum_gain_low": "lift_at_low", "cum_gain_high": "lift_at_high", "best_gain": "best_lift_at"}
_MERIT_DECIMALS = 9  # so that equal models are level, whatever the order of their sums


class Criterion(NamedTuple):
    """What models are judged by."""

    name: str  # with which its columns in the comparisons table begin
    column: str  # in the summary


class Evidence:
    """Looks up a run's figures by series and group, and puts its models in order.

    A method's `series` is an index into `record.series`. Where it may be left out, it is then the leading series.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.record = run.record
        self.options = run.record.options
        self.outcome = run.record.outcome
        self.has_outcomes = run.record.has_outcomes
        self.segment_count = run.groups - 1
        self._summaries: dict[int, TableRow] = {}
        self._bins: dict[int, list[TableRow]] = {}

    @cached_property
    def criterion(self) -> Criterion:
        """An area over the whole ranking if the run has one, and otherwise the headline figure."""
        for area in self.outcome.areas:
            if self.run.has_column(area):
                return Criterion(area, area)
        return Criterion(self.outcome.headline.name, self.outcome.headline.column)

    @cached_property
    def merit(self) -> dict[str, float]:
        """Each model's value of the criterion, summed over its classes."""
        merit: dict[str, float] = {}
        for index, series in enumerate(self.record.series):
            figure = self.summary(index)[self.criterion.column] or 0
            merit[series.name] = round(merit.get(series.name, 0) + figure, _MERIT_DECIMALS)
        return merit

    @cached_property
    def models(self) -> list[str]:
        """The models' names, best first, whatever the order in which they were typed."""
        return sorted(self.merit, key=lambda name: (-self.merit[name], name))

    @cached_property
    def series(self) -> list[int]:
        """The indices of all series, with the best model's first."""
        ranks = [self.models.index(series.name) for series in self.record.series]
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    @cached_property
    def lead(self) -> int:
        """The index of the leading series, which is the first of `series` that has figures to show."""
        with_figures = (series for series in self.series if self.summary(series)[self.criterion.column] is not None)
        return next(with_figures, self.series[0])

    @property
    def looks_randomized(self) -> bool:
        """False if the run noted that a campaign's rows do not seem to have been treated at random."""
        return not any(note.kind == "not_randomized" for note in self.record.notes)

    def summary(self, series: int | None = None, group: int = POOLED) -> TableRow:
        """Return a group's row of the summary table."""
        summary_index = self._summary_index(series, group)
        if summary_index not in self._summaries:
            self._summaries[summary_index] = self.run.numbered("summary").row(summary_index, named=True)
        return self._summaries[summary_index]

    def bins(self, series: int | None = None, group: int = POOLED, most: int | None = None) -> list[TableRow]:
        """Return a group's rows of the gains table. Past `most`, evenly spaced ones, with the first and the last."""
        bin_count = self.run.bins
        summary_index = self._summary_index(series, group)
        rows = self.run.numbered("gains").slice(summary_index * bin_count, bin_count)
        if most and most < bin_count:
            return rows[evenly(bin_count, most)].to_dicts()
        if summary_index not in self._bins:
            self._bins[summary_index] = rows.to_dicts()
        return self._bins[summary_index]

    def per_segment(self, column: str, series: int | None = None) -> Array:
        """Return a column of the summary with shape (segments,), so group 1 is at index 0. Null is NaN."""
        per_group = self.run.array("summary", column, self._given_or_lead(series))[:, 0]
        return per_group[1:]

    def is_thin(self, series: int | None = None) -> Array:
        """Return a Boolean array of shape (segments,), which says whether each has too little to judge by."""
        if self.outcome.judges_only_ok_groups:
            return np.asarray(self.per_segment("status", series) != "ok")
        counted = "effective_positives" if self.run.has_column("effective_positives") else "positives"
        positives = self.per_segment(counted, series)
        figure = self.per_segment(self.outcome.headline.column, series)
        return np.asarray(are_few(positives) | np.isnan(positives) | np.isnan(figure))

    def headline_cut(self, series: int | None = None, group: int = POOLED) -> TableRow:
        """Return the figures at `--at`, or at the typed cut-off nearest to it, under the names of the gains table.

        The row has a `cutoff` only in the second case, where it is a whole row of that table.
        """
        if self.options.cutoffs and "at" not in self.record.arguments:
            bin_index = self._bin_ending_nearest_headline(series)
            if bin_index is not None:
                return self.bins(series, group)[bin_index]
        summary = self.summary(series, group)
        cut = {name: summary.get(column) for name, column in _AT_HEADLINE.items()}
        for name, column in _FROM_LIFT.items():
            lift = summary.get(column)
            cut[name] = None if lift is None else lift * summary["at_depth"]
        return cut

    def _bin_ending_nearest_headline(self, series: int | None) -> int | None:
        """Find the index of the pooled bin that ends nearest to `--at`, among those whose end splits the rows."""
        headline_depth = self.summary(series)["at_depth"]
        cuts = [row for row in self.bins(series)[:-1] if 0 < row["depth"] < 1]
        if not cuts:
            return None
        nearest = min(cuts, key=lambda row: abs(row["depth"] - headline_depth))
        return int(nearest["bin"]) - 1

    def _summary_index(self, series: int | None, group: int) -> int:
        """The numbered tables are sorted by series, and then by group."""
        return self._given_or_lead(series) * self.run.groups + group

    def _given_or_lead(self, series: int | None) -> int:
        return self.lead if series is None else series
