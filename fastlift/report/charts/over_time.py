"""The segments chart for segments that are dates: the headline figure as lines over time."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import evenly
from fastlift.report.charts import headline, style, time
from fastlift.report.charts.contents import ChartContents
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import PALETTE, Datum, layer
from fastlift.report.document import Figure, Spec
from fastlift.report.view import View
from fastlift.text import segment_name

_MOST_DOTS = 1500  # of all lines together
_MOST_LARGE_DOTS = 120

_Keys = tuple[Any, ...]  # a segment's values in the `by` columns other than the date


class _Line(NamedTuple):
    """One line of the chart, and the segments that it runs through."""

    name: str
    series_index: int
    groups: list[int]


def over_time(view: View, date_index: int) -> Figure:
    """Draw a line for each value of the other `by` columns, or for each series if there are no others.

    `date_index` says which of the `by` columns holds the dates.
    """
    contents = ChartContents(view)
    days = view.run.segments.to_series(date_index)  # by segment
    period = view.record.segment_columns[date_index].period
    groups_by_keys = _groups_by_other_keys(view, date_index)
    has_other_columns = view.run.segments.width > 1
    if has_other_columns:
        lines = _lines_of_largest(view, groups_by_keys, date_index)
    else:
        lines = [_Line(view.series_name(index), index, groups_by_keys[()]) for index in contents.series]

    line_labels = labels([line.name for line in lines])
    step = time.usual_step(days.drop_nulls(), period)
    dots = []
    for line, label in zip(lines, line_labels, strict=True):
        dots += _dots_along(contents, line, label, days=days, step=step, most=_MOST_DOTS // len(lines))

    has_bands = len(lines) <= style.MOST_BANDS
    explanation = "A gap is a time without data."
    if has_bands:
        explanation = f"Bands: 95% intervals. {explanation}"
    remarks = [explanation, headline.thin_remark(view, dots)]
    if len(groups_by_keys) > len(lines):
        remarks.append(f"Showing the {len(lines)} largest of {len(groups_by_keys):,}.")
    if has_other_columns and len(view.series) > 1:
        remarks.append(f"By {view.series_name(view.lead)}.")

    x = time.time_channel(days.drop_nulls(), period)
    layers = _layers(view, x, line_labels, has_bands=has_bands, dot_count=len(dots))
    title = f"{headline.heading(view)} over time"
    return Figure("segments", title, style.paragraph(remarks), style.layered_chart(title, remarks, dots, layers))


def _groups_by_other_keys(view: View, date_index: int) -> dict[_Keys, list[int]]:
    """Gather the segments that differ only in their date. Those without a date are left out."""
    groups_by_keys = defaultdict(list)
    for group, keys in enumerate(view.run.segments.rows(), start=1):
        other_keys = list(keys)
        day = other_keys.pop(date_index)
        if day is not None:
            groups_by_keys[tuple(other_keys)].append(group)
    return groups_by_keys


def _lines_of_largest(view: View, groups_by_keys: dict[_Keys, list[int]], date_index: int) -> list[_Line]:
    """Make the leading series' lines: as many as there are colours, for the keys that have the most rows."""
    segment_rows = view.per_segment("rows")

    def total_rows(keys: _Keys) -> Any:
        segment_indices = np.array(groups_by_keys[keys]) - 1
        return segment_rows[segment_indices].sum()

    largest = sorted(groups_by_keys, key=total_rows, reverse=True)[: len(PALETTE)]
    other_periods = [column.period for column in view.record.segment_columns]
    del other_periods[date_index]
    lines = []
    for keys, groups in groups_by_keys.items():
        if keys in largest:
            lines.append(_Line(segment_name(keys, other_periods), view.lead, groups))
    return lines


def _dots_along(
    contents: ChartContents, line: _Line, label: str, *, days: pl.Series, step: float, most: int
) -> list[Datum]:
    """Make up to `most` evenly spaced dots for a line's segments that have a figure, in the order of their days."""
    view = contents.view
    is_thin = view.is_thin(line.series_index)  # like `days` and `figures`, by segment: group 1 is at index 0
    figures = view.per_segment(view.outcome.headline.column, line.series_index)
    day_of_group = {group: days[group - 1] for group in line.groups if not np.isnan(figures[group - 1])}
    groups = sorted(day_of_group, key=lambda group: day_of_group[group])
    stretches = time.stretches([day_of_group[group] for group in groups], step)

    dots = []
    for position in evenly(len(groups), most):
        group = groups[position]
        dot = headline.dot(contents, line.series_index, group, is_thin=bool(is_thin[group - 1]))
        dots.append(dot | {"series": label, "date": time.stamp(day_of_group[group]), "stretch": stretches[position]})
    return dots


def _layers(view: View, x: Spec, line_labels: list[str], *, has_bands: bool, dot_count: int) -> list[Spec]:
    y = headline.channel(view)
    colour = style.colour_channel(style.in_palette(line_labels))
    by_stretch = style.nominal_channel("stretch")
    dot_size = 50 if dot_count <= _MOST_LARGE_DOTS else 12

    layers = []
    if has_bands:
        layers.append(layer(style.BAND, x=x, color=colour, detail=by_stretch, **style.low_to_high(y)))
    layers.append(layer(style.DASHED_RULE, data=[{"value": view.outcome.headline.no_effect}], y=y))
    layers.append(layer({"type": "line"}, x=x, color=colour, detail=by_stretch, y=y))
    layers.append(layer(style.DOT | {"size": dot_size}, x=x, y=y, color=colour | headline.PALE_IF_THIN))
    return layers
