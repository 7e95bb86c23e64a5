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

Row = dict[str, Any]  # of a table, by column

# Each column of the gains table, and the summary's column that holds it at `--at`.
_AT_HEADLINE = {
    "depth": "at_depth",
    "cum_gain": "gain_at",
    "cum_amount_gain": "amount_gain_at",
    "cum_incremental": "incremental_at",
    **{f"cum_{name}{end}": f"{name}_at{end}" for name in ("lift", "uplift") for end in ("", "_low", "_high")},
}
# These have no such column, and are a lift times the depth.
_FROM_LIFT = {"cum_gain_low": "lift_at_low", "cum_gain_high": "lift_at_high", "best_gain": "best_lift_at"}


class Criterion(NamedTuple):
    """What models are judged by."""

    name: str  # with which its columns in the comparisons table begin
    column: str  # in the summary


class Evidence:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.record = run.record
        self.options = run.record.options
        self.outcome = run.record.outcome
        self.has_outcomes = run.record.has_outcomes
        self.segment_count = run.groups - 1
        self._summaries: dict[int, Row] = {}
        self._bins: dict[int, list[Row]] = {}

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
            value = self.summary(index)[self.criterion.column] or 0
            merit[series.name] = round(merit.get(series.name, 0) + value, 9)  # so that equal models are level
        return merit

    @cached_property
    def models(self) -> list[str]:
        """Best first, whatever the order in which they were typed."""
        return sorted(self.merit, key=lambda name: (-self.merit[name], name))

    @cached_property
    def series(self) -> list[int]:
        """The best model's first."""
        ranks = [self.models.index(series.name) for series in self.record.series]
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    @cached_property
    def lead(self) -> int:
        """The first series that has figures to show."""
        with_figures = (series for series in self.series if self.summary(series)[self.criterion.column] is not None)
        return next(with_figures, self.series[0])

    @property
    def looks_randomized(self) -> bool:
        return not any(note.kind == "not_randomized" for note in self.record.notes)

    def summary(self, series: int | None = None, group: int = POOLED) -> Row:
        """Here and below, the series is the leading one unless it is given."""
        place = self._place(series, group)
        if place not in self._summaries:
            self._summaries[place] = self.run.numbered("summary").row(place, named=True)
        return self._summaries[place]

    def bins(self, series: int | None = None, group: int = POOLED, most: int | None = None) -> list[Row]:
        """A group's bins. Past `most`, evenly spaced ones, with the first and the last."""
        count = self.run.bins
        place = self._place(series, group)
        rows = self.run.numbered("gains").slice(place * count, count)
        if most and most < count:
            return rows[evenly(count, most)].to_dicts()
        if place not in self._bins:
            self._bins[place] = rows.to_dicts()
        return self._bins[place]

    def per_segment(self, column: str, series: int | None = None) -> Array:
        """A column of the summary, without the pooled rows. Null is NaN."""
        return self.run.array("summary", column, self.lead if series is None else series)[1:, 0]

    def is_thin(self, series: int | None = None) -> Array:
        """Per segment, whether it has too little to judge by."""
        if self.outcome.judges_only_ok_groups:
            return np.asarray(self.per_segment("status", series) != "ok")
        counted = "effective_positives" if self.run.has_column("effective_positives") else "positives"
        positives = self.per_segment(counted, series)
        figure = self.per_segment(self.outcome.headline.column, series)
        return np.asarray(are_few(positives) | np.isnan(positives) | np.isnan(figure))

    def headline_cut(self, series: int | None = None, group: int = POOLED) -> Row:
        """The figures at `--at`, or at the typed cut-off nearest to it, under the names of the gains table."""
        if self.options.cutoffs and "at" not in self.record.arguments:
            wanted = self.summary(series)["at_depth"]
            cuts = [row for row in self.bins(series)[:-1] if 0 < row["depth"] < 1]
            if cuts:
                nearest = min(cuts, key=lambda row: abs(row["depth"] - wanted))
                return self.bins(series, group)[int(nearest["bin"]) - 1]
        summary = self.summary(series, group)
        cut = {name: summary.get(column) for name, column in _AT_HEADLINE.items()}
        for name, column in _FROM_LIFT.items():
            lift = summary.get(column)
            cut[name] = None if lift is None else lift * summary["at_depth"]
        return cut

    def _place(self, series: int | None, group: int) -> int:
        return (self.lead if series is None else series) * self.run.groups + group
