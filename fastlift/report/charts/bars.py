"""Charts with a mark per bin."""

from collections.abc import Mapping

from fastlift.arrays import evenly
from fastlift.findings.evidence import Row
from fastlift.ranking.tally import POOLED
from fastlift.report.charts.choosing import Cast
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import AXIS, DASHED, GREY, INK, PALE, PALETTE, TIP, chart, colour, layer, number
from fastlift.report.document import Figure, Spec
from fastlift.report.numbers import span
from fastlift.report.view import MOST_SEGMENT_BINS, View
from fastlift.report.words import capitalised
from fastlift.text import decimal, percent, printable, quantity, quoted

_MOST_LABELLED = 12
BIN_AXIS = {
    "field": "bin",
    "type": "ordinal",
    "title": "Bin (1 is the top of the ranking)",
    "axis": AXIS | {"labelAngle": 0, "ticks": False, "labelPadding": 6, "labelOverlap": True, "labelSeparation": 4},
}
_RULE = {"type": "rule", "color": GREY, "strokeDash": DASHED, "aria": False}


def bins(view: View) -> Figure:
    return _per_bin(
        view,
        "bins",
        "rate",
        "base_rate",
        f"Rate of {view.words.positives}",
        "A good ranking steps down from left to right.",
    )


def uplift(view: View) -> Figure:
    return _per_bin(
        view,
        "uplift",
        "uplift",
        "uplift",
        "Uplift",
        "Treating pays where the bars are high, and harms where they are below 0.",
    )


def _per_bin(view: View, name: str, column: str, overall: str, title: str, reading: str) -> Figure:
    cast, words, rows = Cast(view), view.words, []
    for group in cast.groups:
        for series in cast.series:
            for row in cast.bins(series, group):
                low, high, lift = row.get(f"{column}_low"), row.get(f"{column}_high"), row.get("bin_lift")
                tip = {"Bin": str(row["bin"]), **_whose(cast, series), capitalised(words.rows): quantity(row["rows"])}
                tip |= {title: words.rate(row[column]) + f" ({span(low, high, words.rate)})" * (low is not None)}
                tip |= {} if lift is None else {"Lift": decimal(lift)}
                own = {
                    "series": cast.labels[series],
                    "pick": group,
                    "bin": row["bin"],
                    "value": row[column],
                    "tip": tip,
                }
                rows.append(
                    own
                    | ({"low": low, "high": high} if name == "uplift" else {"label": f"{lift:.1f}x" if lift else ""})
                )
    y, place = number("value", f"{title} in the bin", words.rate_format), _side_by_side(cast.colours)
    usual = [{"pick": group, "value": view.summary(group=group)[overall]} for group in cast.groups]
    layers = [layer(None, {"type": "bar", "tooltip": TIP, "aria": False}, **place, y=y, color=colour(cast.colours))]
    legend = ""
    if view.outcome.has_one_base_rate:
        layers.append(layer(usual, _RULE, y=y))
        legend = "Dashed: all bins together."
    if name == "uplift":
        layers.append(
            layer(
                None,
                {"type": "rule", "color": INK, "aria": False},
                **place,
                y=y | {"field": "low"},
                y2={"field": "high"},
            )
        )
        legend += " Lines: 95% intervals."
    elif view.run.bins * len(cast.series) <= _MOST_LABELLED:
        layers.append(
            layer(
                None,
                {"type": "text", "dy": -7, "fontSize": 10, "color": INK, "aria": False},
                **place,
                y=y,
                text={"field": "label"},
            )
        )
        legend += " Labels: lift."
    remarks = [legend.strip(), cast.thinned_remark, cast.remark]
    spec = cast.with_control(chart(f"{title} by bin", remarks, rows, layers))
    return Figure(name, f"{title} by bin", " ".join(filter(None, ["Each bin on its own.", reading, *remarks])), spec)


def drift(view: View) -> Figure:
    cast, rows = Cast(view), []
    series = next(iter(view.failures.filter(test="psi")["series"]), view.lead) if view.record.check else view.lead
    for group in cast.groups:
        depths = [0, *view.run.array("gains", "depth", series)[group].tolist()]
        for row in cast.bins(series, group):
            now = row.get("scored_share", depths[row["bin"]] - depths[row["bin"] - 1])
            cutoff = "none" if row["cutoff"] is None else view.record.series[series].show(row["cutoff"])
            tip = {
                "Bin": str(row["bin"]),
                "Cut-off": cutoff,
                "Baseline": percent(row["baseline_share"]),
                "Now": percent(now),
            }
            rows += [
                {"series": name, "pick": group, "bin": row["bin"], "value": share, "tip": tip}
                for name, share in (("Baseline", row["baseline_share"]), ("Now", now))
            ]
    colours = {"Baseline": PALE, "Now": PALETTE[0]}
    y = number("value", f"Share of {view.words.size}", "share")
    place = _side_by_side(colours) | {"x": BIN_AXIS | {"title": "The baseline's score band (1 is the top)"}}
    titles = [
        {"pick": own, "text": f"{labels([view.name(own)])[0]}: PSI {decimal(view.summary(series, own)['psi'], 3)}"}
        for own in cast.groups
    ]
    corner = {"type": "text", "x": 0, "y": -8, "align": "left", "fontWeight": "bold", "fontSize": 12, "color": INK}
    layers = [
        layer(None, {"type": "bar", "tooltip": TIP, "aria": False}, **place, y=y, color=colour(colours)),
        layer(titles, corner, text={"field": "text"}),
    ]
    title = "Score drift" + f" of {quoted(view.series_name(series))}" * (len(view.series) > 1)
    caption = (
        "Without drift, each band of scores holds the same share as in the baseline. PSI sums the shifts; "
        "above 0.25 is large."
    )
    return Figure("drift", title, caption, cast.with_control(chart(title, [cast.thinned_remark], rows, layers)))


def calibration(view: View) -> Figure:
    cast, words, rows, ends = Cast(view), view.words, list[Row](), list[Row]()
    for group in cast.groups:
        own = []
        for series in cast.series:
            for row in (row for row in cast.bins(series, group) if row["rate"] is not None):
                predicted = row["expected"] / row.get("exposure", row["rows"])
                observed = (
                    f"{words.fine_rate(row['rate'])} ({span(row['rate_low'], row['rate_high'], words.fine_rate)})"
                )
                tip = {
                    "Bin": str(row["bin"]),
                    **_whose(cast, series),
                    "Predicted": words.fine_rate(predicted),
                    "Observed": observed,
                }
                values = {
                    "predicted": predicted,
                    "value": row["rate"],
                    "low": row["rate_low"],
                    "high": row["rate_high"],
                }
                own.append({"series": cast.labels[series], "pick": group, "tip": tip, **values})
        reach = [0, *(row[name] for row in own for name in ("predicted", "value"))]
        rows, ends = (
            rows + own,
            ends + [{"pick": group, "predicted": end, "value": end} for end in (min(reach), max(reach))],
        )
    x, y = number("predicted", "Predicted", words.rate_format), number("value", "Observed", words.rate_format)
    color = colour(cast.colours)
    layers = [
        layer(ends, _RULE | {"type": "line", "strokeWidth": 1.3}, x=x, y=y),
        layer(None, {"type": "rule", "aria": False}, x=x, y=y | {"field": "low"}, y2={"field": "high"}, color=color),
        layer(None, {"type": "circle", "size": 70, "opacity": 1, "tooltip": TIP, "aria": False}, x=x, y=y, color=color),
    ]
    reading = "A dot per bin, with its 95% interval. Above the dashed line, more happened than was predicted."
    spec = cast.with_control(chart("Observed against predicted", [reading, cast.thinned_remark], rows, layers))
    return Figure("calibration", "Observed against predicted", reading, spec)


def double_lift(view: View) -> Figure:
    """Each line is an index on its own mean, so that a difference in level does not hide the shape."""
    cast, table = Cast(view), view.run.numbered("double_lift")
    first, second = (printable(own.name) for own in view.record.series)
    columns = dict(
        zip(("rate", "predicted_first", "predicted_second"), labels(["Observed", first, second]), strict=True)
    )
    rows, count = [], table.height // view.run.groups
    for group in cast.groups:
        own = table.slice(group * count, count).drop_nulls("rate")
        means = {
            column: float(own[column].dot(own["exposure"]) or 0) / float(own["exposure"].sum() or 1)
            for column in columns
        }
        for row in own[evenly(own.height, 100 if group == POOLED else MOST_SEGMENT_BINS)].to_dicts():
            index = {name: row[column] / means[column] if means[column] else None for column, name in columns.items()}
            tip = {"Bin": str(row["bin"]), **{name: decimal(value) for name, value in index.items()}}
            rows += [
                {"series": name, "pick": group, "bin": row["bin"], "value": value, "tip": tip}
                for name, value in index.items()
            ]
    colours = dict(zip(columns.values(), [INK, *PALETTE], strict=False))
    place = {
        "x": BIN_AXIS | {"title": "Bin (1 has the highest ratio)"},
        "y": number("value", "Index on its own mean", "lift", scale={"zero": False}),
    }
    layers = [
        layer(None, {"type": "line"}, **place, color=colour(colours)),
        layer(
            None,
            {"type": "circle", "size": 60, "opacity": 1, "tooltip": TIP, "aria": False},
            **place,
            color=colour(colours),
        ),
    ]
    reading = f"Bins of {quoted(second)} divided by {quoted(first)}. The better prediction follows the observed line."
    return Figure(
        "double_lift", "Double lift", reading, cast.with_control(chart("Double lift", [reading], rows, layers))
    )


def _side_by_side(colours: Mapping[str, str]) -> Spec:
    return {"x": BIN_AXIS, "xOffset": {"field": "series", "type": "nominal", "sort": list(colours)}}


def _whose(cast: Cast, series: int) -> Row:
    return {"Model": cast.names[series]} if len(cast.series) > 1 else {}
