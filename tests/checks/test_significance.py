"""A check's z and p values, against SciPy's tests of the same counts."""

import math

import polars as pl
import pytest
from pytest import approx
from scipy import stats

from fastlift.checks.significance import drift_p_values, drop_z, rate_change_z, share_rise_z
from tests.helpers import evaluated


def test_a_drop_is_set_against_the_noise_of_both_runs():
    assert evaluated(drop_z, [3, 3], [0.3, 0.3], [2, 4], [0.4, 0.4]) == approx([2, -2])


def test_a_rise_in_a_share_is_the_two_sample_test():
    statistic = stats.chi2_contingency([[10, 190], [60, 440]], correction=False).statistic
    assert share_rise_z(0.05, 200, 0.12, 500) == approx(math.sqrt(statistic))
    assert share_rise_z(0.12, 500, 0.05, 200) == approx(-math.sqrt(statistic))


def test_a_rate_is_compared_by_its_root_either_way():
    error = math.sqrt(3 / (4 * 100) + 3 / (4 * 400))
    z = evaluated(rate_change_z, [0.04] * 3, [100] * 3, [0.09, 0.01, -1], [400] * 3, [3] * 3)
    assert z == approx([0.1 / error, 0.1 / error, 0.2 / error])


@pytest.mark.parametrize(
    ("then", "now", "kind"),
    [([999, 1000, 1], [40, 50, 10], "log-likelihood"), ([900, 900, 200], [50, 50, 0], "pearson")],
)
def test_drift_takes_the_smaller_of_two_statistics_over_the_bands_in_use(then, now, kind):
    counts = pl.DataFrame({"group": 0, "then": [*then, 0], "now": [*now, 0]})
    bins = counts.with_columns(
        earlier_share=pl.col("then") / sum(then), earlier_rows=sum(then), share=pl.col("now") / sum(now), rows=sum(now)
    )
    expected = stats.chi2_contingency([then, now], lambda_=kind).pvalue
    assert drift_p_values(bins, by=["group"])["p_value"].item() == approx(expected, rel=1e-9, abs=0)
