"""Rank the rows as the measures ask, and read the tables off the tallies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.measures import comparison, measures_for
from fastlift.measures.binned import Binned
from fastlift.measures.binning import Bands, Binning
from fastlift.measures.measure import Columns, Compared, Measure
from fastlift.observations import Observation
from fastlift.options import Options
from fastlift.ranking import Ranking, rank
from fastlift.ranking.curve import Curve
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Marks
from fastlift.ranking.overlap import count_overlap
from fastlift.ranking.sums import Layout, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import RowPlan
from fastlift.tables.frames import key_names, keyed, values_frame
from fastlift.threads import in_parallel


@dataclass(frozen=True)
class Evaluation:
    groups: Groups
    tables: dict[str, pl.DataFrame]
    key_names: list[str]
    observations: list[list[Observation]]  # per score, on its pooled rows
    large_ties: list[Array]  # per model and group, whether the headline cut lies in one


def evaluate(engine: Engine, plan: RowPlan, bins: int, bands_for: Callable[[Groups], Sequence[Bands]]) -> Evaluation:
    """`bands_for` gives each score's fixed cut-offs, if there are any. It may refuse the rows."""
    measures = [measures_for(plan.options, model) for model in plan.models]
    layouts = [Layout(plan, _all(own, "sums"), _all(own, "derived")) for own in measures]
    pairs, binnings = comparison.pairs_of(plan.models) if plan.has_outcomes else [], list[Binning]()

    def marks_for(groups: Groups) -> list[Marks]:
        """`rank` calls this once, when the totals are known. That fills `binnings`."""
        bands, sizes = bands_for(groups), groups.totals[0].size
        for place, model in enumerate(plan.models):
            options = plan.options if model.kind != "actual" else Options(bins=1)
            binnings.append(Binning.of(options, sizes, bands[place] if place < len(bands) else None))
        return [
            b.marks(sizes, _all(own, "objectives"), _all(own, "statistics"))
            for b, own in zip(binnings, measures, strict=True)
        ]

    reader = _Reader(rank(engine, plan, layouts, marks_for, bins=bins, pairs=pairs), binnings, measures, bins)
    overlaps = []
    if pairs:
        cutoffs = np.concatenate(in_parallel(reader.headline_scores, reader.chunks), axis=1)
        products = [*comparison.SWAP_SUMS, *_all(measures[0], "overlap_sums")]
        overlaps = count_overlap(engine, reader.groups, dict(enumerate(cutoffs)), pairs, products)
    compared = dict(zip(pairs, overlaps, strict=True))
    return _assembled(reader.groups, in_parallel(lambda rows: reader.read(rows, compared), reader.chunks))


def _all(measures: Sequence[Measure], attribute: str) -> list[Any]:
    return list(chain.from_iterable(getattr(measure, attribute) for measure in measures))


@dataclass(frozen=True)
class _Chunk:
    """What some groups add to each table: by its name, the model, and the one that it is compared against."""

    frames: dict[tuple[str, int, int | None], pl.DataFrame]
    observations: list[list[Observation]]
    large_ties: list[Array]


class _Reader:
    """Works through the groups a few thousand at a time, which keeps the arrays small and the cores busy."""

    def __init__(self, ranking: Ranking, binnings: list[Binning], measures: list[list[Measure]], bins: int) -> None:
        self.groups, self._tallies, self._measures = ranking.groups, ranking.tallies, measures
        self._plan, count, step = self.groups.plan, self.groups.count, max(limits.TABLE_ROWS // bins, 1)
        self.chunks = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        self._binnings = [
            own.following(Curve(tally.of_groups(slice(POOLED, POOLED + 1)))) if own.follows_pooled else own
            for own, tally in zip(binnings, self._tallies, strict=True)
        ]

    def headline_scores(self, chunk: slice) -> Array:
        return np.stack([own.curve.score_at(own.headline)[:, 0] for own in self._binned(chunk) if own.model.score])

    def read(self, chunk: slice, overlaps: dict[tuple[int, int], Sums]) -> _Chunk:
        models, observations = self._binned(chunk), []
        columns: dict[tuple[str, int, int | None], Columns] = {}
        for model, measures in zip(models, self._measures, strict=True):
            gains = _merged(measure.gains(model) for measure in measures)
            if model.model.kind == "ratio":
                columns["double_lift", model.place, None] = gains
            elif model.model.kind == "score":
                summary = _merged(measure.summary(model) for measure in measures)
                columns |= {("gains", model.place, None): gains, ("summary", model.place, None): summary}
                if model.has_pooled:
                    of_measures = (measure.observations(model, gains, summary) for measure in measures)
                    observations.append(list(chain.from_iterable(of_measures)))
        for class_index in {models[later].model.class_index for _, later in overlaps}:
            pairs = [pair for pair in overlaps if models[pair[0]].model.class_index == class_index]
            compared = [Compared(models[a], models[b], overlaps[a, b].map(lambda v: v[:, chunk])) for a, b in pairs]
            for (a, b), own in zip(pairs, comparison.compare(compared, self._measures[0]), strict=True):
                columns["comparisons", b, a] = own
                if a == pairs[0][0]:
                    columns["summary", b, None] |= _against_first(own, self._plan.outcome.headline.name)
        frames = {key: values_frame(own, has_outcomes=self._plan.has_outcomes) for key, own in columns.items()}
        return _Chunk(frames, observations, [model.large_tie[:, 0] > 0 for model in models if model.model.score])

    def _binned(self, chunk: slice) -> list[Binned]:
        models = [
            Binned(self.groups, place, chunk, Curve(tally.of_groups(chunk)), binning.of_groups(chunk))
            for place, (tally, binning) in enumerate(zip(self._tallies, self._binnings, strict=True))
        ]
        return [replace(model, actual=models[-1]) for model in models] if models[-1].model.kind == "actual" else models


def _merged(parts: Iterable[Columns]) -> Columns:
    return {name: values for part in parts for name, values in part.items()}


def _against_first(compared: Columns, name: str) -> Columns:
    columns = {column: compared[column] for column in (f"{name}_diff", f"{name}_diff_low", f"{name}_diff_high")}
    return columns | {"verdict": compared[f"{name}_verdict"]}


def _assembled(groups: Groups, chunks: list[_Chunk]) -> Evaluation:
    plan, first = groups.plan, chunks[0]
    taken = {*plan.outcome.series_keys, "scope", *(name for frame in first.frames.values() for name in frame.columns)}
    taken |= {"scored_share"} if plan.options.cutoffs_from else set()  # a check adds it
    names = key_names(plan.keys, taken | ({"against"} if len(plan.scores) > 1 else set()))
    tables: dict[str, list[pl.DataFrame]] = {}
    for table, place, against in sorted(first.frames, key=lambda key: (key[1], key[2] or 0)):
        score = plan.models[place].score
        labels = {"model": score.name, "class": score.class_name} if score else {}
        labels |= {} if against is None else {"against": plan.scores[against].name}
        values = pl.concat([chunk.frames[table, place, against] for chunk in chunks])
        tables.setdefault(table, []).append(keyed(groups, names, labels, values))
    frames = {table: pl.concat(own, how="diagonal") if len(own) > 1 else own[0] for table, own in tables.items()}
    ties = [np.concatenate(own) for own in zip(*(chunk.large_ties for chunk in chunks), strict=True)]
    return Evaluation(groups, frames, names, first.observations, ties)
