"""Dates and times. A moment falls on the day that it has in UTC, or in `--time-zone`."""

import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.numbers import MISSING_WORDS
from fastlift.text import quoted

_ENDS_IN_OFFSET = r"(?i)(:\d\d(?:\.\d+)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"  # as in "10:30Z" and "10:30:00 +01:00"
_DATE_LENGTH = len("2024-01-31T")  # with the character that parts it from a time
_EARLIEST_YEAR = 1000  # a year of fewer digits may be the day of a date such as 01-02-24
_NO_DATE = [*MISSING_WORDS, "none", "nat"]


def in_zone(values: pl.Expr, dtype: pl.DataType, zone: str | None) -> pl.Expr:
    """Convert moments to what a clock in the zone, or else in UTC, shows. The result has no zone.

    A time without a zone is taken for UTC, as in the files that Spark writes.
    """
    assert isinstance(dtype, pl.Datetime)
    if dtype.time_zone is None:
        if zone is None:
            return values
        values = values.dt.replace_time_zone("UTC")
    return values.dt.convert_time_zone(zone or "UTC").dt.replace_time_zone(None)


def parse_moments(text: pl.Expr, zone: str | None, *, strict: bool = True) -> pl.Expr:
    """Parse year-first text into times as `in_zone` gives them. A date alone is its own midnight, in any zone.

    Other text is an error if `strict`, and otherwise becomes null.
    """
    # Rewrite every value in one form, like "2024-01-31 10:30:00+00". First the date gets dashes, and a space after it.
    text = text.str.strip_chars().str.replace(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]?", "$1-$2-$3 ")
    has_time = ~text.str.ends_with(" ")
    text = pl.when(has_time).then(text).otherwise(text + "00:00")
    with_numeric_offset = text.str.replace(r"(?i) ?(Z|UTC)$", "+00")
    text = pl.when(text.str.contains(_ENDS_IN_OFFSET)).then(with_numeric_offset).otherwise(text + "+00")
    text = text.str.replace(r" (\d\d?:\d\d) ?([+-])", " $1:00$2")  # add missing seconds
    text = text.str.replace(r" ([+-][\d:]+)$", "$1")  # drop a space before the offset

    utc = text.str.to_datetime("%F %T%.f%#z", time_unit="us", strict=strict).dt.replace_time_zone(None)
    if not zone:
        return utc
    return pl.when(has_time).then(in_zone(utc, pl.Datetime(), zone)).otherwise(utc)


def date_text(values: pl.Expr, zone: str | None) -> pl.Expr:
    """Cut the time of day off dates that are text. Only a time that may fall on another day in the zone is parsed."""
    text = values.cast(pl.String).str.strip_chars()
    has_time = text.str.len_bytes() > _DATE_LENGTH
    has_offset = text.str.contains(_ENDS_IN_OFFSET)
    may_change_day = has_time if zone else has_offset
    moments = parse_moments(pl.when(may_change_day).then(text), zone, strict=False)
    return pl.coalesce(moments.dt.date().cast(pl.String), text.str.head(_DATE_LENGTH))


def to_dates(text: pl.Series, column: str) -> pl.Series:
    """Parse a column's dates, and refuse any that is not year-first, since 01/02/2024 has two readings.

    A month such as 2024-01 becomes its first day, and a word for a missing value becomes null.
    """
    text = text.cast(pl.String).str.strip_chars()
    iso = text.str.replace(r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)([T ].*)?$", "$1-$2-$3")
    iso = iso.str.replace(r"^(\d{4}-\d\d)$", "$1-01")
    dates = iso.str.to_date("%F", strict=False)
    dates = dates.set(dates.dt.year().fill_null(0) < _EARLIEST_YEAR, None)
    unread = text.filter(dates.is_null() & ~text.str.to_lowercase().is_in(_NO_DATE))
    if len(unread):
        raise FastliftError(
            f"{quoted(column)} holds {quoted(unread[0])}, which is not a year-first date. "
            "Write its dates like 2024-01-31"
        )
    return dates
