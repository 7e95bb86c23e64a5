"""Charts of something summed from the top, against depth."""

from collections.abc import Callable

import altair as alt

from fastlift.render import story
from fastlift.render.charts.plot import WHOLE_SHARE, Plot, Points
from fastlift.render.charts.series import Line, Lines
from fastlift.render.charts.style import INK, Detail, interval_details, layer, number
from fastlift.render.view import Row, View
from fastlift.text import decimal, percent, quoted

_DIAGONAL: Points = [(0, 0), (1, 1)]
_GAIN: Detail = ("cum_gain", "Gain", ".1%")
_LIFT: Detail = ("cum_lift", "Lift", ".2f")
_ABOVE, _BELOW = -13, 13


def gains(view: View) -> alt.LayerChart:
    top, guides = view.summary(), {"Random": _DIAGONAL}
    if not view.options.exposure:
        guides["Perfect model"] = [(0, 0), (top["base_rate"], 1), (1, 1)]
    y = number("cum_gain", "Share of positives captured", "%", scale=WHOLE_SHARE)
    plot = Plot(view, Lines(view, with_segments=True), y, guides)
    _fill(plot, [_GAIN, *interval_details("cum_gain", ".1%"), _LIFT])
    _mark_headline(plot, top["gain_at"], story.whole_percent, _BELOW)
    return plot.draw("Cumulative gains", story.finding(view))


def lift(view: View) -> alt.LayerChart:
    top, y = view.summary(), number("cum_lift", "Lift (times random)", ",.2~f")
    plot = Plot(view, Lines(view, with_segments=True), y, {"Random": [(0, 1), (1, 1)]})
    _fill(plot, [_LIFT, *interval_details("cum_lift", ".2f"), _GAIN])
    _mark_headline(plot, top["lift_at"], story.times, _ABOVE)
    headline = f"Lift is {decimal(top['lift_at'])} in the top {percent(top['at_depth'], trim=True)}"
    return plot.draw("Cumulative lift", f"{headline} (95% interval {story.span(top, 'lift_at')}).")


def amount(view: View) -> alt.LayerChart:
    y = number("cum_amount_gain", "Share of the amount captured", "%")
    plot = Plot(view, Lines(view, with_segments=True), y, {"Random": _DIAGONAL})
    _fill(plot, [("cum_amount_gain", "Share of amount", ".1%"), ("cum_amount", "Amount", ",.0f"), _GAIN])
    _mark_headline(plot, view.summary()["amount_gain_at"], story.whole_percent, _BELOW)
    return plot.draw("Amount captured", f"The positives' {quoted(view.options.amount)}, summed from the top.")


def profit(view: View) -> alt.LayerChart:
    lines, everybody = Lines(view, with_segments=False), view.bins(most=2)[-1]["cum_profit"]
    plot = Plot(view, lines, number("cum_profit", "Profit", ",~r"), {"Random": [(0, 0), (1, everybody)]})
    _fill(plot, [("cum_profit", "Profit", ",.2~f")])
    optima = []
    for line in lines.lines:
        summary = view.summary(line.model)
        optima.append((summary["best_profit_depth"], summary["best_profit"]))
        plot.rows.append(_identity(line) | {"depth": optima[-1][0], "cum_profit": optima[-1][1]})
    depth, best = max(optima, key=lambda optimum: optimum[1])
    share = percent(depth, trim=True)
    plot.ring(depth, best)
    plot.label(depth, best, f"Best: {story.money(best)} at {share}", drop=_ABOVE)
    return plot.draw("Profit", f"Selecting the top {share} earns most." if best else "No cut-off makes a profit.")


def ks(view: View) -> alt.LayerChart:
    lines = Lines(view, with_segments=False)
    plot = Plot(view, lines, number("share", "Share of the class selected", "%", scale=WHOLE_SHARE), {})
    plot.details = [("share", "Share selected", ".1%"), ("gap", "Gap", ".3f")]
    for line in lines.lines:
        for depth, *shares in _class_shares(view, line.model, lines.points // 2):
            for name, share in zip(("positives", "negatives"), shares, strict=True):
                point = {"name": f"{line.name}: {name}", "dashed": name == "negatives", "depth": depth}
                plot.rows.append(_identity(line) | point | {"share": share, "gap": shares[0] - shares[1]})
    top = view.summary()
    gap = {"depth": top["ks_depth"], "share": top["ks_gain"], "lower": top["ks_gain"] - top["ks"]}
    rule = {"type": "rule", "color": INK, "strokeWidth": 2}
    plot.annotations.append(layer([gap], rule, x=plot.x, y=plot.y, y2={"field": "lower"}))
    plot.label(top["ks_depth"], top["ks_gain"] - top["ks"] / 2, f"KS {decimal(top['ks'], 3)}", drop=0)
    return plot.draw("Separation (KS)", "Solid: positives. Dashed: negatives. KS is the widest gap.")


def _class_shares(view: View, model: int, most: int) -> list[tuple[float, float, float]]:
    """Depth, and the shares of positives and of negatives, at the bin edges and at the KS cut."""
    summary = view.summary(model)
    negatives = summary["rows"] - summary["positives"]
    points = [(0, 0, 0), (summary["ks_depth"], summary["ks_gain"], summary["ks_gain"] - summary["ks"])]
    for row in view.bins(model, most=most):
        points.append((row["depth"], row["cum_gain"], (row["cum_rows"] - row["cum_positives"]) / negatives))
    return sorted(points)


def _fill(plot: Plot, details: list[Detail]) -> None:
    """Give each line its points. All but lift start from the origin."""
    view, lines, names = plot.view, plot.lines, [name for name, _, _ in details]
    origin = {name: None if "lift" in name else 0 for name in ("depth", *names)}
    plot.details = details
    for line in lines.lines:
        flags = {
            "dashed": line.pick and len(view.models) > 1,
            "thin": line.group and not line.pick,
            "first": line is lines.lines[0],
        }
        own = _identity(line) | {name: True for name, is_set in flags.items() if is_set}
        points = [row for row in view.bins(line.model, line.group, lines.points) if row[names[0]] is not None]
        points = [origin, *points] if points and origin[names[0]] is not None else points
        plot.rows += [own | {name: point[name] for name in origin} for point in points]


def _mark_headline(plot: Plot, value: float | None, show: Callable[[float | None], str], drop: int) -> None:
    depth = plot.view.summary()["at_depth"]
    plot.ring(depth, value)
    plot.label(depth, value, f"Top {percent(depth, trim=True)}: {show(value)}", drop=drop)


def _identity(line: Line) -> Row:
    return {"series": line.series, "name": line.name} | ({"pick": line.pick} if line.pick else {})
