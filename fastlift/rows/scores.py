"""Resolve `--score`: a column, a direction, and a place inside a vector, list or struct."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.rows.columns import find_column, require_column, require_usual_column
from fastlift.rows.labels import USUAL_POSITIVES, canonical
from fastlift.rows.numbers import is_text
from fastlift.sources.source import Source, column
from fastlift.text import listed, quoted


@dataclass(frozen=True)
class Score:
    name: str
    column: str
    values: pl.Expr
    dtype: pl.DataType
    low: bool = False
    assumes_second: bool = False  # element 1 of a vector was taken unasked, which fits only 0/1 labels

    @property
    def sign(self) -> int:
        """Ranking works on sign x score, where higher is always better."""
        return -1 if self.low else 1

    def signed(self, typed: Sequence[float]) -> Array:
        """Typed cut-offs as ranking compares them. A Float32 score meets them in its own precision."""
        cutoffs = pl.Series(typed, dtype=pl.Float64).cast(self.dtype if self.dtype.is_float() else pl.Float64)
        return (self.sign * cutoffs.cast(pl.Float64)).to_numpy()

    @property
    def spec(self) -> str:
        return f"{self.name}:low" if self.low and not self.name.endswith(":low") else self.name


def resolve_scores(specs: tuple[str, ...], source: Source, positive: tuple[str, ...]) -> list[Score]:
    specs = specs or (require_usual_column(source.schema, "--score"),)
    scores = [_resolve(spec, source, positive) for spec in specs]
    upward = {score.name for score in scores if not score.low}
    scores = [replace(s, name=s.spec) if s.low and s.name in upward else s for s in scores]
    if len({score.name for score in scores}) < len(scores):
        raise FastliftError("--score names the same column twice. Give each model once")
    return scores


def _resolve(spec: str, source: Source, positive: tuple[str, ...]) -> Score:
    low = False
    if not find_column(spec, source.schema, "--score") and (match := re.fullmatch("(.+):(low|high)", spec, re.I)):
        spec, low = match[1], match[2].lower() == "low"
    score = _locate(spec, source)
    if score.dtype.is_nested():
        score = _unasked_element(score, source, positive)
    if not (score.dtype.is_numeric() or is_text(score.dtype) or score.dtype in (pl.Boolean, pl.Null)):
        raise FastliftError(f"{quoted(score.name)} holds {score.dtype} values. Give --score a column of numbers")
    return replace(score, low=low)


def _locate(spec: str, source: Source) -> Score:
    match = re.fullmatch(r"(.+)\[([^\[]*)\]", spec) or re.fullmatch(r"(.+)\.([^.]+)", spec)
    if match and not find_column(spec, source.schema, "--score"):
        roots = (spec[: end.start()] for end in re.finditer(r"[.\[]", spec))
        found = (find_column(root, source.schema, "--score") for root in roots)
        if any(name and source.schema[name].is_nested() for name in found):
            return replace(_element(_locate(match[1], source), match[2].strip("'\" "), source), name=spec)
    name = require_column(spec, source.schema, "--score")
    return Score(name, name, column(name), source.schema[name])


def _element(outer: Score, key: str, source: Source) -> Score:
    dtype: Any = outer.dtype
    values = outer.values.arr.to_list() if isinstance(dtype, pl.Array) else outer.values
    if fields := _label_and_probability(dtype):
        values = _by_label(outer, fields, {canonical(key)}, source)
    elif isinstance(dtype, pl.Struct) and not _is_spark_vector(dtype):
        values = values.struct.field(require_column(key, dtype.to_schema(), "--score"))
    elif not key.isdecimal() or not dtype.is_nested():
        raise FastliftError(f"{quoted(outer.name)} has no element {quoted(key)}. Vectors take a position, like [1]")
    elif int(key) >= max(_lengths(outer, source), default=int(key) + 1):
        raise FastliftError(f"{quoted(outer.name)} has no element {key}. Positions in --score count from 0")
    elif _is_spark_vector(dtype):
        values = _spark_element(values, int(key))
    else:
        values = values.list.get(int(key), null_on_oob=True)
    return _with_values(outer, values, source)


def _unasked_element(score: Score, source: Source, positive: tuple[str, ...]) -> Score:
    wanted = {canonical(value) for value in positive}
    if fields := _label_and_probability(score.dtype):
        return _with_values(score, _by_label(score, fields, wanted or USUAL_POSITIVES, source), source)
    if isinstance(score.dtype, pl.Struct) and not _is_spark_vector(score.dtype):
        names = [f"{score.name}.{field.name}" for field in score.dtype.fields]
        raise FastliftError(
            f"{quoted(score.name)} is a struct. Give --score one of: {listed(list(map(quoted, names)))}"
        )
    lengths = _lengths(score, source)
    if lengths == {1}:
        return _element(score, "0", source)
    if lengths - {2} or wanted not in (set(), {"1"}, {"0"}):
        raise needs_position(score.name)
    return replace(_element(score, min(wanted, default="1"), source), assumes_second=True)


def needs_position(name: str) -> FastliftError:
    return FastliftError(
        f"{quoted(name)} is a vector. Say which element belongs to the positive class: --score {quoted(name + '[1]')}"
    )


def _with_values(score: Score, values: pl.Expr, source: Source) -> Score:
    empty = pl.LazyFrame(schema={score.column: source.schema[score.column]})
    return replace(score, values=values, dtype=empty.select(values).collect_schema().dtypes()[0])


def _lengths(score: Score, source: Source) -> set[int]:
    if _is_spark_vector(score.dtype):
        length = pl.coalesce(score.values.struct["size"], score.values.struct["values"].list.len())
    else:
        length = score.values.arr.len() if isinstance(score.dtype, pl.Array) else score.values.list.len()
    return set(source.head([score.column]).select(length).to_series().drop_nulls())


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
    """The two fields of BigQuery ML's `{label, prob}` lists, or of a map."""
    if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        names = {field.name.lower(): field.name for field in dtype.inner.fields}
        for label, probability in (("label", "prob"), ("label", "probability"), ("key", "value")):
            if label in names and probability in names:
                return names[label], names[probability]
    return None


def _by_label(score: Score, fields: tuple[str, str], wanted: set[str], source: Source) -> pl.Expr:
    label, probability = (pl.element().struct[name] for name in fields)
    head = source.head([score.column]).select(score.values.list.eval(label)).to_series()
    labels = sorted({value for values in head.drop_nulls().head(1000) for value in values if value is not None})
    matches = [value for value in labels if canonical(value) in wanted]
    if labels and len(matches) != 1:
        raise FastliftError(
            f"{quoted(score.name)} holds a probability for each of {listed(list(map(quoted, labels)))}. "
            f"Pick one: --score {quoted(f'{score.name}[{labels[-1]}]')}"
        )
    return score.values.list.eval(probability.filter(label.is_in(matches))).list.first()
