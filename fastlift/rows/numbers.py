"""Columns as arrays of numbers, also where they arrive as text.

Here a `mark` is a decimal mark: "." or ",", or None if it is not known. The other of the two groups thousands.
"""

import re

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.text import quoted

# In lower case, the texts that stand for a missing value.
MISSING_WORDS = [
    *("", "na", "n/a", "<na>", "nan", "null", "\\n", ".", "?"),
    # A spreadsheet's error values, in English and in German.
    *("#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"),
    *("#nv", "#wert!", "#bezug!", "#zahl!"),
]
_NO_NUMBER = [*MISSING_WORDS, "none"]  # "none" can be a label, but never a number

_THOUSANDS_SEPARATORS = {".": ",", ",": "."}  # by decimal mark
_COULD_BE_THOUSANDS = r"^-?[1-9]\d{0,2}[.,]\d{3}(e-2)?$"  # such as 1.200, which either mark can read
_DIGITS_AND_MARKS = r"[-+ ]*\d*[.,][\d.,]+[% ]*"

# Where a comma is the decimal mark, it becomes a dot. A dot is spoilt, so that it cannot pass for the mark.
_DOT_AND_COMMA = [".", ","]
_SPOILT_AND_DOT = ["!", "."]


def is_text(dtype: pl.DataType) -> bool:
    """Say whether a type holds strings, directly or as categories."""
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def may_hold_numbers(dtype: pl.DataType) -> bool:
    """Say whether a column of this type can be read as numbers, if need be by parsing it."""
    return dtype.is_numeric() or is_text(dtype) or dtype in (pl.Boolean, pl.Null)


def decimal_marks(head: pl.DataFrame) -> dict[str, str | None]:
    """Return each text column's decimal mark: what its own values prove, or else what the others agree on."""
    proven = {values.name: _proven_mark(values.cast(pl.String)) for values in head}
    distinct_marks = set(proven.values()) - {None}
    shared_mark = distinct_marks.pop() if len(distinct_marks) == 1 else None
    return {name: mark or shared_mark for name, mark in proven.items()}


def refuse_unclear_dots(text: pl.Series, column: str) -> None:
    """Refuse a column that holds a number such as 1.200, which may mean 1.2 or 1200."""
    unclear = text.filter(text.cast(pl.String).str.strip_chars().str.contains(_COULD_BE_THOUSANDS))
    if len(unclear):
        raise _unclear_mark(column, unclear[0])


def number_text(text: pl.Expr, mark: str | None) -> pl.Expr:
    """Rewrite numbers as Polars parses them. Other text stays unparsable, and missing words become null."""
    text = _without_symbols(text)
    if mark is None:
        return text
    separator = _THOUSANDS_SEPARATORS[mark]
    is_grouped = text.str.contains(rf"^-?[1-9]\d{{0,2}}([{separator}]\d{{3}})+([{mark}]\d*)?(e-2)?$")
    text = pl.when(is_grouped).then(text.str.replace_all(separator, "", literal=True)).otherwise(text)
    if mark == ",":
        text = text.str.replace_many(_DOT_AND_COMMA, _SPOILT_AND_DOT)
    return text


def to_numbers(text: pl.Series, mark: str | None, column: str, flag: str) -> pl.Series:
    """Parse text as floats, with null for a missing word. Any other text is an error that names `column` and `flag`."""
    text = text.cast(pl.String)
    # Nearly every value is plain. Only the others pay for the regular expressions.
    plain = text.str.replace_many(_DOT_AND_COMMA, _SPOILT_AND_DOT) if mark == "," else text
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers

    unparsed_rows = (numbers.is_null() & text.is_not_null()).arg_true()
    retried = (
        pl.DataFrame({"given": text.gather(unparsed_rows)})
        .lazy()
        .with_columns(rewritten=number_text(pl.col("given"), mark))
        .with_columns(number=pl.col("rewritten").cast(pl.Float64, strict=False))
        .collect()
    )
    unreadable = retried.filter(pl.col("number").is_null() & pl.col("rewritten").is_not_null())["given"]
    if len(unreadable):
        raise _not_a_number(column, unreadable[0], flag)
    return numbers.scatter(unparsed_rows, retried["number"])


def _not_a_number(column: str, example: str, flag: str) -> FastliftError:
    if re.fullmatch(_DIGITS_AND_MARKS, example):
        return _unclear_mark(column, example)
    return FastliftError(
        f"{quoted(column)} holds the text {quoted(example)}, but {flag} needs numbers. "
        f"Correct or empty that value, or name another column with {flag}"
    )


def _unclear_mark(column: str, example: str) -> FastliftError:
    return FastliftError(
        f"{quoted(column)} holds {quoted(example)}, whose decimal mark is unclear. "
        'Say which it is with --decimal "," or --decimal ".", and use it in every row'
    )


def _without_symbols(text: pl.Expr) -> pl.Expr:
    """Undo a spreadsheet's formatting, apart from dots and commas. Missing words become null."""
    text = text.str.strip_chars()
    bare = (
        text.str.replace_all(r"\s*\p{Sc}\s*", "")  # currency signs
        .str.replace_all("[ '\u2019\u00a0\u202f](\\d{3})", "$1")  # spaces and apostrophes between thousands
        .str.replace(r"^\((.*)\)$|^\x{2212}(.*)$", "-$1$2")  # brackets, or a typographic minus, for a negative
        .str.replace(r"\s*%$", "e-2")
    )
    return pl.when(~text.str.to_lowercase().is_in(_NO_NUMBER)).then(bare)


def _proven_mark(values: pl.Series) -> str | None:
    """Return a decimal mark without which some value could not be read, or None if no value settles it."""
    text = values.to_frame("text").select(_without_symbols(pl.col("text"))).to_series()
    text = text.filter(~text.str.contains(_COULD_BE_THOUSANDS))
    for mark, separator in _THOUSANDS_SEPARATORS.items():
        has_decimals = rf"^-?[\d{separator}]*[{mark}]\d+([eE].*)?$"
        has_several_separators = rf"^-?\d+([{separator}]\d{{3}}){{2,}}$"
        if text.str.contains(f"{has_decimals}|{has_several_separators}").any():
            return mark
    return None


def as_array(values: pl.Series) -> Array:
    """Convert a column to a NumPy array, which may share its memory."""
    if values.n_chunks() > 1:
        values = values.rechunk()  # `to_numpy` would join the chunks itself, but holding Python's lock
    return values.to_numpy()


def as_floats(values: pl.Series) -> Array:
    """Convert a column to an array of float64, in which a null is NaN."""
    if values.dtype != pl.Float64:
        values = values.cast(pl.Float64)
    if values.has_nulls():
        values = values.fill_null(np.nan)
    return as_array(values)
