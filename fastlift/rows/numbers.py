"""Columns as arrays of numbers, also where they arrive as text."""

import re

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.text import quoted

MISSING_WORDS = [
    *("", "na", "n/a", "<na>", "nan", "null", "\\n", ".", "?"),
    # A spreadsheet's error values, in English and in German.
    *("#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"),
    *("#nv", "#wert!", "#bezug!", "#zahl!"),
]

_NO_NUMBER = [*MISSING_WORDS, "none"]  # "none" can be a label, but never a number
_THOUSANDS = r"^-?[1-9]\d{{0,2}}({}\d{{3}})+({}\d*)?(e-2)?$"
_COULD_BE_THOUSANDS = r"^-?[1-9]\d{0,2}[.,]\d{3}(e-2)?$"


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def decimal_marks(head: pl.DataFrame) -> dict[str, str | None]:
    """Each text column's decimal mark: what its own values prove, or else what the others' do."""
    proven = {values.name: _proven_mark(values.cast(pl.String)) for values in head}
    marks = set(proven.values()) - {None}
    return {name: mark or (next(iter(marks)) if len(marks) == 1 else None) for name, mark in proven.items()}


def refuse_unclear_dots(text: pl.Series, column: str) -> None:
    unclear = text.filter(text.cast(pl.String).str.strip_chars().str.contains(_COULD_BE_THOUSANDS))
    if len(unclear):
        raise _unclear_mark(column, unclear[0])


def number_text(text: pl.Expr, mark: str | None) -> pl.Expr:
    """Rewrite numbers as Polars parses them. Other text stays unparsable; missing words become null."""
    text = _without_symbols(text)
    if mark is not None:
        group = "," if mark == "." else "."
        is_grouped = text.str.contains(_THOUSANDS.format(f"[{group}]", f"[{mark}]"))
        text = pl.when(is_grouped).then(text.str.replace_all(group, "", literal=True)).otherwise(text)
    if mark == ",":
        text = text.str.replace_many([".", ","], ["!", "."])
    return text


def to_numbers(text: pl.Series, mark: str | None, column: str, flag: str) -> pl.Series:
    text = text.cast(pl.String)
    # Nearly every value is plain. Only the others pay for the regular expressions.
    plain = text.str.replace_many([".", ","], ["!", "."]) if mark == "," else text
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    places = (numbers.is_null() & text.is_not_null()).arg_true()
    rest = pl.DataFrame({"given": text.gather(places)}).lazy()
    rest = rest.with_columns(text=number_text(pl.col("given"), mark))
    parsed = rest.with_columns(number=pl.col("text").cast(pl.Float64, strict=False)).collect()
    unread = parsed.filter(pl.col("number").is_null() & pl.col("text").is_not_null())["given"]
    if len(unread) and re.fullmatch(r"[-+ ]*\d*[.,][\d.,]+[% ]*", unread[0]):
        raise _unclear_mark(column, unread[0])
    if len(unread):
        raise FastliftError(
            f"{quoted(column)} holds the text {quoted(unread[0])}, but {flag} needs numbers. "
            f"Correct or empty that value, or name another column with {flag}"
        )
    return numbers.scatter(places, parsed["number"])


def _unclear_mark(column: str, value: str) -> FastliftError:
    return FastliftError(
        f"{quoted(column)} holds {quoted(value)}, whose decimal mark is unclear. "
        'Say which it is with --decimal "," or --decimal ".", and use it in every row'
    )


def _without_symbols(text: pl.Expr) -> pl.Expr:
    text = text.str.strip_chars()
    bare = (
        text.str.replace_all(r"\s*\p{Sc}\s*", "")
        .str.replace_all("[ '\u2019\u00a0\u202f](\\d{3})", "$1")
        .str.replace(r"^\((.*)\)$|^\x{2212}(.*)$", "-$1$2")
        .str.replace(r"\s*%$", "e-2")
    )
    return pl.when(~text.str.to_lowercase().is_in(_NO_NUMBER)).then(bare)


def _proven_mark(values: pl.Series) -> str | None:
    text = values.to_frame("text").select(_without_symbols(pl.col("text"))).to_series()
    text = text.filter(~text.str.contains(_COULD_BE_THOUSANDS))
    for mark, other in (".,", ",."):
        if text.str.contains(rf"^-?[\d{other}]*[{mark}]\d+([eE].*)?$|^-?\d+([{other}]\d{{3}}){{2,}}$").any():
            return mark
    return None


def as_array(values: pl.Series) -> Array:
    """Polars would join the chunks itself, but holding Python's lock."""
    return (values.rechunk() if values.n_chunks() > 1 else values).to_numpy()


def as_floats(values: pl.Series) -> Array:
    """A null becomes NaN."""
    values = values if values.dtype == pl.Float64 else values.cast(pl.Float64)
    return as_array(values.fill_null(np.nan) if values.has_nulls() else values)
