"""The tables that have a row per bin."""

import math
from dataclasses import replace

from fastlift.ranking.tally import POOLED
from fastlift.report.document import Table
from fastlift.report.sentences import say, template
from fastlift.report.tables.layout import (
    OUTCOME_COLUMNS,
    SIZE_COLUMNS,
    Layout,
    Pick,
    Picks,
    interval_of,
    observed_outcomes,
    table_of,
)
from fastlift.report.view import MOST_SEGMENT_BINS, View
from fastlift.tables.run import TableRow
from fastlift.text import printable

# What a cut-off selects.
CUTOFF_PICKS: Picks = [
    Pick("depth", template("Selected")),
    Pick("cum_rate", template("Rate of the selected")),
    "rest_rate",
    Pick("cum_gain", template("$positives caught")),
    Pick("cum_negative_share", template("Others selected too")),
]
_MOST_BRIEF_SERIES = 3  # with more, a brief report has only the leading one's bins


def bin_table(view: View, series_index: int) -> Table:
    """Tabulate a series' bins: each one's own figures, and the sums from the top down to it."""
    picks: Picks = [
        "bin",
        Pick("depth", template("Top")),
        _edge_column(view, series_index),
        *SIZE_COLUMNS,
        *OUTCOME_COLUMNS,
        "rate",
        "bin_lift",
        "rate_treated",
        "rate_control",
        Pick("uplift", template("Bin uplift")),
        "cum_uplift",
        interval_of("cum_uplift"),
        "cum_incremental",
        "cum_gain",
        "cum_lift",
        interval_of("cum_lift"),
        "cum_amount_gain",
        "cum_profit",
        "baseline_share",
        "scored_share",
        "psi",
    ]
    is_brief = series_index == view.lead or len(view.series) <= _MOST_BRIEF_SERIES
    table = _table_of_bins(view, say("Bins"), picks, series_index, is_brief=is_brief)
    return replace(table, name_by_segment=say("Segment $table", table=table.name.lower()))


def cutoff_table(view: View, series_index: int) -> Table:
    """Tabulate what a cut-off at the end of each bin would select, but for the last bin, where that is every row."""
    picks: Picks = [Pick(_edge_column(view, series_index), template("Cut-off")), *CUTOFF_PICKS]
    is_brief = bool(view.options.cutoffs)
    return _table_of_bins(view, say("Cut-offs"), picks, series_index, is_brief=is_brief, drops_last_bin=True)


def calibration_table(view: View, series_index: int) -> Table:
    """Tabulate what a series predicted in each bin, beside what happened."""
    picks: Picks = [
        "bin",
        *SIZE_COLUMNS,
        Pick("expected", template("Predicted")),
        *observed_outcomes(),
        Pick("rate", template("Observed rate")),
        interval_of("rate"),
        "jeffreys_p",
    ]
    return _table_of_bins(view, say("Calibration"), picks, series_index, is_brief=False)


def double_lift_table(view: View) -> Table:
    """Tabulate two models' predictions and the observed rate, in bins of the ratio between the predictions."""
    # A header is filled in once more, as a template, where "$$" stands for a "$".
    first, second = (printable(series.name).replace("$", "$$") for series in view.record.series)
    picks: Picks = ["bin", "ratio_min", "ratio_max", "rows"]
    if view.options.exposure:
        picks.append("exposure")
    picks += [
        Pick("rate", template("Observed")),
        Pick("predicted_first", say("Predicted by $model", model=first)),
        Pick("predicted_second", say("Predicted by $model", model=second)),
    ]
    bins = view.run.numbered("double_lift").filter(group=POOLED)
    step = math.ceil(bins.height / view.limits.bins)
    return table_of(view, say("Double lift"), picks, bins.gather_every(step).to_dicts())


def _edge_column(view: View, series_index: int) -> str:
    """Name the column that holds the score at which each bin ends."""
    if view.run.has_column("cutoff"):
        return "cutoff"
    return "score_max" if view.record.series[series_index].low else "score_min"


def _table_of_bins(
    view: View, name: str, picks: Picks, series_index: int, *, is_brief: bool, drops_last_bin: bool = False
) -> Table:
    """Tabulate the pooled rows' bins, and in the same columns those of each segment that can be chosen."""

    def bins_of(group: int, most: int) -> list[TableRow]:
        bins = view.bins(series_index, group, most)
        return bins[:-1] if drops_last_bin else bins

    if view.has_several_series:
        name = say("$table: $series", table=name, series=view.series_name(series_index))
    pooled_bins = bins_of(POOLED, view.limits.bins)
    layout = Layout(view, picks, pooled_bins)
    return Table(
        name=name,
        fields=layout.fields,
        rows=layout.cells(pooled_bins),
        footnote=_footnote_on_hidden_bins(view),
        is_brief=is_brief,
        by_segment={group: layout.cells(bins_of(group, MOST_SEGMENT_BINS)) for group in view.choices},
    )


def _footnote_on_hidden_bins(view: View) -> str:
    count = view.run.bins
    most = view.limits.bins
    remarks = []
    if count > most:
        remarks.append(say("Showing $most of $count bins. gains.parquet has them all.", most=most, count=f"{count:,}"))
    if count > MOST_SEGMENT_BINS and view.choices:
        remarks.append(say("A segment shows $most of its bins.", most=MOST_SEGMENT_BINS))
    return " ".join(remarks)
