"""Resolve `--by`."""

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

_PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}


@dataclass(frozen=True)
class Key:
    """One `--by` column."""

    column: str
    dtype: pl.DataType
    period: str | None = None
    untyped: bool = False
    time_zone: str | None = None

    @property
    def spec(self) -> str:
        return f"{self.column}:{self.period}" if self.period else self.column

    @property
    def values(self) -> pl.Expr:
        values = column(self.column)
        if self.dtype.is_float():
            return pl.when(values == 0).then(values.abs()).otherwise(values).fill_nan(None)
        if self.untyped:
            values = values.str.strip_chars().replace("", None)
        if self.dtype == pl.Datetime:
            values = in_zone(values, self.dtype, self.time_zone)
            return values.dt.date() if self.period else values
        if self.period and is_text(self.dtype):
            values = date_text(values, self.time_zone)
        # Cast in the query, where Polars takes the codes straight from a Parquet file's dictionary.
        return values.cast(pl.Categorical) if self.dtype == pl.String else values

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.dtype, pl.String | pl.Categorical) and not self.period

    def periods(self, values: pl.Series) -> pl.Series:
        """The first day of each value's period. Each day is worked out once, not once per row."""
        assert self.period
        codes = values.to_physical()
        low: Any = codes.min()
        high: Any = codes.max()
        if values.dtype == pl.Date and low is not None and high - low < len(values):
            days = pl.Series(np.arange(low, high + 1, dtype=np.int32)).cast(pl.Date)
            return days.dt.truncate(_PERIODS[self.period]).gather(codes - low).alias(values.name)
        days = values.unique()
        starts = (days if days.dtype == pl.Date else to_dates(days, self.column)).dt.truncate(_PERIODS[self.period])
        return codes.replace_strict(days.to_physical(), starts, return_dtype=pl.Date)


def resolve_keys(specs: tuple[str, ...], columns: SourceColumns, time_zone: str | None) -> list[Key]:
    keys: dict[str, Key] = {}
    for spec in columns.split(specs, "--by"):
        period = None
        match = re.fullmatch(f"(.+):({'|'.join(_PERIODS)})", spec.strip(), re.IGNORECASE)
        if match and not columns.find(spec, "--by"):
            spec, period = match[1], match[2].lower()
        name = columns.require(spec, "--by")
        dtype = columns.schema[name]
        if not is_plain(dtype):
            raise FastliftError(f"{quoted(name)} holds {dtype} values. Give --by a column of plain values")
        if period and not (is_text(dtype) or dtype.is_integer() or dtype in (pl.Date, pl.Datetime)):
            raise FastliftError(f"{quoted(name)} holds {dtype} values, not dates. Remove :{period} from --by")
        key = Key(name, dtype, period, columns.source.untyped and dtype == pl.String, time_zone)
        keys[key.spec] = key
    return list(keys.values())
