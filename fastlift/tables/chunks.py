"""Evaluate the formulas for a few thousand groups at a time, which keeps the frames small and the cores busy."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.binning import POOLED_ALONE, Binning
from fastlift.measures.pairs import Compared
from fastlift.measures.sums import Cut, Locate
from fastlift.observations import Observation
from fastlift.ranking import Ranking
from fastlift.ranking.curve import Curve
from fastlift.ranking.folds import Folds
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import ModelKind
from fastlift.tables.worksheet import Results, Worksheet
from fastlift.threads import in_parallel


class RankedModels:
    """Every model's tally and binning.

    Attributes:
        chunks: Slices of the groups, each with about `limits.TABLE_ROWS` bins.
        models_per_frame: How many models fit in a frame of that size. It is 1 if there are several chunks.
        folds: For each of the user's scores, its sums per fold. They are counted later, if the run has a cluster.
    """

    def __init__(self, ranking: Ranking, binnings: Sequence[Binning], bins: int) -> None:
        self.groups = ranking.groups
        self.bins = bins
        self.folds: Sequence[Folds] = ()
        self._tallies = ranking.tallies
        self._binnings = []
        for tally, binning in zip(ranking.tallies, binnings, strict=True):
            if binning.follows_pooled:
                binning = binning.following(Curve(tally.of_groups(POOLED_ALONE)))
            self._binnings.append(binning)

        group_count = self.groups.count
        per_chunk = max(limits.TABLE_ROWS // bins, 1)
        self.chunks = [slice(start, min(start + per_chunk, group_count)) for start in range(0, group_count, per_chunk)]
        self.models_per_frame = max(per_chunk // group_count, 1)

    def binned(self, chunk: slice, kind: ModelKind) -> list[Binned]:
        """The models of one kind, for one chunk of the groups."""
        models = [
            Binned(self.groups, index, chunk, self._tallies[index], self._binnings[index])
            for index, model in enumerate(self.groups.plan.models)
            if model.kind == kind
        ]
        if kind == "score":
            for model, folds in zip(models, self.folds, strict=False):
                model.folds = folds
        return models

    def scores_at(self, locate: Locate, chunks: Sequence[slice] = ()) -> Array:
        """The scores at some cuts, signed as they are ranked, with shape (the user's scores, groups, cuts).

        The groups are those of the given `chunks`, or else all.
        """

        def of_chunk(chunk: slice) -> Array:
            return np.stack([model.curve.score_at(locate(model)) for model in self.binned(chunk, "score")])

        return np.concatenate(in_parallel(of_chunk, chunks or self.chunks), axis=1)


class ChunkResults(NamedTuple):
    """What one chunk of groups adds to the tables."""

    of_scores: list[Results]  # in the models' order
    comparisons: pl.DataFrame | None
    double_lift: pl.DataFrame | None
    observations: list[list[Observation]]  # per score. Only the chunk with the pooled rows has any


class NumberedTables(NamedTuple):
    """The tables in their final order, with `model`, `against` and `group` still as numbers."""

    gains: pl.DataFrame
    summary: pl.DataFrame
    diagnostics: pl.DataFrame
    comparisons: pl.DataFrame | None
    double_lift: pl.DataFrame | None
    observations: list[list[Observation]]


def evaluate_chunk(
    ranked: RankedModels,
    chunk: slice,
    worksheets: Mapping[ModelKind, Worksheet],
    overlaps: Mapping[Pair, Mapping[Cut, Sums]],
) -> ChunkResults:
    """Evaluate every worksheet for one chunk of the groups."""
    worksheet = worksheets["score"]
    scores = ranked.binned(chunk, "score")
    for actual in ranked.binned(chunk, "actual"):
        for model in scores:
            model.actual = actual

    of_scores = []
    observations: list[list[Observation]] = []
    for first in range(0, len(scores), ranked.models_per_frame):
        models = scores[first : first + ranked.models_per_frame]
        results = worksheet.evaluate(models)
        of_scores.append(results)
        if chunk.start == POOLED:
            observations += _observations(worksheet, models, results)

    comparisons = None
    if worksheet.comparison:
        pairs = []
        for (earlier, later), by_cut in overlaps.items():
            of_chunk = {cut: overlap.map(lambda sums: sums[:, chunk]) for cut, overlap in by_cut.items()}
            pairs.append(Compared(scores[earlier], scores[later], of_chunk))
        comparisons = worksheet.comparison.table(pairs, pl.concat(results.to_compare for results in of_scores))

    double_lift = None
    if "ratio" in worksheets:
        double_lift = worksheets["ratio"].evaluate(ranked.binned(chunk, "ratio")).gains
    return ChunkResults(of_scores, comparisons, double_lift, observations)


def joined(chunks: Sequence[ChunkResults]) -> NumberedTables:
    """All the chunks' results, ordered by model and then by group."""
    by_model = list(chain.from_iterable(zip(*(chunk.of_scores for chunk in chunks), strict=True)))
    comparisons = [chunk.comparisons for chunk in chunks if chunk.comparisons is not None]
    double_lift = [chunk.double_lift for chunk in chunks if chunk.double_lift is not None]
    return NumberedTables(
        gains=pl.concat(results.gains for results in by_model),
        summary=pl.concat(results.summary for results in by_model),
        diagnostics=pl.concat(results.diagnostics for results in by_model),
        comparisons=pl.concat(comparisons).sort("model", "against", "group") if comparisons else None,
        double_lift=pl.concat(double_lift) if double_lift else None,
        observations=chunks[0].observations,
    )


def _observations(worksheet: Worksheet, models: Sequence[Binned], results: Results) -> Iterator[list[Observation]]:
    """For each model, what the measures notice in its pooled rows."""
    pooled_rows = results.diagnostics.filter(group=POOLED)
    for model, pooled in zip(models, pooled_rows.iter_rows(named=True), strict=True):
        yield [observation for measure in worksheet.measures for observation in measure.observations(model, pooled)]
