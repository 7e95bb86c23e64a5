"""The chart that compares segments, in whichever of three forms suits the run."""

import numpy as np
import polars as pl

from fastlift.arrays import Array, evenly, ratio
from fastlift.ranking.tally import POOLED
from fastlift.report.charts import headline, style
from fastlift.report.charts.contents import ChartContents
from fastlift.report.charts.curves import MOST_OVERLAID_SEGMENTS, ZERO_TO_ONE
from fastlift.report.charts.labels import label_of, labels
from fastlift.report.charts.over_time import over_time
from fastlift.report.charts.style import DASHED, GREY, PALE, PALETTE, SOLID, Datum, layer
from fastlift.report.document import Figure, Spec
from fastlift.report.sentences import say
from fastlift.report.view import View
from fastlift.text import percent

_MOST_SEGMENTS = 60  # or half as many, with more than `_FEW_SERIES`
_FEW_SERIES = 3
_MOST_WIDELY_SPACED_SEGMENTS = 12
_TIE_DECIMALS = 9  # figures that agree this far differ only by the order of a float sum
_MOST_STACKED_BINS = 100
_SEGMENT_PALETTE = PALETTE[1:]  # the first colour is that of the pooled rows' curve
_OTHER = "Other"


def segments(view: View) -> Figure:
    """Draw the segments' headline figures: as lines if they are over time, and otherwise as a list of dots.

    If all segments were ranked together, draw instead what share of each bin they take.
    """
    if view.options.rank == "overall":
        return _shares_of_bins(view)
    date_index = _index_of_date_column(view.run.segments)
    if date_index is not None:
        return over_time(view, date_index)
    return _dots_by_segment(view)


def _index_of_date_column(segment_keys: pl.DataFrame) -> int | None:
    """Find the `by` column that can be an axis of time. It must be the only one of dates, and hold at least two."""
    indices = [index for index, dtype in enumerate(segment_keys.dtypes) if dtype in (pl.Date, pl.Datetime)]
    if len(indices) != 1:
        return None
    [date_index] = indices
    days = segment_keys.to_series(date_index).drop_nulls()
    return date_index if days.n_unique() > 1 else None


def _dots_by_segment(view: View) -> Figure:
    """List the segments, each with a dot and an interval per series."""
    contents = ChartContents(view)
    most_segments = _MOST_SEGMENTS if len(contents.series) <= _FEW_SERIES else _MOST_SEGMENTS // 2
    groups = view.featured(most_segments)
    group_labels = labels([view.name(group) for group in groups])

    dots = []
    for series_index in contents.series:
        is_thin = view.is_thin(series_index)  # by segment: group 1 is at index 0
        for group, group_label in zip(groups, group_labels, strict=True):
            dot = headline.dot(contents, series_index, group, is_thin=bool(is_thin[group - 1]))
            dots.append(dot | {"series": contents.series_labels[series_index], "segment": group_label})
    dots_of_first_series = dots[: len(groups)]
    layers = _dot_layers(contents, group_labels, order=_best_segments_first(dots_of_first_series))

    title = f"{headline.heading(view)} by {label_of(view.segment_title)}"
    remarks = [
        say(view.vocabulary.segments_legend, pooled=view.name(POOLED).lower()),
        headline.thin_remark(view, dots),
        view.shown_remark(len(groups)),
        contents.omitted_series_remark,
    ]
    height = len(groups) * _height_per_segment(len(groups), len(contents.series))
    spec = style.layered_chart(title, remarks, dots, layers, width=style.NARROW_WIDTH, height=height)
    return Figure("segments", title, style.paragraph(remarks), spec)


def _best_segments_first(dots: list[Datum]) -> list[str]:
    """Order the segments' labels by their figures, with the thin segments last."""

    def sort_key(dot: Datum) -> tuple[bool, float]:
        figure = round(dot["value"] or 0, _TIE_DECIMALS)
        return dot["thin"], -figure

    return [dot["segment"] for dot in sorted(dots, key=sort_key)]


def _dot_layers(contents: ChartContents, group_labels: list[str], order: list[str]) -> list[Spec]:
    """Make the reference lines, the intervals and the dots. `order` is `group_labels` as they are listed."""
    view = contents.view
    x = headline.channel(view)
    down: Spec = {"y": style.segment_channel(order)}
    dot_size = 70
    if len(contents.series) > 1:  # each segment gets a band, in which the series lie one beneath the other
        down["y"]["scale"] |= {"type": "band", "paddingInner": 0.4}
        down["yOffset"] = style.offset_channel(contents.colours)
        dot_size = 40
    colour = _dot_colour(contents, group_labels) | headline.PALE_IF_THIN

    pooled_figure = view.leading_cut()[view.outcome.headline.cumulative]
    references = [{"value": view.outcome.headline.no_effect, "dash": DASHED}, {"value": pooled_figure, "dash": SOLID}]
    dash = style.nominal_channel("dash") | {"scale": None}
    interval = {"type": "rule", "strokeWidth": 2, "aria": False}
    return [
        layer({"type": "rule", "color": GREY, "aria": False}, data=references, x=x, strokeDash=dash),
        layer(interval, **down, x=x | {"field": "low"}, x2={"field": "high"}, color=colour),
        layer(style.DOT | {"size": dot_size}, **down, x=x, color=colour),
    ]


def _dot_colour(contents: ChartContents, group_labels: list[str]) -> Spec:
    """Colour the dots by series. If the curve charts overlay the segments, each has the colour of its curve instead."""
    if len(contents.series) == 1 and contents.view.segment_count <= MOST_OVERLAID_SEGMENTS:
        scale = {"domain": group_labels, "range": _SEGMENT_PALETTE}
        return style.nominal_channel("segment") | {"legend": None, "scale": scale}
    return style.colour_channel(contents.colours)


def _height_per_segment(segment_count: int, series_count: int) -> int:
    """Return the pixels that a segment takes: enough for its label, and for its series' dots."""
    for_label = 30 if segment_count <= _MOST_WIDELY_SPACED_SEGMENTS else 16
    for_dots = 10 * series_count
    if series_count > 1:
        for_dots += 8  # sets one segment's dots apart from the next one's
    return max(for_label, for_dots)


def _shares_of_bins(view: View) -> Figure:
    """Draw each of the leading series' bins as a stack of the largest segments' shares, and the rest as one."""
    most_segments = len(_SEGMENT_PALETTE)
    largest = np.argsort(-view.per_segment("rows"), kind="stable")[:most_segments]
    groups = sorted((largest + 1).tolist())
    names = [view.name(group) for group in groups]
    colours = style.in_palette(labels(names, reserved=[_OTHER]), _SEGMENT_PALETTE)
    bin_indices = evenly(view.run.bins, _MOST_STACKED_BINS)
    shares = _segment_shares(view, groups, bin_indices)

    remarks = [f"{view.name(POOLED)} ranked together by {label_of(view.series_name(view.lead))}."]
    if view.segment_count > most_segments:
        names.append(_OTHER)
        colours[_OTHER] = PALE
        shares_of_rest = np.maximum(1 - shares.sum(axis=0), 0)
        shares = np.vstack([shares, shares_of_rest])
        remarks.append(f"Showing the {most_segments} largest of {view.segment_count:,} segments.")

    bars = []
    for order, (label, name) in enumerate(zip(colours, names, strict=True)):
        for bin_index, share in zip(bin_indices, shares[order].tolist(), strict=True):
            tooltip = {"Segment": name, "Bin": str(bin_index + 1), "Share": percent(share)}
            bars.append({"series": label, "order": order, "bin": bin_index + 1, "value": share, "tip": tooltip})
    stacks = layer(
        style.BAR,
        x=style.BIN_CHANNEL,
        y=style.number_channel("value", f"Share of the bin's {view.words.size}", "share", scale=ZERO_TO_ONE),
        color=style.colour_channel(colours),
        order={"field": "order", "type": "quantitative"},
    )
    title = f"Each bin by {label_of(view.segment_title)}"
    return Figure("segments", title, style.paragraph(remarks), style.layered_chart(title, remarks, bars, [stacks]))


def _segment_shares(view: View, groups: list[int], bin_indices: list[int]) -> Array:
    """Return each group's share of each bin's rows or exposure, with shape (groups, bins)."""
    size_column = "exposure" if view.options.exposure else "rows"
    sizes = view.run.array("gains", size_column, view.lead)  # (all groups, all bins)
    return ratio(sizes[groups][:, bin_indices], sizes[POOLED, bin_indices])
