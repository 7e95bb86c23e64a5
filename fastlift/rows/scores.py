"""Resolve `--score`: a column, a direction, and a place inside a vector, list or struct."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.observations import ScoreName
from fastlift.options import Options
from fastlift.outcomes import Outcome
from fastlift.rows.columns import SourceColumns, find_name
from fastlift.rows.labels import USUAL_POSITIVES, canonical
from fastlift.rows.numbers import is_text
from fastlift.sources.source import column
from fastlift.text import listed, one_of, quoted

_CLASS = "{class}"
_LABEL_FIELDS = ("label", "class", "class_name", "classname", "category", "name", "tag", "key")
_PROBABILITY_FIELDS = ("prob", "probability", "score", "confidence", "p", "value")


@dataclass(frozen=True)
class Score:
    name: str
    column: str
    values: pl.Expr
    dtype: pl.DataType
    low: bool = False
    class_name: str | None = None
    assumes_second: bool = False  # element 1 of a vector was taken unasked, which fits only 0/1 labels

    @property
    def sign(self) -> int:
        """Ranking works on sign x score, where higher is always better."""
        return -1 if self.low else 1

    @property
    def full_name(self) -> ScoreName:
        return ScoreName(self.name, self.class_name)

    @property
    def is_float32(self) -> bool:
        return self.dtype == pl.Float32

    def signed(self, typed: Sequence[float]) -> Array:
        """Typed cut-offs as ranking compares them. A Float32 score meets them in its own precision."""
        cutoffs = pl.Series(typed, dtype=pl.Float64).cast(self.dtype if self.dtype.is_float() else pl.Float64)
        return (self.sign * cutoffs.cast(pl.Float64)).to_numpy()

    @property
    def spec(self) -> str:
        return f"{self.name}:low" if self.low and not self.name.endswith(":low") else self.name


def resolve_scores(options: Options, outcome: Outcome, columns: SourceColumns) -> list[Score]:
    """One per model and, with `--classes`, per class."""
    specs = options.score or (columns.require_usual("--score", "numbers"),)
    models = [_resolve(spec, columns, outcome.classes, options.positive) for spec in specs]
    upward = {own[0].name for own in models if not own[0].low}
    models = [[replace(s, name=s.spec) if s.low and s.name in upward else s for s in own] for own in models]
    if len({own[0].name for own in models}) < len(models):
        raise FastliftError("--score names the same column twice. Give each model once")
    return [score for own in models for score in own]


def _resolve(spec: str, columns: SourceColumns, classes: tuple[str, ...], positive: tuple[str, ...]) -> list[Score]:
    low = False
    if not columns.find(spec, "--score") and (match := re.fullmatch("(.+):(low|high)", spec, re.I)):
        spec, low = match[1], match[2].lower() == "low"
    if classes:
        scores = _per_class(spec, columns, classes)
    else:
        score = _locate(spec, columns)
        scores = [_unasked_element(score, columns, positive) if score.dtype.is_nested() else score]
    for score in scores:
        if not (score.dtype.is_numeric() or is_text(score.dtype) or score.dtype in (pl.Boolean, pl.Null)):
            raise FastliftError(f"{quoted(score.name)} holds {score.dtype} values. Give --score a column of numbers")
    return [replace(score, low=low) for score in scores]


def _per_class(spec: str, columns: SourceColumns, classes: tuple[str, ...]) -> list[Score]:
    if _CLASS in spec:
        return [replace(_locate(spec.replace(_CLASS, name), columns), name=spec, class_name=name) for name in classes]
    score = _locate(spec, columns)
    if not score.dtype.is_nested():
        raise FastliftError(
            f"--classes needs a score per class, but {quoted(spec)} holds one number. Give --score a vector column, "
            "or a pattern for the columns, such as 'prob_{class}'"
        )
    keys: Sequence[str] = classes
    if _is_vector(score.dtype):
        if lengths := _lengths(score, columns) - {len(classes)}:
            raise FastliftError(
                f"{quoted(spec)} holds {max(lengths)} values per row, but --classes names {len(classes)}. "
                "Name every class, in the order of those values"
            )
        keys = list(map(str, range(len(classes))))
    return [replace(_element(score, key, columns), class_name=name) for key, name in zip(keys, classes, strict=True)]


def _locate(spec: str, columns: SourceColumns) -> Score:
    match = re.fullmatch(r"(.+)\[([^\[]*)\]", spec) or re.fullmatch(r"(.+)\.([^.]+)", spec)
    if match and not columns.find(spec, "--score"):
        roots = (columns.find(spec[: end.start()], "--score") for end in re.finditer(r"[.\[]", spec))
        if any(name and _whole_column(name, columns).dtype.is_nested() for name in roots):
            return replace(_element(_locate(match[1], columns), match[2].strip("'\" "), columns), name=spec)
    return _whole_column(columns.require(spec, "--score", "numbers"), columns)


def _whole_column(name: str, columns: SourceColumns) -> Score:
    """A vector that was saved as text, such as "[0.1, 0.9]", becomes a list again."""
    score = Score(name, name, column(name), columns.schema[name])
    if score.dtype != pl.String:
        return score
    first = columns.source.head([name], 100).to_series().str.strip_chars().drop_nulls()
    if not (len(first) and first.str.contains(r"^\[[^\[\]{}]*\]$").all()):
        return score
    return _with_values(score, score.values.str.extract_all(r"[^\[\],\s]+"), columns)


def _element(outer: Score, key: str, columns: SourceColumns) -> Score:
    dtype: Any = outer.dtype
    values = outer.values.arr.to_list() if isinstance(dtype, pl.Array) else outer.values
    if fields := _label_and_probability(dtype):
        values = _by_label(outer, fields, {canonical(key)}, columns)
    elif isinstance(dtype, pl.Struct) and not _is_spark_vector(dtype):
        values = values.struct.field(find_name(key, dtype.to_schema(), "--score") or _refuse_struct(outer))
    elif not key.isdecimal() or not dtype.is_nested():
        raise FastliftError(f"{quoted(outer.name)} has no element {quoted(key)}. Vectors take a position, like [1]")
    elif int(key) >= max(_lengths(outer, columns), default=int(key) + 1):
        raise FastliftError(f"{quoted(outer.name)} has no element {key}. Positions in --score count from 0")
    elif _is_spark_vector(dtype):
        values = _spark_element(values, int(key))
    else:
        values = values.list.get(int(key), null_on_oob=True)
    return _with_values(outer, values, columns)


def _unasked_element(score: Score, columns: SourceColumns, positive: tuple[str, ...]) -> Score:
    wanted = {canonical(value) for value in positive}
    if fields := _label_and_probability(score.dtype):
        return _with_values(score, _by_label(score, fields, wanted or USUAL_POSITIVES, columns), columns)
    if not _is_vector(score.dtype):
        _refuse_struct(score)
    lengths = _lengths(score, columns)
    if lengths == {1}:
        return _element(score, "0", columns)
    if lengths - {2} or wanted not in (set(), {"1"}, {"0"}):
        raise needs_position(score.name, max(lengths, default=2))
    return replace(_element(score, min(wanted, default="1"), columns), assumes_second=True)


def needs_position(name: str, length: int) -> FastliftError:
    return FastliftError(
        f"{quoted(name)} is a vector. Say which element belongs to the positive class, counting from 0: "
        f"{one_of('--score', [f'{name}[{place}]' for place in range(length)])}. For every class, use --classes"
    )


def _refuse_struct(score: Score) -> NoReturn:
    assert isinstance(score.dtype, pl.Struct)
    names = [f"{score.name}.{field.name}" for field in score.dtype.fields]
    raise FastliftError(f"{quoted(score.name)} is a struct. Name one of its fields: {one_of('--score', names)}")


def _is_vector(dtype: pl.DataType) -> bool:
    return _is_spark_vector(dtype) or (isinstance(dtype, pl.List | pl.Array) and not _label_and_probability(dtype))


def _with_values(score: Score, values: pl.Expr, columns: SourceColumns) -> Score:
    empty = pl.LazyFrame(schema={score.column: columns.schema[score.column]})
    return replace(score, values=values, dtype=empty.select(values).collect_schema().dtypes()[0])


def _lengths(score: Score, columns: SourceColumns) -> set[int]:
    if _is_spark_vector(score.dtype):
        length = pl.coalesce(score.values.struct["size"], score.values.struct["values"].list.len())
    else:
        length = score.values.arr.len() if isinstance(score.dtype, pl.Array) else score.values.list.len()
    return set(columns.source.head([score.column]).select(length).to_series().drop_nulls())


def _is_spark_vector(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Struct) and set(dtype.to_schema()) == {"type", "size", "indices", "values"}


def _spark_element(vector: pl.Expr, position: int) -> pl.Expr:
    """Type 1 is dense. Type 0 is sparse: it lists its non-zero elements, in ascending position."""
    indices, values = vector.struct["indices"].cast(pl.List(pl.Int64)), vector.struct["values"]
    place = indices.list.eval(pl.element() < position).list.sum()
    is_listed = indices.list.get(place, null_on_oob=True) == position
    sparse = pl.when(is_listed).then(values.list.get(place, null_on_oob=True)).otherwise(0.0)
    kind = vector.struct["type"]
    return pl.when(kind == 1).then(values.list.get(position, null_on_oob=True)).when(kind == 0).then(sparse)


def _label_and_probability(dtype: pl.DataType) -> tuple[str, str] | None:
    """The two fields of a list of pairs, such as BigQuery ML's `{label, prob}`, or of a map."""
    if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        names = {field.name.lower(): field.name for field in dtype.inner.fields}
        found = [[names[name] for name in usual if name in names] for usual in (_LABEL_FIELDS, _PROBABILITY_FIELDS)]
        if all(found):
            return found[0][0], found[1][0]
    return None


def _by_label(score: Score, fields: tuple[str, str], wanted: set[str], columns: SourceColumns) -> pl.Expr:
    label, probability = (pl.element().struct[name] for name in fields)
    head = columns.source.head([score.column]).select(score.values.list.eval(label)).to_series()
    labels = sorted({value for values in head.drop_nulls().head(1000) for value in values if value is not None})
    matches = [value for value in labels if canonical(value) in wanted]
    if labels and len(matches) != 1:
        raise FastliftError(
            f"{quoted(score.name)} holds a probability for each of {listed(list(map(quoted, labels)))}. "
            f"Pick one: {one_of('--score', [f'{score.name}[{label}]' for label in labels])}"
        )
    return score.values.list.eval(probability.filter(label.is_in(matches))).list.first()
