"""A panel for each figure, over the days."""

import json

import polars as pl

from fastlift.ranking.tally import POOLED
from fastlift.report.charts import time
from fastlift.report.charts.choosing import with_control
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import (
    ALARM,
    AXIS_FORMATS,
    DASHED,
    PALETTE,
    SCHEMA,
    WIDTH,
    colour,
    heading,
    layer,
    number,
)
from fastlift.report.document import Field, Figure, Lines, Spec
from fastlift.report.sentences import say
from fastlift.report.trend_view import TrendView
from fastlift.report.view import MOST_SERIES

_PANEL_HEIGHT = 130


def trend_figure(view: TrendView) -> Figure:
    series = view.series[:MOST_SERIES]
    colours = dict(zip(labels(series), PALETTE, strict=False))
    is_gap = (pl.col("as_of").diff().dt.total_days() > 1.5 * time.usual_step(view.dates)).fill_null(False)
    rows = view.rows.filter(pl.col("group").is_in(list(view.choices)), pl.col("series").is_in(series)).select(
        pl.col("group").alias("pick"),
        pl.col("series").replace(series, list(colours)),
        pl.col("^(" + "|".join(view.figures) + ")(_low|_high|_usual)?$").round_sig_figs(5).fill_nan(None),
        date=pl.col("as_of").cast(pl.String),
        stretch=is_gap.cum_sum().over("group", "series"),
        outcome="outcome",
    )
    values = [{name: value for name, value in row.items() if value is not None} for row in rows.iter_rows(named=True)]
    legend = [
        say("Bands: 95% intervals. Dashed: the baseline, or for PSI the limit."),
        say("Red: a day on which any test failed. A gap is a day without a result."),
    ]
    spec: Spec = {
        "$schema": SCHEMA,
        "title": heading("Trend", legend),
        "data": {"values": values},
        "vconcat": [_panel(view, column, colours, rows.columns) for column in view.figures],
    }
    if view.segment_names:
        spec = with_control(spec, view.choices, POOLED, "datum.pick == segment")
    first = view.figures[0]
    points = {name: view.pooled.filter(series=name).select("as_of", first).drop_nulls().rows() for name in series}
    lines = Lines(Field("Day", "text"), view.words.field(first), dict(points))
    return Figure("trend", "Trend", " ".join(legend), spec, lines)


def _panel(view: TrendView, column: str, colours: dict[str, str], known: list[str]) -> Spec:
    field = view.words.field(column)
    form = "rate" if field.format == "score" else field.format
    y = number(column, field.header, form, scale={"zero": column in ("rows", "psi")})
    line = {
        "x": time.time_axis(view.dates),
        "color": colour(colours),
        "detail": {"field": "stretch", "type": "nominal"},
    }
    shown = {"share": ".2%", "count": ",.0f"}.get(form, ".3~f" if form in ("lift", "fine") else AXIS_FORMATS[form])
    tip = {"Day": "utcFormat(datum.date, '%Y-%m-%d')", **({"Model": "datum.series"} if len(colours) > 1 else {})}
    tip |= {
        field.header: f"format(datum.{column}, '{shown}')",
        **({"Check": "datum.outcome || '-'"} if view.has_checks else {}),
    }
    tooltip = {"expr": "{" + ", ".join(f"{json.dumps(name)}: {value}" for name, value in tip.items()) + "}"}
    dot = {"type": "point", "filled": True, "opacity": 1, "tooltip": tooltip, "aria": False}
    is_failed = "datum.outcome == 'failed'"
    marks = {
        "color": line["color"] | {"condition": {"test": is_failed, "value": ALARM}},
        "shape": {"condition": {"test": is_failed, "value": "diamond"}, "value": "circle"},
        "size": {"condition": {"test": is_failed, "value": 90}, "value": 30 if len(view.dates) <= 60 else 8},
    }
    layers = [
        layer(None, {"type": "line", "strokeWidth": 1.6}, **line, y=y),
        layer(None, dot, x=line["x"], y=y, **marks),
    ]
    if view.history.baselines.height:
        usual = {"type": "line", "strokeDash": DASHED, "strokeWidth": 1, "aria": False}
        layers.insert(0, layer(None, usual, x=line["x"], color=line["color"], y=y | {"field": f"{column}_usual"}))
    if f"{column}_low" in known:
        ends = {"y": y | {"field": f"{column}_low"}, "y2": {"field": f"{column}_high"}}
        layers.insert(0, layer(None, {"type": "area", "opacity": 0.16, "aria": False}, **line, **ends))
    return {"width": WIDTH, "height": _PANEL_HEIGHT, "view": {"stroke": None}, "layer": layers}
