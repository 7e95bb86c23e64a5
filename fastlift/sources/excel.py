"""Spreadsheets, read as text like a CSV file."""

from typing import Any

import polars as pl

from fastlift.errors import FastliftError, import_extra
from fastlift.options import Options
from fastlift.sources.delimited import drop_blank_rows
from fastlift.sources.files import File
from fastlift.sources.source import Part
from fastlift.sources.text_files import column_names, header_index
from fastlift.text import listed, quoted


def open_workbook(file: File, options: Options) -> Part:
    fastexcel = import_extra("fastexcel", "excel", "Reading a spreadsheet")
    try:
        with file.open() as stream:
            book = fastexcel.read_excel(stream.read())
        sheet = _pick_sheet(book, file.path, options.sheet)
        texts = book.load_sheet(sheet, header_row=None, dtypes="string").to_polars()
        numbers = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
    except fastexcel.FastExcelError as error:
        raise OSError(str(error)) from None
    cells = pl.DataFrame([_in_full(text, number) for text, number in zip(texts, numbers, strict=True)])
    index = header_index(cells.head(200).rows())
    if index is None:
        raise FastliftError(f"Sheet {quoted(sheet)} of {quoted(file.path)} has no rows. Name another with --sheet")
    rows = cells.slice(index + 1)
    rows.columns = column_names(cells.row(index))
    return Part.of_frame(file.path, drop_blank_rows(rows).lazy())


def _pick_sheet(book: Any, path: str, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted in names:
        return wanted
    if wanted is None:
        sheets = (book.load_sheet(name, header_row=None, n_rows=50, dtypes="string") for name in names)
        tables = [sheet.name for sheet in sheets if sheet.visible == "visible" and min(sheet.width, sheet.height) > 1]
        if len(tables) <= 1:
            return str((tables or names)[0])
    raise FastliftError(f"{quoted(path)} has the sheets {listed(list(map(quoted, names)), 20)}. Pick one with --sheet")


def _in_full(text: pl.Series, number: pl.Series) -> pl.Series:
    """fastexcel rounds a number that it reads as text, so take those cells from the numeric read."""
    is_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    full = number.cast(pl.String).zip_with(is_rounded, text)
    return full.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").alias(text.name)
