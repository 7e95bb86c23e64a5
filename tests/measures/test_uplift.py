"""Uplift's intervals, against the textbook's, and the test of whether a campaign was randomized."""

import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import assert_columns, pooled
from tests.properties.cases import SEEDS
from tests.properties.test_other_outcomes import groups_of, interval, random_case
from tests.reference import definitions as reference


def influences(rows, share):
    """The uplift among some rows, and what each adds to it per unit of its weight."""
    arms = reference.arms(rows, share)

    def of(row):
        sign, arm = (1, "treated") if row.treated else (-1, "control")
        return sign * share(row) * (row.positive - arms[f"rate_{arm}"]) / arms[f"rows_{arm}"]

    return arms["uplift"], None if arms["uplift"] is None else list(map(of, rows))


def with_interval(name, rows, share):
    uplift, moves = influences(rows, share)
    return interval(name, uplift, moves and reference.variance(rows, moves))


@pytest.mark.parametrize("weight", [1, 3])
def test_a_labels_interval_is_agresti_and_caffos(weight):
    """They add a success and a failure to each arm. Equal weights change nothing."""
    label, arm = [1] * 7 + [0] * 3 + [1] * 2 + [0] * 18, [1] * 10 + [0] * 20
    row = pooled(fastlift.run(score=range(30), label=label, treatment=arm, weight=[weight] * 30))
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


def campaign_with(treated_per_bin, rows_per_bin):
    bins = len(treated_per_bin)
    counts = [count for treated in treated_per_bin for count in (treated, rows_per_bin - treated)]
    rows = pl.DataFrame({"score": np.repeat(range(bins), 2), "arm": [1, 0] * bins, "n": counts, "label": 1})
    return " ".join(fastlift.run(rows, treatment="arm", count="n", bins=bins).notes)


@pytest.mark.parametrize(("gap", "is_noted"), [(31, True), (29, False)])
def test_the_treated_share_is_tested_at_one_in_a_thousand(gap, is_noted):
    treated = [200 + gap, 200 - gap]
    p_value = stats.chi2_contingency([treated, [1000 - count for count in treated]], correction=False).pvalue
    assert (0.0005 < p_value < 0.001) if is_noted else (0.001 < p_value < 0.002)
    assert ("from 16.9% to 23.1% between bins" in campaign_with(treated, 1000)) == is_noted
    assert ("not look randomized" in campaign_with(treated, 1000)) == is_noted


@pytest.mark.parametrize(("gap", "is_noted"), [(11_000, True), (9_000, False)])
def test_the_treated_share_must_vary_by_a_point(gap, is_noted):
    assert ("not look randomized" in campaign_with([500_000, 500_000 + gap], 10**6)) == is_noted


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
