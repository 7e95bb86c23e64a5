"""Ranking, the obvious way: sort the rows best first, add up equal scores, rank them, and take cumulative sums.

A *group* is a segment, or all the rows pooled. A *block* is the rows of a group that have the same score.
The result is exact everywhere, so of the marks only the statistics are read.
"""

from collections.abc import Sequence

import polars as pl

from fastlift.engines.engine import Engine
from fastlift.ranking.all_rows import AllRows
from fastlift.ranking.block_frames import SUMS, as_frame, as_tally
from fastlift.ranking.block_statistics import BlockStatistics
from fastlift.ranking.groups import Groups, MarksFor
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import Layout
from fastlift.ranking.tally import Tally
from fastlift.rows.plan import RowPlan


def sort_into_blocks(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Sort each group's rows best first, and add up each block's positives, negatives and other `SUMS`."""
    return (
        rows.sort("group", "score", descending=[False, True])
        .group_by(block=pl.struct("group", "score").rle_id(), maintain_order=True)
        .agg(pl.first("group", "score"), SUMS.sum())
        .drop("block")
    )


def rank_and_accumulate(blocks: pl.LazyFrame) -> pl.LazyFrame:
    """Give each sorted block its rank in its group, and the cumulative `SUMS` of the blocks that outrank it."""
    return (
        blocks.with_columns(rank=pl.col("score").cum_count().over("group"))
        .with_columns(SUMS.cum_sum().over("group"))
        # Those include the block's own, so each block takes the sums of the one before it. Rank 1 has none.
        .with_columns(pl.when(pl.col("rank") > 1).then(SUMS.shift()).otherwise(0.0))
    )


def rank_plainly(
    engine: Engine, plan: RowPlan, layouts: Sequence[Layout], marks_for: MarksFor, bins: int, pairs: Sequence[Pair]
) -> tuple[Groups, list[Tally]]:
    """Do the work of `rank` with all the rows in memory. Each block is an interval of its model's tally."""
    rows = AllRows(engine, plan, layouts, bins)
    tallies = [as_tally(sort_into_blocks(model.frame()), model.layout) for model in rows.models]
    # This totals each group, and weights the negatives if --base-rate asks for that.
    groups, tallies = rows.counter.settle_groups(rows.segment_order, tallies)

    # Statistics such as AUC need the ranks and the cumulative sums. A run that asks for none is spared them.
    statistics = BlockStatistics(rows, groups, pairs)
    for model_index, marks in enumerate(marks_for(groups)):
        if marks.statistics:
            ranked = rank_and_accumulate(as_frame(tallies[model_index]))
            tallies[model_index] = statistics.added_to(tallies[model_index], model_index, marks.statistics, ranked)
    return groups, tallies
