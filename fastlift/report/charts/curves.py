"""What a curve chart is made of. Its curves show something summed from the top of the ranking, against depth.

`rankings.py` defines each such chart, and `curve_figure.py` draws it.
"""

from collections.abc import Callable
from typing import NamedTuple, NotRequired, TypedDict

from fastlift.ranking.tally import POOLED
from fastlift.report.charts.contents import CHOSEN_SEGMENT, RESERVED_NAMES, ChartContents, Ranking
from fastlift.report.charts.labels import labels
from fastlift.report.charts.menu import IS_OF_CHOSEN_GROUP
from fastlift.report.document import Field, Spec
from fastlift.tables.run import TableRow

MOST_OVERLAID_SEGMENTS = 6
ZERO_TO_ONE = {"domain": [0, 1]}  # a scale

# How far a marker's text lies beneath its ring, in pixels.
ABOVE_RING = -13
BELOW_RING = 14


class CurvePoint(TypedDict):
    """A point of a curve. It goes into the spec's data under these names."""

    depth: float
    value: float
    low: NotRequired[float | None]  # with `high`, the band around the curve
    high: NotRequired[float | None]
    of: NotRequired[str]  # follows the curve's name in a tooltip, where a series has two lines
    dashed: NotRequired[int]  # 1 on the second of those lines


class Marker(NamedTuple):
    """A ring on the leading series' curve, with a text beside it."""

    depth: float
    height: float
    text: str


PointsOfCurve = Callable[[Ranking, list[TableRow]], list[CurvePoint]]  # is given that ranking's rows of the gains table
Guides = dict[str, list[tuple[float, float]]]  # grey reference lines by name, each as its (depth, height) corners


class CurveChart(NamedTuple):
    """All that sets one curve chart apart from the others."""

    name: str
    title: str
    subtitle: str
    caption: str
    y: Field
    points: PointsOfCurve
    guides: Callable[[int], Guides]  # is given a group
    marker: Callable[[int], Marker | None]  # is given a group
    marker_text_offset: int = ABOVE_RING
    compares_segments: bool = True  # otherwise a chosen segment always replaces the pooled rows
    y_scale: Spec | None = None


class Curves:
    """A chart's curves for one run, and which of them are seen together.

    There are three layouts. In the plain one, each series has a curve, and the menu says of which group. A chart that
    compares segments, and has only one series, keeps the pooled curve in view and sets the chosen segment beside it.
    If the segments are also few, it overlays them all until one is chosen.

    Attributes:
        points: Each curve's points, in the order of `ChartContents.rankings`.
        markers: By group, for those that have one.
        group_labels: By group.
    """

    def __init__(self, chart: CurveChart, contents: ChartContents) -> None:
        view = contents.view
        self.chart = chart
        self.contents = contents
        self.keeps_pooled_curve = chart.compares_segments and len(contents.series) == 1 and len(contents.groups) > 1
        self.overlays_segments = self.keeps_pooled_curve and view.segment_count <= MOST_OVERLAID_SEGMENTS

        group_names = [view.name(group) for group in contents.groups]
        self.group_labels = dict(zip(contents.groups, labels(group_names, RESERVED_NAMES), strict=True))
        self.points = {ranking: chart.points(ranking, contents.bins(*ranking)) for ranking in contents.rankings()}
        self.markers: dict[int, Marker] = {}
        for group in contents.groups:
            marker = chart.marker(group)
            if marker is not None:
                self.markers[group] = marker

    def label(self, ranking: Ranking) -> str:
        """Return a curve's entry in the legend. Segments that are only seen one at a time share an entry."""
        if not self.keeps_pooled_curve:
            return self.contents.series_labels[ranking.series_index]
        if self.overlays_segments or ranking.group == POOLED:
            return self.group_labels[ranking.group]
        return CHOSEN_SEGMENT

    def name(self, ranking: Ranking) -> str:
        """Return the whole name that tells a curve from those that it is seen with."""
        if self.keeps_pooled_curve:
            return self.contents.group_names[ranking.group]
        return self.contents.series_names[ranking.series_index]

    def is_shown(self, group: int, chosen_group: int) -> bool:
        """Say whether a group's curves are seen while the menu is on `chosen_group`."""
        if group == chosen_group:
            return True
        if self.keeps_pooled_curve and group == POOLED:
            return True
        return self.overlays_segments and chosen_group == POOLED

    def is_shown_expression(self) -> str:
        """Return the rule of `is_shown` as a Vega expression."""
        expression = IS_OF_CHOSEN_GROUP
        if self.keeps_pooled_curve:
            expression += " || !datum.pick"
        if self.overlays_segments:
            expression += " || !segment"
        return expression
