"""`--where`: a SQL condition on each row."""

import re

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.rows.columns import SourceColumns
from fastlift.rows.dates import in_zone, moments, to_dates
from fastlift.rows.numbers import decimal_marks, number_text
from fastlift.sources.source import column
from fastlift.text import first_line, quoted

_TEXT_FUNCTIONS = "lower|upper|[lr]?trim|substr(?:ing)?|left|right|length|starts_with|ends_with|replace|regexp_like"
_YEAR_FIRST = r"^\d{4}[-/.]\d\d?[-/.]\d\d?([T ]|$)"


class Where:
    def __init__(self, columns: SourceColumns, options: Options) -> None:
        self._sql, self._options = options.where or "", options
        # Polars refuses aggregates itself, but not windows, which Spark's tasks would each work out alone.
        if re.search(r"\)\s*over\s*\(", self._sql, re.IGNORECASE):
            raise FastliftError(
                "--where looks at one row at a time, so OVER is not allowed. Add that column beforehand"
            )
        try:
            names = {name: columns.require(name, "--where") for name in pl.sql_expr(self._sql).meta.root_names()}
            self.columns = list(dict.fromkeys(names.values()))
            head = columns.source.head(self.columns) if names else pl.DataFrame({"any": [0]})
            marks = decimal_marks(head.select(pl.selectors.string())) if columns.source.untyped else {}
            self._inputs = [self._typed(head[own], name, marks).alias(name) for name, own in names.items()]
            self.apply(head.lazy()).collect()
        except pl.exceptions.PolarsError as error:
            raise FastliftError(
                f"--where {quoted(self._sql)} is not a condition on these columns: {first_line(error)}. "
                "Write it like: region = 'north' AND age >= 18"
            ) from None

    def apply(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        # The condition sees its columns retyped or respelled; the rows keep theirs as written.
        kept = {f"\0kept{place}": name for place, name in enumerate(rows.collect_schema().names())}
        rows = rows.select(*(column(name).alias(alias) for alias, name in kept.items()), *self._inputs)
        # Only a whole query knows the columns' types, and so reads '2024-01-31' as a date.
        rows = rows.sql(f"SELECT * FROM self WHERE ({self._sql}\n)")
        return rows.select(pl.col(alias).alias(name) for alias, name in kept.items())

    def _typed(self, head: pl.Series, name: str, marks: dict[str, str | None]) -> pl.Expr:
        """A column as the condition sees it. In a text file, it has the type that its first values all fit."""
        values, zone = column(head.name), self._options.time_zone
        if head.dtype.is_float():
            return values.fill_nan(None)  # to Polars, NaN is above every number
        if head.dtype == pl.Datetime:
            return in_zone(values, head.dtype, zone)
        if head.dtype == pl.String and re.search(r"<(?!>)|(?<!<)>|between", self._sql, re.IGNORECASE):
            # As text, day-first dates would compare in the wrong order.
            to_dates(head.filter(head.str.contains(r"^\s*\d\d?[-/.]\d\d?[-/.]\d{4}\b")), head.name)
        if head.name not in marks:
            return values
        text = values.str.strip_chars()
        number = number_text(text, self._options.decimal or marks[head.name])
        given = pl.when(number.is_not_null()).then(text)
        first = head.to_frame().select(given=given, number=number).drop_nulls()
        if first.is_empty() or self._mentions(rf"({_TEXT_FUNCTIONS})\s*\(\s*NAME|NAME\s+(not\s+)?i?like", name):
            return text
        if first["given"].str.contains(_YEAR_FIRST).all():
            return moments(given, zone)
        if self._mentions(r"NAME\s*(=|<>|!=|(not\s+)?in\s*\()\s*'|'\s*(=|<>|!=)\s*NAME", name):
            return text
        if first["given"].str.to_lowercase().is_in(["true", "false"]).all():
            return given.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
        if first["number"].cast(pl.Float64, strict=False).has_nulls():
            return text
        is_long = first["given"].str.contains(r"^-?\d{16,}$").any()  # a float would round an account number
        return number.cast(pl.Int128 if is_long else pl.Float64)

    def _mentions(self, pattern: str, name: str) -> bool:
        return bool(re.search(pattern.replace("NAME", rf'(?<!\w)["`]?{re.escape(name)}["`]?(?!\w)'), self._sql, re.I))
