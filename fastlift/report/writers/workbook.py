"""An Excel workbook: the answer and native charts on the first sheet, then a sheet per table."""

import io
import math
import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from rich.cells import cell_len

from fastlift.report.charts.style import ALARM, GREY, PALETTE, SLATE
from fastlift.report.document import Cells, Document, Field, Figure, Mixed, Room, Text

ROOM = Room(bins=1000, segments=10_000, choices=150)
_NUMBER_FORMATS = {
    "whole": "#,##0",
    "count": "#,##0.0",
    "share": "0.0%",
    "rate": "#,##0.000",
    "lift": "0.00",
    "fine": "0.000",
    "money": "#,##0.00",
    "score": "General",
    "p": "0.000",
    "text": "@",
}
_TEXT_WIDTH, _LINE_HEIGHT, _CHART_ROWS = 110, 15, 19
_PRINTED = {"valign": "top", "text_wrap": True}


def write(document: Document) -> bytes:
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        _Writer(book).write(document)
    return buffer.getvalue()


class _Writer:
    def __init__(self, book: Any) -> None:
        self._book, self._formats = book, dict[str, Any]()
        self._first = self._sheet("Summary")
        self._first.hide_gridlines(2)
        self._first.set_column(0, 0, 14)
        self._first.set_column(1, 1, _TEXT_WIDTH - 14)
        self._row = 0

    def write(self, document: Document) -> None:
        self._book.set_properties({"title": document.title})
        self._say(document.headline, bold=True, font_size=15, scale=1.5)
        for text in document.warnings:
            self._say(text, bold=True, font_color=ALARM)
        blocks = [block for section in document.sections for block in section.blocks]
        for own in [*document.lead, *(block for block in blocks if isinstance(block, Text) and block.is_brief)]:
            self._say(own.text)
        self._row += 1
        for table in document.tables:
            self._table(table.name, table.fields, table.rows, table.footnote)
            if table.by_segment and table.name_by_segment:
                rows = [[document.segments[group], *row] for group, own in table.by_segment.items() for row in own]
                self._table(table.name_by_segment, [Field("Segment", "text"), *table.fields], rows, table.footnote)
        drawn = [figure for figure in document.figures if figure.lines and figure.name != "ks"]
        self._charts(drawn, self._sheet("Chart data") if drawn else None)
        for name, text in [
            *document.facts,
            *(("Note", note) for note in document.notes),
            ("Made with", document.command),
        ]:
            self._first.write_string(self._row, 0, name, self._format(font_color=SLATE, **_PRINTED))
            self._first.write_string(self._row, 1, text, self._format(**_PRINTED))
            self._row += 1

    def _say(self, text: str, scale: float = 1, **look: Any) -> None:
        self._first.merge_range(self._row, 0, self._row, 1, "", self._format(**_PRINTED, **look))
        self._first.write_string(self._row, 0, text, self._format(**_PRINTED, **look))
        self._first.set_row(self._row, 4 + _LINE_HEIGHT * scale * math.ceil(cell_len(text) * scale / _TEXT_WIDTH))
        self._row += 1

    def _table(self, name: str, fields: Sequence[Field], rows: Cells, footnote: str) -> None:
        sheet, column = self._sheet(name), 0
        for place, field in enumerate(fields):
            for end, words in enumerate((" from", " to") if field.is_interval else ("",)):
                values = [row[place][end] if field.is_interval else row[place] for row in rows]
                self._column(sheet, column, Field(field.header + words, field.format), values)
                column += 1
        sheet.set_row(0, 2 * _LINE_HEIGHT)  # headers wrap
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, len(rows), max(column - 1, 0))
        sheet.write_string(len(rows) + 2, 0, footnote, self._format(font_color=SLATE))

    def _column(self, sheet: Any, column: int, field: Field, values: Sequence[Any]) -> None:
        is_text = field.format == "text"
        sheet.write_string(
            0,
            column,
            field.header,
            self._format(bold=True, bottom=1, align="left" if is_text else "center", **_PRINTED),
        )
        longest = max(
            [*map(cell_len, field.header.split()), *(cell_len(str(value)) for value in values if is_text)], default=0
        )
        sheet.set_column(column, column, min(max(longest + 4, 16 if field.format == "score" else 13), 50))
        is_whole = field.format == "count" and all(
            value is None or abs(value - round(value)) < 0.05 for value in values
        )
        for row, value in enumerate(values, 1):
            value, form = (
                (value.value, value.format)
                if isinstance(value, Mixed)
                else (value, "whole" if is_whole else field.format)
            )
            if isinstance(value, date):
                sheet.write_datetime(row, column, value, self._format(num_format="yyyy-mm-dd"))
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(row, column, value, self._format(num_format=_NUMBER_FORMATS[form]))
            elif value is not None:
                sheet.write_string(row, column, str(value))  # never a formula or a link

    def _charts(self, figures: list[Figure], data: Any) -> None:
        column = 0
        for figure in figures:
            assert figure.lines
            chart, colours = self._book.add_chart({"type": "scatter", "subtype": "straight"}), iter(PALETTE * 2)
            dashes = dict(zip(figure.lines.guides, ("dash", "round_dot"), strict=False))
            for name, points in figure.lines.points.items():
                self._column(data, column, Field(f"{figure.title}: x", figure.lines.x.format), [x for x, _ in points])
                self._column(data, column + 1, Field(name, figure.lines.y.format), [y for _, y in points])
                ranges = {
                    key: [data.name, 1, column + own, max(len(points), 1), column + own]
                    for own, key in enumerate(("categories", "values"))
                }
                if name in dashes:
                    line = {"color": GREY, "width": 1, "dash_type": dashes[name]}
                else:
                    line = {"color": next(colours), "width": 2}
                chart.add_series({"name": [data.name, 0, column + 1], "line": line, **ranges})
                column += 2
            for set_axis, field in ((chart.set_x_axis, figure.lines.x), (chart.set_y_axis, figure.lines.y)):
                form = {"share": "0%", "text": "yyyy-mm-dd", "lift": "0.0"}.get(field.format, "#,##0")
                ends = {"min": 0, "max": 1} if field is figure.lines.x and field.format == "share" else {}
                ends |= {"max": 1} if figure.name == "gains" else {}
                grid = {"visible": True, "line": {"color": "#eef1f4"}}
                # A name that starts with "=" would be taken for a formula.
                set_axis(
                    {
                        "name": f" {field.header}",
                        "name_font": {"bold": False},
                        "num_format": form,
                        "major_gridlines": grid,
                        "label_position": "low",
                        **ends,
                    }
                )
            chart.set_title({"name": figure.title, "name_font": {"size": 12}})
            chart.set_legend({"position": "bottom"})
            chart.set_size({"width": 760, "height": 20 * _CHART_ROWS - 10})
            self._first.insert_chart(self._row, 0, chart, {"description": figure.caption})
            self._row += _CHART_ROWS

    def _sheet(self, name: str) -> Any:
        taken, base = {sheet.name.lower() for sheet in self._book.worksheets()}, re.sub(r"[\[\]:*?/\\']+", " ", name)
        base = " ".join(base.split())[:27]
        sheet = self._book.add_worksheet(
            next(own for n in range(1, 10**4) if (own := base + f" {n}" * (n > 1)).lower() not in taken)
        )
        sheet.fit_to_pages(1, 0 if taken else 1)  # a page break would cut through a chart
        if taken:
            sheet.set_landscape()
        return sheet

    def _format(self, **look: Any) -> Any:
        if (key := repr(look)) not in self._formats:
            self._formats[key] = self._book.add_format(look)
        return self._formats[key]
