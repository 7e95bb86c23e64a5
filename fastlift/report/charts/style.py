"""The look that all charts share, and the pieces that their specs are made of.

Specs are plain dicts, so a run need not import Altair. They have no `config`, so they keep their look when composed.
Users' names go in data values and titles, never in field names.

In this package "mark" and "layer" have their Vega-Lite meanings, and a *datum* is one row of a spec's data.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastlift.report.charts.labels import widest_in_pixels
from fastlift.report.document import Spec

Datum = dict[str, Any]

# Okabe and Ito's colour-blind-safe palette, with two darker colours from Paul Tol's in place of yellow and black.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"]
INK = "#1f2933"
SLATE = "#52606d"
GREY = "#7b8794"
PALE = "#c3cad2"
ALARM = "#b42318"

# The lengths of a dash and of the gap after it.
SOLID = [1, 0]
DASHED = [6, 4]
DOTTED = [2, 3]

WIDTH = 480
HEIGHT = 320
NARROW_WIDTH = 420  # leaves space for the segments' names beside the plot
BAND_OPACITY = 0.16
MOST_BANDS = 3  # more would blur into one
_LEGEND_SYMBOL_WIDTH = 36  # with the space around it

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
# The d3 format of an axis, for each kind of number.
AXIS_FORMATS = {"share": "~%", "rate": ",~r", "lift": ",.2~f", "money": ",~r", "count": ",~r", "fine": ".2~f"}
BIN_CHANNEL = {
    "field": "bin",
    "type": "ordinal",
    "title": "Bin (1 is the top of the ranking)",
    "axis": AXIS | {"labelAngle": 0, "ticks": False, "labelPadding": 6, "labelOverlap": True, "labelSeparation": 4},
}

TOOLTIP = {"expr": "datum.tip"}  # shows the dict that a datum holds under `tip`
BAR = {"type": "bar", "tooltip": TOOLTIP, "aria": False}
DOT = {"type": "circle", "opacity": 1, "tooltip": TOOLTIP, "aria": False}
BAND = {"type": "area", "opacity": BAND_OPACITY, "aria": False}
DASHED_RULE = {"type": "rule", "color": GREY, "strokeDash": DASHED, "aria": False}


def layered_chart(
    title: str,
    subtitle: Iterable[str],
    data: list[Datum],
    layers: Sequence[Spec],
    *,
    width: int = WIDTH,
    height: int = HEIGHT,
) -> Spec:
    """Make a whole spec, whose later layers lie on top."""
    return {
        "$schema": SCHEMA,
        "title": title_block(title, subtitle),
        "width": width,
        "height": height,
        "view": {"stroke": None},
        "data": _inline_data(data),
        "layer": list(layers),
    }


def layer(mark: Spec, *, data: list[Datum] | None = None, **encoding: Any) -> Spec:
    """Make one set of marks. Without `data`, it draws the data of the chart that it is in."""
    if data is None:
        return {"mark": mark, "encoding": encoding}
    return {"data": _inline_data(data), "mark": mark, "encoding": encoding}


def title_block(title: str, subtitle: Iterable[str]) -> Spec:
    """Make a chart's title, with a line beneath it for each text in `subtitle` that is not empty."""
    block: Spec = {"text": title}
    lines = [line for line in subtitle if line]
    if lines:
        block["subtitle"] = lines
    look = {"anchor": "start", "fontSize": 15, "color": INK, "subtitleColor": SLATE, "offset": 12, "subtitlePadding": 6}
    return block | look


def paragraph(sentences: Iterable[str]) -> str:
    """Join the sentences that are not empty, as for a caption."""
    return " ".join(filter(None, sentences))


def number_channel(field: str, title: str, format: str, scale: Spec | None = None) -> Spec:
    """Make an x or y channel for a numeric field. `format` is a key of `AXIS_FORMATS`."""
    axis = AXIS | {"format": AXIS_FORMATS[format], "tickCount": 5, "labelFlush": True}
    channel: Spec = {"field": field, "type": "quantitative", "title": title, "axis": axis}
    if scale:
        channel["scale"] = scale
    return channel


def nominal_channel(field: str) -> Spec:
    """Make a channel for a field of names. As a layer's `detail`, it gives each name a line of its own."""
    return {"field": field, "type": "nominal"}


def segment_channel(order: list[str]) -> Spec:
    """Make a y channel that lists the segments' labels from top to bottom."""
    axis = AXIS | {"ticks": False, "domain": False, "grid": True, "labelLimit": 0, "labelPadding": 6}
    return nominal_channel("segment") | {"title": None, "scale": {"domain": order}, "axis": axis}


def offset_channel(series_labels: Iterable[str]) -> Spec:
    """Make an `xOffset` or `yOffset` channel, which sets the series' marks side by side in the given order."""
    return nominal_channel("series") | {"sort": list(series_labels)}


def colour_channel(colours: Mapping[str, str], **legend_look: Any) -> Spec:
    """Make a channel that colours each datum by its `series`, given the colour of each label.

    The legend takes as many columns as fit. A lone series has none.
    """
    legend = None
    if len(colours) > 1:
        entry_width = widest_in_pixels(colours) + _LEGEND_SYMBOL_WIDTH
        legend = {
            "orient": "bottom",
            "labelFontSize": 12,
            "labelColor": INK,
            "labelLimit": 0,
            "rowPadding": 5,
            "columns": {"expr": f"max(1, floor(width / {entry_width}))"},
            **legend_look,
        }
    scale = {"domain": list(colours), "range": list(colours.values())}
    return nominal_channel("series") | {"title": None, "scale": scale, "legend": legend}


def in_palette(series_labels: Iterable[str], palette: Sequence[str] = PALETTE) -> dict[str, str]:
    """Give each label the next colour of the palette."""
    return dict(zip(series_labels, palette, strict=False))


def low_to_high(y: Spec) -> Spec:
    """Make the `y` and `y2` channels of a mark that spans each datum's `low` and `high`, on the axis of `y`."""
    return {"y": y | {"field": "low"}, "y2": {"field": "high"}}


def when(test: str, then: Any, otherwise: Any) -> Spec:
    """Make a channel that takes one of two constants, as a Vega expression decides."""
    return {"condition": {"test": test, "value": then}, "value": otherwise}


def _inline_data(data: Iterable[Datum]) -> Spec:
    return {"values": [{field: _for_json(content) for field, content in datum.items()} for datum in data]}


def _for_json(content: Any) -> Any:
    """Strict JSON has no infinity. Seven digits keep a spec small, and free of the noise of float sums."""
    if not isinstance(content, float):
        return content
    return float(f"{content:.7g}") if math.isfinite(content) else None
