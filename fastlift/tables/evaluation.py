"""From rows to tables, in four steps.

1. Each kind of model gets a worksheet: the sums and the formulas that its measures ask for.
2. The rows are ranked, exactly where the bins end.
3. If there are several models, a further scan counts the rows that two of them both select.
4. The formulas are evaluated, a chunk of groups at a time, and their results are given names and segments.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.engines.engine import Engine
from fastlift.measures.binning import Bands, Binning
from fastlift.measures.comparison import SWAP_SUMS, pairs_of
from fastlift.observations import Observation
from fastlift.options import Options
from fastlift.ranking import rank
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Marks
from fastlift.ranking.overlap import count_overlap
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import Layout, Sums
from fastlift.rows.plan import ModelKind, RowPlan
from fastlift.tables.chunks import RankedModels, evaluate_chunk, joined
from fastlift.tables.keys import KeyedTables, with_keys
from fastlift.tables.worksheet import Worksheet, worksheet_for
from fastlift.threads import in_parallel

BandsFor = Callable[[Groups], Sequence[Bands]]


class Evaluation(NamedTuple):
    """The tables of a run, and what its notes are made from."""

    groups: Groups
    tables: KeyedTables
    diagnostics: pl.DataFrame  # a row per `model` and `group`, by number: the summary, and the measures' diagnostics
    observations: list[list[Observation]]  # per score, on its pooled rows


def evaluate(engine: Engine, plan: RowPlan, bins: int, bands_for: BandsFor) -> Evaluation:
    """Scan the rows and work out every table.

    `bands_for` is called once the segments are known. It gives each score's fixed cut-offs, or none if the bins end
    at depths, and it may refuse the rows.
    """
    pairs = pairs_of(plan.models) if plan.has_outcomes else []
    worksheets: dict[ModelKind, Worksheet] = {}
    for kind in {model.kind for model in plan.models}:
        compares = kind == "score" and bool(pairs)
        worksheets[kind] = worksheet_for(plan.options, kind, compares=compares)

    ranked = _rank(engine, plan, worksheets, bins, bands_for, pairs)
    overlaps = _count_overlaps(engine, ranked, worksheets["score"], pairs) if pairs else {}

    chunks = in_parallel(lambda chunk: evaluate_chunk(ranked, chunk, worksheets, overlaps), ranked.chunks)
    results = joined(chunks)
    return Evaluation(ranked.groups, with_keys(results, ranked.groups), results.diagnostics, results.observations)


def _rank(
    engine: Engine,
    plan: RowPlan,
    worksheets: dict[ModelKind, Worksheet],
    bins: int,
    bands_for: BandsFor,
    pairs: Sequence[Pair],
) -> RankedModels:
    of_models = [worksheets[model.kind] for model in plan.models]
    layouts = [Layout(plan, worksheet.sums, worksheet.derived) for worksheet in of_models]
    binnings: list[Binning] = []

    def marks_for(groups: Groups) -> list[Marks]:
        """Where a bin ends depends on its group's size, so `rank` calls this once, when it has counted the rows.

        The binnings are kept, because the formulas must cut the tallies at the same places.
        """
        binnings.extend(_binnings(groups, bands_for(groups)))
        sizes = groups.totals[0].size
        return [
            binning.marks(sizes, worksheet.objectives, worksheet.statistics)
            for binning, worksheet in zip(binnings, of_models, strict=True)
        ]

    ranking = rank(engine, plan, layouts, marks_for, bins=bins, pairs=pairs)
    return RankedModels(ranking, binnings, bins)


def _binnings(groups: Groups, bands_of_scores: Sequence[Bands]) -> list[Binning]:
    """One per model. The user's scores come first among the models, and only they can have bands."""
    sizes = groups.totals[0].size
    binnings = []
    for index, model in enumerate(groups.plan.models):
        # The ranking by the actual rate serves only for its area, so one bin will do.
        options = Options(bins=1) if model.kind == "actual" else groups.plan.options
        bands = bands_of_scores[index] if index < len(bands_of_scores) else None
        binnings.append(Binning.of(options, sizes, bands))
    return binnings


def _count_overlaps(
    engine: Engine, ranked: RankedModels, worksheet: Worksheet, pairs: Sequence[Pair]
) -> dict[Pair, Sums]:
    """For each pair, the sums over the rows that neither model puts below its headline cut."""
    cutoffs = np.hstack(in_parallel(ranked.headline_scores, ranked.chunks))  # shape (scores, groups)
    products = [*SWAP_SUMS, *worksheet.overlap_sums]
    overlaps = count_overlap(engine, ranked.groups, dict(enumerate(cutoffs)), pairs, products)
    return dict(zip(pairs, overlaps, strict=True))
