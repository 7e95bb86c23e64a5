"""Setting an interval against a reference."""

from dataclasses import FrozenInstanceError

import pytest

from fastlift.findings.finding import Estimate, Finding, Verdict
from tests.findings.tables import Z, bar


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        (Estimate(2, 1.01, 3), "higher"),
        (Estimate(2, 1, 3), "unclear"),
        (Estimate(0.5, 0, 1), "unclear"),
        (Estimate(0.5, 0, 0.99), "lower"),
        (Estimate(None, 2, 3), "not_judged"),
        (Estimate(2, None, 3), "not_judged"),
        (Estimate(2, 1.5, None), "not_judged"),
    ],
)
def test_the_whole_interval_must_lie_on_one_side(estimate, verdict):
    assert estimate.compared_with(1) == verdict


@pytest.mark.parametrize("tests", [2, 10])
@pytest.mark.parametrize(
    ("past", "verdict"), [(1.01, "higher"), (0.99, "unclear"), (-0.99, "unclear"), (-1.01, "lower")]
)
def test_several_tests_share_one_false_alarm_rate(tests, past, verdict):
    assert Estimate.around(3 * past * bar(tests), 3 * Z).compared_with(0, tests=tests) == verdict


def test_an_end_within_the_tolerance_touches():
    assert Estimate(1.2, 1.05, 1.3).compared_with(1, tolerance=0.1) == "unclear"
    assert Estimate(0.8, 0.7, 0.95).compared_with(1, tolerance=0.1) == "unclear"


def test_a_finding_is_frozen():
    with pytest.raises(FrozenInstanceError):
        Finding(series=0, verdict=Verdict.LOWER, estimate=Estimate()).verdict = Verdict.HIGHER
