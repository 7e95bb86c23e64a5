"""Charts that compare segments."""

from typing import Any

import altair as alt
import numpy as np

from fastlift.arrays import ratio
from fastlift.render.charts.bars import bin_axis, thinned_remark
from fastlift.render.charts.series import is_overlaid
from fastlift.render.charts.style import (
    DASHED,
    GREY,
    PALE,
    PALETTE,
    chart,
    colour,
    interval_details,
    labels,
    layer,
    number,
    shown_models,
    tooltip,
)
from fastlift.render.view import Row, View, evenly
from fastlift.tables.model import FEW_POSITIVES

_MOST_DOTS, _MOST_DATES, _MOST_STACKS = 60, 2000, 100
_DETAILS = tooltip(
    ("segment", "Segment", None),
    ("model", "Model", None),
    ("lift_at", "Lift", ".2f"),
    *interval_details("lift_at", ".2f"),
    ("rows", "Rows", ",.0f"),
    ("positives", "Positives", ",.0f"),
)


def segments(view: View) -> alt.LayerChart:
    if view.options.rank == "overall":
        return _shares_of_bins(view)
    return _lift_over_time(view) if view.is_over_time and view.segment_count > 1 else _lift_by_segment(view)


def _lift_by_segment(view: View) -> alt.LayerChart:
    models, remark = shown_models(view)
    groups = view.featured(_MOST_DOTS if len(models) <= 3 else _MOST_DOTS // 2)
    names = dict(zip(groups, labels(map(view.name, groups)), strict=True))
    lifts = np.nan_to_num(view.column("lift_at"), nan=-1)
    order = [names[group] for group in sorted(groups, key=lambda group: -round(lifts[group - 1], 9))]
    rows = [_lift_row(view, model, name, group, names[group]) for model, name in enumerate(models) for group in groups]
    for row, group in zip(rows, groups * len(models), strict=True):
        row["colour"] = PALE if row["thin"] else PALETTE[group if is_overlaid(view) else models.index(row["model"])]
    place: dict[str, Any] = {
        "y": {
            "field": "segment",
            "type": "nominal",
            "title": None,
            "scale": {"domain": order, "type": "band", "paddingInner": 0.4} if len(models) > 1 else {"domain": order},
            "axis": {"ticks": False, "domain": False, "grid": True, "labelLimit": 130, "labelPadding": 6},
        }
    }
    color: dict[str, Any] = {"field": "colour", "type": "nominal", "scale": None}
    if len(models) > 1:
        place["yOffset"] = {"field": "series", "type": "nominal", "sort": models}
        color = {"condition": {"test": "datum.thin", "value": PALE}, **colour(models, PALETTE[: len(models)])}
    lift = number("lift_at", f"Lift in {view.headline}", ",.2~f", scale={"zero": True})
    guides = [{"lift_at": 1, "dash": DASHED}, {"lift_at": view.summary()["lift_at"], "dash": [1, 0]}]
    layers = [
        layer(
            guides,
            {"type": "rule", "color": GREY},
            x=lift,
            strokeDash={"field": "dash", "type": "nominal", "scale": None},
        ),
        layer(
            None,
            {"type": "rule", "strokeWidth": 2},
            **place,
            x=lift | {"field": "lift_at_low"},
            x2={"field": "lift_at_high"},
            color=color,
        ),
        layer(
            None,
            {"type": "circle", "size": 70 if len(models) == 1 else 40, "opacity": 1},
            **place,
            x=lift,
            color=color,
            tooltip=_DETAILS,
        ),
    ]
    subtitle = [
        "Bars: 95% intervals. Solid line: all rows. Dashed: random.",
        _thin_remark(rows),
        view.shown_note(len(groups)),
        remark,
    ]
    height = len(groups) * max(30 if len(groups) <= 12 else 16, 10 * len(models) + 8 * (len(models) > 1))
    return chart(f"Lift by {labels([view.segment_title])[0]}", subtitle, rows, layers, height=height, width=420)


def _lift_over_time(view: View) -> alt.LayerChart:
    models, remark = shown_models(view)
    dates = view.segments.to_series().drop_nulls()
    groups = [place + 1 for place in evenly(len(dates), _MOST_DATES // len(models))]
    rows = [
        # Read as UTC and drawn in UTC, so that a date is the same in every time zone.
        _lift_row(view, model, name, group, view.name(group))
        | {"date": dates[group - 1].strftime("%Y-%m-%dT%H:%M:%SZ")}
        for model, name in enumerate(models)
        for group in groups
    ]
    period = view.record.segment_columns[0].period
    axis: dict[str, Any] = {
        "format": {"year": "%Y", "quarter": "%Y Q%q", "month": "%b %Y"}.get(period or "", "%-d %b %Y"),
        "grid": False,
    }
    axis |= {
        "values": [rows[place]["date"] for place in range(0, len(groups), -(-len(groups) // 6))],
        "labelOverlap": True,
        "labelSeparation": 8,
    }
    date = {"field": "date", "type": "temporal", "title": None, "scale": {"type": "utc", "padding": 12}, "axis": axis}
    lift = number("lift_at", f"Lift in {view.headline}", ",.2~f")
    color = colour(models, PALETTE[: len(models)]) | ({"legend": None} if len(models) == 1 else {})
    dot = {"type": "circle", "size": 50 if len(groups) <= 60 else 10, "opacity": 1}
    layers = [
        layer(
            None,
            {"type": "area", "opacity": 0.16},
            x=date,
            y=lift | {"field": "lift_at_low"},
            y2={"field": "lift_at_high"},
            color=color,
        ),
        layer([{"lift_at": 1}], {"type": "rule", "color": GREY, "strokeDash": DASHED}, y=lift),
        layer(None, {"type": "line"}, x=date, y=lift, color=color),
        layer(
            None,
            dot,
            x=date,
            y=lift,
            color={"condition": {"test": "datum.thin", "value": PALE}, **color},
            tooltip=_DETAILS,
        ),
    ]
    shown = (
        f"Showing {len(groups):,} of {view.segment_count:,} segments, evenly spaced."
        if len(groups) < view.segment_count
        else ""
    )
    return chart(
        "Lift over time", ["Band: 95% interval. Dashed: random.", _thin_remark(rows), shown, remark], rows, layers
    )


def _shares_of_bins(view: View) -> alt.LayerChart:
    """For the first model."""
    most = len(PALETTE) - 1
    groups = sorted(np.argsort(-view.column("rows"), kind="stable")[:most] + 1)
    names, colours = labels(map(view.name, map(int, groups)), ["Other"]), PALETTE[1 : len(groups) + 1]
    bins, sizes = evenly(view.bin_count, _MOST_STACKS), view.bin_column(view.unit)
    shares = ratio(sizes[groups][:, bins], sizes[0, bins])
    if view.segment_count > most:
        names, colours, shares = (
            [*names, "Other"],
            [*colours, PALE],
            np.vstack([shares, np.maximum(1 - shares.sum(axis=0), 0)]),
        )
    rows = [
        {"series": name, "order": order, "bin": place + 1, "share": share}
        for order, (name, own) in enumerate(zip(names, shares.tolist(), strict=True))
        for place, share in zip(bins, own, strict=True)
    ]
    bars = layer(
        None,
        {"type": "bar"},
        x=bin_axis(view, _MOST_STACKS),
        y=number("share", f"Share of the bin's {view.unit}", "%", scale={"domain": [0, 1]}),
        color=colour(names, colours),
        order={"field": "order", "type": "quantitative"},
        tooltip=tooltip(("series", "Segment", None), ("bin", "Bin", "d"), ("share", "Share", ".1%")),
    )
    shown = f"Showing the {most} largest of {view.segment_count:,} segments." if view.segment_count > most else ""
    subtitle = [f"All rows ranked together by {labels(view.models[:1])[0]}.", shown, thinned_remark(view, _MOST_STACKS)]
    return chart(f"Each bin by {labels([view.segment_title])[0]}", subtitle, rows, [bars])


def _lift_row(view: View, model: int, name: str, group: int, segment: str) -> Row:
    summary = view.summary(model, group)
    values = {column: summary[column] for column in ("lift_at", "lift_at_low", "lift_at_high", "rows", "positives")}
    return {"series": name, "model": name, "segment": segment, "thin": bool(view.is_thin[group - 1]), **values}


def _thin_remark(rows: list[Row]) -> str:
    return f"Grey: under {FEW_POSITIVES} positives, too few to judge." if any(row["thin"] for row in rows) else ""
