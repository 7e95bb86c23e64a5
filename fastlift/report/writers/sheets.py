"""Add sheets to an Excel workbook, and fill them with columns of numbers and text."""

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from rich.cells import cell_len

from fastlift.measures.measure import Format
from fastlift.report.charts.style import SLATE
from fastlift.report.document import Field, Mixed, Table
from fastlift.report.numbers import has_visible_fraction

Sheet = Any  # XlsxWriter has no types

LINE_HEIGHT = 15  # points
WRAPPED = {"valign": "top", "text_wrap": True}
DATE_FORMAT = "yyyy-mm-dd"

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
_FORBIDDEN_IN_NAME = re.compile(r"[\[\]:*?/\\']+")
_LONGEST_NAME = 27  # Excel allows 31 characters, and a name that is taken needs a number after it

# The widths of columns, in characters.
_LEAST_WIDTH = 13
_LEAST_SCORE_WIDTH = 16
_MOST_WIDTH = 50
_SPARE_WIDTH = 4


class Book:
    """An XlsxWriter workbook that is being filled. Rows and columns are numbered from 0."""

    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self._formats: dict[str, Any] = {}

    def cell_format(self, **properties: Any) -> Any:
        """Return the cell format that has these XlsxWriter properties. Each is made only once."""
        key = repr(properties)
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(properties)
        return self._formats[key]

    def add_sheet(self, name: str) -> Sheet:
        """Add an empty sheet that prints one page wide, under the nearest name that Excel allows."""
        is_first = not self.workbook.worksheets()
        sheet = self.workbook.add_worksheet(self._free_name(name))
        if is_first:
            sheet.fit_to_pages(width=1, height=1)  # a page break would cut through a chart
        else:
            sheet.fit_to_pages(width=1, height=0)  # as many pages long as it takes
            sheet.set_landscape()
        return sheet

    def add_table(self, table: Table) -> None:
        """Add a sheet that holds a table. Each interval takes two columns, so that its ends stay numbers."""
        sheet = self.add_sheet(table.name)
        column = 0
        for position, field in enumerate(table.fields):
            cells = [row[position] for row in table.rows]
            if field.is_interval:
                lows = [bounds.low for bounds in cells]
                highs = [bounds.high for bounds in cells]
                self.write_column(sheet, column, Field(f"{field.header} from", field.format), lows)
                self.write_column(sheet, column + 1, Field(f"{field.header} to", field.format), highs)
                column += 2
            else:
                self.write_column(sheet, column, field, cells)
                column += 1

        last_row = len(table.rows)
        last_column = max(column - 1, 0)
        sheet.set_row(0, 2 * LINE_HEIGHT)  # headers wrap
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, last_row, last_column)
        sheet.write_string(last_row + 2, 0, table.footnote, self.cell_format(font_color=SLATE))

    def write_column(self, sheet: Sheet, column: int, field: Field, cells: Sequence[Any]) -> None:
        """Write a field's header in the first row of a sheet, and its cells below."""
        align = "left" if field.format == "text" else "center"
        sheet.write_string(0, column, field.header, self.cell_format(bold=True, bottom=1, align=align, **WRAPPED))
        sheet.set_column(column, column, _column_width(field, cells))
        column_format = _format_of_column(field, cells)
        for row, cell in enumerate(cells, start=1):
            if isinstance(cell, Mixed):
                self._write_cell(sheet, row, column, cell.value, cell.format)
            elif cell is not None:
                self._write_cell(sheet, row, column, cell, column_format)

    def _write_cell(self, sheet: Sheet, row: int, column: int, cell: object, number_format: Format) -> None:
        if isinstance(cell, date):
            sheet.write_datetime(row, column, cell, self.cell_format(num_format=DATE_FORMAT))
        elif isinstance(cell, int | float) and math.isfinite(cell):
            sheet.write_number(row, column, cell, self.cell_format(num_format=_NUMBER_FORMATS[number_format]))
        else:
            sheet.write_string(row, column, str(cell))  # never a formula or a link

    def _free_name(self, wanted: str) -> str:
        taken = {sheet.name.lower() for sheet in self.workbook.worksheets()}
        words = _FORBIDDEN_IN_NAME.sub(" ", wanted).split()
        stem = " ".join(words)[:_LONGEST_NAME]
        name = stem
        copy = 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem} {copy}"
        return name


def _column_width(field: Field, cells: Sequence[Any]) -> int:
    texts = field.header.split()  # a header wraps between its words
    if field.format == "text":
        texts += map(str, cells)
    longest = max(map(cell_len, texts), default=0)
    least = _LEAST_SCORE_WIDTH if field.format == "score" else _LEAST_WIDTH
    return min(max(longest + _SPARE_WIDTH, least), _MOST_WIDTH)


def _format_of_column(field: Field, cells: Sequence[Any]) -> Format:
    """Counts get a decimal only if one of them needs it."""
    if field.format != "count":
        return field.format
    needs_decimal = any(has_visible_fraction(count) for count in cells if count is not None)
    return "count" if needs_decimal else "whole"
