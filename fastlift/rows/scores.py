"""Resolve `--score`: a column, a direction, and a place inside a vector, list or struct.

A *spec* is what the user typed, such as "risk:low", "probability[1]", "output.churn" or "prob_{class}".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.observations import ScoreName
from fastlift.options import Options
from fastlift.outcomes import Outcome
from fastlift.rows.columns import SourceColumns, find_name
from fastlift.rows.labels import USUAL_POSITIVES, canonical
from fastlift.rows.numbers import may_hold_numbers
from fastlift.rows.vectors import PairFields, is_spark_vector, is_vector, pair_fields, vector_element, vector_length
from fastlift.sources.source import column
from fastlift.text import listed, one_of, quoted

# Patterns in a spec.
_CLASS_PLACEHOLDER = "{class}"
_WITH_DIRECTION = "(?P<spec>.+):(?P<direction>low|high)"
_WITH_BRACKETS = r"(?P<outer>.+)\[(?P<key>[^\[]*)\]"
_WITH_DOT = r"(?P<outer>.+)\.(?P<key>[^.]+)"

# Patterns in a vector that was saved as text, such as "[0.1, 0.9]".
_TEXT_VECTOR = r"^\[[^\[\]{}]*\]$"
_TEXT_ELEMENT = r"[^\[\],\s]+"

_ROWS_TO_SPOT_TEXT_VECTORS = 100
_ROWS_TO_FIND_LABELS = 1000


@dataclass(frozen=True)
class Score:
    """The score of one series, found in the source.

    Attributes:
        name: The model's name. With `--classes`, all the scores of a model share it.
        column: The source's column that holds the score.
        values: Reads the score from that column.
        dtype: The type of `values`.
        low: A low score means positive.
        class_name: With `--classes`, the class that the score is for.
        assumes_numbered_classes: One of a vector's two elements was taken unasked, which fits only 0/1 labels.
    """

    name: str
    column: str
    values: pl.Expr
    dtype: pl.DataType
    low: bool = False
    class_name: str | None = None
    assumes_numbered_classes: bool = False

    @property
    def sign(self) -> int:
        """Ranking works on the score times this sign, so that higher is always better."""
        return -1 if self.low else 1

    @property
    def full_name(self) -> ScoreName:
        """The model's name together with the class, as an observation holds them."""
        return ScoreName(self.name, self.class_name)

    @property
    def is_float32(self) -> bool:
        return self.dtype == pl.Float32

    def signed(self, typed: Sequence[float]) -> Array:
        """Turn the user's cut-offs into a flat array that can be compared with signed scores.

        They are first rounded to the score's own precision, so that a Float32 score of 0.7 reaches a cut-off of 0.7.
        """
        precision = self.dtype if self.dtype.is_float() else pl.Float64
        cutoffs = pl.Series(typed, dtype=pl.Float64).cast(precision).cast(pl.Float64)
        return (self.sign * cutoffs).to_numpy()

    @property
    def spec(self) -> str:
        """The score as `--score` takes it, with its direction."""
        if self.low and not self.name.endswith(":low"):
            return f"{self.name}:low"
        return self.name


def resolve_scores(options: Options, outcome: Outcome, columns: SourceColumns) -> list[Score]:
    """Find a score for each series: model by model and, with `--classes`, class by class within each model."""
    specs = options.score or (columns.require_usual("--score", "numbers"),)
    scores: list[Score] = []
    for spec in specs:
        scores += _resolve_model(spec, columns, outcome.classes, options.positive)

    # A column may be ranked both ways. The model that ranks it from the bottom then keeps ":low" in its name.
    names_ranked_high = {score.name for score in scores if not score.low}
    for series_index, score in enumerate(scores):
        if score.low and score.name in names_ranked_high:
            scores[series_index] = replace(score, name=score.spec)

    model_names = {score.name for score in scores}
    if len(model_names) < len(specs):
        raise FastliftError("--score names the same column twice. Give each model once")
    return scores


def needs_position(name: str, length: int) -> FastliftError:
    """Make the error for a vector of this length, when it is not clear which element is the score."""
    choices = one_of("--score", [f"{name}[{position}]" for position in range(length)])
    return FastliftError(
        f"{quoted(name)} is a vector. Say which element belongs to the positive class, counting from 0: "
        f"{choices}. For every class, use --classes"
    )


def _resolve_model(
    spec: str, columns: SourceColumns, classes: tuple[str, ...], positive: tuple[str, ...]
) -> list[Score]:
    """Find the scores of one `--score`: one for each of `classes`, or else just one."""
    is_low = False
    names_a_column = columns.find(spec, "--score")
    match = re.fullmatch(_WITH_DIRECTION, spec, re.IGNORECASE)
    if match and not names_a_column:
        spec = match["spec"]
        is_low = match["direction"].lower() == "low"

    if classes:
        scores = _per_class(spec, columns, classes)
    else:
        score = _locate(spec, columns)
        if score.dtype.is_nested():
            score = _element_of_positives(score, columns, positive)
        scores = [score]

    for score in scores:
        if not may_hold_numbers(score.dtype):
            raise FastliftError(f"{quoted(score.name)} holds {score.dtype} values. Give --score a column of numbers")
    return [replace(score, low=is_low) for score in scores]


def _per_class(spec: str, columns: SourceColumns, classes: tuple[str, ...]) -> list[Score]:
    """Find each class's score: in a column of its own if the spec is a pattern, and otherwise inside one column."""
    scores = []
    if _CLASS_PLACEHOLDER in spec:
        for class_name in classes:
            score = _locate(spec.replace(_CLASS_PLACEHOLDER, class_name), columns)
            scores.append(replace(score, name=spec, class_name=class_name))
        return scores

    outer = _locate(spec, columns)
    if not outer.dtype.is_nested():
        raise FastliftError(
            f"--classes needs a score per class, but {quoted(spec)} holds one number. Give --score a vector column, "
            "or a pattern for the columns, such as 'prob_{class}'"
        )
    keys: Sequence[str] = classes
    if is_vector(outer.dtype):
        wrong_lengths = _lengths(outer, columns) - {len(classes)}
        if wrong_lengths:
            raise FastliftError(
                f"{quoted(spec)} holds {max(wrong_lengths)} values per row, but --classes names {len(classes)}. "
                "Name every class, in the order of those values"
            )
        keys = [str(position) for position in range(len(classes))]
    for key, class_name in zip(keys, classes, strict=True):
        scores.append(replace(_element(outer, key, columns), class_name=class_name))
    return scores


def _locate(spec: str, columns: SourceColumns) -> Score:
    """Follow a spec such as "output.classes[1]" to its values, which may still be nested."""
    match = re.fullmatch(_WITH_BRACKETS, spec) or re.fullmatch(_WITH_DOT, spec)
    if match and not columns.find(spec, "--score") and _starts_with_nested_column(spec, columns):
        outer = _locate(match["outer"], columns)
        key = match["key"].strip("'\" ")
        return replace(_element(outer, key, columns), name=spec)
    return _whole_column(columns.require(spec, "--score", "numbers"), columns)


def _starts_with_nested_column(spec: str, columns: SourceColumns) -> bool:
    """A column's own name may hold dots and brackets, so the text before each of them is tried."""
    for delimiter in re.finditer(r"[.\[]", spec):
        name = columns.find(spec[: delimiter.start()], "--score")
        if name and _whole_column(name, columns).dtype.is_nested():
            return True
    return False


def _whole_column(name: str, columns: SourceColumns) -> Score:
    """Take a column as it is, except that a vector that was saved as text becomes a list again."""
    score = Score(name=name, column=name, values=column(name), dtype=columns.schema[name])
    if score.dtype != pl.String:
        return score
    head = columns.source.head([name], _ROWS_TO_SPOT_TEXT_VECTORS).to_series().str.strip_chars().drop_nulls()
    if len(head) and head.str.contains(_TEXT_VECTOR).all():
        return _with_values(score, score.values.str.extract_all(_TEXT_ELEMENT), columns)
    return score


def _element(outer: Score, key: str, columns: SourceColumns) -> Score:
    """Step inside nested values. The `key` is a class in a list of pairs, a struct's field, or a vector's position."""
    dtype = outer.dtype
    if fields := pair_fields(dtype):
        values = _probability_of(outer, fields, {canonical(key)}, columns)
    elif isinstance(dtype, pl.Struct) and not is_spark_vector(dtype):
        field_name = find_name(key, dtype.to_schema(), "--score")
        if not field_name:
            raise _needs_field(outer)
        values = outer.values.struct.field(field_name)
    else:
        values = vector_element(outer.values, dtype, _position(outer, key, columns))
    return _with_values(outer, values, columns)


def _position(vector: Score, key: str, columns: SourceColumns) -> int:
    """Read a key as a position, and refuse one that none of the first rows' vectors has."""
    if not key.isdecimal() or not vector.dtype.is_nested():
        raise FastliftError(f"{quoted(vector.name)} has no element {quoted(key)}. Vectors take a position, like [1]")
    position = int(key)
    lengths = _lengths(vector, columns)
    if lengths and position >= max(lengths):
        raise FastliftError(f"{quoted(vector.name)} has no element {key}. Positions in --score count from 0")
    return position


def _element_of_positives(outer: Score, columns: SourceColumns, positive: tuple[str, ...]) -> Score:
    """Pick the positive class's element where the spec named none, or refuse if that would be a guess."""
    wanted = set(map(canonical, positive))
    if fields := pair_fields(outer.dtype):
        values = _probability_of(outer, fields, wanted or USUAL_POSITIVES, columns)
        return _with_values(outer, values, columns)
    if not is_vector(outer.dtype):
        raise _needs_field(outer)

    lengths = _lengths(outer, columns)
    if lengths == {1}:
        return _element(outer, "0", columns)
    # In a vector of two, the classes 0 and 1 are their own positions.
    has_other_lengths = bool(lengths - {2})
    if has_other_lengths or wanted not in (set(), {"1"}, {"0"}):
        raise needs_position(outer.name, max(lengths, default=2))
    position = "0" if wanted == {"0"} else "1"
    return replace(_element(outer, position, columns), assumes_numbered_classes=True)


def _probability_of(pairs: Score, fields: PairFields, wanted: set[str], columns: SourceColumns) -> pl.Expr:
    """Pick, from a list of pairs, the probability of the one class whose canonical name is among `wanted`."""
    label_field = pl.element().struct[fields.label]
    probability_field = pl.element().struct[fields.probability]

    head = columns.source.head([pairs.column]).select(pairs.values.list.eval(label_field)).to_series()
    distinct_labels = set()
    for row_labels in head.drop_nulls().head(_ROWS_TO_FIND_LABELS):
        distinct_labels.update(row_labels)
    labels = sorted(distinct_labels - {None})

    matches = [label for label in labels if canonical(label) in wanted]
    if labels and len(matches) != 1:
        held = listed([quoted(label) for label in labels])
        choices = one_of("--score", [f"{pairs.name}[{label}]" for label in labels])
        raise FastliftError(f"{quoted(pairs.name)} holds a probability for each of {held}. Pick one: {choices}")
    return pairs.values.list.eval(probability_field.filter(label_field.is_in(matches))).list.first()


def _needs_field(struct: Score) -> FastliftError:
    assert isinstance(struct.dtype, pl.Struct)
    specs = [f"{struct.name}.{field.name}" for field in struct.dtype.fields]
    return FastliftError(f"{quoted(struct.name)} is a struct. Name one of its fields: {one_of('--score', specs)}")


def _with_values(score: Score, values: pl.Expr, columns: SourceColumns) -> Score:
    """Give a score another way to read its column, and work out the type that this yields."""
    no_rows = pl.LazyFrame(schema={score.column: columns.schema[score.column]})
    dtype = no_rows.select(values).collect_schema().dtypes()[0]
    return replace(score, values=values, dtype=dtype)


def _lengths(vector: Score, columns: SourceColumns) -> set[int]:
    """Return the lengths that the vectors have in the source's first rows."""
    head = columns.source.head([vector.column])
    return set(head.select(vector_length(vector.values, vector.dtype)).to_series().drop_nulls())
