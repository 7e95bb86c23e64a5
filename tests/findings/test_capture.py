"""Lift at the headline cut, against 1."""

import polars as pl
import pytest

import fastlift
from fastlift.findings.capture import capture
from fastlift.findings.evidence import Evidence
from tests.checks.days import BASELINE, COIN, LABEL, NOW
from tests.findings.tables import Z, bar, evidence_of, interval, result_of


@pytest.mark.parametrize(
    ("lift", "verdict", "is_near_random"),
    [
        ((1.2, 1.01, 1.4), "higher", False),
        ((0.8, 0.6, 0.99), "lower", False),
        ((1.49, 0.99, 2), "unclear", True),
        ((1.5, 0.99, 2), "unclear", False),
        ((1, 1 + 1e-12, 1 + 1e-12), "unclear", True),
        ((None, None, None), "not_judged", False),
    ],
)
def test_each_verdict(lift, verdict, is_near_random):
    finding = capture(evidence_of(result_of(), **interval("lift_at", *lift)), 0)
    assert (finding.verdict, finding.estimate, finding.is_near_random) == (verdict, lift, is_near_random)


@pytest.mark.parametrize(("past", "verdict"), [(1.01, "higher"), (0.99, "unclear")])
def test_the_models_share_one_false_alarm_rate(past, verdict):
    lift = 1 + past * bar(3) / 10
    evidence = evidence_of(
        result_of(score=("weak", "score", "twin")), **interval("lift_at", lift, lift - Z / 10, lift + Z / 10)
    )
    finding = capture(evidence, 1)
    assert (finding.verdict, finding.is_near_random) == (verdict, False)


def test_a_check_that_cannot_judge_lift_gives_no_verdict():
    late = NOW.with_columns(label=pl.when((LABEL == 1) | (COIN < 50)).then(LABEL))
    verdicts = [capture(Evidence(fastlift.check(rows, baseline=BASELINE)), 0).verdict for rows in (NOW, late)]
    assert verdicts == ["higher", "not_judged"]


def test_there_is_none_of_a_campaign_or_without_labels():
    assert capture(Evidence(result_of(treatment="mailed")), 0) is None
    assert capture(Evidence(fastlift.check(NOW, baseline=BASELINE, drift_only=True)), 0) is None
