"""Observed over predicted, against 1."""

import pytest

import fastlift
from fastlift.findings.calibration import calibration
from fastlift.findings.evidence import Evidence
from tests.findings.tables import evidence_of, interval, result_of


@pytest.mark.parametrize(
    ("ratio", "verdict"), [((1.1, 1.01, 1.2), "higher"), ((0.9, 0.8, 0.99), "lower"), ((1.1, 0.99, 1.2), "unclear")]
)
def test_each_verdict(ratio, verdict):
    finding = calibration(evidence_of(result_of(calibration=True), **interval("actual_to_expected", *ratio)), 0)
    assert (finding.verdict, finding.estimate) == (verdict, ratio)


@pytest.mark.parametrize(("p_value", "bins_differ"), [(0.049, True), (0.051, False), (None, False)])
def test_the_bins_are_tested_at_five_percent(p_value, bins_differ):
    assert (
        calibration(evidence_of(result_of(calibration=True), hosmer_lemeshow_p=p_value), 0).bins_differ is bins_differ
    )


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
    assert low < observed / -10 < high
    saved_earlier = evidence_of(result, actual_to_expected_low=high, actual_to_expected_high=low)
    for evidence in (Evidence(result), saved_earlier):
        finding = calibration(evidence, 0)
        assert (finding.verdict, finding.estimate.low, finding.estimate.high) == (verdict, low, high)
