"""The best cut's cut-off, and a campaign's optimum."""

import polars as pl
import pytest

import fastlift
from tests.helpers import assert_same, pooled, scored_rows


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


@pytest.mark.parametrize("earnings", [{"value": 3}, {"amount": "paid"}, {"target": "paid", "value": 0.5}])
def test_the_optimum_is_exact_where_only_some_rows_are_sorted(earnings, set_limits):
    """A cell is sorted only if its positives could lift the profit past the best so far."""
    rows = scored_rows(4000).with_columns(paid=pl.col("label") * (pl.col("id") % 9) * 100, part=pl.col("id") % 8)
    options = {"by": "part", "cost": 1 if earnings == {"value": 3} else 70, "bins": 1, **earnings}
    sorted_whole = fastlift.run(rows, **options)
    set_limits(PLAIN_ROWS=0, MAX_CELLS=32, LEAST_CELLS=1)
    assert_same(fastlift.run(rows, **options), sorted_whole)
