"""Spreadsheets, read as text like a CSV file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastlift.errors import FastliftError, import_extra
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.headers import (
    SEARCHED_ROWS,
    column_names,
    could_be_total,
    header_index,
    refuse_totals,
    starts_with_names,
)
from fastlift.sources.source import Schema, column
from fastlift.text import listed, quoted

_PREVIEW_ROWS = 50  # of each sheet, to tell whether it holds a table
_MOST_SHEETS_LISTED = 20
_DATE_AT_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


@dataclass(frozen=True, eq=False)
class SheetReader:
    """Holds all the rows of one sheet in memory, so it serves only the file that it was made from."""

    rows: pl.DataFrame
    repeated_names: frozenset[str]  # the header has them twice

    @classmethod
    def of(cls, file: File, options: Options) -> "SheetReader":
        """Load the sheet that the options name, or else the only one that holds a table, and find its header."""
        sheet_name, sheet = _load_sheet(file, options.sheet)
        top_rows = sheet.head(SEARCHED_ROWS).rows()
        if options.header:
            header = options.header
            first_data_row = 1 if starts_with_names(top_rows, options.header, file.path) else 0
        else:
            index = header_index(top_rows, file.path)
            if index is None:
                raise FastliftError(
                    f"Sheet {quoted(sheet_name)} of {quoted(file.path)} has no rows. Name another with --sheet"
                )
            header = sheet.row(index)
            first_data_row = index + 1
        is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
        rows = sheet.slice(first_data_row).filter(is_filled)
        names, repeated_names = column_names(header)
        rows.columns = names
        _refuse_totals(rows, file.path)
        return cls(rows, repeated_names)

    @property
    def schema(self) -> Schema:
        return dict(self.rows.schema)

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        yield self.rows.select(map(column, columns))


def _refuse_totals(rows: pl.DataFrame, path: str) -> None:
    if rows.is_empty():
        return
    first_row = rows.row(0)
    if could_be_total(first_row):
        refuse_totals(first_row, rows.slice(1).rows(), path, "first")
    last_row = rows.row(-1)
    if could_be_total(last_row):
        refuse_totals(last_row, rows.head(-1).rows(), path, "last")


def _load_sheet(file: File, wanted_name: str | None) -> tuple[str, pl.DataFrame]:
    """Return a sheet's name, and everything on it as text, the title and the header included."""
    fastexcel = import_extra("fastexcel", "excel", "Reading a spreadsheet")
    try:
        with file.open() as stream:
            book = fastexcel.read_excel(stream.read())
        sheet_name = _pick_sheet(book, file.path, wanted_name)
        as_text = book.load_sheet(sheet_name, header_row=None, dtypes="string").to_polars()
        as_numbers = book.load_sheet(sheet_name, header_row=None, dtypes="float").to_polars()
    except fastexcel.FastExcelError as error:
        raise OSError(str(error)) from None
    columns = [_exact_text(texts, numbers) for texts, numbers in zip(as_text, as_numbers, strict=True)]
    return sheet_name, pl.DataFrame(columns)


def _pick_sheet(book: Any, path: str, wanted_name: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted_name in names:
        return wanted_name
    if wanted_name is None:
        names_of_tables = [name for name in names if _holds_table(book, name)]
        if not names_of_tables:
            return names[0]
        if len(names_of_tables) == 1:
            return names_of_tables[0]
    choices = listed([quoted(name) for name in names], _MOST_SHEETS_LISTED)
    raise FastliftError(f"{quoted(path)} has the sheets {choices}. Pick one with --sheet")


def _holds_table(book: Any, sheet_name: str) -> bool:
    """A hidden sheet does not count, and nor does a cover, which has a single row or column."""
    preview = book.load_sheet(sheet_name, header_row=None, n_rows=_PREVIEW_ROWS, dtypes="string")
    return bool(preview.visible == "visible" and min(preview.width, preview.height) > 1)


def _exact_text(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Merge two reads of one column, since fastexcel rounds a number that it reads as text.

    It also writes a time after every date, which is dropped if it is midnight.
    """
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    exact = numbers.cast(pl.String).zip_with(is_rounded, texts)
    return exact.str.replace(_DATE_AT_MIDNIGHT, "$1").alias(texts.name)
