"""`--where`: a SQL condition on each row."""

import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.columns import require_column
from fastlift.rows.numbers import decimal_marks, number_text
from fastlift.sources.source import Source, column, first_line
from fastlift.text import quoted


class Where:
    def __init__(self, sql: str, source: Source, decimal: str | None) -> None:
        try:
            self._condition = pl.sql_expr(sql)
            names = dict.fromkeys(self._condition.meta.root_names())
            self._columns = {name: require_column(name, source.schema, "--where") for name in names}
            if not self._condition.meta.is_row_separable():
                raise FastliftError("--where looks at one row at a time. Replace its aggregate with a value")
            self._inputs = self._fitting_inputs(source, decimal)
        except pl.exceptions.PolarsError as error:
            raise FastliftError(
                f"--where {quoted(sql)} is not a condition on these columns: {first_line(error)}. "
                "Write it like: region = 'north' AND age >= 18"
            ) from None

    @property
    def columns(self) -> list[str]:
        return list(self._columns.values())

    def apply(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        if not self._inputs:
            return rows.filter(self._condition)
        # The condition sees its columns retyped or respelled; the rows keep theirs as written.
        names = rows.collect_schema().names()
        kept = {f"\0kept{place}": name for place, name in enumerate(names)}
        rows = rows.with_columns(*(column(name).alias(alias) for alias, name in kept.items()), *self._inputs)
        return rows.filter(self._condition).select(pl.col(alias).alias(name) for alias, name in kept.items())

    def _fitting_inputs(self, source: Source, decimal: str | None) -> list[pl.Expr]:
        """Text formats have no types, so find the reading of the columns that the condition accepts."""
        plain = {name: column(found).alias(name) for name, found in self._columns.items() if name != found}
        empty = pl.DataFrame(schema={name: source.schema[name] for name in self.columns})
        typed: dict[str, pl.Expr] = {}
        head = source.head(self.columns) if self.columns else empty
        if source.untyped:
            texts = head.select(pl.selectors.string())
            marks = decimal_marks(texts)
            for name, found in self._columns.items():
                if found in marks and (reading := _typed(head[found], decimal or marks[found])) is not None:
                    typed[name] = reading.alias(name)
        # Try every column typed, then all but one (a code such as '007'), then none.
        choices = [typed, *({k: v for k, v in typed.items() if k != name} for name in typed), {}]
        errors = []
        for choice in choices:
            inputs = list((plain | choice).values())
            try:
                head.lazy().with_columns(inputs).filter(self._condition).collect()
            except pl.exceptions.PolarsError as error:
                errors.append(error)
            else:
                return inputs
        raise errors[0]


def _typed(head: pl.Series, mark: str | None) -> pl.Expr | None:
    text = column(head.name).str.strip_chars()
    number = number_text(text, mark)
    given = pl.when(number.is_not_null()).then(text)
    readings = [
        number.cast(pl.Float64),
        given.str.to_date("%F"),
        given.str.replace("T", " ").str.to_datetime("%F %T%.f"),
        given.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean),
    ]
    for reading in readings:
        try:
            head.to_frame().select(reading)
        except pl.exceptions.PolarsError:
            continue
        return reading
    return None
