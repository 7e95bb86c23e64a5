"""Observed over predicted, against 1."""

import pytest

import fastlift
from fastlift.findings.calibration import calibration, segment_calibration
from fastlift.findings.evidence import Evidence
from tests.findings.tables import Z, bar, evidence_of, interval, result_of


@pytest.mark.parametrize(
    ("ratio", "verdict"), [((1.1, 1.01, 1.2), "higher"), ((0.9, 0.8, 0.99), "lower"), ((1.1, 0.99, 1.2), "unclear")]
)
def test_each_verdict(ratio, verdict):
    finding = calibration(evidence_of(result_of(calibration=True), **interval("actual_to_expected", *ratio)), 0)
    assert (finding.verdict, finding.estimate) == (verdict, ratio)


@pytest.mark.parametrize(("past", "expected"), [(1.01, ([], [1])), (0.99, ([], [])), (-1.01, ([1], []))])
def test_the_segments_share_half_of_the_risk(past, expected):
    ratios = [1, 1, 1 + past * bar(2 * 3) / 100, 1]
    columns = interval("actual_to_expected", ratios, *([ratio + end * Z / 100 for ratio in ratios] for end in (-1, 1)))
    standing = segment_calibration(evidence_of(result_of(calibration=True, by="region"), **columns), 0).standing
    assert (standing.lower.tolist(), standing.higher.tolist()) == expected


def test_a_segment_without_positives_is_judged_if_many_were_predicted():
    rows = {"score": [0.5] * 200, "label": [0] * 100 + [0, 1] * 50, "by": ["none"] * 100 + ["right"] * 100}
    findings = fastlift.run(**rows, calibration=True).findings.filter(kind="calibration").drop_nulls("segment")
    assert findings.select("segment", "verdict").rows() == [("none", "lower"), ("right", "unclear")]


def test_the_predicted_rate_is_per_row_or_per_unit_of_exposure():
    per_row = evidence_of(result_of(calibration=True), expected=600)
    per_year = evidence_of(result_of(calibration=True, exposure="coin"), expected=600, exposure=1200)
    assert [calibration(evidence, 0).predicted_rate for evidence in (per_row, per_year)] == [0.2, 0.5]


def test_there_is_none_unasked():
    assert calibration(Evidence(result_of()), 0) is None


@pytest.mark.parametrize(("observed", "verdict"), [(-20, "lower"), (-10, "unclear"), (-5, "higher"), (10, "higher")])
def test_a_predicted_loss_is_judged_by_what_happened(observed, verdict):
    result = fastlift.run(score=[-9, -11] * 50, target=[observed + 1, observed - 1] * 50, calibration=True)
    low, high = result.summary.select("actual_to_expected_low", "actual_to_expected_high").row(0)
    assert low <= observed / -10 <= high
    saved_earlier = evidence_of(result, actual_to_expected_low=high, actual_to_expected_high=low)
    for evidence in (Evidence(result), saved_earlier):
        finding = calibration(evidence, 0)
        assert (finding.verdict, finding.estimate.low, finding.estimate.high) == (verdict, low, high)


def test_segments_with_a_loss_are_judged():
    rows = {"score": [-9, -11] * 100, "target": [-8.5, -11.5] * 50 + [-4, -6] * 50, "by": [0] * 100 + [1] * 100}
    findings = fastlift.run(**rows, calibration=True).findings.filter(kind="calibration").drop_nulls("segment")
    assert findings["verdict"].to_list() == ["unclear", "higher"]
