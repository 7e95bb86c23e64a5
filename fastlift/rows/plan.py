"""Which columns a run reads, and the lazy query that picks them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options, flag_of
from fastlift.rows.columns import require_column, require_usual_column
from fastlift.rows.labels import Label
from fastlift.rows.numbers import decimal_marks, is_text, refuse_unclear_dots, to_numbers
from fastlift.rows.outcomes import MATCHED
from fastlift.rows.scores import Score, resolve_scores
from fastlift.rows.segments import Key, resolve_keys
from fastlift.rows.where import Where
from fastlift.sources.source import Source, column
from fastlift.text import quoted

FACTORS = ("count", "weight", "exposure", "amount")
CODE = "_code"


@dataclass(frozen=True)
class Number:
    """A numeric input: a score or a factor."""

    name: str
    flag: str
    values: pl.Expr
    dtype: pl.DataType
    decimal_mark: str | None = None


class RowPlan:
    """Renames a source's columns to `key0`, `score0`, `label`, `weight` and so on."""

    def __init__(self, source: Source, options: Options, *, labelled: bool = True) -> None:
        schema = source.schema
        self.options = options
        self.scores: list[Score] = resolve_scores(options.score, source, options.positive)
        self.score_names = [f"score{place}" for place in range(len(self.scores))]
        self.keys: list[Key] = resolve_keys(options.by, source)
        self.key_names = [f"key{place}" for place in range(len(self.keys))]
        self.label = _resolve_label(source, options) if labelled else None
        self._has_text_labels = self.label and schema[self.label.column] == pl.String
        self.is_joined = MATCHED in schema
        self.where = Where(options.where, source, options.decimal) if options.where else None
        self.factors = {
            role: require_column(name, schema, flag_of(role)) for role in FACTORS if (name := getattr(options, role))
        }
        columns = [score.column for score in self.scores] + [key.column for key in self.keys]
        columns += [*self.factors.values(), *(self.where.columns if self.where else [])]
        columns += ([self.label.column] if self.label else []) + ([MATCHED] if self.is_joined else [])
        self.columns = list(dict.fromkeys(columns))
        self.numbers = self._resolve_numbers(source)

    def query(self, rows: pl.LazyFrame, carried: Sequence[str] = ()) -> pl.LazyFrame:
        """`carried` columns ride along unchanged, as the struct `row`."""
        picked = [key.values.alias(name) for name, key in zip(self.key_names, self.keys, strict=True)]
        picked += [number.values.alias(role) for role, number in self.numbers.items()]
        if self.label:
            labels = column(self.label.column).alias("label")
            picked.append(labels.cast(pl.Categorical) if self._has_text_labels else labels)
        picked += [pl.col(MATCHED)] if self.is_joined else []
        picked += [pl.struct(pl.selectors.by_name(carried)).alias("row")] if carried else []
        return (self.where.apply(rows) if self.where else rows).select(picked)

    def with_codes(self, query: pl.LazyFrame) -> pl.LazyFrame:
        """Have Polars' threads unpack text keys' codes. They hold only while their batch is in memory."""
        names = [name for name, key in zip(self.key_names, self.keys, strict=True) if key.is_categorical]
        return query.with_columns(pl.col(name).to_physical().alias(name + CODE) for name in names)

    def clean(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Parse the numbers and dates of a batch from `query`."""
        batch = self.parse_numbers(batch)
        periods = [key.periods(batch[name]) for name, key in zip(self.key_names, self.keys, strict=True) if key.period]
        return batch.with_columns(periods) if periods else batch

    def parse_numbers(self, batch: pl.DataFrame) -> pl.DataFrame:
        parsed = [
            to_numbers(batch[role], number.decimal_mark, number.name, number.flag)
            for role, number in self.numbers.items()
            if is_text(number.dtype) and role in batch
        ]
        return batch.with_columns(parsed) if parsed else batch

    def name_of(self, role: str) -> str:
        return self.label.column if self.label and role == "label" else self.numbers[role].name

    def _resolve_numbers(self, source: Source) -> dict[str, Number]:
        found = {f"score{i}": (s.name, "--score", s.values, s.dtype) for i, s in enumerate(self.scores)}
        for role, name in self.factors.items():
            dtype = source.schema[name]
            if not (dtype.is_numeric() or is_text(dtype) or dtype in (pl.Null, pl.Boolean)):
                raise FastliftError(f"{quoted(name)} holds {dtype} values. Give {flag_of(role)} a column of numbers")
            found[role] = (name, flag_of(role), column(name), dtype)
        texts = [values.alias(role) for role, (_, _, values, dtype) in found.items() if is_text(dtype)]
        head = source.head(self.columns).select(texts) if texts else pl.DataFrame()
        marks = decimal_marks(head)
        for role, mark in marks.items():
            if source.has_semicolons and not (mark or self.options.decimal):
                refuse_unclear_dots(head[role], found[role][0])
        return {role: Number(*parts, self.options.decimal or marks.get(role)) for role, parts in found.items()}


def _resolve_label(source: Source, options: Options) -> Label:
    if options.label is None:
        name = require_usual_column(source.schema, "--label")
    else:
        name = require_column(options.label, source.schema, "--label")
    if source.schema[name].is_nested() or source.schema[name] == pl.Object:
        raise FastliftError(f"{quoted(name)} holds {source.schema[name]} values. Give --label a column of classes")
    return Label(name, options.positive)
