"""A curve chart's tooltips: one per depth, for all the curves that have a point there.

Each belongs to an invisible upright strip, so that the pointer need not hit a line.
"""

from typing import NamedTuple

from fastlift.report import numbers
from fastlift.report.charts.contents import Ranking
from fastlift.report.charts.curves import Curves
from fastlift.report.charts.style import TOOLTIP, Datum, layer
from fastlift.report.document import Spec

_DEPTH_DECIMALS = 6  # points whose depths agree this far share a tooltip
# The width of a strip, as a share of the chart's.
_NARROWEST_STRIP = 0.01
_WIDEST_STRIP = 0.1

_Tooltip = dict[str, str]  # each line's text, by its heading


class _Entry(NamedTuple):
    """The line of a tooltip that one point gives."""

    depth: float
    heading: str
    text: str


def tooltip_layer(curves: Curves, x: Spec) -> Spec:
    """Make the layer of strips, with a set for each group that can be chosen. `x` is the channel of depth."""
    entries_by_group = _entries_by_group(curves)
    strips = []
    for chosen_group in curves.contents.groups:
        strips += _strips(chosen_group, _tooltips_by_depth(curves, entries_by_group, chosen_group))
    invisible_strip = {
        "type": "rule",
        "strokeWidth": {"expr": "datum.reach * width"},
        "opacity": 0,
        "tooltip": TOOLTIP,
        "aria": False,
    }
    return layer(invisible_strip, data=strips, x=x)


def _entries_by_group(curves: Curves) -> dict[int, list[_Entry]]:
    show = numbers.SHOW[curves.chart.y.format]
    entries: dict[int, list[_Entry]] = {group: [] for group in curves.contents.groups}
    for ranking, points in curves.points.items():
        curve_name = curves.name(ranking)
        for point in points:
            text = show(point["value"])
            if point.get("low") is not None:
                text += f" ({numbers.span(point['low'], point['high'], show)})"
            depth = round(point["depth"], _DEPTH_DECIMALS)
            entries[ranking.group].append(_Entry(depth, curve_name + point.get("of", ""), text))
    return entries


def _tooltips_by_depth(
    curves: Curves, entries_by_group: dict[int, list[_Entry]], chosen_group: int
) -> dict[float, _Tooltip]:
    """Gather the entries of the curves that are seen while a group is chosen."""
    tooltips: dict[float, _Tooltip] = {}
    for group, entries in entries_by_group.items():
        if not curves.is_shown(group, chosen_group):
            continue
        for depth, heading, text in entries:
            if depth not in tooltips:
                tooltips[depth] = {"Top": numbers.depth(depth)}
            tooltips[depth][heading] = text

    marker = curves.markers.get(chosen_group)
    if marker is not None:
        depth = round(marker.depth, _DEPTH_DECIMALS)
        curve_name = curves.name(Ranking(curves.contents.view.lead, chosen_group))
        of_marker_alone = {"Top": numbers.depth(marker.depth), curve_name: marker.text}
        # Where strips overlap, the last one gives the tooltip. So the marker's is moved to the end.
        tooltips[depth] = tooltips.pop(depth, of_marker_alone)
    return tooltips


def _strips(chosen_group: int, tooltips: dict[float, _Tooltip]) -> list[Datum]:
    """Make each tooltip's strip, which is as wide as the gap to its nearest neighbour, within limits."""
    gaps = _gaps_to_nearest(sorted(tooltips))
    strips = []
    for depth, tooltip in tooltips.items():
        if depth == 0:  # nothing is selected there
            continue
        width = min(max(gaps[depth], _NARROWEST_STRIP), _WIDEST_STRIP)
        strips.append({"pick": chosen_group, "depth": depth, "reach": width, "tip": tooltip})
    return strips


def _gaps_to_nearest(ascending_depths: list[float]) -> dict[float, float]:
    padded = [float("-inf"), *ascending_depths, float("inf")]
    gaps = {}
    for before, depth, after in zip(padded, padded[1:], padded[2:], strict=False):
        gaps[depth] = min(depth - before, after - depth)
    return gaps
