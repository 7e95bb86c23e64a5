"""One run's tables. Their rows are found by key, never by position."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.tables.columns import CHECK_COLUMNS
from fastlift.tables.record import Record
from fastlift.text import free_name, segment_name

TableName = Literal["gains", "summary", "comparisons", "double_lift", "checks"]
TABLES: tuple[TableName, ...] = ("gains", "summary", "comparisons", "double_lift", "checks")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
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
        own = self.summary.filter(is_of_series(first.name, first.class_name), scope="segment")
        keys = under_safe_names(own, names)
        return pl.DataFrame(
            [values.alias(n) for n, values in zip(names, keys.sort(keys.columns, nulls_last=True), strict=True)]
        )

    @property
    def groups(self) -> int:
        """The pooled group and the segments."""
        return self.segments.height + 1

    @property
    def bins(self) -> int:
        return self.gains.height // self.summary.height

    def key_names(self, table: TableName) -> list[str]:
        """What a table calls the `by` columns."""
        names = [column.name for column in self.record.segment_columns]
        return check_key_names(names) if table == "checks" else names

    def has_column(self, name: str) -> bool:
        """Whether a column that comes on request is there. A `by` column of that name does not count."""
        return name not in self.key_names("summary") and (name in self.gains.columns or name in self.summary.columns)

    def segment_name(self, keys: tuple[object, ...]) -> str:
        return segment_name(keys, [column.period for column in self.record.segment_columns])

    def numbered(self, table: TableName) -> pl.DataFrame:
        """A table with its `numbers` in place of its keys, and in their order."""
        if table not in self._numbered:
            rows, keys = getattr(self, table), ("model", "class", "scope", *self.key_names(table))
            rows = self.numbers(table).hstack([values for values in rows if values.name not in keys])
            order = rows["series"].cast(pl.Int64) * (self.groups + 1) + rows["group"].fill_null(self.groups)
            order = order * (limits.MAX_BINS + 2) + rows["bin"] if "bin" in rows else order
            self._numbered[table] = rows if order.is_sorted() else rows[order.arg_sort()]
        return self._numbered[table]

    def array(self, table: TableName, column: str, series: int = 0) -> Array:
        """One series' values of a column of `gains` or `summary`, with a row per group."""
        rows = self.numbered(table)
        return rows[column].filter(rows["series"] == series).to_numpy().reshape(self.groups, -1)

    @cached_property
    def _numbered(self) -> dict[str, pl.DataFrame]:
        return {}

    def numbers(self, table: TableName) -> pl.DataFrame:
        """Each row's `series` and `group`. Group 0 is the pooled rows. A check's segment that today lacks has none."""
        rows, names, series = getattr(self, table), self.key_names(table), self.record.series
        named = [name for name in ("model", "class") if name in rows.columns and name not in names]
        group = (rows["scope"] == "segment").cast(pl.UInt32)
        if names:
            keys, known = under_safe_names(rows, names), under_safe_names(self.segments, self.segments.columns)
            known = known.cast(keys.schema).with_row_index("group", offset=1)
            found = keys.join(known, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")["group"]
            group = found.zip_with(group == 1, group)
        place = pl.repeat(0, rows.height, dtype=pl.UInt32, eager=True)
        if named and len(series) > 1:
            known = pl.DataFrame({"model": [own.name for own in series], "class": [own.class_name for own in series]})
            place = rows.select(named).join(known.with_row_index(), on=named, how="left", maintain_order="left")[
                "index"
            ]
        return pl.DataFrame({"series": place, "group": group})


def is_of_series(model: str, class_name: str | None) -> pl.Expr:
    is_of_model = pl.col("model") == model
    return is_of_model & (pl.col("class") == class_name) if class_name else is_of_model


def check_key_names(names: list[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        found.append(free_name(name, ["model", "scope", *found, *(column.name for column in CHECK_COLUMNS)]))
    return found


def under_safe_names(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Users' names could be patterns to Polars, or clash with a column that is added."""
    return pl.DataFrame([rows[name].alias(f"key{place}") for place, name in enumerate(names)])
