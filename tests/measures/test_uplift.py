"""Uplift's intervals, against the textbook's, and the test of whether a campaign was randomized."""

import math

import numpy as np
import polars as pl
import pytest
from pytest import approx

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import assert_columns, pooled
from tests.properties.cases import SEEDS
from tests.properties.test_other_outcomes import groups_of, interval, random_case
from tests.reference import definitions as reference
from tests.report.story.saying import CAMPAIGN, COIN, ROWS, SCORE


def influences(rows, share):
    """The uplift among some rows, and what each adds to it per unit of its weight."""
    arms = reference.arms(rows, share)

    def of(row):
        sign, arm = (1, "treated") if row.treated else (-1, "control")
        return sign * share(row) * (row.positive - arms[f"rate_{arm}"]) / arms[f"rows_{arm}"]

    return arms["uplift"], None if arms["uplift"] is None else list(map(of, rows))


def with_interval(name, rows, share):
    """Each arm gets one more event of a typical size, and the interval leans towards the arm that it moves more."""
    uplift, moves = influences(rows, share)
    if uplift is None:
        return interval(name, None, None)
    if_treated, if_control = (unseen_event(rows, share, is_treated) for is_treated in (True, False))
    variance = reference.variance(rows, moves) + if_treated**2 + if_control**2
    shifts = [Z**2 * max(sign * (if_treated - if_control), 0) / 2 for sign in (-1, 1)]
    below, above = (shift + math.sqrt(Z**2 * variance + shift**2) for shift in shifts)
    return {name: uplift, f"{name}_low": uplift - below, f"{name}_high": uplift + above}


def unseen_event(rows, share, is_treated):
    if any(row.positive < 0 for row in rows):
        return 0
    means = reference.arms(rows, lambda row: 1)
    squares = sum(
        row.squared * (row.positive - means["rate_treated" if row.treated else "rate_control"]) ** 2 for row in rows
    )
    arms = {arm: [row for row in rows if row.treated == arm] for arm in (False, True)}
    weight = {arm: sum(row.squared for row in arms[arm]) / sum(row.weight for row in arms[arm]) for arm in arms}
    events = sum(row.weight * row.positive * weight[row.treated] for row in rows)
    size = sum(row.weight * share(row) for row in arms[is_treated])
    return events and squares / events * sum(row.squared * share(row) for row in arms[is_treated]) / size**2


def test_a_labels_interval_is_agresti_and_caffos():
    """They add a success and a failure to each arm."""
    label, arm = [1] * 7 + [0] * 3 + [1] * 2 + [0] * 18, [1] * 10 + [0] * 20
    row = pooled(fastlift.run(score=range(30), label=label, treatment=arm))
    treated, control = 8 / 12, 3 / 22
    margin = Z * math.sqrt(treated * (1 - treated) / 12 + control * (1 - control) / 22)
    expected = (0.6, treated - control - margin, treated - control + margin)
    assert (row["uplift"], row["uplift_low"], row["uplift_high"]) == approx(expected)


@pytest.mark.parametrize("seed", SEEDS[::12])
def test_a_targets_intervals_and_the_paired_one(seed):
    frame, options = random_case(seed)
    options.pop("rank", None)
    result = fastlift.run(frame, score=["a", "b"], target="paid", treatment="arm", **options)
    (rows, cuts, at), *_ = groups_of(frame, options, "a", "paid")
    lines = [
        with_interval("cum_uplift", rows, end.of)
        | with_interval("uplift", rows, lambda row, start=start, end=end: end.of(row) - start.of(row))
        for start, end in zip([reference.NOBODY, *cuts], cuts, strict=False)
    ]
    assert_columns(result.gains.filter(model="a", scope="overall"), lines)
    assert_columns(result.summary.head(1), [with_interval("uplift_at", rows, at.of)])

    (other_rows, _, other_at), *_ = groups_of(frame, options, "b", "paid")
    (first, theirs), (second, ours) = influences(rows, at.of), influences(other_rows, other_at.of)
    line = interval("uplift_diff", None, None)
    if theirs and ours:
        variance = reference.variance(rows, [b - a for a, b in zip(theirs, ours, strict=True)])
        line = interval("uplift_diff", second - first, variance)
    assert_columns(result.comparisons.head(1), [line])


def test_a_small_control_without_a_purchase_shows_no_effect():
    """The treated spend 20 times in 900 rows, so 100 control rows may well hold no purchase."""
    row = pooled(fastlift.run(score=[1] * 1000, target=[50] * 20 + [0] * 980, treatment=[1] * 900 + [0] * 100))
    assert row["uplift_low"] < 0 < row["uplift"]


def test_the_lead_over_a_random_pick():
    gains = fastlift.run(CAMPAIGN, treatment="mailed").gains
    expected = gains["cum_incremental"] - gains["depth"] * gains["cum_incremental"][-1]
    assert gains["cum_over_random"].to_list() == approx(expected.to_list(), abs=1e-9)
    assert gains.select(pl.selectors.starts_with("cum_over_random")).row(-1) == (0, 0, 0)


@pytest.mark.parametrize("in_cells", [False, True])
def test_a_propensity_weighs_the_arms_but_not_the_depth(in_cells, set_limits):
    set_limits(PLAIN_ROWS=0 if in_cells else 10**6)
    rows = ROWS.head(4000).with_columns(chance=0.1 + 0.8 * SCORE).with_columns(mailed=pl.col("chance") > COIN)
    result = fastlift.run(rows, treatment="mailed", propensity="chance", auc=True)
    ranked = rows.sort("score", descending=True).with_columns(
        weight=1 / pl.when("mailed").then("chance").otherwise(1 - pl.col("chance")),
        rank=1 - (pl.int_range(pl.len()) + 0.5) / pl.len(),
    )

    def between_arms(frame, figure):
        treated, control = (frame.filter(mailed=arm) for arm in (True, False))
        return figure(treated) - figure(control)

    def covariance(arm):
        return np.cov(arm["label"], arm["rank"], aweights=arm["weight"], ddof=0)[0, 1]

    row = pooled(result)
    uplift = between_arms(ranked.head(400), lambda arm: np.average(arm["label"], weights=arm["weight"]))
    assert (row["uplift_at"], row["incremental_at"]) == approx((uplift, 400 * uplift))
    assert row["qini"] == approx(between_arms(ranked, covariance))
    assert (row["rows_at"], row["rows_treated"], row["status"]) == (400, rows["mailed"].sum(), "ok")


@pytest.mark.parametrize("chance", [0, 1, 1.5, -0.1])
def test_a_propensity_must_lie_between_0_and_1(chance):
    with pytest.raises(fastlift.FastliftError, match="--propensity needs chances above 0 and below 1"):
        fastlift.run(score=[1, 2], label=[0, 1], treatment=[0, 1], propensity=[0.5, chance])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of NumPy, about that overflow
def test_weights_whose_squares_overflow_still_give_the_uplift():
    arms = {"label": [1, 0, 1, 0, 1, 0], "treatment": [1, 1, 1, 0, 0, 0]}
    result = fastlift.run(score=[6, 5, 4, 3, 2, 1], **arms, weight=[1e200] * 6, bins=2)
    assert result.summary["uplift"][0] == pytest.approx(1 / 3)


@pytest.mark.parametrize("constant", ["score", "target"])
def test_the_qini_area_of_a_constant_is_exactly_zero(constant):
    generator = np.random.default_rng(0)
    columns = {name: generator.random(500) for name in ("score", "target", "weight")}
    columns[constant] = np.full(500, 0.7)
    result = fastlift.run(**columns, treatment=generator.integers(0, 2, 500), auc=True)
    assert result.summary["qini"][0] == 0


def test_heavy_rows_at_the_bottom_do_not_widen_the_interval_at_the_top():
    is_top = SCORE > 0.3
    sampled = CAMPAIGN.filter(is_top | (pl.col("id") % 50 == 0)).with_columns(w=pl.when(is_top).then(1).otherwise(50))
    whole, weighted = (
        pooled(fastlift.run(rows, treatment="mailed", **options))
        for rows, options in ((CAMPAIGN, {}), (sampled, {"weight": "w"}))
    )
    widths = [row["uplift_at_high"] - row["uplift_at_low"] for row in (whole, weighted)]
    assert widths[1] == approx(widths[0], rel=0.2)
