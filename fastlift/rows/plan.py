"""Which columns a run reads, the lazy query that picks them, and the models that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.factors import ROW_SIZES, Factor
from fastlift.options import Options, flag_of
from fastlift.outcomes import ClassColumn, outcome_of
from fastlift.rows.columns import SourceColumns, is_plain
from fastlift.rows.joining import KEY
from fastlift.rows.labels import Label, canonical
from fastlift.rows.numbers import decimal_marks, is_text, refuse_unclear_dots, to_numbers
from fastlift.rows.scores import Score, resolve_scores
from fastlift.rows.segments import resolve_keys
from fastlift.rows.where import Where
from fastlift.sources.source import Source, column
from fastlift.text import quoted

CODE = "_code"
Kind = Literal["score", "ratio", "actual"]


@dataclass(frozen=True)
class Number:
    """A numeric input: a score or a factor."""

    name: str
    flag: str
    values: pl.Expr
    dtype: pl.DataType
    decimal_mark: str | None = None


@dataclass(frozen=True)
class Model:
    """A score and an outcome. Besides the user's, a run may rank by two scores' ratio, or by the actual rate."""

    kind: Kind
    score: Score | None = None
    class_index: int = 0

    @property
    def sign(self) -> int:
        return self.score.sign if self.score else 1


class RowPlan:
    """Renames a source's columns to `key0`, `score0`, `label`, `weight` and so on."""

    def __init__(
        self,
        source: Source,
        options: Options,
        inputs: Sequence[Factor] = (),
        *,
        has_outcomes: bool = True,
        is_proven: bool = False,
    ) -> None:
        """Find the columns in the source.

        Args:
            inputs: The columns that the run's measures read.
            has_outcomes: Without, the outcome's columns are not read, and every row is taken for a negative.
            is_proven: The classes that the options name occurred in a baseline, so today may lack them.
        """
        columns = SourceColumns(source)
        self.options, self.has_outcomes = options, has_outcomes
        self.outcome = outcome_of(options)
        self.scores = resolve_scores(options, self.outcome, columns)
        self.score_names = [f"score{place}" for place in range(len(self.scores))]
        self.keys = resolve_keys(options.by, columns, options.time_zone)
        self.key_names = [f"key{place}" for place in range(len(self.keys))]
        self.coded_keys = [name for name, key in zip(self.key_names, self.keys, strict=True) if key.is_categorical]
        class_columns = self.outcome.class_columns if has_outcomes else ()
        self.labels = {declared.role: _resolve_label(columns, declared, is_proven) for declared in class_columns}
        self.is_joined = has_outcomes and KEY in source.schema
        self.where = Where(columns, options) if options.where else None
        declared = (*ROW_SIZES, *inputs, *(self.outcome.inputs if has_outcomes else ()))
        self.factors = {factor.name: factor for factor in declared if getattr(options, factor.name)}
        self._factor_columns = {
            role: columns.require(getattr(options, role), flag_of(role), "numbers") for role in self.factors
        }
        used = [score.column for score in self.scores] + [key.column for key in self.keys]
        used += [*self._factor_columns.values(), *(label.column for label in self.labels.values())]
        used += (self.where.columns if self.where else []) + ([KEY] if self.is_joined else [])
        self.columns = list(dict.fromkeys(used))
        self._is_text = {name for name in self.columns if source.schema[name] == pl.String}
        self.numbers = self._resolve_numbers(source)
        self._text_numbers = {role: number for role, number in self.numbers.items() if is_text(number.dtype)}
        self.models = self._resolve_models()

    @property
    def ranked_roles(self) -> list[str]:
        """The numbers that `model_scores` needs."""
        has_actual = any(model.kind == "actual" for model in self.models)
        of_actual_rate = (self.outcome.response.role, "exposure")
        return self.score_names + [role for role in of_actual_rate if has_actual and role in self.factors]

    def model_scores(self, numbers: Mapping[str, Array]) -> list[Array]:
        """What each model ranks by, signed so that higher is better."""
        scores = [
            -numbers[role] if own.low else numbers[role]
            for role, own in zip(self.score_names, self.scores, strict=True)
        ]
        with np.errstate(all="ignore"):
            for model in self.models[len(scores) :]:
                if model.kind == "ratio":
                    scores.append(scores[1] / scores[0])
                else:
                    actual = numbers[self.outcome.response.role]
                    scores.append(np.where(actual == 0, 0, actual / numbers.get("exposure", 1)))
        return scores

    def query(self, rows: pl.LazyFrame, carried: Sequence[str] = ()) -> pl.LazyFrame:
        """`carried` columns ride along unchanged, as the struct `row`."""
        picked = [key.values.alias(name) for name, key in zip(self.key_names, self.keys, strict=True)]
        picked += [number.values.alias(role) for role, number in self.numbers.items()]
        for role, label in self.labels.items():
            values = column(label.column).alias(role)
            picked.append(values.cast(pl.Categorical) if label.column in self._is_text else values)
        picked += [pl.col(KEY)] if self.is_joined else []
        picked += [pl.struct(pl.selectors.by_name(carried)).alias("row")] if carried else []
        return (self.where.apply(rows) if self.where else rows).select(picked)

    def query_with_codes(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Have Polars' threads unpack text keys' codes. They hold only while their batch is in memory."""
        return self.query(rows).with_columns(pl.col(name).to_physical().alias(name + CODE) for name in self.coded_keys)

    def clean(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Parse the numbers and dates of a batch from `query`, or of some of its columns."""
        parsed = [
            to_numbers(batch[role], number.decimal_mark, number.name, number.flag)
            for role, number in self._text_numbers.items()
            if role in batch
        ]
        keys = zip(self.key_names, self.keys, strict=True)
        parsed += [key.periods(batch[name]) for name, key in keys if key.period and name in batch]
        return batch.with_columns(parsed) if parsed else batch

    def name_of(self, role: str) -> str:
        return self.labels[role].column if role in self.labels else self.numbers[role].name

    def _resolve_numbers(self, source: Source) -> dict[str, Number]:
        found = {
            role: (score.column if score.class_name else score.name, "--score", score.values, score.dtype)
            for role, score in zip(self.score_names, self.scores, strict=True)
        }
        for role, name in self._factor_columns.items():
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

    def _resolve_models(self) -> list[Model]:
        options = self.options
        if (options.calibration or options.double_lift) and any(score.low for score in self.scores):
            flag = "--calibration" if options.calibration else "--double-lift"
            raise FastliftError(f"{flag} takes a score for a predicted rate, which a :low score is not. Give the rate")
        per_model = self.outcome.series_per_model
        models = [Model("score", score, place % per_model) for place, score in enumerate(self.scores)]
        if options.double_lift:
            models.append(Model("ratio"))
        if options.auc and self.has_outcomes and self.outcome.has_normalised_gini:
            models.append(Model("actual"))
        return models


def _resolve_label(columns: SourceColumns, declared: ClassColumn, is_proven: bool) -> Label:
    flag = flag_of(declared.role)
    name = (
        columns.require(declared.column, flag, "classes") if declared.column else columns.require_usual(flag, "classes")
    )
    distinct = len(set(map(canonical, declared.given)))
    if declared.ranks_each and (distinct < len(declared.given) or distinct == 1):
        raise FastliftError("--classes takes two or more different classes. For one, use --positive")
    if not is_plain(dtype := columns.schema[name]):
        raise FastliftError(f"{quoted(name)} holds {dtype} values. Give {flag} a column of classes")
    return Label(name, declared, is_proven)
