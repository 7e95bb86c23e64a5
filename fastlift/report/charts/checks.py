"""The chart of a check: each group's figure in the baseline and now, for the test that matters most."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from fastlift.findings.check import causes_first
from fastlift.measures.measure import Format
from fastlift.ranking.tally import POOLED
from fastlift.report.charts import style
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import ALARM, GREY, PALE, PALETTE, Datum, layer
from fastlift.report.document import Figure
from fastlift.report.numbers import SHOW
from fastlift.report.sentences import say, template
from fastlift.report.story.check import format_of_test
from fastlift.report.view import View
from fastlift.tables.run import TableRow

_MOST_SEGMENTS = 30
_HEIGHT_PER_GROUP = 26
_LEAST_HEIGHT = 60

# The tests that can be drawn, and the figure that each is of.
_TESTED_FIGURES = {
    "lift": template("Lift"),
    "min_lift": template("Lift"),
    "ks": template("KS"),
    "gini": template("Gini"),
    "base_rate": template("Base rate"),
    "psi": template("PSI"),
}
_PREFERRED_TESTS = ("lift", "ks", "gini", "psi")  # if the leading failure cannot be drawn

_COLOURS = {"Baseline": PALE, "Now": PALETTE[0], "Now, failed": ALARM, "Now, not judged": GREY}
_LABEL_OF_JUDGED = {"passed": "Now", "failed": "Now, failed"}


class _DrawnTest(NamedTuple):
    """The test that the chart shows, and the series that it is of."""

    name: str
    series_index: int


def checks(view: View) -> Figure:
    """Draw two joined dots for the pooled rows and for each segment: the baseline's figure, and the figure now."""
    all_tests = view.run.numbered("checks").drop_nulls(["group", "baseline", "current"])
    test = _test_to_draw(view, all_tests)
    segments = view.featured(_MOST_SEGMENTS)
    is_drawn_group = pl.col("group").is_in([POOLED, *segments])
    rows = all_tests.filter(is_drawn_group, test=test.name, series=test.series_index).to_dicts()

    group_labels = labels([view.name(row["group"]) for row in rows])
    number_format = format_of_test(view, test.name)
    dots = []
    for row, group_label in zip(rows, group_labels, strict=True):
        dots += _pair_of_dots(view, row, group_label, number_format)

    figure_name = say(_TESTED_FIGURES[test.name])
    y = style.segment_channel(group_labels)
    x = style.number_channel("value", figure_name, number_format)
    layers = [
        layer({"type": "line", "color": PALE, "aria": False}, y=y, x=x, detail=style.nominal_channel("segment")),
        layer(style.DOT | {"size": 110}, y=y, x=x, color=style.colour_channel(_colours_in_use(dots))),
    ]
    title = f"{figure_name}: baseline and now"
    remark = view.shown_remark(len(segments))
    caption = style.paragraph(["A test fails only if the change is past its limit and beyond noise.", remark])
    height = max(_HEIGHT_PER_GROUP * len(rows), _LEAST_HEIGHT)
    spec = style.layered_chart(title, [remark], dots, layers, width=style.NARROW_WIDTH, height=height)
    return Figure("checks", title, caption, spec)


def _test_to_draw(view: View, all_tests: pl.DataFrame) -> _DrawnTest:
    """Choose the test of the leading failure if it can be drawn, or else the first preferred one that was judged."""
    judged = set(all_tests.filter(pl.col("outcome").is_in(["passed", "failed"]))["test"])
    if view.failures.is_empty():
        return _DrawnTest(_first_drawable(_PREFERRED_TESTS, judged), view.lead)
    failure = causes_first(view.failures).row(0, named=True)
    name = _first_drawable([failure["test"], *_PREFERRED_TESTS], judged)
    series_index = failure["series"] if name == failure["test"] else view.lead
    return _DrawnTest(name, series_index)


def _first_drawable(tests: Iterable[str], judged: set[str]) -> str:
    for name in tests:
        if name in _TESTED_FIGURES and name in judged:
            return name
    return "psi"


def _pair_of_dots(view: View, row: TableRow, group_label: str, number_format: Format) -> list[Datum]:
    """Make the dots of a row of the checks table."""
    show = SHOW[number_format]
    tooltip = {
        "Segment": view.name(row["group"]),
        "Baseline": show(row["baseline"]),
        "Now": show(row["current"]),
        "Outcome": row["outcome"].replace("_", " "),
    }
    label_now = _LABEL_OF_JUDGED.get(row["outcome"], "Now, not judged")
    return [
        {"series": "Baseline", "segment": group_label, "value": row["baseline"], "tip": tooltip},
        {"series": label_now, "segment": group_label, "value": row["current"], "tip": tooltip},
    ]


def _colours_in_use(dots: list[Datum]) -> dict[str, str]:
    """Keep the legend to the entries that some dot has. A chart without dots keeps them all."""
    if not dots:
        return _COLOURS
    in_use = {dot["series"] for dot in dots}
    return {label: colour for label, colour in _COLOURS.items() if label in in_use}
