"""Find a table's header under its title, and refuse a totals row. For delimited text and spreadsheets alike."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import mode
from typing import Literal

from fastlift.errors import FastliftError
from fastlift.text import free_name, listed, quoted

SEARCHED_ROWS = 200  # a header is looked for among so many of a table's first rows
Fields = Sequence[str | None]  # the text of each field; an empty field of a spreadsheet is None

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?", re.IGNORECASE)
_VECTOR = re.compile(r"\[[-+\d.,e\s]+\]", re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|gesamtergebnis|totale?|totaal|合计|合計):?", re.I)

_ROWS_THAT_SHOW_A_TYPE = 20
_ROUNDED_SUM_SHARE = 0.999  # a total that was rounded may fall short of the sum, down to this share of it


def header_index(rows: Sequence[Fields], path: str) -> int | None:
    """Find the header among a table's first rows. Return None if they are all blank.

    It is the first row that is as full as the table's usual row, since titles above it are shorter. If that row
    holds data, and no row above it can be the header, raise an error.
    """
    filled_counts = [_count_filled(row) for row in rows]
    if not any(filled_counts):
        return None
    # `mode` breaks a tie by order, and the later rows are the likelier to be data.
    usual_count = mode(count for count in reversed(filled_counts) if count)
    first_full = next(index for index, row in enumerate(rows) if _count_as_header(row) >= usual_count)
    rows_below = [row for row in rows[first_full + 1 :] if any(map(_text, row))]
    if not _is_data(rows[first_full], rows_below):
        return first_full
    # A header may leave some columns unnamed, so take the nearest row above that is more than a title.
    for index in reversed(range(first_full)):
        if filled_counts[index] > 1:
            return index
    first_values = listed([quoted(_text(field)) for field in rows[first_full]])
    raise FastliftError(
        f"{quoted(path)} has no header: its first row holds {first_values}. "
        f"Name its {len(rows[first_full])} columns in order with --header, separated by commas"
    )


def column_names(header: Fields) -> tuple[list[str], frozenset[str]]:
    """Return a unique name for each column of a header, even a blank one, and the names that the header repeats."""
    given_names = [_text(field) or f"column_{number}" for number, field in enumerate(header, 1)]
    unique_names: list[str] = []
    for name in given_names:
        if name in unique_names:
            name = free_name(name, {*given_names, *unique_names}, "repeated_")
        unique_names.append(name)
    repeated_names = frozenset(name for name, count in Counter(given_names).items() if count > 1)
    return unique_names, repeated_names


def starts_with_names(rows: Sequence[Fields], names: tuple[str, ...], path: str) -> bool:
    """Check `--header` against a table's first rows, and say whether the table has that header after all."""
    widths = {len(row) for row in rows if row}
    if widths and len(names) not in widths:
        raise FastliftError(
            f"--header gives {len(names)} names, but the rows of {quoted(path)} have {max(widths)} fields. "
            "Name every column, in order"
        )
    if not rows:
        return False
    first_row = [_text(field).casefold() for field in rows[0]]
    return first_row == [name.casefold() for name in names]


def could_be_total(row: Fields) -> bool:
    """Say whether a row has nothing but numbers, beside a word such as "Total" or after an empty first field."""
    words = [text for text in map(_text, row) if text and not _NUMBER.fullmatch(text)]
    if not words:
        return not _text(row[0])
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def refuse_totals(row: Fields, other_rows: Sequence[Fields], path: str, which: Literal["first", "last"]) -> None:
    """Raise an error if a table's first or last row, which `could_be_total`, is one. `other_rows` may be a sample."""
    texts = [_text(field) for field in row]
    if _is_total(texts, other_rows):
        shown = listed([quoted(text) for text in texts])
        raise FastliftError(
            f"The {which} row of {quoted(path)} is a total, not a scored row: {shown}. "
            "Remove it, and any subtotals. If it is a scored row after all, move it between the others"
        )


def _is_total(texts: list[str], other_rows: Sequence[Fields]) -> bool:
    columns = [_column_texts(other_rows, position) for position in range(len(texts))]
    for text, column in zip(texts, columns, strict=True):
        if _TOTAL.fullmatch(text):
            return text not in column  # if other rows have that word too, it is an ordinary value
    # Without such a word, a total shows by its lone empty first field, and by a value that no single row could have.
    others_fill_first_field = all(columns[0])
    return len(other_rows) > 2 and others_fill_first_field and any(map(_reaches_sum, texts, columns))


def _reaches_sum(text: str, column: list[str]) -> bool:
    """Say whether a number is greater than each of those in a column, and at least their sum, which is positive."""
    try:
        candidate = _as_float(text)
        numbers = [_as_float(other_text) for other_text in column if other_text]
    except ValueError:
        return False
    if not numbers:
        return False
    least_total = _ROUNDED_SUM_SHARE * sum(numbers)
    return least_total > 0 and candidate >= least_total and candidate > max(numbers)


def _is_data(row: Fields, rows_below: list[Fields]) -> bool:
    """Say whether a row has numbers wherever the rows below it mostly do. Its empty fields are no evidence."""
    sample = rows_below[:_ROWS_THAT_SHOW_A_TYPE]
    numeric_columns = []
    texts_above = []  # what the row has at the top of each of those columns
    for position, text in enumerate(map(_text, row)):
        column = _column_texts(sample, position)
        if text and _is_mostly_numbers(column):
            numeric_columns.append(column)
            texts_above.append(text)
    if not texts_above or not all(map(_is_number, texts_above)):
        return False
    return not _are_class_names(texts_above, numeric_columns)


def _are_class_names(texts: list[str], columns: list[list[str]]) -> bool:
    """Probabilities are often headed by their classes: 0, 1 and so on."""
    class_numbers = [str(number) for number in range(len(texts))]
    return len(texts) > 1 and texts == class_numbers and all(map(_has_decimals, columns))


def _count_filled(row: Fields) -> int:
    return sum(1 for field in row if _text(field))


def _count_as_header(row: Fields) -> int:
    """Count the columns that a row would name. pandas and R leave the first field empty, above their row names."""
    count = _count_filled(row)
    if count > 1 and not _text(row[0]):
        return count + 1
    return count


def _column_texts(rows: Sequence[Fields], position: int) -> list[str]:
    return [_text(row[position]) for row in rows if position < len(row)]


def _has_decimals(column: list[str]) -> bool:
    return any("." in text for text in column)


def _is_mostly_numbers(column: list[str]) -> bool:
    return sum(map(_is_number, column)) > len(column) / 2


def _is_number(text: str) -> bool:
    """A vector of numbers, such as "[0.2, 0.8]", counts as one."""
    return bool(_NUMBER.fullmatch(text) or _VECTOR.fullmatch(text))


def _as_float(text: str) -> float:
    return float(text.replace(",", "."))


def _text(field: str | None) -> str:
    return (field or "").strip()
