"""Turn rows of the saved tables into a report's table, given which of their columns to show."""

from collections.abc import Sequence
from typing import NamedTuple

from fastlift.report.document import Bounds, Cells, Field, Table
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.tables.run import TableRow
from fastlift.text import printable

# A run has only some of each, by its kind of outcome.
SIZE_COLUMNS = ("rows", "exposure")
OUTCOME_COLUMNS = ("positives", "total")


class Pick(NamedTuple):
    """A saved column to show, with the template of its header if that is not the usual one."""

    column: str
    header: str | None = None
    upper_column: str | None = None  # makes it an interval, whose lower end is in `column`


Picks = list[Pick | str]  # a bare name picks that column, under its usual header


def interval_of(column: str) -> Pick:
    """Pick the 95% interval of a column, to be shown in one cell."""
    return Pick(f"{column}_low", template("95% interval"), upper_column=f"{column}_high")


def observed_outcomes() -> list[Pick]:
    """Pick the outcome as it is headed beside a prediction of it."""
    return [Pick(column, template("Observed")) for column in OUTCOME_COLUMNS]


class Layout:
    """The columns of a table. A pick is left out if none of `rows` has a value for it.

    Args:
        label_headers: The headers of the text columns that come first. The rows hold each text under its header.
    """

    def __init__(self, view: View, picks: Picks, rows: list[TableRow], label_headers: Sequence[str] = ()) -> None:
        self.fields = [Field(header, "text") for header in label_headers]
        self._picks = [Pick(header) for header in label_headers]
        for pick in picks:
            if isinstance(pick, str):
                pick = Pick(pick)
            if any(row.get(pick.column) is not None for row in rows):
                is_interval = pick.upper_column is not None
                self.fields.append(view.words.field(pick.column, pick.header, is_interval=is_interval))
                self._picks.append(pick)

    def cells(self, rows: list[TableRow]) -> Cells:
        """Take a cell for each field from each row. They need not be the rows that the layout was made for."""
        return [[_cell(row, pick) for pick in self._picks] for row in rows]


def table_of(
    view: View, name: str, picks: Picks, rows: list[TableRow], label_headers: Sequence[str] = (), footnote: str = ""
) -> Table:
    """Make a table of some rows, with the columns that `Layout` gives them."""
    layout = Layout(view, picks, rows, label_headers)
    return Table(name, layout.fields, layout.cells(rows), footnote)


def series_header(view: View) -> str:
    """Return the header of the column that names each row's series."""
    if len(view.models) == 1:
        return say(view.vocabulary.series_header)
    return say(view.vocabulary.series_header_of_models)


def _cell(row: TableRow, pick: Pick) -> object:
    if pick.upper_column:
        return Bounds(row[pick.column], row[pick.upper_column])
    cell = row[pick.column]
    return printable(cell) if isinstance(cell, str) else cell
