"""A bin's rate, against those of earlier bins."""

import math

import pytest
from scipy.stats import norm

from fastlift.findings.bin_order import bin_order
from tests.findings.tables import Z, edited, result_of

# Each bin's interval reaches 0.03 up and 0.04 down, so a rise has a margin of 0.05. Four bins make six pairs.
BAR = norm.isf(0.05 / 6) * 0.05 / Z


def order_of(*rates):
    low, high = ([rate and rate + reach for rate in rates] for reach in (-0.04, 0.03))
    return bin_order(edited(result_of(bins=4), "gains", rate=list(rates), rate_low=low, rate_high=high), 0)


@pytest.mark.parametrize(
    ("rates", "bins"),
    [
        ((0.5, 0.2, 0.22, 0.2 + 1.01 * BAR), (4, 2)),
        ((0.1, 0.3, 0.2, 0.05), (2, 1)),
        ((0.5, 0.2, None, 0.3), (4, 2)),
        ((0.1, 0.12, 0.11, 0.3), (4, 1)),
        ((0.5, 0.2, 0.4, 0.4), (3, 2)),
    ],
)
def test_the_surest_rise_is_named(rates, bins):
    finding = order_of(*rates)
    assert (finding.verdict, finding.out_of_order.later, finding.out_of_order.earlier) == ("higher", *bins)
    rise = rates[bins[0] - 1] - rates[bins[1] - 1]
    assert finding.estimate == pytest.approx((rise, rise - math.hypot(0.03, 0.04), rise + math.hypot(0.03, 0.04)))


@pytest.mark.parametrize("rates", [(0.5, 0.2, 0.22, 0.2 + 0.99 * BAR), (0.9, 0.6, 0.3, 0.1)])
def test_a_fall_or_a_rise_within_noise_is_unclear(rates):
    assert (order_of(*rates).verdict, order_of(*rates).out_of_order) == ("unclear", None)


def test_two_bins_can_be_judged_and_one_cannot():
    assert [bin_order(result_of(bins=bins), 0).verdict for bins in (2, 1)] == ["unclear", "not_judged"]


def test_an_inverted_score_has_a_note_of_its_own():
    assert bin_order(result_of(score="score:low"), 0).verdict == "not_judged"


def test_there_is_none_of_a_campaign():
    assert bin_order(result_of(treatment="mailed"), 0) is None


def test_bins_that_are_empty_but_for_one_cannot_be_judged():
    assert bin_order(result_of(cutoffs=5), 0).verdict == "not_judged"
