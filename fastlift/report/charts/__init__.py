"""Vega-Lite charts, drawn from the saved tables alone."""

from collections.abc import Callable
from typing import NamedTuple

from fastlift.errors import FastliftError
from fastlift.report.charts import bars, checks, predictions, rankings, segments
from fastlift.report.document import Figure
from fastlift.report.view import View


class _Need(NamedTuple):
    """Something that a run must have for a chart to be drawn."""

    words: str  # for the user who asks for a chart that cannot be drawn
    is_met: Callable[[View], bool]


class _Chart(NamedTuple):
    """A kind of chart."""

    draw: Callable[[View], Figure]
    needs: list[_Need]

    def unmet_need(self, view: View) -> _Need | None:
        return next((need for need in self.needs if not need.is_met(view)), None)


def _needs_column(column: str, words: str) -> _Need:
    """The need for outcomes, and for this column of figures about them."""
    return _Need(words, lambda view: view.has_outcomes and view.run.has_column(column))


def _is_withheld(view: View, column: str) -> bool:
    """Whether the run has this column of the gains table, but declines to state any value in it."""
    return view.run.has_column(column) and view.run.gains[column].is_null().all()


_RANKING_WORDS = "labels or a target, and no --treatment"
_SEGMENTS = _Need("labels and --by", lambda view: view.has_outcomes and view.segment_count > 0)
_PREDICTIONS = _Need("scores that can be read as predictions", lambda view: not _is_withheld(view, "expected"))
_EFFECTS = _Need(
    "treated and control rows that were chosen at random, with equal chances or those of --propensity",
    lambda view: not _is_withheld(view, "cum_uplift"),
)
# If all rows were ranked together, the chart of segments shows their shares of the bins, and no effect.
_SEGMENTS_EFFECTS = _Need(_EFFECTS.words, lambda view: view.options.rank == "overall" or _EFFECTS.is_met(view))

CHARTS = {
    "gains": _Chart(rankings.gains, [_needs_column("cum_gain", _RANKING_WORDS)]),
    "lift": _Chart(rankings.lift, [_needs_column("cum_lift", _RANKING_WORDS)]),
    "bins": _Chart(bars.bins, [_needs_column("rate", _RANKING_WORDS)]),
    "ks": _Chart(rankings.ks, [_needs_column("ks", "labels, and no --treatment")]),
    "segments": _Chart(segments.segments, [_SEGMENTS, _SEGMENTS_EFFECTS]),
    "profit": _Chart(rankings.profit, [_needs_column("cum_profit", "--cost or --value"), _EFFECTS]),
    "amount": _Chart(rankings.amount, [_needs_column("cum_amount", "--amount")]),
    "drift": _Chart(bars.drift, [_Need("--cutoffs-from", lambda view: view.run.has_column("baseline_share"))]),
    "calibration": _Chart(predictions.calibration, [_needs_column("expected", "--calibration"), _PREDICTIONS]),
    "double_lift": _Chart(
        predictions.double_lift, [_Need("--double-lift", lambda view: view.run.double_lift is not None)]
    ),
    "incremental": _Chart(rankings.incremental, [_needs_column("cum_incremental", "--treatment"), _EFFECTS]),
    "uplift": _Chart(bars.uplift, [_needs_column("uplift", "--treatment"), _EFFECTS]),
    "checks": _Chart(checks.checks, [_Need("a check", lambda view: bool(view.record.check))]),
}


def figures(view: View) -> dict[str, Figure]:
    """Draw every chart that the run has the data for, and return them by name."""
    return {name: chart.draw(view) for name, chart in CHARTS.items() if not chart.unmet_need(view)}


def figure(view: View, name: str) -> Figure:
    """Draw one of `CHARTS`, or raise an error that says what the run lacks for it."""
    chart = CHARTS[name]
    need = chart.unmet_need(view)
    if need:
        raise FastliftError(f"The {name} chart needs {need.words}, which this run did not have")
    return chart.draw(view)
