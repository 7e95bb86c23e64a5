"""Charts with a bar per bin."""

from typing import Any

import altair as alt

from fastlift.render.charts.style import (
    DASHED,
    GREY,
    INK,
    PALE,
    PALETTE,
    chart,
    colour,
    labels,
    layer,
    number,
    shown_models,
    tooltip,
)
from fastlift.render.view import View, evenly
from fastlift.text import decimal, percent

_MOST_BARS = 200


def bins(view: View) -> alt.LayerChart:
    models, remark = shown_models(view, ["Mean score"])
    most, rows = _MOST_BARS // len(models), []
    for model, name in enumerate(models):
        own = view.bins(model, most=most)
        scores = [row[end] for row in own for end in ("score_min", "score_max") if row[end] is not None]
        is_probability = (
            min(scores) >= 0 and max(scores) <= 1 and not (view.record.models[model].low or view.options.exposure)
        )
        for row in own:
            values = {column: row[column] for column in ("bin", "rows", "positives", "rate", "bin_lift")}
            mean = {"score_mean": row["score_mean"]} if is_probability else {}
            rows.append(
                {
                    "series": name,
                    **values,
                    **mean,
                    "label": "" if row["bin_lift"] is None else f"{row['bin_lift']:.1f}x",
                    "top": max(row["rate"] or 0, mean.get("score_mean") or 0),
                }
            )
    has_means, base_rate = any("score_mean" in row for row in rows), view.summary()["base_rate"]
    place = {"x": bin_axis(view, most), "xOffset": {"field": "series", "type": "nominal", "sort": models}}
    rate = number("rate", "Rate of positives in the bin", "%")
    details = [
        ("series", "Model", None),
        ("bin", "Bin", "d"),
        ("rows", "Rows", ",.1~f"),
        ("positives", "Positives", ",.1~f"),
    ]
    details += [
        ("rate", "Rate", ".2%"),
        ("bin_lift", "Lift", ".2f"),
        *([("score_mean", "Mean score", ".2%")] * has_means),
    ]
    color = colour(models, PALETTE[: len(models)]) | ({"legend": None} if len(models) == 1 else {})
    layers = [
        layer(None, {"type": "bar"}, **place, y=rate, color=color, tooltip=tooltip(*details)),
        layer([{"rate": base_rate}], {"type": "rule", "color": GREY, "strokeDash": DASHED}, y=rate),
    ]
    if has_means:
        mark = {
            "type": "point",
            "shape": "diamond",
            "fill": "white",
            "stroke": INK,
            "opacity": 1,
            "size": 40 if len(rows) <= 40 else 8,
            "strokeWidth": 1.2,
        }
        layers.append(layer(None, mark, **place, y=rate | {"field": "score_mean"}, tooltip=tooltip(*details)))
    if len(rows) <= 12:
        text = {"type": "text", "dy": -11, "fontSize": 10, "color": INK, "stroke": None}
        layers.append(layer(None, text, **place, y=rate | {"field": "top"}, text={"field": "label"}))
    legend = (
        f"Dashed: the base rate, {percent(base_rate)}."
        + " Diamonds: mean score." * has_means
        + " Labels: lift." * (len(rows) <= 12)
    )
    return chart("Rate by bin", [legend, thinned_remark(view, most), remark], rows, layers)


def drift(view: View) -> alt.LayerChart:
    """The first model's."""
    most, rows = _MOST_BARS // 2, []
    depths = view.bin_column("depth")[0]
    for row in view.bins(most=most):
        share = row["depth"] - (depths[row["bin"] - 2] if row["bin"] > 1 else 0)
        cutoff = "none" if row["cutoff"] is None else view.record.models[0].show(row["cutoff"])
        for series, value in (("Baseline", row["baseline_share"]), ("Now", share)):
            rows.append({"series": series, "bin": row["bin"], "share": value, "cutoff": cutoff, "psi": row["psi"]})
    details = tooltip(
        ("series", "Run", None),
        ("bin", "Band", "d"),
        ("cutoff", "Cut-off", None),
        ("share", "Share", ".1%"),
        ("psi", "PSI", ".4f"),
    )
    bars = layer(
        None,
        {"type": "bar"},
        x=bin_axis(view, most) | {"title": "The baseline's score band (1 is best)"},
        xOffset={"field": "series", "type": "nominal"},
        y=number("share", f"Share of {view.unit}", "%"),
        color=colour(["Baseline", "Now"], [PALE, PALETTE[0]]),
        tooltip=details,
    )
    subtitle = f"PSI of {labels(view.models[:1])[0]} is {decimal(view.summary()['psi'], 3)}."
    return chart("Score drift", [subtitle, thinned_remark(view, most)], rows, [bars])


def bin_axis(view: View, most: int) -> dict[str, Any]:
    shown = [place + 1 for place in evenly(view.bin_count, most)]
    axis = {
        "labelAngle": 0,
        "ticks": False,
        "labelPadding": 6,
        "values": [shown[place] for place in evenly(len(shown), 12)],
    }
    return {"field": "bin", "type": "ordinal", "title": "Bin (1 is best)", "axis": axis}


def thinned_remark(view: View, most: int) -> str:
    return f"Showing {most} of {view.bin_count:,} bins, evenly spaced." if view.bin_count > most else ""
