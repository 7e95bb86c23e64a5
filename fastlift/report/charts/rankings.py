"""The curve charts: what each one draws."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fastlift.report.charts.contents import PERFECT_RANKING, RANDOM_PICK, Ranking
from fastlift.report.charts.curve_figure import curve_figure
from fastlift.report.charts.curves import BELOW_RING, ZERO_TO_ONE, CurveChart, CurvePoint, Guides, Marker
from fastlift.report.document import Field, Figure
from fastlift.report.numbers import depth, money, span, times, whole_percent
from fastlift.report.view import View
from fastlift.report.words import capitalised
from fastlift.tables.run import TableRow
from fastlift.text import decimal, quantity, quoted

_DIAGONAL: list[tuple[float, float]] = [(0, 0), (1, 1)]
_SAME_DEPTH = 1e-6
_LONGEST_NAME_IN_MARKER = 20


def gains(view: View) -> Figure:
    """Draw the share of all positives that lie above each depth."""

    def points(ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
        return _points_from_origin(_with_headline_cut(view, ranking, bins), "cum_gain")

    outcome = view.outcome
    has_perfect_ranking = outcome.has_negatives and outcome.has_one_base_rate and not view.options.exposure

    def guides(group: int) -> Guides:
        lines = {RANDOM_PICK: _DIAGONAL}
        base_rate = view.summary(group=group)["base_rate"]
        if has_perfect_ranking and base_rate:
            lines[PERFECT_RANKING] = [(0, 0), (base_rate, 1), (1, 1)]
        return lines

    # With negative targets, the gain can leave the range from 0 to 1.
    has_negative_targets = any(note.kind == "negative_target" for note in view.record.notes)
    positives = view.words.positives
    chart = CurveChart(
        name="gains",
        title="Cumulative gains",
        subtitle=f"The share of {positives} found, working down the ranking.",
        caption=(
            f"Work down the ranking, and the curve shows the gain: the share of all {positives} found so far. "
            "The further it rises above the dashed line of a random pick, the better."
        ),
        y=Field(f"Share of {positives} found", "share"),
        points=points,
        guides=guides,
        marker=partial(_headline_marker, view, column="cum_gain", show=whole_percent),
        marker_text_offset=BELOW_RING,
        y_scale=None if has_negative_targets else ZERO_TO_ONE,
    )
    return curve_figure(view, chart)


def lift(view: View) -> Figure:
    """Draw the lift of the rows above each depth."""

    def points(ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
        cuts = _with_headline_cut(view, ranking, bins)
        return [_lift_point(cut) for cut in cuts if cut["cum_lift"] is not None]

    subtitle = ""
    if len(view.series) == 1:
        cut = view.headline_cut()
        interval = span(cut["cum_lift_low"], cut["cum_lift_high"])
        subtitle = f"Lift is {decimal(cut['cum_lift'])} in the top {depth(cut['depth'])} (95% interval {interval})."
    chart = CurveChart(
        name="lift",
        title="Cumulative lift",
        subtitle=subtitle,
        caption=(
            f"How many times more {view.words.positives} are found than by a random pick of the same size. "
            "It always ends at 1. The band is the 95% interval, up to the most that any ranking could reach."
        ),
        y=Field("Lift (times random)", "lift"),
        points=points,
        guides=lambda group: {RANDOM_PICK: [(0, 1), (1, 1)]},
        marker=partial(_headline_marker, view, column="cum_lift", show=times),
    )
    return curve_figure(view, chart)


def _lift_point(cut: TableRow) -> CurvePoint:
    high = cut["cum_lift_high"]
    if cut.get("best_gain"):
        best_possible_lift = cut["best_gain"] / cut["depth"]
        if high is not None:
            high = min(best_possible_lift, high)
    return CurvePoint(depth=cut["depth"], value=cut["cum_lift"], low=cut["cum_lift_low"], high=high)


def amount(view: View) -> Figure:
    """Draw the share of the positives' whole `--amount` that lies above each depth."""

    def points(ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
        return _points_from_origin(_with_headline_cut(view, ranking, bins), "cum_amount_gain")

    amount_name = quoted(view.options.amount)
    chart = CurveChart(
        name="amount",
        title="Amount captured",
        subtitle=f"The {amount_name} of the {view.words.positives}, summed from the top.",
        caption=f"Like the gains, with each of the {view.words.positives} counted by its {amount_name}.",
        y=Field("Share of the amount found", "share"),
        points=points,
        guides=lambda group: {RANDOM_PICK: _DIAGONAL},
        marker=partial(_headline_marker, view, column="cum_amount_gain", show=whole_percent),
        marker_text_offset=BELOW_RING,
    )
    return curve_figure(view, chart)


def profit(view: View) -> Figure:
    """Draw the profit of acting on the rows above each depth, with a ring on its peak."""

    def points(ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
        curve = _points_from_origin(bins, "cum_profit")
        summary = view.summary(*ranking)
        if summary["best_profit"]:  # the peak may lie inside a bin
            curve.append(CurvePoint(depth=summary["best_profit_depth"], value=summary["best_profit"]))
        return sorted(curve, key=lambda point: point["depth"])

    def marker(group: int) -> Marker | None:
        summary = view.summary(group=group)
        text = f"Peak: {money(summary['best_profit'])} at {depth(summary['best_profit_depth'])}"
        return _marker_if_known(summary["best_profit_depth"], summary["best_profit"], text)

    explanation = "What acting on the top of the ranking earns, after its cost."
    chart = CurveChart(
        name="profit",
        title="Profit",
        subtitle=explanation,
        caption=explanation,
        y=Field("Profit", "money"),
        points=points,
        guides=partial(_random_pick_to_total, view, column="cum_profit"),
        marker=marker,
        compares_segments=False,
    )
    return curve_figure(view, chart)


def ks(view: View) -> Figure:
    """Draw the shares of the positives and of the others above each depth, with a ring at the widest gap."""

    def marker(group: int) -> Marker | None:
        summary = view.summary(group=group)
        return _marker_if_known(summary["ks_depth"], summary["ks_gain"], f"KS {decimal(summary['ks'], 3)}")

    explanation = f"Solid: {view.words.positives}. Dashed: the others. KS is the widest gap between them."
    chart = CurveChart(
        name="ks",
        title="Separation (KS)",
        subtitle=explanation,
        caption=f"{explanation} The wider it is, the better the score tells them apart.",
        y=Field("Share of the class selected", "share"),
        points=partial(_ks_points, view),
        guides=lambda group: {},
        marker=marker,
        marker_text_offset=2 * BELOW_RING,
        compares_segments=False,
        y_scale=ZERO_TO_ONE,
    )
    return curve_figure(view, chart)


class _SelectedShares(NamedTuple):
    """The share of each side that a cut selects."""

    depth: float
    positives: float
    negatives: float


def _ks_points(view: View, ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
    """Make the positives' line and then the others'. Both pass through the widest gap, which may lie inside a bin."""
    summary = view.summary(*ranking)
    if summary["ks"] is None:
        return []
    origin = _SelectedShares(depth=0, positives=0, negatives=0)
    widest_gap = _SelectedShares(summary["ks_depth"], summary["ks_gain"], summary["ks_gain"] - summary["ks"])
    cuts = [origin, widest_gap]
    all_negatives = summary["rows"] - summary["positives"]
    for row in bins:
        selected_negatives = row["cum_rows"] - row["cum_positives"]
        cuts.append(_SelectedShares(row["depth"], row["cum_gain"], selected_negatives / all_negatives))
    cuts.sort()

    of_positives = [CurvePoint(depth=cut.depth, value=cut.positives, of=f": {view.words.positives}") for cut in cuts]
    of_negatives = [CurvePoint(depth=cut.depth, value=cut.negatives, of=": others", dashed=1) for cut in cuts]
    return of_positives + of_negatives


def incremental(view: View) -> Figure:
    """Draw the extra outcome that treating the rows above each depth would cause."""

    def points(ranking: Ranking, bins: list[TableRow]) -> list[CurvePoint]:
        origin = CurvePoint(depth=0, value=0, low=0, high=0)
        return [origin, *(_incremental_point(row) for row in bins if row["cum_uplift"] is not None)]

    extra = f"extra {view.words.positives}"
    chart = CurveChart(
        name="incremental",
        title="Incremental gains",
        subtitle=f"The {extra} from treating the top of the ranking.",
        caption=(
            f"The {extra} that treating everyone down to each depth would cause. "
            "Above the dashed line, the ranking beats a random order. The band is the 95% interval."
        ),
        y=Field(capitalised(extra), "count"),
        points=points,
        guides=partial(_random_pick_to_total, view, column="cum_incremental"),
        marker=partial(_headline_marker, view, column="cum_incremental", show=quantity),
        marker_text_offset=BELOW_RING,
        compares_segments=False,
    )
    return curve_figure(view, chart)


def _incremental_point(row: TableRow) -> CurvePoint:
    return CurvePoint(
        depth=row["depth"],
        value=row["cum_incremental"],
        low=None if row["cum_uplift_low"] is None else row["cum_uplift_low"] * row["cum_rows"],
        high=None if row["cum_uplift_high"] is None else row["cum_uplift_high"] * row["cum_rows"],
    )


def _points_from_origin(cuts: list[TableRow], column: str) -> list[CurvePoint]:
    """Make the curve of a column that starts at 0, with a band if it has an interval. An empty column has no curve."""
    has_band = f"{column}_low" in cuts[0]
    points = []
    for cut in cuts:
        point = CurvePoint(depth=cut["depth"], value=cut[column])
        if has_band:
            point["low"] = cut[f"{column}_low"]
            point["high"] = cut[f"{column}_high"]
        if cut["depth"] is not None and cut[column] is not None:
            points.append(point)
    if not points:
        return []
    if has_band:
        return [CurvePoint(depth=0, value=0, low=0, high=0), *points]
    return [CurvePoint(depth=0, value=0), *points]


def _with_headline_cut(view: View, ranking: Ranking, bins: list[TableRow]) -> list[TableRow]:
    """Add the headline cut to the bins' edges. It may lie inside a bin, where a straight line would miss its ring."""
    cut = view.headline_cut(*ranking)
    if cut["cum_lift"] is None:
        return bins
    is_inside_a_bin = all(abs(row["depth"] - cut["depth"]) > _SAME_DEPTH for row in bins)
    if not is_inside_a_bin:
        return bins
    return sorted([*bins, cut], key=lambda row: row["depth"])


def _headline_marker(view: View, group: int, *, column: str, show: Callable[[float | None], str]) -> Marker | None:
    cut = view.headline_cut(group=group)
    cut_name = f"Top {depth(cut['depth'])}"
    if len(view.series) > 1:
        cut_name += f" by {view.series_name(view.lead)[:_LONGEST_NAME_IN_MARKER]}"
    return _marker_if_known(cut["depth"], cut[column], f"{cut_name}: {show(cut[column])}")


def _marker_if_known(at_depth: float | None, height: float | None, text: str) -> Marker | None:
    if at_depth is None or height is None:
        return None
    return Marker(at_depth, height, text)


def _random_pick_to_total(view: View, group: int, *, column: str) -> Guides:
    """Make the guide of a random pick, which rises evenly to the column's figure for the whole group."""
    last_bin = view.bins(group=group, most=2)[-1]  # reads only the first bin and the last
    total = last_bin[column] or 0
    return {RANDOM_PICK: [(0, 0), (1, total)]}
