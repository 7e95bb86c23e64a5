"""One control chooses a segment. A row with a `pick` is drawn only while that group is chosen."""

from collections.abc import Mapping

from fastlift.findings.evidence import Row
from fastlift.ranking.tally import POOLED
from fastlift.report.charts.labels import distinct, labels
from fastlift.report.charts.style import PALETTE
from fastlift.report.document import Spec
from fastlift.report.view import MOST_SEGMENT_BINS, MOST_SERIES, View

RANDOM, PERFECT, CHOSEN = "Random pick", "Perfect ranking", "Chosen segment"
RESERVED = (RANDOM, PERFECT, CHOSEN, "Top", "Bin", "Segment")
_MOST_POOLED_BINS = 200


class Cast:
    """The series that a chart draws, and the groups that it can be switched to."""

    def __init__(self, view: View) -> None:
        self.view, self.series = view, view.series[:MOST_SERIES]
        self.groups = [POOLED, *view.choices]
        names = list(map(view.series_name, self.series))
        self.names = dict(zip(self.series, distinct(names, RESERVED), strict=True))
        self.labels = dict(zip(self.series, labels(names, RESERVED), strict=True))
        self.colours = dict(zip(self.labels.values(), PALETTE, strict=False))
        self.group_names = dict(zip(self.groups, distinct(map(view.name, self.groups), RESERVED), strict=True))
        self.remark = f"Showing the leading {MOST_SERIES} of {len(view.series)}." * (len(view.series) > MOST_SERIES)

    def bins(self, series: int, group: int) -> list[Row]:
        most = _MOST_POOLED_BINS // len(self.series) if group == POOLED else MOST_SEGMENT_BINS
        return self.view.bins(series, group, most)

    @property
    def thinned_remark(self) -> str:
        most, count = _MOST_POOLED_BINS // len(self.series), self.view.run.bins
        return f"Showing {most} of {count:,} bins, evenly spaced." * (count > most)

    def with_control(self, spec: Spec, shows: str = "datum.pick == segment") -> Spec:
        return with_control(spec, self.group_names, self.view.chosen, shows) if self.view.choices else spec


def with_control(spec: Spec, names: Mapping[int, str], chosen: int, shows: str) -> Spec:
    """`shows` says which of the chart's own rows are drawn."""
    for own in spec.get("layer", []):
        if any("pick" in row for row in own.get("data", {}).get("values", [])[:1]):
            own["transform"] = [{"filter": "datum.pick == segment"}]
    menu = {"input": "select", "name": "Segment ", "options": list(names), "labels": list(names.values())}
    return spec | {"params": [{"name": "segment", "value": chosen, "bind": menu}], "transform": [{"filter": shows}]}
