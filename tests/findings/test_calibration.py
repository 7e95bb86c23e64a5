"""Observed over predicted, against 1."""

import pytest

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
