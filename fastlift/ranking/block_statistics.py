"""Rank statistics for `plain`, from its blocks' ranks and cumulative sums."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fastlift.arrays import Array, Runs
from fastlift.ranking.all_rows import AllRows, ModelRows
from fastlift.ranking.block_frames import cumulative_sums
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Linear, Statistic
from fastlift.ranking.paired import earlier_models, joint_sums, paired_models, row_placements
from fastlift.ranking.placements import Pair, gathered, rank_sums
from fastlift.ranking.tally import RankSums, Tally


class BlockStatistics:
    """Works out the models' rank sums. They must come in order, since each is compared with earlier ones."""

    def __init__(self, rows: AllRows, groups: Groups, pairs: Sequence[Pair]) -> None:
        self._rows = rows
        self._groups = groups
        self._pairs = pairs
        self._row_placements: dict[int, dict[str, Array]] = {}  # by model, then by statistic

    def added_to(self, tally: Tally, model_index: int, statistics: Sequence[Statistic], ranked: pl.LazyFrame) -> Tally:
        """Return a model's tally with its rank sums. `ranked` is that tally after `plain.rank_and_accumulate`."""
        blocks = ranked.collect(engine="in-memory")
        group_runs = Runs(tally.group)
        before = cumulative_sums(blocks, tally.sums.layout)
        totals = self._groups.totals[model_index].take(tally.group)
        sums, placements = rank_sums(statistics, tally.sums, before, totals, group_runs)
        sums = gathered([(group_runs.values, sums)], self._groups.count)
        if model_index in paired_models(self._pairs):
            sums |= self._compare_with_earlier(model_index, blocks, placements)
        return replace(tally, rank_sums=sums)

    def _compare_with_earlier(self, model_index: int, blocks: pl.DataFrame, placements: dict[str, Linear]) -> RankSums:
        rows = self._rows.models[model_index]
        block = _block_of_each_row(rows, blocks)
        current = {
            statistic: row_placements(placement, block, rows.factors, rows.layout)
            for statistic, placement in placements.items()
        }
        self._row_placements[model_index] = current
        earlier = {index: self._row_placements[index] for index in earlier_models(self._pairs, model_index)}
        groups = self._groups
        return joint_sums(current, earlier, rows.group, groups.count, rows.factors, rows.layout, groups.negative_weight)


def _block_of_each_row(rows: ModelRows, blocks: pl.DataFrame) -> Array:
    """Look each row's rank up by its score, and count that far from its group's first block."""
    ranks = blocks.lazy().select("group", "score", "rank")
    ranked_rows = rows.scores().join(ranks, on=["group", "score"], how="left", maintain_order="left")
    rank = ranked_rows.select("rank").collect(engine="in-memory").to_series().to_numpy()
    first_block = blocks["group"].to_numpy().searchsorted(np.arange(rows.group.max() + 1))
    block: Array = first_block.take(rows.group) + rank - 1
    return block
