"""The best cut's cut-off, and a campaign's optimum."""

import polars as pl
import pytest

import fastlift
from tests.helpers import pooled


@pytest.mark.parametrize(
    ("taken", "left", "dtype", "cutoff"),
    [
        (0.4372, 0.1, pl.Float64, 0.4),
        (0.4372, 0.4, pl.Float64, 0.43),
        (0.4372, 0.43715, pl.Float64, 0.4372),
        (0.12345678901234, 0.1234567890122, pl.Float64, 0.1234567890123),
        (612.5, 3, pl.Float64, 612),
        (-0.437, -0.9, pl.Float64, -0.5),
        (0.7, 0.69, pl.Float32, 0.7),
        (0.3, 0.29, pl.Float32, 0.3),
    ],
)
def test_the_cutoff_is_the_shortest_that_selects_the_same_rows(taken, left, dtype, cutoff):
    result = fastlift.run(score=pl.Series([taken, left], dtype=dtype), label=[1, 0], cost=1, value=5)
    assert pooled(result)["best_profit_cutoff"] == cutoff


def test_a_cost_is_0_and_a_target_is_worth_itself_unless_given():
    assert pooled(fastlift.run(score=[2, 1], label=[0, 1], value=5))["best_profit"] == 5
    assert pooled(fastlift.run(score=[2, 1], target=[7, 1], cost=2))["best_profit"] == 5


@pytest.mark.parametrize(
    ("cost", "profit", "rows", "score"), [(1, 2, 2, 3), (0, 4, 2, 3), (1.9, 0.2, 2, 3), (2, 0, 0, None)]
)
def test_a_campaign_takes_the_shallowest_best_edge_or_nobody(cost, profit, rows, score):
    campaign = {"score": [4, 3, 2, 1], "label": [1, 0, 0, 0], "treatment": [1, 0, 1, 0]}
    row = pooled(fastlift.run(**campaign, bins=2, cost=cost, value=2))
    assert (row["best_profit"], row["best_profit_rows"], row["best_profit_score"]) == (
        pytest.approx(profit),
        rows,
        score,
    )
