"""Labels that arrive later, in a table of their own."""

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
from fastlift.rows.columns import INTERNAL, SourceColumns, is_plain
from fastlift.rows.labels import are_usual, classes_in
from fastlift.sources.source import Part, Schema, Source, column, regroup
from fastlift.text import counted, listed, one_of, quoted
from fastlift.threads import ahead

KEY = f"{INTERNAL}key"  # in joined rows: the key of the row's outcome, or null
EVENT = "has_outcome"  # the label, when the outcomes list only the events

_MOST_STATES, _MOST_CODES = 20, 5


@dataclass(frozen=True)
class Join:
    """Which columns join the two tables, and which come from the outcomes."""

    scores_id: list[str]
    outcomes_id: list[str]
    scores_key: pl.Expr
    outcomes_key: pl.Expr
    columns: Schema
    options: Options  # with the label settled

    @classmethod
    def resolve(cls, scores: Source, outcomes: Source, options: Options, *, may_rename: bool) -> "Join":
        """`may_rename`: the label is a baseline's, which today's outcomes need not share."""
        if not options.id:
            raise FastliftError("--outcomes needs the column that both tables share. Add --id COL")
        sides = SourceColumns(scores), SourceColumns(outcomes)
        specs = sides[0].split(options.id, "--id")
        names = [[side.require(spec, "--id") for spec in specs] for side in sides]
        types = [[side.schema[name] for name in own] for side, own in zip(sides, names, strict=True)]
        response = outcome_of(options).response
        if response.is_yes_or_no:
            if may_rename and options.label != EVENT and not sides[1].find(options.label or "", "--label"):
                options = replace(options, label=None)
            outcome = _label(sides[1], names[1], options)
            options = replace(options, label=outcome, positive=() if outcome == EVENT else options.positive)
        else:
            outcome = sides[1].require(response.column or "", flag_of(response.role), "numbers")
            settled: dict[str, Any] = {response.role: outcome}
            options = replace(options, **settled)
        taken = {n: t for n, t in outcomes.schema.items() if n == outcome or not sides[0].find(n, "--outcomes")}
        keys = ids.key(names[0], types[0], types[1]), ids.key(names[1], types[1], types[0])
        return cls(names[0], names[1], keys[0].alias(KEY), keys[1].alias(KEY), taken, options)

    @property
    def added(self) -> Schema:
        """The columns that the scored rows gain."""
        is_listed = self.options.label == EVENT and EVENT not in self.columns
        return (
            self.columns
            | {KEY: pl.String() if self.is_text else pl.Int64()}
            | ({EVENT: pl.Boolean()} if is_listed else {})
        )

    @cached_property
    def is_text(self) -> bool:
        return self.scores_key.meta.ne(column(self.scores_id[0]).cast(pl.Int64).alias(KEY))

    @property
    def id_names(self) -> str:
        return listed(list(map(quoted, self.outcomes_id)))

    def repeated_outcomes(self, count: int, example: object) -> FastliftError:
        return FastliftError(
            f"The outcomes repeat {counted(count, 'value')} of {self.id_names}, such as {ids.shown(example)}. "
            "Keep one outcome per id, or add a column to the key, as in --id customer,day"
        )


class Outcomes:
    """The outcomes in memory, ready to be joined to any batch of scored rows."""

    def __init__(self, source: Source, join: Join) -> None:
        self.join, self._source = join, source
        keys = source.collect(join.outcomes_id, lambda rows: rows)
        ids.refuse_rounded_ids(keys, join.outcomes_id)
        self.count, self._keys = keys.height, keys.select(join.outcomes_key).to_series().rechunk()
        self._has_key = self._keys.is_not_null()
        self._keys = self._keys.drop_nulls()
        if self._keys.n_unique() < len(self._keys):
            repeated = self._keys.filter(self._keys.is_duplicated())
            raise join.repeated_outcomes(repeated.n_unique(), repeated.min())
        self._values: dict[str, pl.Series] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    def joined_to(self, scores: Source) -> Source:
        other = self._source
        return Source(
            [_JoinedPart(scores.parts[0].name, scores.schema | self.join.added, scores, self)],
            scores.names,
            untyped=scores.untyped or other.untyped,
            has_semicolons=scores.has_semicolons or other.has_semicolons,
            repeated_names=scores.repeated_names | other.repeated_names,
            files=scores.files + other.files,
            observations=scores.observations + other.observations,
        )

    def load(self, columns: list[str]) -> None:
        """Bring the index, and the columns that a run uses, into memory."""
        _ = self._index  # before several threads want it at once
        if names := [name for name in columns if name in self.join.columns and name not in self._values]:
            rows = self._source.collect(names, lambda rows: rows)
            self._values |= rows.filter(self._has_key).rechunk().to_dict()

    def attach(self, rows: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
        ids.refuse_rounded_ids(rows, self.join.scores_id)
        keys = rows.select(self.join.scores_key).to_series()
        found = self._index.find(keys)
        added = {name: self._values[name].gather(found) for name in columns if name in self.join.columns}
        added[KEY] = keys.set(found.is_null(), None)
        if EVENT in columns and EVENT in self.join.added.keys() - added.keys():
            added[EVENT] = found.is_not_null().set(found.is_null(), None)
        return rows.with_columns(values.alias(name) for name, values in added.items())

    def near_miss(self, batches: Iterator[pl.DataFrame]) -> tuple[str, str] | None:
        """An outcome's key that no scored row has, and a scored row's key that it nearly is."""
        loose = self._keys.to_frame().select(KEY, loose=ids.loosely(pl.col(KEY))).unique("loose", maintain_order=True)
        index, is_matched, near = ids.KeyIndex(loose["loose"]), pl.repeat(False, len(self._keys), eager=True), []
        for rows in batches:
            keys = rows.select(self.join.scores_key).to_series()
            found = self._index.find(keys)
            is_matched = is_matched.scatter(found.drop_nulls().unique().sort(), True)
            lone = keys.filter(found.is_null()).to_frame("scored")
            like = loose[KEY].gather(index.find(lone.select(ids.loosely(pl.col("scored"))).to_series()))
            near.append(lone.with_columns(like).drop_nulls().head(1000))
        missed = pl.concat(near).join(self._keys.filter(~is_matched).to_frame(), KEY, "semi") if near else None
        return None if missed is None or missed.is_empty() else missed.sort(KEY).select(KEY, "scored").row(0)

    @cached_property
    def _index(self) -> ids.KeyIndex:
        return ids.KeyIndex(self._keys)


@dataclass
class _JoinedPart(Part):
    scores: Source
    outcomes: Outcomes

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        join = self.outcomes.join
        self.outcomes.load(columns)
        own = [name for name in columns if name not in join.added]
        needed, carried = ([], own) if is_wide else (own, [])
        batches = regroup(self.scores.batches([*join.scores_id, *needed], carried=carried), limits.BATCH_ROWS)
        # Batches are handed out one at a time, so the joining runs ahead of that.
        return ahead(lambda rows: self.outcomes.attach(rows, columns).lazy(), batches)

    def pieces(self) -> Iterator[Part]:
        return (replace(self, scores=piece) for piece in self.scores.pieces())


def _label(outcomes: SourceColumns, id_names: list[str], options: Options) -> str:
    if options.label:
        return EVENT if options.label == EVENT else outcomes.require(options.label, "--label", "classes")
    if found := outcomes.find_usual("--label"):
        return found
    others = [name for name in outcomes.names if name not in id_names and is_plain(outcomes.schema[name])]
    if options.unmatched != "negative":
        raise FastliftError(
            "No column of the outcomes is named like a label. "
            + (f"Give --label one of: {listed(list(map(quoted, others)), 40)}. " if others else "")
            + "If the outcomes list only the events, add --unmatched negative"
        )
    if others:
        firsts = outcomes.source.collect(others, lambda rows: rows.select(pl.all().unique().head(1000).implode()))
        sample = outcomes.source.collect(others, lambda rows: rows.head(limits.BATCH_ROWS))
        for name in others:
            _refuse_if_label(firsts[name].explode(), sample[name])
    return EVENT


def _refuse_if_label(distinct: pl.Series, sample: pl.Series) -> None:
    """A list of events has no column that could tell the events from the rest."""
    classes = classes_in(distinct)
    numbers = pl.Series(list(classes), dtype=pl.String).cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        is_often_alike = sample.unique_counts().sort()[-1] > len(sample) / 5
        are_dates = all(name[:2].isdigit() for name in classes)
        has_states = (len(classes) <= _MOST_STATES or is_often_alike) and not are_dates
    else:
        has_states = len(classes) <= _MOST_CODES and bool(((numbers % 1 == 0) & (numbers.abs() < 10)).all())
    name, or_else = quoted(distinct.name), f"If every listed row is an event, use --label {EVENT}"
    if are_usual(classes) or (has_states and len(classes) > 1):
        raise FastliftError(
            f"{name} in the outcomes looks like a label: it holds {listed(list(map(quoted, sorted(classes))))}. "
            f"If it is, use {one_of('--label', [distinct.name])}. {or_else}"
        )
    if classes and distinct.has_nulls():
        raise FastliftError(
            f"{name} in the outcomes is blank in some rows, which may mean that nothing happened. "
            f"If so, leave those rows out of the outcomes. {or_else}"
        )
