"""The look that all charts share. Users' names go in data values and titles, never in field names."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt

from fastlift.render.view import Row, View
from fastlift.text import shorten

# Okabe and Ito's colour-blind-safe palette, with two darker colours from Paul Tol's in place of yellow and black.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"]
INK, GREY, PALE = "#1f2933", "#7b8794", "#c3cad2"
SOLID, DASHED, DOTTED = [1, 0], [6, 4], [2, 3]
WIDTH, HEIGHT = 480, 320

Detail = tuple[str, str, str | None]  # a tooltip's field, title and number format

_CONFIG: Any = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 12,
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "fontSize": 15,
        "color": INK,
        "subtitleColor": "#52606d",
        "offset": 12,
        "subtitlePadding": 6,
    },
    "axis": {
        "gridColor": "#eef1f4",
        "domainColor": PALE,
        "tickColor": PALE,
        "labelColor": "#52606d",
        "titleColor": "#52606d",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelColor": INK,
        "labelLimit": 150,
        "columns": 3,
        "rowPadding": 5,
    },
}


def layer(rows: list[Row] | None, mark: dict[str, Any], **encoding: Any) -> alt.Chart:
    """One set of marks. Without rows of its own it draws the chart's."""
    data: Any = alt.Undefined if rows is None else inline(rows)
    return alt.Chart(data, mark=mark, encoding=alt.FacetedEncoding(**encoding))  # type: ignore[arg-type]


def chart(
    title: str, subtitle: Iterable[str], rows: list[Row], layers: Sequence[alt.Chart], **properties: Any
) -> alt.LayerChart:
    heading = alt.TitleParams(title, subtitle=[line for line in subtitle if line] or alt.Undefined)
    properties = {"width": WIDTH, "height": HEIGHT, "config": _CONFIG} | properties
    return alt.LayerChart(data=inline(rows), layer=list(layers), title=heading, **properties)


def inline(rows: list[Row]) -> alt.InlineData:
    return alt.InlineData([{name: _plain(value) for name, value in row.items()} for row in rows])


def number(field: str, title: str | None = None, format: str | None = None, **more: Any) -> dict[str, Any]:
    """A position channel. Those without a title take their axis from another layer."""
    axis = {"axis": {"format": format, "tickCount": 5, "labelFlush": True}, "title": title} if title else {}
    return {"field": field, "type": "quantitative", **axis, **more}


def colour(names: Sequence[str], colours: Sequence[str], **legend: Any) -> dict[str, Any]:
    scale = {"domain": list(names), "range": list(colours)}
    return {"field": "series", "type": "nominal", "title": None, "scale": scale, "legend": legend}


def interval_details(field: str, form: str) -> list[Detail]:
    return [(f"{field}_low", "95% interval from", form), (f"{field}_high", "95% interval to", form)]


def tooltip(*fields: Detail) -> list[dict[str, Any]]:
    return [
        {"field": field, "title": title, **({"type": "quantitative", "format": form} if form else {"type": "nominal"})}
        for field, title, form in fields
    ]


def labels(names: Iterable[str], reserved: Iterable[str] = (), width: int = 40) -> list[str]:
    """Short names that stay distinct from each other and from the chart's own."""
    taken, found = set(reserved), []
    for name in names:
        label, copy = shorten(name, width), 1
        # Vega keeps names as the keys of JavaScript objects, where these are taken.
        label += " " if label in _OBJECT_MEMBERS else ""
        while label in taken:
            copy += 1
            label = f"{shorten(name, width)} ({copy})"
        taken.add(label)
        found.append(label)
    return found


def shown_models(view: View, reserved: Iterable[str] = ()) -> tuple[list[str], str]:
    """The labels of as many models as have a colour, and a remark if that is not all."""
    count = len(view.models)
    remark = f"Showing the first {len(PALETTE)} of {count} models." if count > len(PALETTE) else ""
    return labels(view.models[: len(PALETTE)], reserved), remark


_OBJECT_MEMBERS = {
    *(
        "constructor",
        "hasOwnProperty",
        "isPrototypeOf",
        "propertyIsEnumerable",
        "toLocaleString",
        "toString",
        "valueOf",
    ),
    *("__proto__", "__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__"),
}


def _plain(value: Any) -> Any:
    """Strict JSON has no infinity. Ten digits keep a spec small, and free of the noise of float sums."""
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value
