"""Labels that arrive later, in a table of their own."""

from dataclasses import replace

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.rows.columns import find_column, find_usual_column, require_column, require_usual_column
from fastlift.sources.source import Part, Source, column
from fastlift.text import counted, quoted

MATCHED = "\0matched"  # true where the row has an outcome, else null
EVENT = "has_outcome"  # the label, when the outcomes list only the events
_KEY = "\0id"


class Outcomes:
    """Which columns join the two tables, and which come from the outcomes."""

    def __init__(
        self, scores: dict[str, pl.DataType], outcomes: dict[str, pl.DataType], options: Options
    ) -> None:
        if options.id is None:
            raise FastliftError("--outcomes needs the column that both tables share. Add --id COL")
        self.scores_id = require_column(options.id, scores, "--id")
        self.outcomes_id = require_column(options.id, outcomes, "--id")
        if options.label not in (None, EVENT):
            label: str | None = require_column(options.label or "", outcomes, "--label")
        else:
            label = find_usual_column(outcomes, "--label")
        if label is None and options.unmatched != "negative":
            try:
                require_usual_column(outcomes, "--label")
            except FastliftError as error:
                raise FastliftError(
                    f"{error}. If the outcomes list only the events, add --unmatched negative"
                ) from None
        self.lists_events = label is None
        self.label = label or EVENT
        self.columns = [
            name for name in outcomes if name == label or not find_column(name, scores, "--outcomes")
        ]


def duplicate_ids(column_name: str, count: int, example: object) -> FastliftError:
    return FastliftError(
        f"The outcomes repeat {counted(count, 'value')} of {quoted(column_name)}, such as {quoted(example)}. "
        "Keep one outcome per id"
    )


def with_outcomes(scores: Source, outcomes: Source, options: Options) -> tuple[Source, Options]:
    join = Outcomes(scores.schema, outcomes.schema, options)
    types = scores.schema[join.scores_id], outcomes.schema[join.outcomes_id]
    as_text = not all(dtype.is_integer() for dtype in types)
    ids = outcomes.scan([join.outcomes_id]).select(_key(join.outcomes_id, types[1], as_text)).drop_nulls()
    with outcomes.explaining_errors():
        repeated = (
            ids.group_by(_KEY).len().filter(pl.col("len") > 1).select(pl.len(), pl.col(_KEY).min()).collect()
        )
    if repeated.item(0, 0):
        raise duplicate_ids(join.outcomes_id, *repeated.row(0))

    def scan(columns: list[str]) -> pl.LazyFrame:
        theirs = [name for name in columns if name in join.columns]
        ours = [name for name in columns if name not in added]
        left = scores.scan([join.scores_id, *ours]).select(
            _key(join.scores_id, types[0], as_text), *map(column, ours)
        )
        right = outcomes.scan([join.outcomes_id, *theirs]).select(
            _key(join.outcomes_id, types[1], as_text), pl.lit(True).alias(MATCHED), *map(column, theirs)
        )
        joined = left.join(right, on=_KEY, how="left")
        if join.lists_events:
            joined = joined.with_columns(pl.col(MATCHED).alias(EVENT))
        return joined.select(map(column, columns))

    added = {name: outcomes.schema[name] for name in join.columns} | {MATCHED: pl.Boolean()}
    added |= {EVENT: pl.Boolean()} if join.lists_events else {}
    pieces = [*scores.parts, *outcomes.parts]
    part = Part(
        scores.names[0],
        scores.schema | added,
        scan,
        files=lambda: (file for piece in pieces for file in (piece.files() if piece.files else [piece])),
    )
    joined = Source(
        [part],
        scores.names,
        untyped=scores.untyped or outcomes.untyped,
        files=scores.files + outcomes.files,
        notes=scores.notes + outcomes.notes,
    )
    return joined, replace(options, label=join.label)


def _key(name: str, dtype: pl.DataType, as_text: bool) -> pl.Expr:
    """Ids as both tables can hold them: one may store 17, the other "17" or 17.0."""
    if not as_text:
        return column(name).cast(pl.Int128).alias(_KEY)
    text = column(name).cast(pl.String).str.strip_chars()
    if dtype.is_float() or dtype.is_decimal():
        text = text.str.replace(r"\.0+$", "")
    return pl.when(text != "").then(text).alias(_KEY)
