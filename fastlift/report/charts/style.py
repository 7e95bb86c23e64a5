"""The look that all charts share. Users' names go in data values and titles, never in field names.

Specs are plain dicts, so a run need not import Altair. They have no `config`, so they keep their look when composed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastlift.findings.evidence import Row
from fastlift.report.charts.labels import widest
from fastlift.report.document import Spec

# Okabe and Ito's colour-blind-safe palette, with two darker colours from Paul Tol's in place of yellow and black.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"]
INK, SLATE, GREY, PALE, ALARM = "#1f2933", "#52606d", "#7b8794", "#c3cad2", "#b42318"
SOLID, DASHED, DOTTED = [1, 0], [6, 4], [2, 3]
WIDTH, HEIGHT = 480, 320
SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
AXIS = {
    "gridColor": "#eef1f4",
    "domainColor": PALE,
    "tickColor": PALE,
    "labelColor": SLATE,
    "titleColor": SLATE,
    "labelFontSize": 11,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
    "titlePadding": 8,
}
TIP = {"expr": "datum.tip"}  # a mark's tooltip: the object in its row
AXIS_FORMATS = {"share": "~%", "rate": ",~r", "lift": ",.2~f", "money": ",~r", "count": ",~r", "fine": ".2~f"}


def layer(rows: list[Row] | None, mark: Spec, **encoding: Any) -> Spec:
    """One set of marks. Without rows of its own it draws the chart's."""
    return ({} if rows is None else {"data": inline(rows)}) | {"mark": mark, "encoding": encoding}


def chart(title: str, subtitle: Iterable[str], rows: list[Row], layers: Sequence[Spec], **properties: Any) -> Spec:
    size = {"width": WIDTH, "height": HEIGHT, "view": {"stroke": None}}
    return {
        "$schema": SCHEMA,
        "title": heading(title, subtitle),
        **size,
        **properties,
        "data": inline(rows),
        "layer": list(layers),
    }


def heading(title: str, subtitle: Iterable[str] = ()) -> Spec:
    lines = [line for line in subtitle if line]
    look = {"anchor": "start", "fontSize": 15, "color": INK, "subtitleColor": SLATE, "offset": 12, "subtitlePadding": 6}
    return {"text": title, **({"subtitle": lines} if lines else {}), **look}


def inline(rows: Iterable[Mapping[str, Any]]) -> Spec:
    return {"values": [{name: _plain(value) for name, value in row.items()} for row in rows]}


def number(field: str, title: str, format: str, **more: Any) -> Spec:
    """A position channel."""
    axis = AXIS | {"format": AXIS_FORMATS[format], "tickCount": 5, "labelFlush": True}
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, **more}


def colour(colours: Mapping[str, str], **legend: Any) -> Spec:
    """By `series`. The legend takes as many columns as fit."""
    columns = {"expr": f"max(1, floor(width / {widest(colours) + 36}))"}
    look = {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelColor": INK,
        "labelLimit": 0,
        "rowPadding": 5,
        "columns": columns,
    }
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {
        "field": "series",
        "type": "nominal",
        "title": None,
        "scale": scale,
        "legend": look | legend if len(colours) > 1 else None,
    }


def when(test: str, value: Any, otherwise: Any) -> Spec:
    return {"condition": {"test": test, "value": value}, "value": otherwise}


def _plain(value: Any) -> Any:
    """Strict JSON has no infinity. Seven digits keep a spec small, and free of the noise of float sums."""
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value
