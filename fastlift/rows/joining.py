"""Join scored rows to their outcomes: labels or targets that arrive later, in a table of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.options import Options, flag_of
from fastlift.outcomes import outcome_of
from fastlift.rows import ids
from fastlift.rows.columns import INTERNAL, SourceColumns, is_plain, listed_names
from fastlift.rows.labels import are_usual, classes_in
from fastlift.sources.source import Part, Schema, Source, column, regroup
from fastlift.text import counted, listed, one_of, quoted
from fastlift.threads import ahead

KEY = f"{INTERNAL}key"  # a column of joined rows: the key of the row's outcome, or null if it has none
EVENT = "has_outcome"  # the label, when the outcomes list only the events

_MOST_NEAR_MISSES = 1000  # kept from one batch

_DISTINCT_VALUES_READ = 1000  # of each column of the outcomes, to see whether it is a label

# A column looks like a label if it holds a few words or a few codes of one digit, or if one word fills many rows.
_MOST_LABEL_WORDS = 20
_MOST_LABEL_CODES = 5
_COMMON_ONE_IN = 5  # "many" is more than one row in this number


@dataclass(frozen=True)
class Join:
    """Which columns join the two tables, and which come from the outcomes.

    Attributes:
        scores_id: The id columns, as the scored rows spell them.
        outcomes_id: The same columns, as the outcomes spell them.
        scores_key: Makes the column `KEY` from the scored rows' ids.
        outcomes_key: Makes it from the outcomes' ids.
        columns: The columns taken from the outcomes: the label or the target, and any that the scored rows lack.
        options: The run's options, with the label or the target named as the outcomes spell it.
    """

    scores_id: list[str]
    outcomes_id: list[str]
    scores_key: pl.Expr
    outcomes_key: pl.Expr
    columns: Schema
    options: Options

    @classmethod
    def resolve(cls, scores: Source, outcomes: Source, options: Options, *, may_rename: bool) -> "Join":
        """Find the ids in both tables, and the label or the target in the outcomes.

        `may_rename` says that the label's name came from a baseline, so today's outcomes may call it something else.
        """
        if not options.id:
            raise FastliftError("--outcomes needs the column that both tables share. Add --id COL")
        scores_columns = SourceColumns(scores)
        outcomes_columns = SourceColumns(outcomes)
        typed_ids = scores_columns.split(options.id, "--id")
        scores_id = [scores_columns.require(name, "--id") for name in typed_ids]
        outcomes_id = [outcomes_columns.require(name, "--id") for name in typed_ids]

        options = _with_response_named(options, outcomes_columns, outcomes_id, may_rename=may_rename)
        response = outcome_of(options).response
        taken = {}
        for name, dtype in outcomes.schema.items():
            if name == response.column or not scores_columns.find(name, "--outcomes"):
                taken[name] = dtype

        scores_types = [scores.schema[name] for name in scores_id]
        outcomes_types = [outcomes.schema[name] for name in outcomes_id]
        return cls(
            scores_id=scores_id,
            outcomes_id=outcomes_id,
            scores_key=ids.key(scores_id, scores_types, other_types=outcomes_types).alias(KEY),
            outcomes_key=ids.key(outcomes_id, outcomes_types, other_types=scores_types).alias(KEY),
            columns=taken,
            options=options,
        )

    @property
    def lists_only_events(self) -> bool:
        """Whether the outcomes have no label, so that being among them is the event."""
        return self.options.label == EVENT and EVENT not in self.columns

    @property
    def added(self) -> Schema:
        """The columns that the scored rows gain."""
        added = dict(self.columns)
        added[KEY] = pl.String() if self.is_text else pl.Int64()
        if self.lists_only_events:
            added[EVENT] = pl.Boolean()
        return added

    @cached_property
    def is_text(self) -> bool:
        """Whether the key is text. Otherwise it is the one id column, as an integer."""
        integer_key = column(self.scores_id[0]).cast(pl.Int64).alias(KEY)
        return self.scores_key.meta.ne(integer_key)

    @property
    def id_names(self) -> str:
        """The id columns, listed for a message."""
        return listed([quoted(name) for name in self.outcomes_id])

    def repeated_outcomes(self, count: int, example: object) -> FastliftError:
        """Make the error for `count` keys that each have several outcomes. `example` is one of those keys."""
        return FastliftError(
            f"The outcomes repeat {counted(count, 'value')} of {self.id_names}, such as {ids.shown(example)}. "
            "Keep one outcome per id, or add a column to the key, as in --id customer,day"
        )


class OutcomeTable:
    """The outcomes in memory, ready to be joined to any batch of scored rows.

    Attributes:
        count: How many outcomes there are, including those without a key, which can match nothing.
    """

    def __init__(self, source: Source, join: Join) -> None:
        self.join = join
        self._source = source
        id_rows = source.collect(join.outcomes_id, lambda rows: rows)
        ids.refuse_rounded_ids(id_rows, join.outcomes_id)
        self.count = id_rows.height

        keys = id_rows.select(join.outcomes_key).to_series().rechunk()
        self._has_key = keys.is_not_null()
        keys = keys.drop_nulls()
        if keys.n_unique() < len(keys):
            repeated = keys.filter(keys.is_duplicated())
            raise join.repeated_outcomes(repeated.n_unique(), repeated.min())
        self._keys = keys
        self._loaded: dict[str, pl.Series] = {}  # by name, columns with a row for each of `_keys`

    def __getstate__(self) -> dict[str, Any]:
        """Leave the index out of a pickle. Another process builds its own."""
        state = dict(vars(self))
        state.pop("_index", None)
        return state

    def joined_to(self, scores: Source) -> Source:
        """Return a source of the scored rows that also has the outcomes' columns. Each batch is joined when read."""
        outcomes = self._source
        part = _JoinedPart(scores.parts[0].name, scores.schema | self.join.added, scores=scores, outcomes=self)
        return Source(
            [part],
            scores.names,
            untyped=scores.untyped or outcomes.untyped,
            has_semicolons=scores.has_semicolons or outcomes.has_semicolons,
            repeated_names=scores.repeated_names | outcomes.repeated_names,
            files=scores.files + outcomes.files,
            observations=scores.observations + outcomes.observations,
        )

    def load(self, columns: list[str]) -> None:
        """Bring the index, and those of `columns` that the outcomes hold, into memory."""
        _ = self._index  # before several threads want it at once
        unloaded = [name for name in columns if name in self.join.columns and name not in self._loaded]
        if unloaded:
            rows = self._source.collect(unloaded, lambda rows: rows)
            self._loaded |= rows.filter(self._has_key).rechunk().to_dict()

    def attach(self, rows: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
        """Add `KEY`, and those of `columns` that the join adds, to scored rows. They are null where none matches."""
        ids.refuse_rounded_ids(rows, self.join.scores_id)
        keys = rows.select(self.join.scores_key).to_series()
        outcome_rows = self._index.find(keys)
        added = {name: self._loaded[name].gather(outcome_rows) for name in columns if name in self.join.columns}
        added[KEY] = keys.set(outcome_rows.is_null(), None)
        if EVENT in columns and self.join.lists_only_events:
            added[EVENT] = outcome_rows.is_not_null().set(outcome_rows.is_null(), None)
        return rows.with_columns(values.alias(name) for name, values in added.items())

    def near_miss(self, batches: Iterator[pl.DataFrame]) -> tuple[str, str] | None:
        """Look for an outcome and a scored row that match nothing, but whose keys differ only in case or padding.

        Args:
            batches: The scored rows' id columns.

        Returns:
            The outcome's key and the scored row's key, or None if there is no such pair.
        """
        loose_keys = self._keys.to_frame().select(KEY, loose=ids.loosely(pl.col(KEY)))
        loose_keys = loose_keys.unique("loose", maintain_order=True)
        loose_index = ids.KeyIndex(loose_keys["loose"])
        is_outcome_matched = pl.repeat(False, len(self._keys), eager=True)
        candidates = []
        for rows in batches:
            keys = rows.select(self.join.scores_key).to_series()
            outcome_rows = self._index.find(keys)
            is_outcome_matched = is_outcome_matched.scatter(outcome_rows.drop_nulls().unique().sort(), True)
            unmatched = keys.filter(outcome_rows.is_null()).to_frame("scored")
            loose_rows = loose_index.find(unmatched.select(ids.loosely(pl.col("scored"))).to_series())
            similar_keys = loose_keys[KEY].gather(loose_rows)
            candidates.append(unmatched.with_columns(similar_keys).drop_nulls().head(_MOST_NEAR_MISSES))
        if not candidates:
            return None

        unmatched_outcomes = self._keys.filter(~is_outcome_matched).to_frame()
        near_misses = pl.concat(candidates).join(unmatched_outcomes, on=KEY, how="semi")
        if near_misses.is_empty():
            return None
        return near_misses.sort(KEY).select(KEY, "scored").row(0)

    @cached_property
    def _index(self) -> ids.KeyIndex:
        return ids.KeyIndex(self._keys)


@dataclass
class _JoinedPart(Part):
    """All the scored rows as one part, whose batches gain their outcomes as they are read."""

    scores: Source
    outcomes: OutcomeTable

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        join = self.outcomes.join
        self.outcomes.load(columns)
        from_scores = [name for name in columns if name not in join.added]
        if is_wide:
            batches = self.scores.batches(join.scores_id, carried=from_scores)
        else:
            batches = self.scores.batches([*join.scores_id, *from_scores])
        # Batches are handed out one at a time, so the joining runs ahead of that.
        return ahead(lambda rows: self.outcomes.attach(rows, columns).lazy(), regroup(batches, limits.BATCH_ROWS))

    def pieces(self) -> Iterator[Part]:
        return (replace(self, scores=piece) for piece in self.scores.pieces())


def _with_response_named(
    options: Options, outcomes: SourceColumns, id_names: list[str], *, may_rename: bool
) -> Options:
    """Return the options with their label or target replaced by the outcomes' name for that column."""
    response = outcome_of(options).response
    if not response.is_yes_or_no:
        name = outcomes.require(response.column or "", flag_of(response.role), "numbers")
        changes: dict[str, Any] = {response.role: name}
        return replace(options, **changes)
    if may_rename and options.label != EVENT and not outcomes.find(options.label or "", "--label"):
        options = replace(options, label=None)
    label = _find_label(outcomes, id_names, options)
    if label == EVENT:
        return replace(options, label=EVENT, positive=())
    return replace(options, label=label)


def _find_label(outcomes: SourceColumns, id_names: list[str], options: Options) -> str:
    """Return the name of the outcomes' label, or `EVENT` if they list only the events."""
    if options.label == EVENT:
        return EVENT
    if options.label:
        return outcomes.require(options.label, "--label", "classes")
    if usual_name := outcomes.find_usual("--label"):
        return usual_name

    others = [name for name in outcomes.names if name not in id_names and is_plain(outcomes.schema[name])]
    if options.unmatched != "negative":
        message = "No column of the outcomes is named like a label. "
        if others:
            message += f"Give --label one of: {listed_names(others)}. "
        raise FastliftError(message + "If the outcomes list only the events, add --unmatched negative")
    if others:
        distinct_lists = pl.all().unique().head(_DISTINCT_VALUES_READ).implode()
        distinct = outcomes.source.collect(others, lambda rows: rows.select(distinct_lists))
        sample = outcomes.source.collect(others, lambda rows: rows.head(limits.BATCH_ROWS))
        for name in others:
            _refuse_if_label(distinct[name].explode(), sample[name])
    return EVENT


def _refuse_if_label(distinct: pl.Series, sample: pl.Series) -> None:
    """Refuse a column that could tell the events from the rest, since a list of events would have none.

    Args:
        distinct: The column's distinct values.
        sample: Its first rows.
    """
    classes = classes_in(distinct)
    name = quoted(distinct.name)
    other_remedy = f"If every listed row is an event, use --label {EVENT}"
    if _looks_like_label(classes, sample):
        held = listed([quoted(class_name) for class_name in sorted(classes)])
        raise FastliftError(
            f"{name} in the outcomes looks like a label: it holds {held}. "
            f"If it is, use {one_of('--label', [distinct.name])}. {other_remedy}"
        )
    if classes and distinct.has_nulls():
        raise FastliftError(
            f"{name} in the outcomes is blank in some rows, which may mean that nothing happened. "
            f"If so, leave those rows out of the outcomes. {other_remedy}"
        )


def _looks_like_label(classes: set[str], sample: pl.Series) -> bool:
    if are_usual(classes):
        return True
    if len(classes) <= 1:
        return False
    numbers = pl.Series(list(classes), dtype=pl.String).cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        is_digit = (numbers % 1 == 0) & (numbers.abs() < 10)
        return len(classes) <= _MOST_LABEL_CODES and bool(is_digit.all())
    are_dates = all(class_name[:2].isdigit() for class_name in classes)
    if are_dates:
        return False
    rows_of_commonest: int = sample.unique_counts().sort()[-1]
    return len(classes) <= _MOST_LABEL_WORDS or rows_of_commonest > len(sample) / _COMMON_ONE_IN
