"""An Excel workbook: the answer and native charts on the first sheet, then a sheet per table."""

import io
import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from rich.cells import cell_len

from fastlift.report.charts.style import ALARM, GREY, PALETTE, SLATE
from fastlift.report.document import DisplayLimits, Document, Field, Figure, Lines, Table, Text
from fastlift.report.writers.sheets import DATE_FORMAT, LINE_HEIGHT, WRAPPED, Book

LIMITS = DisplayLimits(bins=1000, segments=10_000, choices=150)

# The first sheet has a narrow column for the names of facts, and a wide one. Paragraphs run across both.
_TEXT_WIDTH = 110  # characters
_NAME_WIDTH = 14
_SPACE_UNDER_TEXT = 4  # points

_CHART_ROWS = 19  # of the sheet, that a chart covers
_ROW_PIXELS = 20
_PIXELS_UNDER_CHART = 10
_CHART_PIXELS_WIDE = 760
_GRID_COLOUR = "#eef1f4"
_GUIDE_DASHES = ("dash", "round_dot")
_AXIS_FORMATS = {"share": "0%", "text": DATE_FORMAT, "lift": "0.0"}  # the only axis of "text" holds a trend's days


def write(document: Document) -> bytes:
    """Write the whole report as the content of an .xlsx file."""
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": document.title})
        book = Book(workbook)
        summary = _SummarySheet(book)
        summary.add_answer(document)
        for table in _tables(document):
            book.add_table(table)
        summary.add_charts(document)
        summary.add_facts(document)
    return buffer.getvalue()


def _tables(document: Document) -> Iterator[Table]:
    """A workbook has no menu, so the segments' rows of a table follow it as one long table."""
    for table in document.tables:
        yield table
        if table.by_segment and table.name_by_segment:
            rows = []
            for group, segment_rows in table.by_segment.items():
                rows += [[document.segments[group], *row] for row in segment_rows]
            yield Table(table.name_by_segment, [Field("Segment", "text"), *table.fields], rows, table.footnote)


class _SummarySheet:
    """The first sheet, which is filled from the top down."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._sheet = book.add_sheet("Summary")
        self._sheet.hide_gridlines(2)  # on the screen and in print
        self._sheet.set_column(0, 0, _NAME_WIDTH)
        self._sheet.set_column(1, 1, _TEXT_WIDTH - _NAME_WIDTH)
        self._next_row = 0

    def add_answer(self, document: Document) -> None:
        self._add_paragraph(document.headline, scale=1.5, bold=True, font_size=15)
        for warning in document.warnings:
            self._add_paragraph(warning, bold=True, font_color=ALARM)
        for paragraph in document.lead:
            self._add_paragraph(paragraph.text)
        for block in document.blocks:
            if isinstance(block, Text) and block.is_brief:
                self._add_paragraph(block.text)
        self._next_row += 1

    def add_charts(self, document: Document) -> None:
        figures = [figure for figure in document.figures if figure.lines and figure.name != "ks"]
        if not figures:
            return
        chart_data = _ChartDataSheet(self._book)
        for figure in figures:
            chart = _native_chart(self._book, figure, chart_data)
            self._sheet.insert_chart(self._next_row, 0, chart, {"description": figure.caption})
            self._next_row += _CHART_ROWS

    def add_facts(self, document: Document) -> None:
        for fact in document.facts:
            self._add_fact(fact.name, fact.text)
        for note in document.notes:
            self._add_fact("Note", note)
        self._add_fact("Made with", document.command)

    def _add_paragraph(self, text: str, scale: float = 1, **font: Any) -> None:
        """Excel does not fit a row's height to merged cells, so it is estimated. `scale` allows for a larger font."""
        row = self._next_row
        cell_format = self._book.cell_format(**WRAPPED, **font)
        self._sheet.merge_range(row, 0, row, 1, "", cell_format)
        self._sheet.write_string(row, 0, text, cell_format)
        line_count = math.ceil(cell_len(text) * scale / _TEXT_WIDTH)
        self._sheet.set_row(row, _SPACE_UNDER_TEXT + LINE_HEIGHT * scale * line_count)
        self._next_row += 1

    def _add_fact(self, name: str, text: str) -> None:
        self._sheet.write_string(self._next_row, 0, name, self._book.cell_format(font_color=SLATE, **WRAPPED))
        self._sheet.write_string(self._next_row, 1, text, self._book.cell_format(**WRAPPED))
        self._next_row += 1


class _ChartDataSheet:
    """The sheet that the charts read their points from. Each line takes two columns."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._sheet = book.add_sheet("Chart data")
        self._next_column = 0

    def add_line(self, chart_title: str, lines: Lines, name: str) -> dict[str, Any]:
        """Write the points of one of a chart's lines. Returns where they are, as XlsxWriter's `add_series` wants it."""
        points = lines.points[name]
        x_column = self._next_column
        y_column = x_column + 1
        self._next_column += 2
        x_field = Field(f"{chart_title}: x", lines.x.format)
        y_field = Field(name, lines.y.format)
        self._book.write_column(self._sheet, x_column, x_field, [x for x, _ in points])
        self._book.write_column(self._sheet, y_column, y_field, [y for _, y in points])
        last_row = max(len(points), 1)
        return {
            "name": [self._sheet.name, 0, y_column],
            "categories": [self._sheet.name, 1, x_column, last_row, x_column],
            "values": [self._sheet.name, 1, y_column, last_row, y_column],
        }


def _native_chart(book: Book, figure: Figure, chart_data: _ChartDataSheet) -> Any:
    lines = figure.lines
    assert lines
    chart = book.workbook.add_chart({"type": "scatter", "subtype": "straight"})
    colours = cycle(PALETTE)
    dash_by_guide = dict(zip(lines.guides, _GUIDE_DASHES, strict=False))
    for name in lines.points:
        if name in dash_by_guide:
            stroke = {"color": GREY, "width": 1, "dash_type": dash_by_guide[name]}
        else:
            stroke = {"color": next(colours), "width": 2}
        ranges = chart_data.add_line(figure.title, lines, name)
        chart.add_series(ranges | {"line": stroke})

    x_axis = _axis(lines.x)
    y_axis = _axis(lines.y)
    if lines.x.format == "share":
        x_axis |= {"min": 0, "max": 1}
    if figure.name == "gains":
        y_axis["max"] = 1
    chart.set_x_axis(x_axis)
    chart.set_y_axis(y_axis)
    chart.set_title({"name": figure.title, "name_font": {"size": 12}})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": _CHART_PIXELS_WIDE, "height": _CHART_ROWS * _ROW_PIXELS - _PIXELS_UNDER_CHART})
    return chart


def _axis(field: Field) -> dict[str, Any]:
    return {
        "name": f" {field.header}",  # without the space, a name that starts with "=" would be taken for a formula
        "name_font": {"bold": False},
        "num_format": _AXIS_FORMATS.get(field.format, "#,##0"),
        "major_gridlines": {"visible": True, "line": {"color": _GRID_COLOUR}},
        "label_position": "low",
    }
