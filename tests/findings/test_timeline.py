"""The intervals and the usual values that a trend draws."""

import math
from dataclasses import replace

import pytest

import fastlift
from fastlift.findings.timeline import Timeline
from tests.checks.days import BASELINE, NOW
from tests.findings.tables import Z, edited, result_of


def day_of(result, **summary):
    """As a result of format 2 has it, without an interval for the base rate."""
    result = replace(result, summary=result.summary.drop("base_rate_low", "base_rate_high"))
    return Timeline(fastlift.trend([edited(result, **summary)])).pooled.row(0, named=True)


@pytest.mark.parametrize(
    ("options", "variance"),
    [({}, 0.8 / 100), ({"weight": "coin"}, 0.8 / 50), ({"exposure": "coin"}, 1 / 50), ({"target": "label"}, 1 / 50)],
)
def test_the_base_rates_interval_is_on_a_log_scale(options, variance):
    day = day_of(result_of(**options), base_rate=0.2, **{"effective_positives": 50} if options else {"positives": 100})
    factor = math.exp(Z * math.sqrt(variance))
    assert (day["base_rate_low"], day["base_rate_high"]) == pytest.approx((0.2 / factor, 0.2 * factor))


def test_a_single_positive_has_an_upper_bound_and_none_has_not():
    assert day_of(result_of(), base_rate=0.001, positives=1)["base_rate_high"] > 0.001
    assert day_of(result_of(), base_rate=0, positives=0)["base_rate_high"] is None


def test_the_interval_of_ks_is_binomial_in_each_class():
    day = day_of(result_of(), ks=0.4, ks_gain=0.7, rows=500, positives=100)
    margin = Z * math.sqrt(0.7 * 0.3 / 100 + 0.3 * 0.7 / 400)
    assert (day["ks_low"], day["ks_high"]) == pytest.approx((0.4 - margin, 0.4 + margin))
    wide = day_of(result_of(), ks=0.4, ks_gain=0.7, rows=4, positives=2)
    assert (wide["ks_low"], wide["ks_high"]) == (0, 1)


def test_a_checks_baseline_is_usual_and_so_is_the_limit_of_psi():
    day = day_of(fastlift.check(NOW, baseline=BASELINE, max_psi=0.3))
    usual = [day[f"{figure}_usual"] for figure in ("lift_at", "ks", "base_rate", "psi")]
    assert usual == pytest.approx([*BASELINE.summary.select("lift_at", "ks", "base_rate").row(0), 0.3])


def test_the_segments_are_named_in_order():
    assert Timeline(fastlift.trend([BASELINE])).segment_names == ["north", "south", "west"]
