"""`--where`: a SQL condition on each row."""

import re

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.rows.columns import SourceColumns
from fastlift.rows.dates import in_zone, parse_moments, to_dates
from fastlift.rows.numbers import decimal_marks, number_text
from fastlift.sources.source import column
from fastlift.text import first_line, quoted

# Patterns in the SQL. NAME stands for a column's name.
_WINDOW = r"\)\s*over\s*\("
_COMPARES_ORDER = r"<(?!>)|(?<!<)>|between"  # but not <>
_TEXT_FUNCTIONS = "lower|upper|[lr]?trim|substr(?:ing)?|left|right|length|starts_with|ends_with|replace|regexp_like"
_USED_AS_TEXT = rf"({_TEXT_FUNCTIONS})\s*\(\s*NAME|NAME\s+(not\s+)?i?like"
_EQUATED_WITH_TEXT = r"NAME\s*(=|<>|!=|(not\s+)?in\s*\()\s*'|'\s*(=|<>|!=)\s*NAME"

# Patterns in a column's values.
_YEAR_FIRST_DATE = r"^\d{4}[-/.]\d\d?[-/.]\d\d?([T ]|$)"
_YEAR_LAST_DATE = r"^\s*\d\d?[-/.]\d\d?[-/.]\d{4}\b"
_LONG_INTEGER = r"^-?\d{16,}$"


class Where:
    """Filters rows by the `--where` condition, which is tried on the source's first rows as soon as this is made.

    Attributes:
        columns: The source's columns that the condition reads.
    """

    def __init__(self, columns: SourceColumns, options: Options) -> None:
        self._sql = options.where or ""
        self._options = options
        # Polars refuses aggregates itself, but not windows, which Spark's tasks would each work out alone.
        if self._sql_has(_WINDOW):
            raise FastliftError(
                "--where looks at one row at a time, so OVER is not allowed. Add that column beforehand"
            )
        try:
            sql_names = pl.sql_expr(self._sql).meta.root_names()
            source_names = {sql_name: columns.require(sql_name, "--where") for sql_name in sql_names}
            self.columns = list(dict.fromkeys(source_names.values()))
            # A condition such as 1 = 1 reads no column, so any row serves to try it.
            head = columns.source.head(self.columns) if self.columns else pl.DataFrame({"any": [0]})
            untyped_marks = decimal_marks(head.select(pl.selectors.string())) if columns.source.untyped else {}
            self._inputs = [
                self._input(head[source_name], sql_name, untyped_marks).alias(sql_name)
                for sql_name, source_name in source_names.items()
            ]
            self.apply(head.lazy()).collect()
        except pl.exceptions.PolarsError as error:
            raise FastliftError(
                f"--where {quoted(self._sql)} is not a condition on these columns: {first_line(error)}. "
                "Write it like: region = 'north' AND age >= 18"
            ) from None

    def apply(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Keep the rows that meet the condition, with their columns unchanged."""
        # The condition sees its columns retyped or respelled, so the originals are set aside under other names.
        aliases = {name: f"\0kept{place}" for place, name in enumerate(rows.collect_schema().names())}
        originals = [column(name).alias(alias) for name, alias in aliases.items()]
        rows = rows.select(*originals, *self._inputs)
        # Only a whole query knows the columns' types, and so reads '2024-01-31' as a date.
        rows = rows.sql(f"SELECT * FROM self WHERE ({self._sql}\n)")
        return rows.select(pl.col(alias).alias(name) for name, alias in aliases.items())

    def _input(self, head: pl.Series, sql_name: str, untyped_marks: dict[str, str | None]) -> pl.Expr:
        """Return a column as the condition sees it.

        Args:
            head: The column's first values.
            sql_name: How the condition spells its name.
            untyped_marks: The decimal mark, if known, of each column that is text only because its file is.
        """
        values = column(head.name)
        if head.dtype.is_float():
            return values.fill_nan(None)  # to Polars, NaN is above every number
        if head.dtype == pl.Datetime:
            return in_zone(values, head.dtype, self._options.time_zone)
        if head.dtype == pl.String and self._sql_has(_COMPARES_ORDER):
            # As text, day-first dates would compare in the wrong order. Parsing them raises the error that says so.
            to_dates(head.filter(head.str.contains(_YEAR_LAST_DATE)), head.name)
        if head.name in untyped_marks:
            return self._with_inferred_type(head, sql_name, self._options.decimal or untyped_marks[head.name])
        return values

    def _with_inferred_type(self, head: pl.Series, sql_name: str, decimal_mark: str | None) -> pl.Expr:
        """Give a text file's column the type that its first values all fit, unless the condition treats it as text."""
        text = column(head.name).str.strip_chars()
        as_number = number_text(text, decimal_mark)  # null for a word that means "missing"
        present = pl.when(as_number.is_not_null()).then(text)
        sample = head.to_frame().select(text=present, as_number=as_number).drop_nulls()

        if sample.is_empty() or self._sql_uses(sql_name, _USED_AS_TEXT):
            return text
        if sample["text"].str.contains(_YEAR_FIRST_DATE).all():
            return parse_moments(present, self._options.time_zone)
        if self._sql_uses(sql_name, _EQUATED_WITH_TEXT):
            return text
        if sample["text"].str.to_lowercase().is_in(["true", "false"]).all():
            return present.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
        if sample["as_number"].cast(pl.Float64, strict=False).has_nulls():
            return text
        if sample["text"].str.contains(_LONG_INTEGER).any():
            return as_number.cast(pl.Int128)  # a float would round an account number
        return as_number.cast(pl.Float64)

    def _sql_has(self, pattern: str) -> bool:
        return re.search(pattern, self._sql, re.IGNORECASE) is not None

    def _sql_uses(self, sql_name: str, pattern: str) -> bool:
        """Say whether the SQL has the pattern, with this column, bare or quoted, in the place of NAME."""
        whole_name = rf'(?<!\w)["`]?{re.escape(sql_name)}["`]?(?!\w)'
        return self._sql_has(pattern.replace("NAME", whole_name))
