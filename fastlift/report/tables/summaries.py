"""The tables that are drawn from the summary, with a row per series and group."""

from collections.abc import Sequence

from fastlift.ranking.tally import POOLED
from fastlift.report.document import Table
from fastlift.report.sentences import say, template
from fastlift.report.tables.bins import CUTOFF_PICKS
from fastlift.report.tables.layout import (
    OUTCOME_COLUMNS,
    SIZE_COLUMNS,
    Pick,
    Picks,
    interval_of,
    observed_outcomes,
    series_header,
    table_of,
)
from fastlift.report.view import View
from fastlift.tables.run import TableRow

_HEADLINE_CUT_PICKS: Picks = [
    "gain_at",
    "lift_at",
    interval_of("lift_at"),
    "uplift_at",
    interval_of("uplift_at"),
    "incremental_at",
]
_LEAST_SEGMENTS = 6  # are shown, however many rows each takes
_NEAR_BEST_LIFT = 1.25  # the best possible lift is shown if it is under this multiple of some segment's lift

# By a segment's status.
_CAUTIONS = {
    "no_treated": template("no treated"),
    "no_control": template("no control"),
    "not_randomized": template("not randomized"),
    "no_positives": template("no $positives"),
    "no_negatives": template("no negatives"),
    "constant_score": template("constant score"),
    "inverted": template("inverted"),
}


def model_table(view: View) -> Table:
    """Tabulate every series' figures for the pooled rows."""
    picks: Picks = []
    if not view.outcome.has_one_base_rate:
        picks += OUTCOME_COLUMNS
    picks += [*_HEADLINE_CUT_PICKS, *_whole_ranking_picks(view), *_profit_picks(view), "psi"]
    name = say(view.vocabulary.series_table)
    footnote = say(view.vocabulary.series_footnote, cut=view.cut_name)
    return table_of(view, name, picks, _labelled_summaries(view, [POOLED]), [series_header(view)], footnote)


def calibration_summary(view: View) -> Table:
    """Tabulate every series' tests of calibration, for the pooled rows."""
    picks: Picks = [
        "expected",
        *observed_outcomes(),
        "actual_to_expected",
        interval_of("actual_to_expected"),
        "jeffreys_p",
        "brier",
        "log_loss",
        "spiegelhalter_z",
        "hosmer_lemeshow_p",
    ]
    footnote = ""
    if view.run.has_column("brier"):
        footnote = say(
            "A small p says that the gap is beyond noise: overall (Jeffreys, for too low a prediction) or bin by bin "
            "(Hosmer-Lemeshow). Brier score and log loss are errors, so lower is better; z is near 0 if all is well."
        )
    rows = _labelled_summaries(view, [POOLED])
    return table_of(view, say("Calibration tests"), picks, rows, [series_header(view)], footnote)


def segment_table(view: View) -> Table:
    """Tabulate every series in the featured segments: at the headline cut, or at each typed cut-off."""
    is_per_cutoff = bool(view.options.cutoffs) and view.has_outcomes and view.run.has_column("cum_rate")
    groups = _groups_that_fit(view, is_per_cutoff=is_per_cutoff)
    rows = _labelled_summaries(view, groups)

    picks: Picks = [*SIZE_COLUMNS, *OUTCOME_COLUMNS, "base_rate", Pick("uplift", template("Overall uplift"))]
    if is_per_cutoff:
        rows = _at_each_cutoff(view, rows)
        picks += ["cutoff", *CUTOFF_PICKS, Pick("cum_lift", template("Lift"))]
    else:
        picks += _headline_cut_picks_of_segments(rows)
    picks += [*_whole_ranking_picks(view), "psi"]
    if view.has_outcomes and any(row["status"] != "ok" for row in rows):
        picks.append(Pick("status", template("Caution")))
        rows = [row | {"status": _caution(view, row["status"])} for row in rows]

    label_headers = [say("Segment")]
    if view.has_several_series:
        label_headers.append(series_header(view))
    footnote = view.shown_remark(len(groups))
    if footnote:
        footnote = " ".join([footnote, say("summary.parquet has them all.")])
    return table_of(view, say("Segments"), picks, rows, label_headers, footnote)


def _groups_that_fit(view: View, *, is_per_cutoff: bool) -> list[int]:
    rows_per_segment = len(view.series)
    if is_per_cutoff:
        rows_per_segment *= len(view.options.cutoffs)
    most_rows = view.limits.segments
    least_segments = min(most_rows, _LEAST_SEGMENTS)
    return view.featured(max(most_rows // rows_per_segment, least_segments))


def _labelled_summaries(view: View, groups: Sequence[int]) -> list[TableRow]:
    """Return each group's summary for each series, with the names of both under the headers of their columns."""
    rows = []
    for group in groups:
        for series_index in view.series:
            labels = {say("Segment"): view.name(group), series_header(view): view.series_name(series_index)}
            summary = view.leading_summary(series_index) if group == POOLED else view.summary(series_index, group)
            rows.append(summary | labels)
    return rows


def _at_each_cutoff(view: View, summaries: list[TableRow]) -> list[TableRow]:
    """Repeat each summary for every typed cut-off, with the figures of what that cut-off selects."""
    rows = []
    for summary in summaries:
        bins = view.bins(summary["series"], summary["group"], view.limits.bins)
        for bin_row in bins[:-1]:  # the last bin lies past every cut-off
            selected = {column: figure for column, figure in bin_row.items() if _describes_cutoff(column)}
            rows.append(summary | selected)
    return rows


def _describes_cutoff(column: str) -> bool:
    """The other columns of the gains table describe one bin alone."""
    return column.startswith("cum_") or column in ("cutoff", "depth", "rest_rate")


def _headline_cut_picks_of_segments(summaries: list[TableRow]) -> Picks:
    picks: Picks = []
    depths = {summary["at_depth"] for summary in summaries} - {None}
    if len(depths) > 1:
        picks.append("at_depth")
    picks += _HEADLINE_CUT_PICKS
    if any(map(_is_near_best_lift, summaries)):
        picks.append("best_lift_at")
    return picks


def _is_near_best_lift(summary: TableRow) -> bool:
    best_lift: float | None = summary.get("best_lift_at")
    if not best_lift:
        return False
    lift: float = summary.get("lift_at") or 0
    return best_lift < _NEAR_BEST_LIFT * lift


def _profit_picks(view: View) -> Picks:
    if view.has_typed_profit and view.options.at is not None:
        return ["profit_at"]
    return ["best_profit", "forecast_profit"]


def _whole_ranking_picks(view: View) -> Picks:
    if not view.run.has_column("lorenz_gini"):
        return ["ks", "auc", "gini", "qini", "actual_to_expected"]
    # Only the Gini of the curve that is drawn goes by that name.
    picks: Picks = ["ks", "auc", Pick("lorenz_gini", template("Gini"))]
    if view.outcome.has_normalised_gini:
        picks.append(Pick("gini", template("Normalised Gini")))
    picks.append("actual_to_expected")
    return picks


def _caution(view: View, status: str) -> str:
    if status == "ok":
        return ""
    text = view.vocabulary.thin_caution if status == "few_positives" else _CAUTIONS[status]
    return say(text, positives=view.words.positives)
