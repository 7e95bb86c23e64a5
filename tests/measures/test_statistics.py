"""The shared intervals and tests, against SciPy's."""

import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import fastlift
from fastlift.measures.comparison import holm
from fastlift.measures.distributions import Z, chi_squared_tail, critical_z, one_sided_p
from fastlift.measures.statistics import ks_variance
from tests.helpers import evaluated


def rate_interval(**columns):
    gains = fastlift.run(score=range(len(next(iter(columns.values())))), bins=1, **columns).gains
    return gains.select("rate_low", "rate_high").row(0)


def wilson(share, trials):
    added = Z**2 / trials
    margin = Z * math.sqrt(share * (1 - share) / trials + Z**2 / (4 * trials**2))
    return [(share + added / 2 + end * margin) / (1 + added) for end in (-1, 1)]


def test_the_normal_distribution():
    assert stats.norm.isf(0.025) == approx(Z)
    assert evaluated(one_sided_p, [-1, 0, 3, 20]) == approx(stats.norm.sf([-1, 0, 3, 20]), rel=1e-12, abs=0)
    assert [critical_z(tests) for tests in (0, 1, 50)] == approx(stats.norm.isf([0.05, 0.05, 0.001]))


@pytest.mark.parametrize(
    ("p_values", "stands"),
    [
        ([0.049, 0.016, 0.024], [True, True, True]),
        ([0.051, 0.016, 0.024], [False, True, True]),
        ([0.03, 0.016, 0.026], [False, True, False]),
        ([0.018, 0.017, 0.019], [False, False, False]),
    ],
)
def test_holm_stops_at_the_first_test_that_falls(p_values, stands):
    z = stats.norm.isf(np.array(p_values) / 2)
    tests = pl.DataFrame({"z": [*z, 0, 0, 9], "family": [1, 1, 1, 2, 2, 2]})
    assert tests.select(holm(pl.col("z"), 3, ["family"]))["z"].to_list() == [*stands, False, False, True]


@pytest.mark.parametrize(
    ("statistic", "freedom", "p_value"), [(3.841, 1, 0.05), (10.828, 1, 0.001), (21.666, 9, 0.01), (99.607, 60, 0.001)]
)
def test_chi_squared_matches_the_printed_tables(statistic, freedom, p_value):
    assert chi_squared_tail(statistic, freedom) == approx(p_value, rel=1e-3)


def test_chi_squared_is_exact_far_into_its_tail():
    assert chi_squared_tail(15, 1) == approx(math.erfc(math.sqrt(15 / 2)), rel=1e-12)
    assert chi_squared_tail(200, 2) == approx(math.exp(-100), rel=1e-12, abs=0)


def test_the_variance_of_ks():
    variance = evaluated(ks_variance, [0.3, 1], [0.9, 1], [50, 9], [200, 9])
    assert variance == approx([0.9 * 0.1 / 50 + 0.6 * 0.4 / 200, 0])


def test_a_rates_interval_is_wilsons():
    gains = fastlift.run(score=range(60), label=[0] * 20 + [0, 1, 0, 0] * 5 + [1] * 20, bins=3).gains
    expected = [stats.binomtest(positives, 20).proportion_ci(method="wilson") for positives in (20, 5, 0)]
    np.testing.assert_allclose(gains.select("rate_low", "rate_high"), expected, atol=1e-12)


def test_a_weighted_rate_counts_as_the_trials_that_have_its_variance():
    label, weight = np.array([1, 1, 0, 0, 0]), np.array([1.0, 2, 3, 4, 5])
    share = 3 / 15
    variance = ((weight * (label - share)) ** 2).sum() / 15**2
    assert rate_interval(label=label, weight=weight) == approx(wilson(share, share * (1 - share) / variance))


def test_a_rate_per_exposure_is_scaled_from_the_rate_per_row():
    found = rate_interval(label=[1, 0, 0, 0], exposure=[0.5, 0.25, 0.25, 1])
    assert found == approx([2 * end for end in wilson(0.25, 4)])


def test_a_targets_interval_is_skewed_unless_it_can_be_negative():
    target, exposure = np.array([0.0, 3, 10, 7]), np.array([1, 0.5, 2, 1.5])
    variance = ((target - 4 * exposure) ** 2).sum()
    margin = Z * math.sqrt(variance) / 5
    low, high = rate_interval(target=target, exposure=exposure)
    assert low == approx(4 / math.exp(margin / 4))
    # The upper end is Z standard errors away, by the variance that so large a total would have.
    tail = (target**3).sum() * target.sum() / (target**2).sum() ** 2
    excess = 5 * high - 20
    assert excess == approx(Z * math.sqrt(variance + excess * tail * variance / 20))
    assert rate_interval(target=target - exposure, exposure=exposure) == approx([3 - margin, 3 + margin])
