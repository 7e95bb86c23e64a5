"""Decide at which cuts a clustered run sums its folds, and say where there were too many to sum."""

from collections.abc import Iterator
from functools import reduce

from fastlift import limits
from fastlift.engines.clustering import ClusterScan, Scans
from fastlift.measures.binned import Binned
from fastlift.measures.binning import POOLED_ALONE
from fastlift.observations import Clustered, Observation, PlaceholderId, TooManyForClusters, UnreadableIds
from fastlift.ranking.curve import Cuts
from fastlift.ranking.folds import Folds, count_folds, groups_that_fit
from fastlift.tables.chunks import RankedModels
from fastlift.tables.worksheet import Worksheet


def folds_of(scan: ClusterScan, ranked: RankedModels, worksheet: Worksheet) -> list[Folds]:
    """Scan the rows for each score's sums per fold, at its edges and at the cuts that its measures ask for."""

    def locate(model: Binned) -> Cuts:
        edges = model.edges.cuts if ranked.bins <= limits.CLUSTERED_BINS else model.headline
        return reduce(Cuts.followed_by, [cut.of(model) for cut in worksheet.fold_cuts], edges)

    scores = ranked.scores_at(locate, [POOLED_ALONE])
    if groups_that_fit(ranked.groups, scores.shape[-1], worksheet.fold_sums) > 1:
        scores = ranked.scores_at(locate)
    return count_folds(scan, ranked.groups, list(scores), worksheet.fold_sums)


def cluster_observations(scans: Scans, ranked: RankedModels) -> Iterator[Observation]:
    """Name the cluster, and whatever has no intervals because of it."""
    if scans.unreadable:
        yield UnreadableIds(scans.unreadable)
    if not ranked.folds:
        return
    column = ranked.groups.plan.options.cluster
    assert column
    yield Clustered(column)
    if ranked.folds[0].has_placeholder:
        yield PlaceholderId(column)
    if ranked.folds[0].groups < ranked.groups.count:
        yield TooManyForClusters(column, "segments")
    if ranked.bins > limits.CLUSTERED_BINS:
        yield TooManyForClusters(column, "bins")
