"""Altair charts, drawn from the saved tables alone."""

from collections.abc import Callable
from typing import Any

import altair as alt

from fastlift.errors import FastliftError
from fastlift.render.charts import bars, curves, segments
from fastlift.render.view import View
from fastlift.results.result import Result

# How each chart is drawn, whether a result has its data, and what gives that data.
_CHARTS: dict[str, tuple[Callable[[View], alt.LayerChart], Callable[[View], object], str]] = {
    "gains": (curves.gains, lambda view: view.has_labels, "labels"),
    "lift": (curves.lift, lambda view: view.has_labels, "labels"),
    "bins": (bars.bins, lambda view: view.has_labels, "labels"),
    "ks": (curves.ks, lambda view: view.has_labels, "labels"),
    "segments": (segments.segments, lambda view: view.has_labels and view.segment_count, "labels and --by"),
    "profit": (curves.profit, lambda view: view.options.wants_profit, "--cost or --value"),
    "amount": (curves.amount, lambda view: view.options.amount, "--amount"),
    "drift": (bars.drift, lambda view: view.options.cutoffs_from, "--cutoffs-from"),
}


def build_chart(result: Result, name: str) -> alt.LayerChart:
    view = View(result)
    draw, has_data, needed = _CHARTS[name]
    if not has_data(view):
        raise FastliftError(f"The {name} chart needs {needed}, which this run did not have")
    # Validating each part as it is made takes longer than a small run. The tests validate the whole.
    with alt.utils.schemapi.debug_mode(False):
        return draw(view)


def all_specs(view: View) -> dict[str, dict[str, Any]]:
    with alt.utils.schemapi.debug_mode(False):
        return {
            name: draw(view).to_dict(validate=False) for name, (draw, has_data, _) in _CHARTS.items() if has_data(view)
        }
