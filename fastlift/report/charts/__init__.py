"""Vega-Lite charts, drawn from the saved tables alone."""

from collections.abc import Callable
from typing import NamedTuple

from fastlift.errors import FastliftError
from fastlift.report.charts import bars, checks, predictions, rankings, segments
from fastlift.report.document import Figure
from fastlift.report.view import View


def _always(view: View) -> bool:
    return True


def _has_outcomes(view: View) -> bool:
    return view.has_outcomes


def _has_outcomes_and_segments(view: View) -> bool:
    return view.has_outcomes and view.segment_count > 0


def _has_double_lift(view: View) -> bool:
    return view.run.double_lift is not None


def _is_check(view: View) -> bool:
    return bool(view.record.check)


class _Chart(NamedTuple):
    """A kind of chart, and what a run must have for it to be drawn."""

    draw: Callable[[View], Figure]
    needs: str  # in words, for the user who asks for a chart that cannot be drawn
    column: str  # which the run's tables must have
    condition: Callable[[View], bool] = _has_outcomes

    def can_draw(self, view: View) -> bool:
        return view.run.has_column(self.column) and self.condition(view)


_NEEDS_LABELS = "labels or a target, and no --treatment"
CHARTS = {
    "gains": _Chart(rankings.gains, _NEEDS_LABELS, column="cum_gain"),
    "lift": _Chart(rankings.lift, _NEEDS_LABELS, column="cum_lift"),
    "bins": _Chart(bars.bins, _NEEDS_LABELS, column="rate"),
    "ks": _Chart(rankings.ks, "labels, and no --treatment", column="ks"),
    "segments": _Chart(segments.segments, "labels and --by", column="rows", condition=_has_outcomes_and_segments),
    "profit": _Chart(rankings.profit, "--cost or --value", column="cum_profit"),
    "amount": _Chart(rankings.amount, "--amount", column="cum_amount"),
    "drift": _Chart(bars.drift, "--cutoffs-from", column="baseline_share", condition=_always),
    "calibration": _Chart(predictions.calibration, "--calibration", column="expected"),
    "double_lift": _Chart(predictions.double_lift, "--double-lift", column="rows", condition=_has_double_lift),
    "incremental": _Chart(rankings.incremental, "--treatment", column="cum_incremental"),
    "uplift": _Chart(bars.uplift, "--treatment", column="uplift"),
    "checks": _Chart(checks.checks, "a check", column="rows", condition=_is_check),
}


def _withheld(view: View) -> set[str]:
    """Name the charts that would be blank, because the run declines to state what they show."""
    gains = view.run.gains
    names = set()
    if view.run.has_column("expected") and gains["expected"].is_null().all():
        names.add("calibration")
    if view.run.has_column("cum_uplift") and gains["cum_uplift"].is_null().all():
        names.update(["profit", "incremental", "uplift"])
        if view.options.rank != "overall":
            names.add("segments")
    return names


def figures(view: View) -> dict[str, Figure]:
    """Draw every chart that the run has the data for, and return them by name."""
    withheld = _withheld(view)
    return {name: chart.draw(view) for name, chart in CHARTS.items() if chart.can_draw(view) and name not in withheld}


def figure(view: View, name: str) -> Figure:
    """Draw one of `CHARTS`, or raise an error that says what the run lacks for it."""
    chart = CHARTS[name]
    if not chart.can_draw(view):
        raise FastliftError(f"The {name} chart needs {chart.needs}, which this run did not have")
    return chart.draw(view)
