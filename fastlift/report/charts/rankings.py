"""The curve charts: what each one draws."""

from collections.abc import Callable

from fastlift.findings.evidence import Row
from fastlift.report.charts.choosing import PERFECT, RANDOM
from fastlift.report.charts.curves import WHOLE_SHARE, CurveChart, Marker, Plotter, Points
from fastlift.report.document import Field, Figure
from fastlift.report.numbers import depth, money, span, times, whole_percent
from fastlift.report.view import View
from fastlift.report.words import capitalised
from fastlift.text import decimal, quantity, quoted

_BELOW = 14
_DIAGONAL: Points = [(0, 0), (1, 1)]
_ORIGIN: Row = {"depth": 0, "value": 0}


def gains(view: View) -> Figure:
    def guides(group: int) -> dict[str, Points]:
        rate = view.summary(group=group)["base_rate"]
        outcome = view.outcome
        has_perfect = rate and outcome.has_negatives and outcome.has_one_base_rate and not view.options.exposure
        return {RANDOM: _DIAGONAL, **({PERFECT: [(0, 0), (rate, 1), (1, 1)]} if has_perfect else {})}

    positives = view.words.positives
    return CurveChart(
        "gains",
        "Cumulative gains",
        f"The share of {positives} found, working down the ranking.",
        f"Work down the ranking, and the curve shows the gain: the share of all {positives} found so far. "
        "The further it "
        "rises above the dashed line of a random pick, the better.",
        Field(f"Share of {positives} found", "share"),
        _through_headline(view, _points("cum_gain")),
        guides,
        _at_headline(view, "cum_gain", whole_percent),
        _BELOW,
        scale=None if any(note.kind == "negative_target" for note in view.record.notes) else WHOLE_SHARE,
    ).draw(view)


def lift(view: View) -> Figure:
    def points(bins: list[Row], series: int, group: int) -> list[Row]:
        found = []
        for row in (row for row in bins if row["cum_lift"] is not None):
            highest = row["best_gain"] / row["depth"] if row.get("best_gain") else row["cum_lift_high"]
            high = None if highest is None else min(highest, row["cum_lift_high"])
            found.append({"depth": row["depth"], "value": row["cum_lift"], "low": row["cum_lift_low"], "high": high})
        return found

    at = view.headline_cut()
    return CurveChart(
        "lift",
        "Cumulative lift",
        (
            f"Lift is {decimal(at['cum_lift'])} in the top {depth(at['depth'])} (95% interval "
            f"{span(at['cum_lift_low'], at['cum_lift_high'])})."
        )
        * (len(view.series) == 1),
        f"How many times more {view.words.positives} are found than by a random pick of the same size. "
        "It always ends at 1. "
        "The band is the 95% interval, up to the most that any ranking could reach.",
        Field("Lift (times random)", "lift"),
        _through_headline(view, points),
        lambda _: {RANDOM: [(0, 1), (1, 1)]},
        _at_headline(view, "cum_lift", times),
    ).draw(view)


def amount(view: View) -> Figure:
    name = quoted(view.options.amount)
    return CurveChart(
        "amount",
        "Amount captured",
        f"The {name} of the {view.words.positives}, summed from the top.",
        f"Like the gains, with each of the {view.words.positives} counted by its {name}.",
        Field("Share of the amount found", "share"),
        _through_headline(view, _points("cum_amount_gain")),
        lambda _: {RANDOM: _DIAGONAL},
        _at_headline(view, "cum_amount_gain", whole_percent),
        _BELOW,
    ).draw(view)


def profit(view: View) -> Figure:
    def points(bins: list[Row], series: int, group: int) -> list[Row]:
        row = view.summary(series, group)
        peak = [{"depth": row["best_profit_depth"], "value": row["best_profit"]}] * bool(row["best_profit"])
        return sorted([*_points("cum_profit")(bins, series, group), *peak], key=lambda point: point["depth"])

    def marker(group: int) -> Marker:
        row = view.summary(group=group)
        return (
            row["best_profit_depth"],
            row["best_profit"],
            f"Peak: {money(row['best_profit'])} at {depth(row['best_profit_depth'])}",
        )

    caption = "What acting on the top of the ranking earns, after its cost."
    return CurveChart(
        "profit",
        "Profit",
        caption,
        caption,
        Field("Profit", "money"),
        points,
        _to_everyone(view, "cum_profit"),
        marker,
        compares_segments=False,
    ).draw(view)


def ks(view: View) -> Figure:
    def points(bins: list[Row], series: int, group: int) -> list[Row]:
        row = view.summary(series, group)
        if row["ks"] is None:
            return []
        shares = [(0, 0, 0), (row["ks_depth"], row["ks_gain"], row["ks_gain"] - row["ks"])]
        shares += [
            (own["depth"], own["cum_gain"], (own["cum_rows"] - own["cum_positives"]) / (row["rows"] - row["positives"]))
            for own in bins
        ]
        sides = ({"of": f": {view.words.positives}"}, {"of": ": others", "dashed": 1})
        return [{"depth": own[0], "value": own[1 + side], **sides[side]} for side in (0, 1) for own in sorted(shares)]

    def marker(group: int) -> Marker:
        row = view.summary(group=group)
        return row["ks_depth"], row["ks_gain"], f"KS {decimal(row['ks'], 3)}"

    legend = f"Solid: {view.words.positives}. Dashed: the others. KS is the widest gap between them."
    return CurveChart(
        "ks",
        "Separation (KS)",
        legend,
        f"{legend} The wider it is, the better the score tells them apart.",
        Field("Share of the class selected", "share"),
        points,
        lambda _: {},
        marker,
        2 * _BELOW,
        compares_segments=False,
        scale=WHOLE_SHARE,
    ).draw(view)


def incremental(view: View) -> Figure:
    def points(bins: list[Row], series: int, group: int) -> list[Row]:
        known = [row for row in bins if row["cum_uplift"] is not None]
        ends = [{end: row[f"cum_uplift_{end}"] * row["cum_rows"] for end in ("low", "high")} for row in known]
        found = [
            {"depth": row["depth"], "value": row["cum_incremental"], **own}
            for row, own in zip(known, ends, strict=True)
        ]
        return [_ORIGIN | {"low": 0, "high": 0}, *found]

    extra = f"extra {view.words.positives}"
    return CurveChart(
        "incremental",
        "Incremental gains",
        f"The {extra} from treating the top of the ranking.",
        f"The {extra} that treating everyone down to each depth would cause. Above the dashed line, "
        "the ranking beats a "
        "random order. The band is the 95% interval.",
        Field(capitalised(extra), "count"),
        points,
        _to_everyone(view, "cum_incremental"),
        _at_headline(view, "cum_incremental", quantity),
        _BELOW,
        compares_segments=False,
    ).draw(view)


def _points(column: str) -> Plotter:
    def points(bins: list[Row], series: int, group: int) -> list[Row]:
        ends = [end for end in ("low", "high") if f"{column}_{end}" in bins[0]]
        found = [
            {"depth": row["depth"], "value": row[column], **{end: row[f"{column}_{end}"] for end in ends}}
            for row in bins
        ]
        found = [point for point in found if None not in (point["depth"], point["value"])]
        return [_ORIGIN | dict.fromkeys(ends, 0), *found] if found else []

    return points


def _through_headline(view: View, points: Plotter) -> Plotter:
    """The ringed cut may lie inside a bin, where a straight line would pass beside it."""

    def with_it(bins: list[Row], series: int, group: int) -> list[Row]:
        at = view.headline_cut(series, group)
        if at["cum_lift"] is not None and all(abs(row["depth"] - at["depth"]) > 1e-6 for row in bins):
            bins = sorted([*bins, at], key=lambda row: row["depth"])
        return points(bins, series, group)

    return with_it


def _at_headline(view: View, column: str, show: Callable[[float | None], str]) -> Callable[[int], Marker]:
    whose = f" by {view.series_name(view.lead)[:20]}" * (len(view.series) > 1)

    def marker(group: int) -> Marker:
        at = view.headline_cut(group=group)
        return at["depth"], at[column], f"Top {depth(at['depth'])}{whose}: {show(at[column])}"

    return marker


def _to_everyone(view: View, column: str) -> Callable[[int], dict[str, Points]]:
    return lambda group: {RANDOM: [(0, 0), (1, view.bins(group=group, most=2)[-1][column] or 0)]}
