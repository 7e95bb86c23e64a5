"""One run's tables. Their rows are found by key, never by position.

Users see keys as names: `model`, `class`, `scope` and the `--by` columns. Inside, two numbers stand for them:
`series` counts the record's series from 0, and `group` is 0 for the pooled rows and then counts the segments in order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.observations import ScoreName
from fastlift.outcomes import Outcome
from fastlift.tables.columns import CHECK_COLUMNS
from fastlift.tables.record import Record
from fastlift.text import free_name, segment_name

TableName = Literal["gains", "summary", "comparisons", "double_lift", "checks"]
TABLES: tuple[TableName, ...] = ("gains", "summary", "comparisons", "double_lift", "checks")
NUMBERS = ["series", "group"]

TableRow = dict[str, Any]  # by column


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The tables of a run or a check, and the record of how they were made."""

    record: Record
    gains: pl.DataFrame
    summary: pl.DataFrame
    comparisons: pl.DataFrame | None = None
    double_lift: pl.DataFrame | None = None
    checks: pl.DataFrame | None = None

    @cached_property
    def segments(self) -> pl.DataFrame:
        """The `by` columns, with a row per segment, in order."""
        names = self.key_names("summary")
        if not names:
            return pl.DataFrame()
        first = self.record.series[0]
        of_first_series = self.summary.filter(is_of_series(first.name, first.class_name), scope="segment")
        keys = under_safe_names(of_first_series, names)
        keys = keys.sort(keys.columns, nulls_last=True)
        return pl.DataFrame([column.alias(name) for name, column in zip(names, keys, strict=True)])

    @property
    def series_names(self) -> pl.DataFrame:
        """The `model` and, with classes, the `class` of each series, in order."""
        return names_frame([series.full_name for series in self.record.series], self.record.outcome)

    @property
    def groups(self) -> int:
        """How many groups there are: the pooled rows and the segments."""
        return self.segments.height + 1

    @property
    def bins(self) -> int:
        """How many bins each group has."""
        return self.gains.height // self.summary.height

    def key_names(self, table: TableName) -> list[str]:
        """What a table calls the `by` columns."""
        names = [column.name for column in self.record.segment_columns]
        return check_key_names(names) if table == "checks" else names

    def has_column(self, name: str) -> bool:
        """Whether a column that comes on request is there. A `by` column of that name does not count."""
        is_there = name in self.gains.columns or name in self.summary.columns
        return is_there and name not in self.key_names("summary")

    def segment_name(self, keys: tuple[object, ...]) -> str:
        """What a report calls the segment that has these values in the `by` columns."""
        return segment_name(keys, [column.period for column in self.record.segment_columns])

    def numbers(self, table: TableName, *, as_in: "Run | None" = None) -> pl.DataFrame:
        """The `series` and `group` of each of a table's rows.

        The segments are numbered `as_in` another run, if one is given. A segment that the run lacks has a null
        group, as has one in `checks` that only the baseline had.
        """
        rows: pl.DataFrame = getattr(self, table)
        key_names = self.key_names(table)
        segments = (as_in or self).segments
        series = self._series_numbers(rows, key_names)
        return pl.DataFrame({"series": series, "group": _group_numbers(rows, key_names, segments)})

    def numbered(self, table: TableName) -> pl.DataFrame:
        """A table with its `numbers` in place of its keys, ordered by them and then by bin."""
        if table not in self._numbered:
            keys = ("model", "class", "scope", *self.key_names(table))
            values = [column for column in getattr(self, table) if column.name not in keys]
            self._numbered[table] = self._in_order(self.numbers(table).hstack(values))
        return self._numbered[table]

    def array(self, table: TableName, column: str, series: int = 0) -> Array:
        """One series' values of a column, with shape (groups, bins) from `gains` or (groups, 1) from `summary`."""
        rows = self.numbered(table)
        return rows[column].filter(rows["series"] == series).to_numpy().reshape(self.groups, -1)

    @cached_property
    def _numbered(self) -> dict[str, pl.DataFrame]:
        return {}

    def _series_numbers(self, rows: pl.DataFrame, key_names: Sequence[str]) -> pl.Series:
        naming = [name for name in ("model", "class") if name in rows.columns and name not in key_names]
        if not naming or len(self.record.series) == 1:
            return pl.repeat(0, rows.height, dtype=pl.UInt32, eager=True)
        known = self.series_names.with_row_index("series")
        return rows.select(naming).join(known, on=naming, how="left", maintain_order="left")["series"]

    def _in_order(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Tables are nearly always in order already, and one integer per row tells that cheaply."""
        position = rows["series"].cast(pl.Int64) * (self.groups + 1) + rows["group"].fill_null(self.groups)
        if "bin" in rows:
            position = position * (limits.MAX_BINS + 2) + rows["bin"]
        return rows if position.is_sorted() else rows[position.arg_sort()]


def _group_numbers(rows: pl.DataFrame, key_names: list[str], segments: pl.DataFrame) -> pl.Series:
    is_segment = rows["scope"] == "segment"
    pooled_or_not = is_segment.cast(pl.UInt32)
    if not key_names:
        return pooled_or_not
    keys = under_safe_names(rows, key_names)
    known = under_safe_names(segments, segments.columns).cast(keys.schema).with_row_index("group", offset=1)
    matched = keys.join(known, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")
    # The pooled rows' keys are null, and so may a segment's be. Only the scope tells them apart.
    return matched["group"].zip_with(is_segment, pooled_or_not)


def names_frame(names: Sequence[ScoreName], outcome: Outcome) -> pl.DataFrame:
    """The columns that name some series in the tables, with a row for each."""
    keys = {"model": [name.model for name in names], "class": [name.class_name for name in names]}
    return pl.DataFrame({key: keys[key] for key in outcome.series_keys})


def is_of_series(model: str, class_name: str | None) -> pl.Expr:
    """Picks one series' rows of a table, by name."""
    is_of_model = pl.col("model") == model
    if class_name:
        return is_of_model & (pl.col("class") == class_name)
    return is_of_model


def check_key_names(names: list[str]) -> list[str]:
    """What `checks` calls the `by` columns: it has columns of its own that they must not clash with."""
    taken = ["model", "scope", *(column.name for column in CHECK_COLUMNS)]
    free_names: list[str] = []
    for name in names:
        free_names.append(free_name(name, [*taken, *free_names]))
    return free_names


def under_safe_names(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Some columns, as `key0`, `key1` and so on. Users' names could be patterns to Polars, or clash with ours."""
    return pl.DataFrame([rows[name].alias(f"key{position}") for position, name in enumerate(names)])
