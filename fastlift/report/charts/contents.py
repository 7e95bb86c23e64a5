"""Which of a run's series, groups and bins fit in a chart, and what they are called there."""

from collections.abc import Iterator
from typing import NamedTuple

from fastlift.ranking.tally import POOLED
from fastlift.report.charts.labels import distinct, labels
from fastlift.report.charts.menu import IS_OF_CHOSEN_GROUP, with_menu
from fastlift.report.charts.style import in_palette
from fastlift.report.document import Spec
from fastlift.report.view import MOST_SEGMENT_BINS, MOST_SERIES, View
from fastlift.tables.randomization import NOT_RANDOMIZED
from fastlift.tables.run import TableRow

RANDOM_PICK = "Random pick"
PERFECT_RANKING = "Perfect ranking"
CHOSEN_SEGMENT = "Chosen segment"
# Legends and tooltips have these entries already, so no model or segment may go by one of them.
RESERVED_NAMES = (RANDOM_PICK, PERFECT_RANKING, CHOSEN_SEGMENT, "Top", "Bin", "Segment")
_MOST_POOLED_BINS = 200  # of all series together


class Ranking(NamedTuple):
    """One series in one group. It is drawn as one curve, or one set of bars."""

    series_index: int
    group: int


class ChartContents:
    """The series that a chart draws, and the groups that its menu offers.

    A *name* is whole, for tooltips and the menu. A *label* is shortened, for legends and axes.

    Attributes:
        series: The indices of the series that are drawn, the best model's first.
        groups: The pooled rows, then the segments that can be chosen.
        series_names, series_labels: By series index.
        group_names: By group.
        colours: By series label.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.series = view.series[:MOST_SERIES]
        self.groups = [POOLED, *view.choices]

        series_names = [view.series_name(series_index) for series_index in self.series]
        self.series_names = dict(zip(self.series, distinct(series_names, RESERVED_NAMES), strict=True))
        self.series_labels = dict(zip(self.series, labels(series_names, RESERVED_NAMES), strict=True))
        self.colours = in_palette(self.series_labels.values())

        group_names = [view.name(group) for group in self.groups]
        self.group_names = dict(zip(self.groups, distinct(group_names, RESERVED_NAMES), strict=True))

    def rankings(self) -> Iterator[Ranking]:
        """Yield every series of the pooled rows, then every series of each segment."""
        for group in self.groups:
            for series_index in self.series:
                yield Ranking(series_index, group)

    def bins(self, series_index: int, group: int) -> list[TableRow]:
        """Return the rows of the gains table to draw: all of a group's bins, or evenly spaced ones if they are many."""
        most = self._most_pooled_bins if group == POOLED else MOST_SEGMENT_BINS
        return self.view.bins(series_index, group, most)

    def model_in_tooltip(self, series_index: int) -> dict[str, str]:
        """Return the tooltip's entry that names a series. A lone series needs none."""
        if len(self.series) == 1:
            return {}
        return {"Model": self.series_names[series_index]}

    @property
    def omitted_series_remark(self) -> str:
        """The sentence that says that some series are left out. It is empty if none is."""
        if len(self.view.series) <= MOST_SERIES:
            return ""
        return f"Showing the leading {MOST_SERIES} of {len(self.view.series)}."

    @property
    def omitted_bins_remark(self) -> str:
        """The sentence that says that some of the pooled rows' bins are left out. It is empty if none is."""
        if self.view.run.bins <= self._most_pooled_bins:
            return ""
        return f"Showing {self._most_pooled_bins} of {self.view.run.bins:,} bins, evenly spaced."

    @property
    def withheld_remark(self) -> str:
        """The sentence that says why a campaign's pooled rows are not drawn. It is empty if they are."""
        if self.view.summary()["status"] != NOT_RANDOMIZED:
            return ""
        return "All rows together were not treated at random, so only a chosen segment is drawn."

    def with_menu(self, spec: Spec, is_drawn: str = IS_OF_CHOSEN_GROUP) -> Spec:
        """Add the menu of groups to a spec, if there is a segment to choose. `is_drawn` filters its main data."""
        if not self.view.choices:
            return spec
        return with_menu(spec, self.group_names, self.view.chosen, is_drawn)

    @property
    def _most_pooled_bins(self) -> int:
        return _MOST_POOLED_BINS // len(self.series)
