"""Labels that arrive later, in a table of their own."""

from dataclasses import replace

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.rows.columns import find_column, find_usual_column, require_column, require_usual_column
from fastlift.rows.labels import looks_like_labels
from fastlift.sources.source import HEAD_ROWS, Part, Source, column
from fastlift.text import counted, quoted

MATCHED = "\x1fmatched"  # true where the row has an outcome, else null
EVENT = "has_outcome"  # the label, when the outcomes list only the events
_KEY = "\0id"


class Outcomes:
    """Which columns join the two tables, and which come from the outcomes."""

    def __init__(self, scores: dict[str, pl.DataType], head: pl.DataFrame, options: Options) -> None:
        """`head` holds the first outcomes."""
        outcomes = dict(head.schema)
        if options.id is None:
            raise FastliftError("--outcomes needs the column that both tables share. Add --id COL")
        self.scores_id = require_column(options.id, scores, "--id")
        self.outcomes_id = require_column(options.id, outcomes, "--id")
        # Unless both are integers, ids meet as text: 17.0 is 17, and so is "017" beside a column of numbers.
        types = scores[self.scores_id], outcomes[self.outcomes_id]
        zeros = "0*" if any(dtype.is_numeric() for dtype in types) else ""
        self.id_pattern = None if all(dtype.is_integer() for dtype in types) else rf"^{zeros}(-?\d+)(\.0+)?$"
        if options.label not in (None, EVENT):
            label: str | None = require_column(options.label or "", outcomes, "--label")
        else:
            label = None if options.label else find_usual_column(outcomes, "--label")
        if label is None and options.unmatched != "negative":
            try:
                require_usual_column(outcomes, "--label")
            except FastliftError as error:
                raise FastliftError(
                    f"{error}. If the outcomes list only the events, add --unmatched negative"
                ) from None
        if label is None and options.label is None:
            _refuse_unnamed_label(head.select(column(name) for name in outcomes if name != self.outcomes_id))
        self.lists_events = label is None
        self.label = label or EVENT
        self.columns = [name for name in outcomes if name == label or not find_column(name, scores, "--outcomes")]


def _refuse_unnamed_label(head: pl.DataFrame) -> None:
    for values in head:
        if looks_like_labels(values):
            raise FastliftError(
                f"{quoted(values.name)} in the outcomes looks like a label. Give it to --label, "
                f"or use --label {EVENT} if every listed row is an event"
            )


def duplicate_ids(column_name: str, count: int, example: object) -> FastliftError:
    return FastliftError(
        f"The outcomes repeat {counted(count, 'value')} of {quoted(column_name)}, such as {quoted(example)}. "
        "Keep one outcome per id"
    )


def with_outcomes(scores: Source, outcomes: Source, options: Options) -> tuple[Source, Options]:
    with outcomes.explaining_errors():
        head = outcomes.scan([], optional=list(outcomes.schema)).head(HEAD_ROWS).collect()
    join = Outcomes(scores.schema, head, options)
    ids = outcomes.scan([join.outcomes_id]).select(_key(join.outcomes_id, join)).drop_nulls()
    repeated = ids.group_by(_KEY).len().filter(pl.col("len") > 1).select(pl.len(), pl.col(_KEY).min())
    with outcomes.explaining_errors():
        count, example = repeated.collect().row(0)
    if count:
        raise duplicate_ids(join.outcomes_id, count, example)
    part = _joined(scores, outcomes, join)
    part.split = lambda: (_joined(piece, outcomes, join) for piece in scores.pieces())
    joined = Source(
        [part],
        scores.names,
        untyped=scores.untyped or outcomes.untyped,
        has_semicolons=scores.has_semicolons or outcomes.has_semicolons,
        files=scores.files + outcomes.files,
        notes=scores.notes + outcomes.notes,
    )
    return joined, replace(options, label=join.label)


def _joined(scores: Source, outcomes: Source, join: Outcomes) -> Part:
    added = {name: outcomes.schema[name] for name in join.columns} | {MATCHED: pl.Boolean()}
    added |= {EVENT: pl.Boolean()} if join.lists_events else {}

    def keyed(source: Source, id_column: str, names: list[str]) -> pl.LazyFrame:
        return source.scan([id_column, *names]).select(_key(id_column, join), *map(column, names))

    def scan(columns: list[str]) -> pl.LazyFrame:
        left = keyed(scores, join.scores_id, [name for name in columns if name not in added])
        right = keyed(outcomes, join.outcomes_id, [name for name in columns if name in join.columns])
        marks = {name: True for name in (MATCHED, EVENT) if name in added and name not in join.columns}
        return left.join(right.with_columns(**marks), on=_KEY, how="left").select(map(column, columns))

    return Part(scores.parts[0].name, scores.schema | added, scan)


def _key(name: str, join: Outcomes) -> pl.Expr:
    if join.id_pattern is None:
        return column(name).cast(pl.Int128).alias(_KEY)
    text = column(name).cast(pl.String).str.strip_chars().str.replace(join.id_pattern, "$1")
    return pl.when(text != "").then(text).alias(_KEY)
