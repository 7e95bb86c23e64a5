"""A segment's headline figure as a dot, for the charts that compare segments by it."""

from fastlift.findings.finding import Estimate
from fastlift.measures.statistics import FEW_POSITIVES
from fastlift.report.charts import style
from fastlift.report.charts.contents import ChartContents
from fastlift.report.charts.style import PALE, Datum
from fastlift.report.document import Spec
from fastlift.report.numbers import SHOW, interval
from fastlift.report.sentences import say
from fastlift.report.view import View
from fastlift.report.words import FIGURES, capitalised
from fastlift.text import quantity

PALE_IF_THIN = {"condition": {"test": "datum.thin", "value": PALE}}  # is added to a colour channel


def heading(view: View) -> str:
    """Return what a title calls the headline figure, such as "Lift"."""
    return say(FIGURES[view.outcome.headline.name].heading)


def channel(view: View) -> Spec:
    """Make the x or y channel of the headline figure, whose title says where the ranking is cut."""
    cut = view.headline_cut()
    if "cutoff" in cut:
        title = f"{heading(view)} at {view.rule(view.lead, cut['cutoff'])}"
    else:
        title = f"{heading(view)} in {view.cut_name}"
    return style.number_channel("value", title, view.words.field(view.outcome.headline.column).format)


def dot(contents: ChartContents, series_index: int, group: int, *, is_thin: bool) -> Datum:
    """Make the datum of a segment's headline figure and its interval. A thin segment has too little to judge by."""
    view = contents.view
    column = view.outcome.headline.cumulative
    show = SHOW[view.words.field(column).format]
    cut = view.headline_cut(series_index, group)
    summary = view.summary(series_index, group)
    estimate = Estimate.of(cut, column)
    tooltip = {
        "Segment": view.name(group),
        **contents.model_in_tooltip(series_index),
        heading(view): f"{show(estimate.value)} ({interval(estimate, show)})",
        capitalised(view.words.rows): quantity(summary["rows"]),
    }

    drawn_high = cut[f"{column}_high"]
    best_possible = summary.get("best_lift_at")
    if best_possible and "cutoff" not in cut:  # the summary has it at `--at`, and not at a typed cut-off
        tooltip["Highest possible"] = show(best_possible)
        if drawn_high is not None:
            drawn_high = min(drawn_high, best_possible)
    return {"value": estimate.value, "low": estimate.low, "high": drawn_high, "thin": is_thin, "tip": tooltip}


def thin_remark(view: View, dots: list[Datum]) -> str:
    """Return the sentence that explains the pale dots. It is empty if there are none."""
    if not any(datum["thin"] for datum in dots):
        return ""
    return say(view.vocabulary.thin_legend, least=FEW_POSITIVES, positives=view.words.positives)
