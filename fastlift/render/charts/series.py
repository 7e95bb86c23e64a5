"""Which lines a curve chart draws: the models, a few segments together, or one segment at a time."""

from dataclasses import dataclass

import altair as alt

from fastlift.ranking.tally import POOLED
from fastlift.render.charts.style import PALETTE, labels, shown_models
from fastlift.render.view import View

CHOSEN = "Chosen segment"
MOST_OVERLAID = 6
_MOST_PICKABLE = 60
_MOST_POINTS = 2400  # keeps a spec under 1 MB
_RESERVED = ("Random", "Perfect model", "All rows", CHOSEN)


@dataclass(frozen=True)
class Line:
    model: int
    group: int
    series: str  # its legend entry
    name: str
    pick: int = 0  # the choice in the picker that shows it; 0 for always


class Lines:
    def __init__(self, view: View, *, with_segments: bool) -> None:
        models, self.remark = shown_models(view, _RESERVED)
        self.lines = [Line(model, POOLED, name, name) for model, name in enumerate(models)]
        self.colours = dict(zip(models, PALETTE, strict=False))
        self.picker: alt.Parameter | None = None
        if with_segments and view.segment_count:
            if len(models) == 1:
                self.lines, self.colours = [Line(0, POOLED, "All rows", "All rows")], {"All rows": PALETTE[0]}
            if is_overlaid(view):
                self._overlay(view)
            else:
                self._add_picker(view, models)
        self.points = max(min(_MOST_POINTS // len(self.lines), 200), 2)

    def _overlay(self, view: View) -> None:
        groups = view.featured(MOST_OVERLAID)
        for group, name in zip(groups, labels(map(view.name, groups), _RESERVED), strict=True):
            self.lines.append(Line(0, group, name, name))
            self.colours[name] = PALETTE[group]

    def _add_picker(self, view: View, models: list[str]) -> None:
        groups = view.featured(min(_MOST_PICKABLE, _MOST_POINTS // (len(models) * min(view.bin_count + 1, 21)) - 1))
        names = labels(map(view.name, groups), _RESERVED)
        for group, name in zip(groups, names, strict=True):
            if len(models) == 1:
                self.lines.append(Line(0, group, CHOSEN, name, group))
            else:
                self.lines += [Line(m, group, model, f"{model}: {name}", group) for m, model in enumerate(models)]
        if len(models) == 1:
            self.colours[CHOSEN] = PALETTE[1]
        shown = (
            "" if len(groups) == view.segment_count else f" ({len(groups)} largest and worst of {view.segment_count:,})"
        )
        menu = alt.binding_select(name=f"Compare a segment{shown} ", options=[0, *groups], labels=["None", *names])
        self.picker = alt.param("segment", value=0, bind=menu)


def is_overlaid(view: View) -> bool:
    """Whether each segment has a colour of its own."""
    return len(view.models) == 1 and view.segment_count <= MOST_OVERLAID
