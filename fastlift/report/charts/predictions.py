"""Charts that set what was predicted against what was observed, with a dot per bin."""

import polars as pl

from fastlift.arrays import evenly
from fastlift.ranking.tally import POOLED
from fastlift.report.charts import style
from fastlift.report.charts.contents import ChartContents
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import INK, PALETTE, TOOLTIP, Datum, layer
from fastlift.report.document import Figure, Spec
from fastlift.report.numbers import span
from fastlift.report.view import MOST_SEGMENT_BINS, View
from fastlift.tables.run import TableRow
from fastlift.text import decimal, printable, quoted

_MOST_POOLED_BINS = 100  # in the double lift chart


def calibration(view: View) -> Figure:
    """Draw each bin's observed rate against its predicted rate, over the diagonal on which they would be equal."""
    contents = ChartContents(view)
    dots = []
    diagonals = []
    for group in contents.groups:
        group_dots = []
        for series_index in contents.series:
            for row in contents.bins(series_index, group):
                if row["rate"] is not None and row["expected"] is not None:  # a score may be no prediction
                    group_dots.append(_calibration_dot(contents, series_index, group, row))
        dots += group_dots
        diagonals += _diagonal(group, group_dots)

    x = style.number_channel("predicted", "Predicted", view.words.rate_format)
    y = style.number_channel("value", "Observed", view.words.rate_format)
    colour = style.colour_channel(contents.colours)
    layers = [
        layer(style.DASHED_RULE | {"type": "line", "strokeWidth": 1.3}, data=diagonals, x=x, y=y),
        layer({"type": "rule", "aria": False}, x=x, **style.low_to_high(y), color=colour),
        layer(_dot_mark(size=70), x=x, y=y, color=colour),
    ]
    title = "Observed against predicted"
    caption = "A dot per bin, with its 95% interval. Above the dashed line, more happened than was predicted."
    spec = style.layered_chart(title, [caption, contents.omitted_bins_remark], dots, layers)
    return Figure("calibration", title, caption, contents.with_menu(spec))


def _calibration_dot(contents: ChartContents, series_index: int, group: int, row: TableRow) -> Datum:
    show = contents.view.words.fine_rate
    predicted_rate = row["expected"] / row.get("exposure", row["rows"])
    tooltip = {
        "Bin": str(row["bin"]),
        **contents.model_in_tooltip(series_index),
        "Predicted": show(predicted_rate),
        "Observed": f"{show(row['rate'])} ({span(row['rate_low'], row['rate_high'], show)})",
    }
    return {
        "series": contents.series_labels[series_index],
        "pick": group,
        "tip": tooltip,
        "predicted": predicted_rate,
        "value": row["rate"],
        "low": row["rate_low"],
        "high": row["rate_high"],
    }


def _diagonal(group: int, dots: list[Datum]) -> list[Datum]:
    """Make the two ends of a diagonal that reaches 0 and is long enough for all of a group's dots."""
    rates = [0]
    for dot in dots:
        rates += [dot["predicted"], dot["value"]]
    return [{"pick": group, "predicted": end, "value": end} for end in (min(rates), max(rates))]


def double_lift(view: View) -> Figure:
    """Draw the observed rate and two models' predictions, in bins of the ratio between the predictions.

    Each line is an index on its own mean, so that a difference in level does not hide the shape.
    """
    contents = ChartContents(view)
    first_model, second_model = (printable(series.name) for series in view.record.series)
    line_labels = labels(["Observed", first_model, second_model])
    column_of_line = dict(zip(line_labels, ("rate", "predicted_first", "predicted_second"), strict=True))

    table = view.run.numbered("double_lift")
    bins_per_group = table.height // view.run.groups
    dots = []
    for group in contents.groups:
        group_bins = table.slice(group * bins_per_group, bins_per_group).drop_nulls("rate")
        dots += _double_lift_dots(group, group_bins, column_of_line)

    encoding: Spec = {
        "x": style.BIN_CHANNEL | {"title": "Bin (1 has the highest ratio)"},
        "y": style.number_channel("value", "Index on its own mean", "lift", scale={"zero": False}),
        "color": style.colour_channel(style.in_palette(line_labels, [INK, *PALETTE])),
    }
    layers = [layer({"type": "line"}, **encoding), layer(_dot_mark(size=60), **encoding)]
    title = "Double lift"
    caption = (
        f"Bins of {quoted(second_model)} divided by {quoted(first_model)}. "
        "The better prediction follows the observed line."
    )
    spec = style.layered_chart(title, [caption], dots, layers)
    return Figure("double_lift", title, caption, contents.with_menu(spec))


def _double_lift_dots(group: int, bins: pl.DataFrame, column_of_line: dict[str, str]) -> list[Datum]:
    """Make a dot per bin and line, from a group's rows of the double lift table."""
    means = {line: _mean_by_exposure(bins, column) for line, column in column_of_line.items()}
    most_bins = _MOST_POOLED_BINS if group == POOLED else MOST_SEGMENT_BINS
    dots = []
    for row in bins[evenly(bins.height, most_bins)].to_dicts():
        indices = {}
        tooltip = {"Bin": str(row["bin"])}
        for line, column in column_of_line.items():
            indices[line] = row[column] / means[line] if means[line] else None
            tooltip[line] = decimal(indices[line])
        for line, index in indices.items():
            dots.append({"series": line, "pick": group, "bin": row["bin"], "value": index, "tip": tooltip})
    return dots


def _mean_by_exposure(bins: pl.DataFrame, column: str) -> float:
    """Average a column over the bins, weighted by their exposure. Without any exposure it is 0."""
    total = float(bins[column].dot(bins["exposure"]) or 0)
    exposure = float(bins["exposure"].sum() or 1)
    return total / exposure


def _dot_mark(size: int) -> Spec:
    return {"type": "circle", "size": size, "opacity": 1, "tooltip": TOOLTIP, "aria": False}
