"""The layers of a curve chart: interval bands, guides, lines, annotations and hover targets."""

import json
from dataclasses import dataclass, field
from typing import Any

import altair as alt

from fastlift.render.charts import style
from fastlift.render.charts.series import CHOSEN, Lines
from fastlift.render.charts.style import DASHED, DOTTED, GREY, INK, SOLID, Detail, layer, number
from fastlift.render.view import Row, View

Points = list[tuple[float, float]]
WHOLE_SHARE = {"domain": [0, 1]}
_LEGEND = {"symbolType": "stroke", "symbolStrokeWidth": 2, "symbolSize": 300, "symbolOpacity": 1}
_MOST_MARKED_BINS, _MOST_BANDS, _BAND_OPACITY = 25, 3, 0.16


@dataclass
class Plot:
    view: View
    lines: Lines
    y: dict[str, Any]
    guides: dict[str, Points]
    rows: list[Row] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)
    annotations: list[alt.Chart] = field(default_factory=list)

    @property
    def x(self) -> dict[str, Any]:
        return number("depth", f"Share of {self.view.unit}, best scores first", "%", scale=WHOLE_SHARE)

    def ring(self, depth: float, value: float | None) -> None:
        mark = {"type": "point", "size": 130, "color": INK, "strokeWidth": 1.5, "opacity": 1}
        self.annotations.append(layer([{"depth": depth, self.y["field"]: value}], mark, x=self.x, y=self.y))

    def label(self, depth: float, value: float | None, text: str, *, drop: int) -> None:
        point = [{"depth": depth, self.y["field"]: value, "text": text}]
        align, dx = ("right", -10) if depth > 0.6 else ("left", 10)
        mark = {"type": "text", "align": align, "dx": dx, "dy": drop, "fontSize": 12, "fontWeight": "bold"}
        # A white outline keeps the text legible where it crosses a line.
        outline = {"stroke": "white", "strokeWidth": 4, "strokeJoin": "round", "aria": False}
        for paint in (outline, {"color": INK}):
            self.annotations.append(layer(point, mark | paint, x=self.x, y=self.y, text={"field": "text"}))

    def draw(self, title: str, subtitle: str) -> alt.LayerChart:
        colours = self.lines.colours | dict.fromkeys(self.guides, GREY)
        color = style.colour(list(colours), list(colours.values()), **_LEGEND)
        if self.lines.picker and CHOSEN in colours:
            always = [name for name in colours if name != CHOSEN]
            color["legend"]["values"] = {"expr": f"segment ? {json.dumps(list(colours))} : {json.dumps(always)}"}
        place = {"x": self.x, "y": self.y}
        series = place | {"color": color, "detail": {"field": "name"}}
        hover = style.tooltip(("name", "Curve", None), ("depth", "Depth", ".2~%"), *self.details)
        dot = {"type": "circle", "size": 34 if self.view.bin_count <= _MOST_MARKED_BINS else 0}
        layers = [
            *self._bands(series),
            *self._guides(place | {"color": color}, list(colours)),
            self._curves(series),
            layer(None, dot, **series, opacity=_focused(1)),
            *self.annotations,
            layer(None, {"type": "circle", "size": 260, "opacity": 0}, **place, tooltip=hover),
        ]
        chart = style.chart(title, [subtitle, self.lines.remark], self.rows, layers)
        if self.lines.picker:
            chart = chart.add_params(self.lines.picker).transform_filter("!datum.pick || datum.pick == segment")
        return chart

    def _bands(self, series: dict[str, Any]) -> list[alt.Chart]:
        low, high = f"{self.y['field']}_low", f"{self.y['field']}_high"
        if low not in self.rows[-1]:
            return []
        opacity = _focused(_BAND_OPACITY)
        if len(self.lines.colours) > _MOST_BANDS:
            # They would blur into one. The first shows, and any whose legend entry is chosen.
            shown: list[dict[str, Any]] = [{"param": "focus", "empty": False}, {"test": "datum.first"}]
            opacity = {"condition": [test | {"value": _BAND_OPACITY} for test in shown], "value": 0}
        bounds = series | {"y": self.y | {"field": low}, "y2": {"field": high}}
        return [layer(None, {"type": "area"}, **bounds, opacity=opacity)]

    def _guides(self, encoding: dict[str, Any], names: list[str]) -> list[alt.Chart]:
        dashes = [SOLID] * len(self.lines.colours) + [DASHED, DOTTED][: len(self.guides)]
        dash = encoding["color"] | {"scale": {"domain": names, "range": dashes}}
        rows = [
            {"series": name, "depth": depth, self.y["field"]: value}
            for name, points in self.guides.items()
            for depth, value in points
        ]
        return [layer(rows, {"type": "line", "strokeWidth": 1.3}, **encoding, strokeDash=dash)] if rows else []

    def _curves(self, series: dict[str, Any]) -> alt.Chart:
        dash = {"condition": {"test": "datum.dashed", "value": DASHED}, "value": SOLID}
        width = {"condition": {"test": "datum.thin", "value": 1.4}, "value": 2.4}
        curves = layer(None, {"type": "line"}, **series, opacity=_focused(1), strokeDash=dash, strokeWidth=width)
        return curves.add_params(alt.selection_point("focus", fields=["series"], bind="legend"))


def _focused(opacity: float) -> dict[str, Any]:
    return {"condition": {"param": "focus", "value": opacity}, "value": opacity / 6}
