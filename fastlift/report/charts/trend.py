"""The chart of many runs: a panel for each figure, over the days."""

import json

import polars as pl

from fastlift.ranking.tally import POOLED
from fastlift.report.charts import style, time
from fastlift.report.charts.labels import labels
from fastlift.report.charts.menu import with_menu
from fastlift.report.charts.style import ALARM, DASHED, Datum, layer, when
from fastlift.report.document import Field, Figure, Lines, Spec
from fastlift.report.sentences import say
from fastlift.report.trend_view import TrendView
from fastlift.report.view import MOST_SERIES

_PANEL_HEIGHT = 130
_MOST_LARGE_DOTS = 60  # along a line
_SIGNIFICANT_DIGITS = 5
_FIGURES_FROM_ZERO = ("rows", "psi")  # their axes include 0
_TOOLTIP_FORMATS = style.AXIS_FORMATS | {"share": ".2%", "count": ",.0f", "lift": ".3~f", "fine": ".3~f"}
_IS_FAILED = "datum.outcome == 'failed'"


def trend_figure(view: TrendView) -> Figure:
    """Draw each of a history's figures over the days, with a line per series and a menu of segments."""
    series_names = view.series_names[:MOST_SERIES]
    series_labels = labels(series_names)
    colours = style.in_palette(series_labels)
    table = _drawn_table(view, series_names, series_labels)
    explanations = [
        say("Bands: 95% intervals. Dashed: the baseline, or for PSI the limit."),
        say("Red: a day on which any test failed. A gap is a day without a result."),
    ]
    panels = [_panel(view, column, colours, has_band=f"{column}_low" in table.columns) for column in view.figures]
    spec: Spec = {
        "$schema": style.SCHEMA,
        "title": style.title_block("Trend", explanations),
        "data": {"values": [_without_nulls(datum) for datum in table.iter_rows(named=True)]},
        "vconcat": panels,
    }
    if view.segment_names:
        spec = with_menu(spec, view.choices, chosen_group=POOLED)
    return Figure("trend", "Trend", " ".join(explanations), spec, _plain_lines(view, series_names))


def _drawn_table(view: TrendView, series_names: list[str], series_labels: list[str]) -> pl.DataFrame:
    """Select the data that the panels share, with a row per group, series and day."""
    days_since_previous = pl.col("as_of").diff().dt.total_days()
    longest_step = time.GAP_IN_STEPS * time.usual_step(view.dates)
    follows_gap = (days_since_previous > longest_step).fill_null(False)
    figure_columns = pl.col("^(" + "|".join(view.figures) + ")(_low|_high|_usual)?$")
    drawn = view.rows.filter(pl.col("group").is_in(list(view.choices)), pl.col("series").is_in(series_names))
    return drawn.select(
        pl.col("group").alias("pick"),
        pl.col("series").replace(series_names, series_labels),
        figure_columns.round_sig_figs(_SIGNIFICANT_DIGITS).fill_nan(None),
        date=pl.col("as_of").cast(pl.String),
        stretch=follows_gap.cum_sum().over("group", "series"),
        outcome="outcome",
    )


def _without_nulls(datum: Datum) -> Datum:
    return {field: content for field, content in datum.items() if content is not None}


def _plain_lines(view: TrendView, series_names: list[str]) -> Lines:
    """Collect the pooled rows' lines of the first panel."""
    column = view.figures[0]
    points = {}
    for name in series_names:
        days = view.pooled.filter(series=name).select("as_of", column)
        points[name] = days.drop_nulls().rows()
    return Lines(x=Field("Day", "text"), y=view.words.field(column), points=dict(points))


def _panel(view: TrendView, column: str, colours: dict[str, str], *, has_band: bool) -> Spec:
    """Draw one figure. From the bottom up, the layers are its band, its usual level, its line and its dots."""
    field = view.words.field(column)
    number_format = "rate" if field.format == "score" else field.format
    x = time.time_channel(view.dates)
    y = style.number_channel(column, field.header, number_format, scale={"zero": column in _FIGURES_FROM_ZERO})
    colour = style.colour_channel(colours)
    by_stretch = style.nominal_channel("stretch")

    layers = []
    if has_band:
        low = y | {"field": f"{column}_low"}
        high = {"field": f"{column}_high"}
        layers.append(layer(style.BAND, x=x, color=colour, detail=by_stretch, y=low, y2=high))
    if view.history.baselines.height:
        dashed_line = {"type": "line", "strokeDash": DASHED, "strokeWidth": 1, "aria": False}
        layers.append(layer(dashed_line, x=x, color=colour, y=y | {"field": f"{column}_usual"}))
    layers.append(layer({"type": "line", "strokeWidth": 1.6}, x=x, color=colour, detail=by_stretch, y=y))

    tooltip = _tooltip(view, column, field.header, number_format, names_series=len(colours) > 1)
    dot_size = 30 if len(view.dates) <= _MOST_LARGE_DOTS else 8
    dots = layer(
        {"type": "point", "filled": True, "opacity": 1, "tooltip": tooltip, "aria": False},
        x=x,
        y=y,
        color=colour | {"condition": {"test": _IS_FAILED, "value": ALARM}},
        shape=when(_IS_FAILED, "diamond", otherwise="circle"),
        size=when(_IS_FAILED, 90, otherwise=dot_size),
    )
    layers.append(dots)
    return {"width": style.WIDTH, "height": _PANEL_HEIGHT, "view": {"stroke": None}, "layer": layers}


def _tooltip(view: TrendView, column: str, heading: str, number_format: str, *, names_series: bool) -> Spec:
    """Make a Vega expression that words a dot's tooltip from its datum, which all panels share."""
    expressions = {"Day": "utcFormat(datum.date, '%Y-%m-%d')"}
    if names_series:
        expressions["Model"] = "datum.series"
    expressions[heading] = f"format(datum.{column}, '{_TOOLTIP_FORMATS[number_format]}')"
    if view.has_checks:
        expressions["Check"] = "datum.outcome || '-'"
    entries = [f"{json.dumps(name)}: {expression}" for name, expression in expressions.items()]
    return {"expr": "{" + ", ".join(entries) + "}"}
