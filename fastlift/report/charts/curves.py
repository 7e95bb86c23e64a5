"""Charts of something summed from the top, against depth."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fastlift.findings.evidence import Row
from fastlift.ranking.tally import POOLED
from fastlift.report import numbers
from fastlift.report.charts import style
from fastlift.report.charts.choosing import CHOSEN, RESERVED, Cast
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import DASHED, DOTTED, GREY, INK, PALETTE, SOLID, TIP, layer, number, when
from fastlift.report.document import Field, Figure, Lines, Spec
from fastlift.report.view import View
from fastlift.report.words import capitalised

Plotter = Callable[[list[Row], int, int], list[Row]]  # a series' bins in a group, to `depth`, `value`, `low`, `high`
Points = list[tuple[float, float]]
Marker = tuple[float | None, float | None, str]  # its depth, its value and its label

MOST_OVERLAID = 6
WHOLE_SHARE = {"domain": [0, 1]}
_MOST_DOTS, _MOST_BANDS, _BAND_OPACITY = 25, 3, 0.16
_LEGEND = {"symbolType": "stroke", "symbolStrokeWidth": 2, "symbolSize": 300, "symbolOpacity": 1}


@dataclass(frozen=True)
class CurveChart:
    name: str
    title: str
    subtitle: str
    caption: str
    y: Field
    points: Plotter
    guides: Callable[[int], dict[str, Points]]  # per group
    marker: Callable[[int], Marker]  # per group
    label_drop: int = -13
    compares_segments: bool = True  # otherwise a chosen segment replaces the pooled rows
    scale: Spec | None = None

    def draw(self, view: View) -> Figure:
        return _Drawing(self, Cast(view)).figure()


class _Drawing:
    def __init__(self, chart: CurveChart, cast: Cast) -> None:
        self._chart, self._cast, view = chart, cast, cast.view
        # One model's segments stand beside its pooled curve: all at once if they are few.
        self._is_beside = chart.compares_segments and len(cast.series) == 1 and len(cast.groups) > 1
        self._is_overlaid = self._is_beside and view.segment_count <= MOST_OVERLAID
        self._group_labels = dict(zip(cast.groups, labels(list(map(view.name, cast.groups)), RESERVED), strict=True))
        self._x = number(
            "depth", capitalised(f"share of {view.words.size}, from the top of the ranking"), "share", scale=WHOLE_SHARE
        )
        self._y = number("value", chart.y.header, chart.y.format, **({"scale": chart.scale} if chart.scale else {}))
        self._curves = {
            (series, group): chart.points(cast.bins(series, group), series, group)
            for group in cast.groups
            for series in cast.series
        }

    def figure(self) -> Figure:
        chart, cast = self._chart, self._cast
        rows = [
            point
            | {"series": self._label(series, group), "pick": group}
            | ({"first": 1} if (series, group) == (cast.view.lead, POOLED) else {})
            for (series, group), points in reversed(self._curves.items())  # so that the leading curve lies on top
            for point in points
        ]
        colours = self._colours()
        guides: list[Row] = [
            {"series": name, "pick": group, "depth": depth, "value": value}
            for group in cast.groups
            for name, points in chart.guides(group).items()
            for depth, value in points
        ]
        names = list(dict.fromkeys(row["series"] for row in guides))
        color = style.colour(colours | dict.fromkeys(names, GREY), **_LEGEND)
        if CHOSEN in colours:
            color["legend"] |= self._naming_the_chosen([*colours, *names])
        place = {"x": self._x, "y": self._y, "color": color}
        dashes = color | {
            "scale": {"domain": [*colours, *names], "range": [SOLID] * len(colours) + [DASHED, DOTTED][: len(names)]}
        }
        focus = {"name": f"focus_{chart.name}", "select": {"type": "point", "fields": ["series"]}, "bind": "legend"}
        line = layer(
            None,
            {"type": "line"},
            **place,
            opacity=self._focused(1),
            **self._strokes(),
            detail={"field": "dashed", "type": "nominal"},
        )
        layers = [
            *self._bands(rows, place, len(colours)),
            *(
                [layer(guides, {"type": "line", "strokeWidth": 1.3, "aria": False}, **place, strokeDash=dashes)]
                if guides
                else []
            ),
            line | {"params": [focus]},
            layer(
                None,
                {"type": "circle", "size": 30 * (cast.view.run.bins <= _MOST_DOTS), "aria": False},
                **place,
                opacity=self._focused(1),
            ),
            *self._markers(),
            layer(
                list(self._tips()),
                {
                    "type": "rule",
                    "strokeWidth": {"expr": "datum.reach * width"},
                    "opacity": 0,
                    "tooltip": TIP,
                    "aria": False,
                },
                x=self._x,
            ),
        ]
        shows = "datum.pick == segment" + " || !datum.pick" * self._is_beside + " || !segment" * self._is_overlaid
        spec = cast.with_control(style.chart(chart.title, [chart.subtitle, cast.remark], rows, layers), shows)
        drawn = {
            self._name(*key): [(p["depth"], p["value"]) for p in own]
            for key, own in self._curves.items()
            if self._is_shown(key[1], POOLED)
        }
        pooled_guides = chart.guides(POOLED)
        lines = Lines(Field(self._x["title"], "share"), chart.y, {**drawn, **pooled_guides}, list(pooled_guides))
        return Figure(chart.name, chart.title, f"{chart.caption} {cast.remark}".strip(), spec, lines)

    def _label(self, series: int, group: int) -> str:
        if not self._is_beside:
            return self._cast.labels[series]
        return self._group_labels[group] if self._is_overlaid or group == POOLED else CHOSEN

    def _name(self, series: int, group: int) -> str:
        return self._cast.group_names[group] if self._is_beside else self._cast.names[series]

    def _is_shown(self, group: int, chosen: int) -> bool:
        return group == chosen or (self._is_beside and group == POOLED) or (self._is_overlaid and chosen == POOLED)

    def _colours(self) -> dict[str, str]:
        return dict(zip(dict.fromkeys(self._label(*key) for key in self._curves), PALETTE, strict=False))

    def _naming_the_chosen(self, entries: list[str]) -> Spec:
        others, names = (
            [name for name in entries if name != CHOSEN],
            {str(group): name for group, name in self._group_labels.items()},
        )
        return {
            "values": {"expr": f"segment ? {json.dumps(entries)} : {json.dumps(others)}"},
            "labelExpr": f"datum.label == '{CHOSEN}' ? {json.dumps(names)}[segment] : datum.label",
        }

    def _strokes(self) -> Spec:
        is_minor = "datum.pick && datum.pick != segment" if self._is_overlaid else "false"
        return {"strokeDash": when("datum.dashed", DASHED, SOLID), "strokeWidth": when(is_minor, 1.4, 2.4)}

    def _focused(self, opacity: float) -> Spec:
        return {"condition": {"param": f"focus_{self._chart.name}", "value": opacity}, "value": opacity / 6}

    def _bands(self, rows: list[Row], place: Spec, curves: int) -> list[Spec]:
        if not any("low" in row for row in rows[-1:]):
            return []
        opacity = self._focused(_BAND_OPACITY)
        if curves > _MOST_BANDS:  # they would blur into one. The first shows, and any that is chosen
            shown: list[Spec] = [
                {"param": f"focus_{self._chart.name}", "empty": False},
                {"test": "datum.first" + " || segment" * self._is_overlaid},
            ]
            opacity = {"condition": [test | {"value": _BAND_OPACITY} for test in shown], "value": 0}
        bounds = place | {"y": self._y | {"field": "low"}, "y2": {"field": "high"}}
        return [layer(None, {"type": "area", "aria": False}, **bounds, opacity=opacity)]

    def _markers(self) -> list[Spec]:
        markers = {group: self._chart.marker(group) for group in self._cast.groups}
        rows = [
            {
                "pick": group,
                "depth": depth,
                "value": value,
                "text": text if not group else f"{self._group_labels[group].rstrip()}. {text}",
            }
            for group, (depth, value, text) in markers.items()
            if depth is not None and value is not None
        ]
        side = {
            "align": {"expr": "datum.depth > 0.5 ? 'right' : 'left'"},
            "dx": {"expr": "datum.depth > 0.5 ? -10 : 10"},
        }
        text = {
            "type": "text",
            "dy": self._chart.label_drop,
            "fontSize": 12,
            "fontWeight": "bold",
            "aria": False,
            **side,
        }
        # A white outline keeps the text legible where it crosses a line.
        paints: list[Spec] = [{"stroke": "white", "strokeWidth": 4, "strokeJoin": "round"}, {"color": INK}]
        ring = layer(
            rows,
            {"type": "point", "size": 130, "color": INK, "strokeWidth": 1.5, "opacity": 1, "aria": False},
            x=self._x,
            y=self._y,
        )
        return [ring, *(layer(rows, text | paint, x=self._x, y=self._y, text={"field": "text"}) for paint in paints)]

    def _tips(self) -> Iterator[Row]:
        """One tooltip per depth, for all the curves that have a point there."""
        show = numbers.SHOW[self._chart.y.format]
        texts: dict[int, list[tuple[float, str, str]]] = defaultdict(list)
        for (series, group), points in self._curves.items():
            for point in points:
                interval = (
                    f" ({numbers.span(point['low'], point['high'], show)})" if point.get("low") is not None else ""
                )
                texts[group].append(
                    (
                        round(point["depth"], 6),
                        self._name(series, group) + point.get("of", ""),
                        show(point["value"]) + interval,
                    )
                )
        for chosen in self._cast.groups:
            tips: dict[float, dict[str, Any]] = {}
            for depth, name, text in (own for group in texts if self._is_shown(group, chosen) for own in texts[group]):
                if depth not in tips:
                    tips[depth] = {"Top": numbers.depth(depth)}
                tips[depth][name] = text
            marked, value, label = self._chart.marker(chosen)
            if marked is not None and value is not None:  # last, so that it is on top
                name = self._name(self._cast.view.lead, chosen)
                tips[round(marked, 6)] = tips.pop(round(marked, 6), {"Top": numbers.depth(marked), name: label})
            depths = [-1.0, *sorted(tips), 2.0]
            gaps = {
                own: min(own - before, after - own)
                for before, own, after in zip(depths, depths[1:], depths[2:], strict=False)
            }
            yield from (
                {"pick": chosen, "depth": own, "reach": min(max(gaps[own], 0.01), 0.1), "tip": tip}
                for own, tip in tips.items()
                if own
            )
