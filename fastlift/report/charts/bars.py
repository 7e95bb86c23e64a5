"""Charts with a bar per bin: its rate, its uplift, or its share of the rows beside the baseline's."""

from fastlift.report.charts import style
from fastlift.report.charts.contents import ChartContents, Ranking
from fastlift.report.charts.labels import label_of
from fastlift.report.charts.style import INK, PALE, PALETTE, Datum, layer
from fastlift.report.document import Figure, Spec
from fastlift.report.numbers import span
from fastlift.report.view import View
from fastlift.report.words import capitalised
from fastlift.tables.run import TableRow
from fastlift.text import decimal, percent, quantity, quoted

_MOST_LABELLED_BARS = 12


def bins(view: View) -> Figure:
    """Draw each bin's rate of positives. If the bars are few, each is labelled with its lift."""
    contents = ChartContents(view)
    chart = _BarChart(contents, "rate", heading=f"Rate of {view.words.positives}", group_column="base_rate")
    for ranking in contents.rankings():
        for row in contents.bins(*ranking):
            lift = row.get("bin_lift")
            chart.add_bar(ranking, row, label=f"{lift:.1f}x" if lift else "")
    if view.run.bins * len(contents.series) <= _MOST_LABELLED_BARS:
        above_bar = {"type": "text", "dy": -7, "fontSize": 10, "color": INK, "aria": False}
        chart.add_layer(layer(above_bar, **chart.across, y=chart.y, text={"field": "label"}), "Labels: lift.")
    return chart.figure("bins", how_to_read="A good ranking steps down from left to right.")


def uplift(view: View) -> Figure:
    """Draw each bin's uplift, with its interval."""
    contents = ChartContents(view)
    chart = _BarChart(contents, "uplift", heading="Uplift", group_column="uplift")
    for ranking in contents.rankings():
        for row in contents.bins(*ranking):
            chart.add_bar(ranking, row, low=row.get("uplift_low"), high=row.get("uplift_high"))
    intervals = layer({"type": "rule", "color": INK, "aria": False}, **chart.across, **style.low_to_high(chart.y))
    chart.add_layer(intervals, "Lines: 95% intervals.")
    how_to_read = "Treating pays where the bars are high, and harms where they are below 0."
    return chart.figure("uplift", how_to_read)


class _BarChart:
    """A chart of one column of the gains table, which is built up bar by bar and layer by layer.

    Args:
        column: The column that gives a bar's height.
        heading: What that figure is called.
        group_column: The summary's column that holds the same figure for a whole group.

    Attributes:
        across, y: The channels that place a bar, for layers that must line up with the bars.
    """

    def __init__(self, contents: ChartContents, column: str, *, heading: str, group_column: str) -> None:
        view = contents.view
        self._contents = contents
        self._column = column
        self._heading = heading
        self.across: Spec = {"x": style.BIN_CHANNEL, "xOffset": style.offset_channel(contents.colours)}
        self.y = style.number_channel("value", f"{heading} in the bin", view.words.rate_format)

        self._bars: list[Datum] = []
        self._layers = [layer(style.BAR, **self.across, y=self.y, color=style.colour_channel(contents.colours))]
        self._explanations: list[str] = []
        if view.outcome.has_one_base_rate:
            levels = [{"pick": group, "value": view.summary(group=group)[group_column]} for group in contents.groups]
            self.add_layer(layer(style.DASHED_RULE, data=levels, y=self.y), "Dashed: all bins together.")

    def add_bar(self, ranking: Ranking, row: TableRow, **other_fields: object) -> None:
        """Add the bar of a row of the gains table. `other_fields` go in its datum, for other layers to draw."""
        bar = {
            "series": self._contents.series_labels[ranking.series_index],
            "pick": ranking.group,
            "bin": row["bin"],
            "value": row[self._column],
            "tip": self._tooltip(ranking.series_index, row),
            **other_fields,
        }
        self._bars.append(bar)

    def add_layer(self, top_layer: Spec, explanation: str) -> None:
        """Add a layer on top, and its explanation to the subtitle."""
        self._layers.append(top_layer)
        self._explanations.append(explanation)

    def figure(self, name: str, how_to_read: str) -> Figure:
        contents = self._contents
        title = f"{self._heading} by bin"
        remarks = [
            style.paragraph(self._explanations),
            contents.withheld_remark,
            contents.omitted_bins_remark,
            contents.omitted_series_remark,
        ]
        caption = style.paragraph(["Each bin on its own.", how_to_read, *remarks])
        spec = style.layered_chart(title, remarks, self._bars, self._layers)
        return Figure(name, title, caption, contents.with_menu(spec))

    def _tooltip(self, series_index: int, row: TableRow) -> dict[str, str]:
        words = self._contents.view.words
        figure_text = words.rate(row[self._column])
        low = row.get(f"{self._column}_low")
        high = row.get(f"{self._column}_high")
        if low is not None:
            figure_text += f" ({span(low, high, words.rate)})"
        tooltip = {
            "Bin": str(row["bin"]),
            **self._contents.model_in_tooltip(series_index),
            capitalised(words.rows): quantity(row["rows"]),
            self._heading: figure_text,
        }
        if row.get("bin_lift") is not None:
            tooltip["Lift"] = decimal(row["bin_lift"])
        return tooltip


def drift(view: View) -> Figure:
    """Draw the share of the rows in each of the baseline's score bands, then and now, for one series."""
    contents = ChartContents(view)
    series_index = _drifted_series(view)
    bars = []
    psi_texts = []
    for group in contents.groups:
        bars += _drift_bars(contents, series_index, group)
        psi = view.summary(series_index, group)["psi"]
        psi_texts.append({"pick": group, "text": f"{label_of(view.name(group))}: PSI {decimal(psi, 3)}"})

    colours = {"Baseline": PALE, "Now": PALETTE[0]}
    bar_layer = layer(
        style.BAR,
        x=style.BIN_CHANNEL | {"title": "The baseline's score band (1 is the top)"},
        xOffset=style.offset_channel(colours),
        y=style.number_channel("value", f"Share of {view.words.size}", "share"),
        color=style.colour_channel(colours),
    )
    in_corner = {"type": "text", "x": 0, "y": -8, "align": "left", "fontWeight": "bold", "fontSize": 12, "color": INK}
    psi_layer = layer(in_corner, data=psi_texts, text={"field": "text"})

    title = "Score drift"
    if len(view.series) > 1:
        title += f" of {quoted(view.series_name(series_index))}"
    caption = (
        "Without drift, each band of scores holds the same share as in the baseline. "
        "PSI sums the shifts; above 0.25 is large."
    )
    spec = style.layered_chart(title, [contents.omitted_bins_remark], bars, [bar_layer, psi_layer])
    return Figure("drift", title, caption, contents.with_menu(spec))


def _drifted_series(view: View) -> int:
    """Choose the first series that failed a check's test of PSI, or else the leading one."""
    if not view.record.check:
        return view.lead
    failed_series = view.failures.filter(test="psi")["series"]
    return next(iter(failed_series), view.lead)


def _drift_bars(contents: ChartContents, series_index: int, group: int) -> list[Datum]:
    """Make two bars for each of a group's bins: the baseline's share, and the share now."""
    view = contents.view
    series = view.record.series[series_index]
    edge_depths = [0, *view.run.array("gains", "depth", series_index)[group].tolist()]  # bin 1 ends at index 1
    bars = []
    for row in contents.bins(series_index, group):
        bin_number = row["bin"]
        share_between_edges = edge_depths[bin_number] - edge_depths[bin_number - 1]
        shares = {"Baseline": row["baseline_share"], "Now": row.get("scored_share", share_between_edges)}
        tooltip = {
            "Bin": str(bin_number),
            "Cut-off": "none" if row["cutoff"] is None else series.show(row["cutoff"]),
            "Baseline": percent(shares["Baseline"]),
            "Now": percent(shares["Now"]),
        }
        for label, share in shares.items():
            bars.append({"series": label, "pick": group, "bin": bin_number, "value": share, "tip": tooltip})
    return bars
