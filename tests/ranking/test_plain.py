"""The Polars pipeline that ranks small inputs."""

import polars as pl

from fastlift.ranking.block_frames import sum_column
from fastlift.ranking.plain import rank_and_accumulate, sort_into_blocks
from fastlift.ranking.sums import LINES, POSITIVES


def test_ties_are_one_block_and_each_group_is_ranked_afresh():
    positives = sum_column(LINES, POSITIVES)
    rows = pl.LazyFrame(
        {
            "group": [2, 1, 1, 1, 2, 1],
            "score": [0.3, 0.5, 0.9, 0.5, 0.8, 0.1],
            positives: [0.0, 1.0, 1.0, 1.0, 1.0, 0.0],
        }
    )
    blocks = sort_into_blocks(rows)
    assert blocks.collect().rows() == [(1, 0.9, 1), (1, 0.5, 2), (1, 0.1, 0), (2, 0.8, 1), (2, 0.3, 0)]

    ranked = rank_and_accumulate(blocks).collect()
    assert ranked["rank"].to_list() == [1, 2, 3, 1, 2]
    assert ranked[positives].to_list() == [0, 1, 3, 0, 1]
