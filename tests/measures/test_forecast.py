"""What the best cut-off will earn on new rows."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import expit

import fastlift
from tests.helpers import pooled
from tests.report.story.saying import ROWS, SCORE

PRICES = {"cost": 10, "value": 100}


def weak_samples(trials, rows, log_odds):
    """Each trial is a segment. Also return what each one's best cut-off is expected to earn."""
    random = np.random.default_rng(0)
    score = random.standard_normal(trials * rows)
    label = random.random(len(score)) < expit(log_odds + 0.2 * score)
    summary = fastlift.run(score=score, label=label, by=np.arange(len(score)) // rows, **PRICES).summary[1:]
    population = np.sort(score)[::-1]
    earned = np.append(0, np.cumsum(100 * expit(log_odds + 0.2 * population) - 10)) / trials
    return summary, earned[np.searchsorted(-population, -summary["best_profit_score"].fill_null(np.inf), side="right")]


def test_the_forecast_is_right_on_average_where_the_best_profit_is_not():
    summary, truth = weak_samples(2000, 2000, log_odds=-2.35)
    assert summary["best_profit"].mean() > 3 * truth.mean()
    assert summary["forecast_profit"].mean() == approx(truth.mean(), rel=0.15)
    assert ((summary["forecast_profit_low"] <= truth) & (summary["forecast_profit_high"] >= truth)).mean() > 0.92


def test_where_every_cut_loses_hardly_any_forecast_is_surely_above_0():
    summary, _ = weak_samples(400, 2000, log_odds=-3)
    assert (summary["best_profit"] > 0).mean() > 0.5
    assert (summary["forecast_profit_low"] > 0).mean() < 0.02


def test_a_best_cut_within_the_first_thousandth_is_forecast_too():
    label = np.arange(200_000) < 60
    row = pooled(fastlift.run(score=-np.arange(len(label)), label=label, **PRICES))
    assert (row["best_profit"], row["forecast_profit"]) == (5400, approx(5400, rel=0.1))


@pytest.mark.parametrize("options", [{}, {"treatment": "mailed"}])
def test_past_the_limit_only_the_pooled_rows_get_a_forecast(options, set_limits):
    rows = ROWS.with_columns(mailed=pl.col("coin") < 0.5)
    expected = pooled(fastlift.run(rows, cost=1, value=40, **options))["forecast_profit"]
    set_limits(FORECAST_SEGMENTS=2, PLAIN_ROWS=0)
    forecasts = fastlift.run(rows, by="region", cost=1, value=40, **options).summary["forecast_profit"]
    assert forecasts.to_list() == [approx(expected), None, None, None]


@pytest.mark.parametrize("plain_rows", [0, 10**6])
@pytest.mark.parametrize("score", ["score", "points:low"])
def test_a_baselines_best_cutoff_is_valued_on_todays_rows(score, plain_rows, set_limits):
    set_limits(PLAIN_ROWS=plain_rows)
    rows = ROWS.with_columns(points=-SCORE)
    then, now = rows.head(3000), rows.tail(9000)
    options = {"score": score, "by": "region", "cost": 1, "value": 4}
    baseline = fastlift.run(then, **options)
    result = fastlift.run(now, cutoffs_from=baseline, **options)
    for (region, cutoff), profit in zip(
        baseline.summary.select("region", "best_profit_cutoff").rows(),
        result.summary["baseline_cutoff_profit"],
        strict=True,
    ):
        selected = (now.filter(region=region) if region else now).filter(abs(cutoff) <= SCORE)
        assert profit == 4 * selected["label"].sum() - selected.height


@pytest.mark.parametrize(("prices", "profit"), [({"cost": 5, "value": 4}, 0), ({}, None)])
def test_a_baseline_without_a_best_cutoff(prices, profit):
    result = fastlift.run(ROWS, cutoffs_from=fastlift.run(ROWS.head(500), **prices), cost=1, value=4)
    assert pooled(result)["baseline_cutoff_profit"] == profit


def test_the_difference_in_profit_is_paired():
    rows = ROWS.head(2000)
    selected = [(rows[score].rank(descending=True) <= 400).cast(int) for score in ("score", "weak")]
    per_row = ((4 * rows["label"] - 1) * (selected[1] - selected[0])).to_numpy()
    pair = fastlift.run(rows, score=["score", "weak"], at="20%", cost=1, value=4).comparisons.row(0, named=True)
    assert pair["profit_diff"] == approx(per_row.sum())
    assert pair["profit_diff_high"] - pair["profit_diff"] == approx(1.959964 * per_row.std() * np.sqrt(2000))


def test_a_useless_model_that_breaks_even_is_not_promised_a_loss():
    random = np.random.default_rng(0)
    size = 400 * 2000
    rows = pl.DataFrame(
        {"sample": np.arange(size) % 400, "score": random.random(size), "label": random.random(size) < 0.1}
    )
    summary = fastlift.run(rows, by="sample", cost=10, value=100).summary.filter(scope="segment")
    assert (summary["forecast_profit"] < 0).mean() > 0.2
    assert ((summary["forecast_profit_low"] <= 0) & (summary["forecast_profit_high"] >= 0)).mean() > 0.92
