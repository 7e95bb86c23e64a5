"""A check's z values, against SciPy's tests of the same counts."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fastlift.checks.significance import drift_z, drop_z, rate_change_z, share_rise_z
from fastlift.measures.statistics import chi_squared_z


def test_a_drop_is_set_against_the_noise_of_both_runs():
    assert drop_z(3, 0.3, np.array([2, 4]), np.array([0.4, 0.4])) == approx([2, -2])


def test_a_rise_in_a_share_is_the_two_sample_test():
    statistic = stats.chi2_contingency([[10, 190], [60, 440]], correction=False).statistic
    assert share_rise_z(0.05, 200, 0.12, 500) == approx([math.sqrt(statistic)])
    assert share_rise_z(0.12, 500, 0.05, 200) == approx([-math.sqrt(statistic)])


def test_a_rate_is_compared_by_its_root_either_way():
    error = math.sqrt(3 / (4 * 100) + 3 / (4 * 400))
    z = rate_change_z(np.array(0.04), np.array(100), np.array([0.09, 0.01, -1]), np.array(400), np.array(3))
    assert z == approx([0.1 / error, 0.1 / error, 0.2 / error])


@pytest.mark.parametrize(
    ("then", "now", "kind"),
    [([999, 1000, 1], [40, 50, 10], "log-likelihood"), ([900, 900, 200], [50, 50, 0], "pearson")],
)
def test_drift_takes_the_smaller_of_two_statistics_over_the_bands_in_use(then, now, kind):
    statistic = stats.chi2_contingency([then, now], lambda_=kind).statistic
    shares = [np.array([[*counts, 0]]) / sum(counts) for counts in (then, now)]
    z = drift_z(shares[0], np.array([sum(then)]), shares[1], np.array([sum(now)]))
    assert z == approx(chi_squared_z(np.array([statistic]), np.array([2])))
