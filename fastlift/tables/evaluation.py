"""From rows to tables, in four steps.

1. Each kind of model gets a worksheet: the sums and the formulas that its measures ask for.
2. The rows are ranked, exactly where the bins end.
3. If there are several models, a further scan counts the rows that two of them both select. If there is
   a cluster, another sums the rows of each fold.
4. The formulas are evaluated, a chunk of groups at a time, and their results are given names and segments.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from fastlift.arrays import Array
from fastlift.engines.clustering import Scans
from fastlift.engines.engine import Engine
from fastlift.measures.binning import Bands, Binning
from fastlift.measures.comparison import MOST_MODELS, SWAP_SUMS, pairs_of
from fastlift.measures.forecast import SLICE_DEPTHS, forecast_groups
from fastlift.measures.sums import Cut
from fastlift.observations import Observation
from fastlift.options import Options
from fastlift.ranking import rank
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Marks
from fastlift.ranking.overlap import count_overlap
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import Layout, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import ModelKind, RowPlan
from fastlift.tables.chunks import RankedModels, evaluate_chunk, joined
from fastlift.tables.folding import cluster_observations, folds_of
from fastlift.tables.keys import KeyedTables, with_keys
from fastlift.tables.randomization import without_unsound_effects
from fastlift.tables.worksheet import Worksheet, worksheet_for
from fastlift.threads import in_parallel

BandsFor = Callable[[Groups], Sequence[Bands]]


class Evaluation(NamedTuple):
    """The tables of a run, and what its notes are made from."""

    groups: Groups
    tables: KeyedTables
    diagnostics: pl.DataFrame  # a row per `model` and `group`, by number: the summary, and the measures' diagnostics
    observations: list[list[Observation]]  # per score, on its pooled rows
    of_design: list[Observation]  # on the clusters, and on a campaign's arms


def evaluate(scans: Scans, bins: int, bands_for: BandsFor, leader_in: Callable[[Evaluation], str]) -> Evaluation:
    """Scan the rows and work out every table.

    Args:
        bands_for: It is called once the segments are known. It gives each score's fixed cut-offs, or none if the bins
            end at depths, and it may refuse the rows.
        leader_in: Names the leading model of some tables. It is called if there are too many to compare every pair.
    """
    plan = scans.plan
    needs_leader = plan.has_outcomes and plan.user_model_count > MOST_MODELS
    pairs = pairs_of(plan.models) if plan.has_outcomes and not needs_leader else []
    worksheets = _worksheets(plan, compares=bool(pairs))
    ranked = _rank(scans, worksheets, bins, bands_for, pairs)
    if needs_leader:
        pairs = pairs_of(plan.models, leader_in(_evaluated(scans, ranked, worksheets, [])))
        worksheets = _worksheets(plan, compares=True)
        if worksheets["score"].statistics:  # two models' areas are compared while their rows are ranked
            ranked = _rank(scans, worksheets, bins, bands_for, pairs)
    return _evaluated(scans, ranked, worksheets, pairs)


def _worksheets(plan: RowPlan, *, compares: bool) -> dict[ModelKind, Worksheet]:
    worksheets: dict[ModelKind, Worksheet] = {}
    for kind in {model.kind for model in plan.models}:
        if kind == "score":
            worksheets[kind] = worksheet_for(plan.options, kind, compares=compares)
        else:  # no table shows its intervals
            worksheets[kind] = worksheet_for(replace(plan.options, cluster=None), kind, compares=False)
    return worksheets


def _evaluated(
    scans: Scans, ranked: RankedModels, worksheets: dict[ModelKind, Worksheet], pairs: Sequence[Pair]
) -> Evaluation:
    groups = ranked.groups
    overlaps = _count_overlaps(scans.engine, ranked, worksheets["score"], pairs) if pairs else {}
    results = joined(in_parallel(lambda chunk: evaluate_chunk(ranked, chunk, worksheets, overlaps), ranked.chunks))

    of_design = list(cluster_observations(scans, ranked))
    if not groups.plan.outcome.sides_are_events:
        results, imbalances = without_unsound_effects(results, groups)
        of_design += imbalances
    return Evaluation(groups, with_keys(results, groups), results.diagnostics, results.observations, of_design)


def _rank(
    scans: Scans,
    worksheets: dict[ModelKind, Worksheet],
    bins: int,
    bands_for: BandsFor,
    pairs: Sequence[Pair],
) -> RankedModels:
    plan = scans.plan
    of_models = [worksheets[model.kind] for model in plan.models]
    layouts = [Layout(plan, worksheet.sums, worksheet.derived) for worksheet in of_models]
    binnings: list[Binning] = []

    def marks_for(groups: Groups) -> list[Marks]:
        """Where a bin ends depends on its group's size, so `rank` calls this once, when it has counted the rows.

        The binnings are kept, because the formulas must cut the tallies at the same places.
        """
        binnings.extend(_binnings(groups, bands_for(groups)))
        sizes = groups.totals[0].size
        return [_marks(binning, worksheet, sizes) for binning, worksheet in zip(binnings, of_models, strict=True)]

    ranked = RankedModels(rank(scans.engine, plan, layouts, marks_for, bins=bins, pairs=pairs), binnings, bins)
    if scans.clusters:
        ranked.folds = folds_of(scans.clusters, ranked, worksheets["score"])
    return ranked


def _marks(binning: Binning, worksheet: Worksheet, sizes: Array) -> Marks:
    depths = worksheet.depths
    pooled_only_depths = None
    if worksheet.forecasts and forecast_groups(len(sizes)) == len(sizes):
        depths = [*depths, *SLICE_DEPTHS]
    elif worksheet.forecasts:
        pooled_only_depths = SLICE_DEPTHS * sizes[POOLED]
    marks = binning.marks(sizes, worksheet.objectives, worksheet.statistics, depths)
    return replace(marks, pooled_only_depths=pooled_only_depths)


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
) -> dict[Pair, dict[Cut, Sums]]:
    """For each pair, and each cut that it is compared at, the sums over the rows that neither model puts below it."""
    assert worksheet.comparison
    products = [*SWAP_SUMS, *worksheet.overlap_sums]
    overlaps: dict[Pair, dict[Cut, Sums]] = {pair: {} for pair in pairs}
    for cut in worksheet.comparison.cuts:
        cutoffs = ranked.scores_at(cut.of)[..., -1]  # of all the edges, the last is the headline cut
        of_pairs = count_overlap(engine, ranked.groups, dict(enumerate(cutoffs)), pairs, products)
        for pair, sums in zip(pairs, of_pairs, strict=True):
            overlaps[pair][cut] = sums
    return overlaps
