"""Resolve `--by`: the columns whose values split the rows into segments."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.columns import SourceColumns, is_plain
from fastlift.rows.dates import date_text, in_zone, to_dates
from fastlift.rows.numbers import is_text
from fastlift.sources.source import column
from fastlift.text import quoted

_PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}  # with Polars' name for each
_NAME_AND_PERIOD = f"(?P<name>.+):(?P<period>{'|'.join(_PERIODS)})"


@dataclass(frozen=True)
class SegmentKey:
    """One `--by` column.

    Attributes:
        column: Its name in the source.
        dtype: Its type in the source.
        period: The period, such as "month", into which its dates are gathered.
        untyped: It is text only because its file is, so outer spaces are dropped and a blank is missing.
        time_zone: Where days begin, if not in UTC.
    """

    column: str
    dtype: pl.DataType
    period: str | None = None
    untyped: bool = False
    time_zone: str | None = None

    @property
    def spec(self) -> str:
        """The key as `--by` takes it."""
        return f"{self.column}:{self.period}" if self.period else self.column

    @property
    def values(self) -> pl.Expr:
        """The column as a query reads it. If the key has a period, these are days, which `periods` then gathers."""
        values = column(self.column)
        if self.dtype.is_float():
            # -0.0 is in the segment of 0.0, and NaN in that of null.
            return pl.when(values == 0).then(values.abs()).otherwise(values).fill_nan(None)
        if self.untyped:
            values = values.str.strip_chars().replace("", None)
        if self.dtype == pl.Datetime:
            values = in_zone(values, self.dtype, self.time_zone)
            return values.dt.date() if self.period else values
        if self.period and is_text(self.dtype):
            values = date_text(values, self.time_zone)
        if self.dtype == pl.String:
            # Cast in the query, where Polars takes the codes straight from a Parquet file's dictionary.
            return values.cast(pl.Categorical)
        return values

    @property
    def is_categorical(self) -> bool:
        """Whether the key is a Categorical column in a cleaned batch."""
        return isinstance(self.dtype, pl.String | pl.Categorical) and not self.period

    def periods(self, values: pl.Series) -> pl.Series:
        """Return the first day of each value's period. Each day is worked out once, not once per row."""
        assert self.period
        period = _PERIODS[self.period]
        codes = values.to_physical()
        lowest: Any = codes.min()
        highest: Any = codes.max()
        if values.dtype == pl.Date and lowest is not None and highest - lowest < len(values):
            # The rows outnumber the days that they span, so a table of all those days serves.
            every_day = pl.Series(np.arange(lowest, highest + 1, dtype=np.int32)).cast(pl.Date)
            return every_day.dt.truncate(period).gather(codes - lowest).alias(values.name)
        distinct = values.unique()
        days = distinct if distinct.dtype == pl.Date else to_dates(distinct, self.column)
        return codes.replace_strict(distinct.to_physical(), days.dt.truncate(period), return_dtype=pl.Date)


def resolve_keys(specs: tuple[str, ...], columns: SourceColumns, time_zone: str | None) -> list[SegmentKey]:
    """Find the columns that `--by` names, as in "region" or "signup:month". A repeated one counts once."""
    keys: dict[str, SegmentKey] = {}
    for spec in columns.split(specs, "--by"):
        key = _resolve_key(spec, columns, time_zone)
        keys[key.spec] = key
    return list(keys.values())


def _resolve_key(spec: str, columns: SourceColumns, time_zone: str | None) -> SegmentKey:
    typed_name = spec
    period = None
    match = re.fullmatch(_NAME_AND_PERIOD, spec.strip(), re.IGNORECASE)
    if match and not columns.find(spec, "--by"):
        typed_name = match["name"]
        period = match["period"].lower()

    name = columns.require(typed_name, "--by")
    dtype = columns.schema[name]
    if not is_plain(dtype):
        raise FastliftError(f"{quoted(name)} holds {dtype} values. Give --by a column of plain values")
    may_hold_dates = is_text(dtype) or dtype.is_integer() or dtype in (pl.Date, pl.Datetime)
    if period and not may_hold_dates:
        raise FastliftError(f"{quoted(name)} holds {dtype} values, not dates. Remove :{period} from --by")
    untyped = columns.source.untyped and dtype == pl.String
    return SegmentKey(name, dtype, period, untyped, time_zone)
