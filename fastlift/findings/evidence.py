"""A run's tables as the findings read them: the models best first, and a group's figures by name.

A *series* is a model or, with `--classes`, one class of it. *Group* 0 is the pooled rows, and the segments follow.
"""

from functools import cached_property

import numpy as np

from fastlift.arrays import Array, evenly, ratio
from fastlift.findings.capacity import Capacity, growth_across_segments, is_capacity
from fastlift.findings.finding import Estimate, with_ends
from fastlift.findings.margins import INFINITE_DEGREES, Margins
from fastlift.measures.cutoffs import nearest_to_headline
from fastlift.measures.statistics import are_few
from fastlift.ranking.tally import POOLED
from fastlift.tables.randomization import NOT_RANDOMIZED, arms_differ_by_segment
from fastlift.tables.run import Run, TableRow

# Each column of the gains table, and the summary's column that holds it at `--at`.
_AT_HEADLINE = {
    "depth": "at_depth",
    "cum_rows": "rows_at",
    "cum_rate": "rate_at",
    "cum_gain": "gain_at",
    "cum_amount_gain": "amount_gain_at",
    "cum_incremental": "incremental_at",
    "cum_lift": "lift_at",
    "cum_lift_low": "lift_at_low",
    "cum_lift_high": "lift_at_high",
    "cum_uplift": "uplift_at",
    "cum_uplift_low": "uplift_at_low",
    "cum_uplift_high": "uplift_at_high",
    "cum_profit": "profit_at",
    "cum_profit_low": "profit_at_low",
    "cum_profit_high": "profit_at_high",
}
# These have no such column, and are a lift times the depth.
_FROM_LIFT = {"cum_gain_low": "lift_at_low", "cum_gain_high": "lift_at_high", "best_gain": "best_lift_at"}
_MERIT_DECIMALS = 9  # so that equal models are level, whatever the order of their sums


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
        self.is_capacity = is_capacity(run)
        self._leading_summaries: dict[int, TableRow] = {}
        self._summaries: dict[int, TableRow] = {}
        self._bins: dict[int, list[TableRow]] = {}

    @property
    def has_profit(self) -> bool:
        """Whether the run is judged by money. A check never is."""
        return self.options.wants_profit and not self.record.check and "profit" in self.outcome.findings

    @property
    def has_typed_profit(self) -> bool:
        """Whether that is the profit at a cut which the user gave. Before format 3, `--at` had none."""
        if self.options.at is None:
            return bool(self.options.cutoffs)
        return self.run.has_column("profit_at")

    @cached_property
    def area(self) -> str | None:
        """The figure that describes the whole ranking, if the run has one."""
        return next(filter(self.run.has_column, self.outcome.areas), None)

    @cached_property
    def criterion(self) -> str:
        """What models are judged by: money, or else an area, or else the headline figure.

        The columns of its test in the comparisons table begin with this name.
        """
        if self.has_profit:
            return "profit"
        return self.area or self.outcome.headline.name

    @cached_property
    def merit(self) -> dict[str, float]:
        """Each model's value of the criterion, summed over its classes."""
        merit: dict[str, float] = {}
        for index, series in enumerate(self.record.series):
            merit[series.name] = round(merit.get(series.name, 0) + (self._merit_of(index) or 0), _MERIT_DECIMALS)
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
        with_figures = (series for series in self.series if self._merit_of(series) is not None)
        return next(with_figures, self.series[0])

    @property
    def varies_with_score(self) -> bool:
        """Whether a result from before format 3 noted a treated share that varies. Its effects are then all unsound."""
        return self._is_older_campaign and self._has_note_on_arms

    @cached_property
    def looks_randomized(self) -> bool:
        """False if a campaign's pooled rows do not seem to have been treated at random."""
        if self._has_note_on_arms:
            return False
        if not self._is_older_campaign:
            return True
        # Such a result did not test its segments against one another, but its summary allows that.
        treated, rows = (self.run.array("summary", column).ravel() for column in ("rows_treated", "rows"))
        trials = self.run.array("summary", "effective_rows").ravel() if self.options.weight else rows
        return not arms_differ_by_segment(ratio(treated, rows), trials)

    @property
    def _has_note_on_arms(self) -> bool:
        return any(note.kind == NOT_RANDOMIZED for note in self.record.notes)

    @property
    def _is_older_campaign(self) -> bool:
        return not self.outcome.sides_are_events and not self.run.has_column("cum_over_random")

    def degrees_of_freedom(self, series: int | None = None) -> float:
        """Those of the pooled rows' intervals."""
        return (self.summary(series)["cluster_df"] if self.options.is_clustered else None) or INFINITE_DEGREES

    def degrees_per_segment(self, series: int) -> Array | float:
        """Those of each segment's intervals."""
        return self.per_segment("cluster_df", series) if self.options.is_clustered else INFINITE_DEGREES

    def leading_summary(self, series: int | None = None) -> TableRow:
        """Return the pooled summary. If `--at` is a capacity, its figures at the cut are of all the segments' cuts."""
        series = self._given_or_lead(series)
        if series not in self._leading_summaries:
            summary = self.summary(series)
            if self.is_capacity and self.has_outcomes:
                summary = summary | Capacity(self.run, series).figures()
            self._leading_summaries[series] = summary
        return self._leading_summaries[series]

    def leading_cut(self, series: int | None = None) -> TableRow:
        """Return the figures that a report leads with: those of `headline_cut`, unless `--at` is a capacity."""
        return _as_cut(self.leading_summary(series)) if self.is_capacity else self.headline_cut(series)

    def priced_cut(self, series: int | None = None) -> TableRow:
        """Return the typed cut whose profit counts. If no typed cut-off splits the rows, it is the first of them."""
        cut = self.leading_cut(series)
        if self.options.at is None and self.options.cutoffs and "cutoff" not in cut:
            return self.bins(series)[0]
        return cut

    def profit(self, series: int | None = None) -> Estimate:
        """Return what a series earns: at the typed cut, or else by the forecast for its best cut."""
        if self.has_typed_profit:
            return Estimate.of(self.priced_cut(series), "cum_profit")
        column = "forecast_profit" if self.run.has_column("forecast_profit") else "best_profit"
        return Estimate.of(self.summary(series), column)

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

    def margins_per_segment(self, column: str, series: int) -> Margins:
        """Return the margins of a column of the summary that has an interval."""
        return Margins.of(*(self.per_segment(name, series) for name in with_ends(column)))

    def typical_errors(self, column: str, series: int, sizes: Array) -> Array:
        """Return the standard error that each segment would have if its rows were like all rows.

        A segment that happens to lack the large values has too small an error of its own. `sizes` says how much of
        the data each segment has.
        """
        pooled = Estimate.of(self.summary(series), column)
        if pooled.value is None or pooled.low is None or pooled.high is None:
            return np.zeros(self.segment_count)
        error = Margins.of(pooled.value, pooled.low, pooled.high).error
        sizes = np.abs(sizes)
        return np.asarray(error * np.sqrt(ratio(np.nansum(sizes), sizes) / growth_across_segments(self.run, series)))

    def is_thin(self, series: int | None = None) -> Array:
        """Return a Boolean array of shape (segments,), which says whether each has too little to judge by."""
        if self.outcome.judges_only_ok_groups:
            lacks_interval = np.isnan(self.per_segment(self.outcome.headline.upper_bound, series))
            return np.asarray(~np.isin(self.per_segment("status", series), ["ok", "inverted"]) | lacks_interval)
        counted = "effective_positives" if self.run.has_column("effective_positives") else "positives"
        positives = self.per_segment(counted, series)
        figure = self.per_segment(self.outcome.headline.column, series)
        return np.asarray(are_few(positives) | np.isnan(positives) | np.isnan(figure))

    def headline_cut(self, series: int | None = None, group: int = POOLED) -> TableRow:
        """Return the figures at `--at`, or at the typed cut-off nearest to it, under the names of the gains table.

        The row has a `cutoff` only in the second case, where it is a whole row of that table.
        """
        if self.options.cutoffs and self.options.at is None:
            depths = self.run.array("gains", "depth", self._given_or_lead(series))[: POOLED + 1]
            bin_index = nearest_to_headline(depths, np.full((1, 1), self.summary(series)["at_depth"])).item()
            if bin_index >= 0:
                return self.bins(series, group)[int(bin_index)]
        return _as_cut(self.summary(series, group))

    def _merit_of(self, series: int) -> float | None:
        if self.has_profit:
            return self.profit(series).value
        figure: float | None = self.leading_summary(series)[self.area or self.outcome.headline.column]
        return figure

    def _summary_index(self, series: int | None, group: int) -> int:
        """The numbered tables are sorted by series, and then by group."""
        return self._given_or_lead(series) * self.run.groups + group

    def _given_or_lead(self, series: int | None) -> int:
        return self.lead if series is None else series


def _as_cut(summary: TableRow) -> TableRow:
    cut = {name: summary.get(column) for name, column in _AT_HEADLINE.items()}
    for name, column in _FROM_LIFT.items():
        lift = summary.get(column)
        cut[name] = None if lift is None else lift * summary["at_depth"]
    return cut
