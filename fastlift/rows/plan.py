"""Which columns a run reads, the lazy query that picks them, and the models that they make."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.factors import ROW_SIZES, Factor
from fastlift.options import Options, flag_of
from fastlift.outcomes import ClassColumn, outcome_of
from fastlift.rows.columns import SourceColumns, is_plain
from fastlift.rows.hashing import hashed, quickly_hashed
from fastlift.rows.joining import KEY
from fastlift.rows.labels import Label, canonical
from fastlift.rows.numbers import decimal_marks, is_text, may_hold_numbers, refuse_unclear_dots, to_numbers
from fastlift.rows.scores import Score, resolve_scores
from fastlift.rows.segments import resolve_keys
from fastlift.rows.where import Where
from fastlift.sources.source import Source, column
from fastlift.text import quoted

CODE_SUFFIX = "_code"  # ends the name of a column that holds a text key's category numbers
ModelKind = Literal["score", "ratio", "actual"]


@dataclass(frozen=True)
class NumericInput:
    """A numeric input: a score or a factor.

    Attributes:
        name: What a message calls it.
        flag: The flag that named it.
        values: Reads it from the source's columns.
        dtype: The type of `values`. Text is parsed later, by `RowPlan.clean`.
        decimal_mark: The mark to parse text with, if it is known.
    """

    name: str
    flag: str
    values: pl.Expr
    dtype: pl.DataType
    decimal_mark: str | None = None


@dataclass(frozen=True)
class Model:
    """One ranking of the rows, and the outcome that it is judged against.

    Attributes:
        kind: What the rows are ranked by: a "score" of the user's, the "ratio" of the second score to the first (for
            double lift), or the "actual" rate (for the best possible Gini).
        score: The user's score, if the model ranks by one.
        class_index: With `--classes`, which of them is this model's event.
    """

    kind: ModelKind
    score: Score | None = None
    class_index: int = 0

    @property
    def sign(self) -> int:
        """This is -1 if the model's scores were negated to make higher better, and otherwise 1."""
        return self.score.sign if self.score else 1


class RowPlan:
    """Finds the columns that a run reads, and renames them to `key0`, `score0`, `label`, `weight` and so on.

    Attributes:
        scores: The user's scores, one per series. `score_names` are their roles.
        keys: The `--by` columns. `key_names` are their names in a batch.
        coded_keys: Those of `key_names` whose columns are Categorical.
        labels: The columns of classes, by role.
        factors: The declared factors whose options were given, by role.
        numbers: How to read the scores and the factors, by role.
        is_joined: The outcomes come from a second table, so a batch has the column `KEY`.
        is_proven: The options come from a baseline, whose rows they suited.
        ids: The source's columns that may say which rows belong together, by role. Only `with_ids` gives a plan any.
        where: The condition that rows must meet, if there is one.
        columns: The source's columns that `query` needs.
        models: The rankings to make: one for each of `scores`, and then any that are derived.
    """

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
            has_outcomes: If false, the outcome's columns are not read, and every row is taken for a negative.
            is_proven: The classes that the options name occurred in a baseline, so today may lack them.
        """
        columns = SourceColumns(source)
        self.options = options
        self.outcome = outcome_of(options)
        self.has_outcomes = has_outcomes
        self.is_proven = is_proven
        self.ids: dict[str, str] = {}
        self._hash = hashed
        self.is_joined = has_outcomes and KEY in source.schema

        self.scores = resolve_scores(options, self.outcome, columns)
        self.score_names = [f"score{place}" for place in range(len(self.scores))]
        self.keys = resolve_keys(options.by, columns, options.time_zone)
        self.key_names = [f"key{place}" for place in range(len(self.keys))]
        self._keys_by_name = dict(zip(self.key_names, self.keys, strict=True))
        self.coded_keys = [name for name, key in self._keys_by_name.items() if key.is_categorical]

        self.labels: dict[str, Label] = {}
        declared_factors = [*ROW_SIZES, *inputs]
        if has_outcomes:
            for declared in self.outcome.class_columns:
                self.labels[declared.role] = _resolve_label(columns, declared, is_proven)
            declared_factors += self.outcome.inputs
        self.where = Where(columns, options) if options.where else None
        self.factors = {factor.name: factor for factor in declared_factors if getattr(options, factor.name)}
        self._factor_columns = {
            role: columns.require(getattr(options, role), flag_of(role), "numbers") for role in self.factors
        }

        self.columns = self._used_columns()
        self._string_columns = {name for name in self.columns if source.schema[name] == pl.String}
        self.numbers = self._with_decimal_marks(self._resolve_numbers(source), source)
        self._text_numbers = {role: number for role, number in self.numbers.items() if is_text(number.dtype)}
        self.models = self._resolve_models()

    def with_ids(self, names: Sequence[str]) -> "RowPlan":
        """The same plan, reading these columns too, as `id0`, `id1` and so on. `clean` turns them into hashes."""
        plan = copy(self)
        plan.ids = {f"id{place}": name for place, name in enumerate(names)}
        plan.columns = list(dict.fromkeys([*self.columns, *names]))
        return plan

    def only_ids(self) -> "RowPlan":
        """A plan that reads nothing but the `ids` of the same rows, to see whether they repeat."""
        plan = copy(self)
        plan._hash = quickly_hashed
        plan.is_joined = False
        plan.score_names = []
        plan.coded_keys = []
        plan.models = []
        plan.labels = {}
        plan.numbers = {}
        plan._keys_by_name = {}
        plan.columns = list(dict.fromkeys([*self.ids.values(), *(self.where.columns if self.where else [])]))
        return plan

    def with_cluster(self, name: str) -> "RowPlan":
        """The same plan, with options that name the cluster's column."""
        plan = copy(self)
        plan.options = replace(self.options, cluster=name)
        return plan

    @property
    def user_model_count(self) -> int:
        """How many models the user gave. With `--classes`, each of them has a score per class."""
        return len(self.scores) // self.outcome.series_per_model

    @property
    def ranked_roles(self) -> list[str]:
        """The roles of the numbers that `model_scores` needs."""
        roles = list(self.score_names)
        if any(model.kind == "actual" for model in self.models):
            roles += [role for role in (self.outcome.response.role, "exposure") if role in self.factors]
        return roles

    def model_scores(self, numbers: Mapping[str, Array]) -> list[Array]:
        """Return what each of `models` ranks by, signed so that higher is better.

        `numbers` holds at least the `ranked_roles`. Every array, given or returned, has an entry per row.
        """
        scores = [
            -numbers[role] if score.low else numbers[role]
            for role, score in zip(self.score_names, self.scores, strict=True)
        ]
        derived_models = self.models[len(self.scores) :]
        with np.errstate(all="ignore"):
            for model in derived_models:
                if model.kind == "ratio":
                    first, second = scores[:2]
                    scores.append(second / first)
                else:
                    actual = numbers[self.outcome.response.role]
                    scores.append(np.where(actual == 0, 0, actual / numbers.get("exposure", 1)))
        return scores

    def query(self, rows: pl.LazyFrame, carried: Sequence[str] = ()) -> pl.LazyFrame:
        """Filter the source's rows by `--where`, and pick the plan's columns under their new names.

        Any `carried` columns of the source are kept unchanged, in a struct called `row`.
        """
        picked = [key.values.alias(name) for name, key in self._keys_by_name.items()]
        picked += [number.values.alias(role) for role, number in self.numbers.items()]
        for role, label in self.labels.items():
            classes = column(label.column).alias(role)
            if label.column in self._string_columns:
                classes = classes.cast(pl.Categorical)
            picked.append(classes)
        picked += [column(name).alias(role) for role, name in self.ids.items()]
        if self.is_joined:
            picked.append(pl.col(KEY))
        if carried:
            picked.append(pl.struct(pl.selectors.by_name(carried)).alias("row"))
        if self.where:
            rows = self.where.apply(rows)
        return rows.select(picked)

    def query_with_codes(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Do as `query` does, and add each text key's category numbers, so that Polars' threads unpack them.

        Those numbers hold only while their batch is in memory.
        """
        codes = [pl.col(name).to_physical().alias(name + CODE_SUFFIX) for name in self.coded_keys]
        return self.query(rows).with_columns(codes)

    def clean(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Parse the numbers and dates, and hash the ids, of a batch from `query` or of some of its columns."""
        parsed = []
        for role, number in self._text_numbers.items():
            if role in batch:
                parsed.append(to_numbers(batch[role], number.decimal_mark, number.name, number.flag))
        for name, key in self._keys_by_name.items():
            if key.period and name in batch:
                parsed.append(key.periods(batch[name]))
        parsed += [self._hash(batch[role]) for role in self.ids if role in batch]
        return batch.with_columns(parsed) if parsed else batch

    def name_of(self, role: str) -> str:
        """Return the user's name for the column in this role."""
        if role in self.labels:
            return self.labels[role].column
        return self.numbers[role].name

    def _used_columns(self) -> list[str]:
        used = [score.column for score in self.scores]
        used += [key.column for key in self.keys]
        used += self._factor_columns.values()
        used += [label.column for label in self.labels.values()]
        if self.where:
            used += self.where.columns
        if self.is_joined:
            used.append(KEY)
        return list(dict.fromkeys(used))

    def _resolve_numbers(self, source: Source) -> dict[str, NumericInput]:
        numbers = {}
        for role, score in zip(self.score_names, self.scores, strict=True):
            name = score.column if score.class_name else score.name  # a model's classes all share its name
            numbers[role] = NumericInput(name, "--score", score.values, score.dtype)
        for role, name in self._factor_columns.items():
            dtype = source.schema[name]
            if not may_hold_numbers(dtype):
                raise FastliftError(f"{quoted(name)} holds {dtype} values. Give {flag_of(role)} a column of numbers")
            numbers[role] = NumericInput(name, flag_of(role), column(name), dtype)
        return numbers

    def _with_decimal_marks(self, numbers: dict[str, NumericInput], source: Source) -> dict[str, NumericInput]:
        """Give each number the mark of `--decimal`, or else the one that the source's first rows show."""
        texts = [number.values.alias(role) for role, number in numbers.items() if is_text(number.dtype)]
        head = source.head(self.columns).select(texts) if texts else pl.DataFrame()
        given_mark = self.options.decimal
        detected_marks = decimal_marks(head)
        if source.has_semicolons and not given_mark:  # in such a file, 1.200 may well mean 1200
            for role, mark in detected_marks.items():
                if mark is None:
                    refuse_unclear_dots(head[role], numbers[role].name)
        return {
            role: replace(number, decimal_mark=given_mark or detected_marks.get(role))
            for role, number in numbers.items()
        }

    def _resolve_models(self) -> list[Model]:
        options = self.options
        are_low = [score.low for score in self.scores]
        if (options.calibration and all(are_low)) or (options.double_lift and any(are_low)):
            flag = "--double-lift" if options.double_lift else "--calibration"
            raise FastliftError(f"{flag} takes a score for a predicted rate, which a :low score is not. Give the rate")
        models = [
            Model("score", score, class_index=series_index % self.outcome.series_per_model)
            for series_index, score in enumerate(self.scores)
        ]
        if options.double_lift:
            models.append(Model("ratio"))
        if options.auc and self.has_outcomes and self.outcome.has_normalised_gini:
            models.append(Model("actual"))
        return models


def _resolve_label(columns: SourceColumns, declared: ClassColumn, is_proven: bool) -> Label:
    flag = flag_of(declared.role)
    if declared.column:
        name = columns.require(declared.column, flag, "classes")
    else:
        name = columns.require_usual(flag, "classes")
    distinct = len(set(map(canonical, declared.given)))
    has_repeats = distinct < len(declared.given)
    if declared.ranks_each and (has_repeats or distinct == 1):
        raise FastliftError("--classes takes two or more different classes. For one, use --positive")
    dtype = columns.schema[name]
    if not is_plain(dtype):
        raise FastliftError(f"{quoted(name)} holds {dtype} values. Give {flag} a column of classes")
    return Label(name, declared, is_proven)
