"""Drawing a curve chart, layer by layer."""

import json

from fastlift.ranking.tally import POOLED
from fastlift.report.charts import style
from fastlift.report.charts.contents import CHOSEN_SEGMENT, ChartContents, Ranking
from fastlift.report.charts.curve_tooltips import tooltip_layer
from fastlift.report.charts.curves import ZERO_TO_ONE, CurveChart, Curves
from fastlift.report.charts.style import BAND_OPACITY, DASHED, DOTTED, GREY, INK, SOLID, Datum, layer, when
from fastlift.report.document import Field, Figure, Lines, Spec
from fastlift.report.view import View
from fastlift.report.words import capitalised

_MOST_DOTTED_BINS = 25
_DOT_SIZE = 30
_FADING = 6  # divides the opacity of the other curves, once one is clicked in the legend
_GUIDE_DASHES = (DASHED, DOTTED)  # of the first guide, and the second
_LEGEND_LOOK = {"symbolType": "stroke", "symbolStrokeWidth": 2, "symbolSize": 300, "symbolOpacity": 1}


def curve_figure(view: View, chart: CurveChart) -> Figure:
    """Draw a curve chart of a run, both as a spec and as the plain lines that other writers draw."""
    contents = ChartContents(view)
    curves = Curves(chart, contents)
    depth_title = capitalised(f"share of {view.words.size}, from the top of the ranking")
    drawing = _Drawing(curves, depth_title)

    spec = style.layered_chart(
        chart.title,
        [chart.subtitle, contents.withheld_remark, contents.omitted_series_remark],
        drawing.curve_data,
        drawing.layers(),
    )
    return Figure(
        name=chart.name,
        title=chart.title,
        caption=style.paragraph([chart.caption, contents.withheld_remark, contents.omitted_series_remark]),
        spec=contents.with_menu(spec, is_drawn=curves.is_shown_expression()),
        lines=_plain_lines(curves, depth_title),
    )


def _plain_lines(curves: Curves, depth_title: str) -> Lines:
    """Collect the curves and guides that are seen while the pooled rows are chosen."""
    corners = {}
    for ranking, points in curves.points.items():
        if curves.is_shown(ranking.group, chosen_group=POOLED):
            corners[curves.name(ranking)] = [(point["depth"], point["value"]) for point in points]
    guides = curves.chart.guides(POOLED)
    return Lines(x=Field(depth_title, "share"), y=curves.chart.y, points={**corners, **guides}, guides=list(guides))


def _curve_data(curves: Curves) -> list[Datum]:
    """Make a datum per point. Those of the leading series' pooled curve are flagged as `first`."""
    leading = Ranking(curves.contents.view.lead, POOLED)
    data = []
    for ranking, points in reversed(curves.points.items()):  # so that the leading curve lies on top
        curve_fields: Datum = {"series": curves.label(ranking), "pick": ranking.group}
        if ranking == leading:
            curve_fields["first"] = 1
        data += [{**point, **curve_fields} for point in points]
    return data


def _guide_data(curves: Curves) -> list[Datum]:
    data = []
    for group in curves.contents.groups:
        for name, corners in curves.chart.guides(group).items():
            data += [{"series": name, "pick": group, "depth": depth, "value": height} for depth, height in corners]
    return data


def _marker_data(curves: Curves) -> list[Datum]:
    data = []
    for group, marker in curves.markers.items():
        text = marker.text
        if group != POOLED:
            text = f"{curves.group_labels[group].rstrip()}. {text}"
        data.append({"pick": group, "depth": marker.depth, "value": marker.height, "text": text})
    return data


class _Drawing:
    """The layers of a curve chart, and the data and channels that they share."""

    def __init__(self, curves: Curves, depth_title: str) -> None:
        chart = curves.chart
        self._curves = curves
        self.curve_data = _curve_data(curves)
        self._guide_data = _guide_data(curves)
        self._curve_labels = list(dict.fromkeys(curves.label(ranking) for ranking in curves.points))
        self._guide_names = list(dict.fromkeys(datum["series"] for datum in self._guide_data))
        self._focus = f"focus_{chart.name}"  # the Vega parameter that holds what is clicked in the legend

        self._x = style.number_channel("depth", depth_title, "share", scale=ZERO_TO_ONE)
        self._y = style.number_channel("value", chart.y.header, chart.y.format, scale=chart.y_scale)
        self._colour = self._colour_channel()
        self._encoding: Spec = {"x": self._x, "y": self._y, "color": self._colour}

    def layers(self) -> list[Spec]:
        """Make the layers, from the bottom up."""
        layers = []
        if self.curve_data and "low" in self.curve_data[-1]:
            layers.append(self._band_layer())
        if self._guide_data:
            layers.append(self._guide_layer())
        layers.append(self._line_layer())
        layers.append(self._dot_layer())
        layers += self._marker_layers()
        layers.append(tooltip_layer(self._curves, self._x))
        return layers

    def _colour_channel(self) -> Spec:
        colours = style.in_palette(self._curve_labels) | dict.fromkeys(self._guide_names, GREY)
        channel = style.colour_channel(colours, **_LEGEND_LOOK)
        if CHOSEN_SEGMENT in self._curve_labels:
            channel["legend"] |= self._legend_that_follows_the_menu()
        return channel

    def _legend_that_follows_the_menu(self) -> Spec:
        """Have the segments' shared entry show the label of the chosen one, and hide it while none is chosen."""
        entries = [*self._curve_labels, *self._guide_names]
        entries_when_pooled = [entry for entry in entries if entry != CHOSEN_SEGMENT]
        group_labels = {str(group): label for group, label in self._curves.group_labels.items()}
        return {
            "values": {"expr": f"segment ? {json.dumps(entries)} : {json.dumps(entries_when_pooled)}"},
            "labelExpr": f"datum.label == '{CHOSEN_SEGMENT}' ? {json.dumps(group_labels)}[segment] : datum.label",
        }

    def _band_layer(self) -> Spec:
        encoding = self._encoding | style.low_to_high(self._y)
        return layer({"type": "area", "aria": False}, **encoding, opacity=self._band_opacity())

    def _band_opacity(self) -> Spec:
        """Many bands would blur into one. Then only the leading curve has its band, and any that the reader picks."""
        if len(self._curve_labels) <= style.MOST_BANDS:
            return self._faded_unless_in_focus(BAND_OPACITY)
        has_band = "datum.first"
        if self._curves.overlays_segments:
            has_band += " || segment"
        conditions = [
            {"param": self._focus, "empty": False, "value": BAND_OPACITY},
            {"test": has_band, "value": BAND_OPACITY},
        ]
        return {"condition": conditions, "value": 0}

    def _guide_layer(self) -> Spec:
        # With the field and legend of the colour channel, the dashes are drawn in that same legend.
        dashes = [SOLID] * len(self._curve_labels)
        dashes += _GUIDE_DASHES[: len(self._guide_names)]
        dash_channel = self._colour | {"scale": {"domain": [*self._curve_labels, *self._guide_names], "range": dashes}}
        thin_line = {"type": "line", "strokeWidth": 1.3, "aria": False}
        return layer(thin_line, data=self._guide_data, **self._encoding, strokeDash=dash_channel)

    def _line_layer(self) -> Spec:
        is_unchosen_segment = "false"
        if self._curves.overlays_segments:
            is_unchosen_segment = "datum.pick && datum.pick != segment"
        lines = layer(
            {"type": "line"},
            **self._encoding,
            opacity=self._faded_unless_in_focus(1),
            strokeDash=when("datum.dashed", DASHED, otherwise=SOLID),
            strokeWidth=when(is_unchosen_segment, 1.4, otherwise=2.4),
            detail=style.nominal_channel("dashed"),
        )
        focus = {"name": self._focus, "select": {"type": "point", "fields": ["series"]}, "bind": "legend"}
        return lines | {"params": [focus]}

    def _dot_layer(self) -> Spec:
        has_few_bins = self._curves.contents.view.run.bins <= _MOST_DOTTED_BINS
        dot = {"type": "circle", "size": _DOT_SIZE if has_few_bins else 0, "aria": False}
        return layer(dot, **self._encoding, opacity=self._faded_unless_in_focus(1))

    def _marker_layers(self) -> list[Spec]:
        markers = _marker_data(self._curves)
        ring = {"type": "point", "size": 130, "color": INK, "strokeWidth": 1.5, "opacity": 1, "aria": False}
        text = {
            "type": "text",
            "dy": self._curves.chart.marker_text_offset,
            "fontSize": 12,
            "fontWeight": "bold",
            "aria": False,
            # The text runs towards the middle, so that it stays inside the chart.
            "align": {"expr": "datum.depth > 0.5 ? 'right' : 'left'"},
            "dx": {"expr": "datum.depth > 0.5 ? -10 : 10"},
        }
        # A white outline keeps the text legible where it crosses a line.
        outline = text | {"stroke": "white", "strokeWidth": 4, "strokeJoin": "round"}
        return [
            layer(ring, data=markers, x=self._x, y=self._y),
            layer(outline, data=markers, x=self._x, y=self._y, text={"field": "text"}),
            layer(text | {"color": INK}, data=markers, x=self._x, y=self._y, text={"field": "text"}),
        ]

    def _faded_unless_in_focus(self, opacity: float) -> Spec:
        """Make an opacity channel. Until something is clicked in the legend, every curve is in focus."""
        return {"condition": {"param": self._focus, "value": opacity}, "value": opacity / _FADING}
