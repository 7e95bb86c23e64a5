"""`--where`: a SQL condition on each row."""

import re

import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.columns import require_column
from fastlift.rows.numbers import decimal_marks, number_text, to_dates
from fastlift.sources.source import Source, column, first_line
from fastlift.text import quoted


class Where:
    def __init__(self, sql: str, source: Source, decimal: str | None) -> None:
        self._sql = sql
        # Polars refuses aggregates itself, but not windows, which Spark's tasks would each work out alone.
        if re.search(r"\)\s*over\s*\(", sql, re.IGNORECASE):
            raise FastliftError(
                "--where looks at one row at a time, so OVER is not allowed. Add that column beforehand"
            )
        try:
            names = dict.fromkeys(pl.sql_expr(sql).meta.root_names())
            self._columns = {name: require_column(name, source.schema, "--where") for name in names}
            head = source.head(self.columns) if names else pl.DataFrame({"any": [0]})
            self._inputs = self._fitting_inputs(head, source.untyped, decimal)
        except pl.exceptions.PolarsError as error:
            raise FastliftError(
                f"--where {quoted(sql)} is not a condition on these columns: {first_line(error)}. "
                "Write it like: region = 'north' AND age >= 18"
            ) from None

    @property
    def columns(self) -> list[str]:
        return list(self._columns.values())

    def apply(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return self._filter(rows, self._inputs)

    def _filter(self, rows: pl.LazyFrame, inputs: list[pl.Expr]) -> pl.LazyFrame:
        # The condition sees its columns retyped or respelled; the rows keep theirs as written.
        kept = {f"\0kept{place}": name for place, name in enumerate(rows.collect_schema().names())}
        rows = rows.select(*(column(name).alias(alias) for alias, name in kept.items()), *inputs)
        # Only a whole query knows the columns' types, and so reads '2024-01-31' as a date.
        rows = rows.sql(f"SELECT * FROM self WHERE ({self._sql}\n)")
        return rows.select(pl.col(alias).alias(name) for alias, name in kept.items())

    def _fitting_inputs(self, head: pl.DataFrame, untyped: bool, decimal: str | None) -> list[pl.Expr]:
        """Text formats have no types, so find the reading of the columns that the condition accepts."""
        plain = {name: _without_nan(head[found]).alias(name) for name, found in self._columns.items()}
        if re.search(r"<(?!>)|(?<!<)>|between", self._sql, re.IGNORECASE):
            _refuse_day_first_dates(head)
        typed: dict[str, pl.Expr] = {}
        marks = decimal_marks(head.select(pl.selectors.string())) if untyped else {}
        for name, found in self._columns.items():
            if found in marks and (reading := _typed(head[found], decimal or marks[found])) is not None:
                typed[name] = reading.alias(name)
        # Try every column typed, then all but one (a code such as '007'), then none.
        choices = [typed, *({k: v for k, v in typed.items() if k != name} for name in typed), {}]
        errors = []
        for choice in choices:
            inputs = list((plain | choice).values())
            try:
                self._filter(head.lazy(), inputs).collect()
            except pl.exceptions.PolarsError as error:
                errors.append(error)
            else:
                return inputs
        raise errors[0]


def _without_nan(head: pl.Series) -> pl.Expr:
    """To Polars, NaN is above every number."""
    return column(head.name).fill_nan(None) if head.dtype.is_float() else column(head.name)


def _refuse_day_first_dates(head: pl.DataFrame) -> None:
    """As text they would compare in the wrong order."""
    for texts in head.select(pl.selectors.string()):
        to_dates(texts.filter(texts.str.contains(r"^\s*\d\d?[-/.]\d\d?[-/.]\d{4}\b")), texts.name)


def _typed(head: pl.Series, mark: str | None) -> pl.Expr | None:
    if not head.count():
        return None
    text = column(head.name).str.strip_chars()
    number = number_text(text, mark)
    given = pl.when(number.is_not_null()).then(text)
    moment = given.str.replace(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]?", "$1-$2-$3 ").str.replace(" $", " 00:00")
    moment = moment.str.replace(r" (\d\d?:\d\d)$", " $1:00")
    is_long = head.str.contains(r"^\s*-?\d{16,}\s*$").any()  # such as an account number, which a float would round
    readings = [
        number.cast(pl.Int128 if is_long else pl.Float64),
        moment.str.to_datetime("%F %T%.f"),
        moment.str.to_datetime("%F %T%.f%#z"),
        given.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean),
    ]
    for reading in readings:
        try:
            head.to_frame().select(reading)
        except pl.exceptions.PolarsError:
            continue
        return reading
    return None
