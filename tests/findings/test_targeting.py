"""The Qini area, against 0."""

import pytest

from fastlift.findings.evidence import Evidence
from fastlift.findings.targeting import targeting
from tests.findings.tables import evidence_of, interval, result_of


@pytest.mark.parametrize(
    ("qini", "verdict"),
    [
        ((0.02, 0.001, 0.04), "higher"),
        ((-0.02, -0.04, -0.001), "lower"),
        ((0.02, -0.001, 0.04), "unclear"),
        ((None, None, None), "not_judged"),
    ],
)
def test_each_verdict(qini, verdict):
    finding = targeting(evidence_of(result_of(treatment="mailed", auc=True), **interval("qini", *qini)))
    assert (finding.verdict, finding.estimate) == (verdict, qini)


@pytest.mark.parametrize("options", [{"treatment": "mailed"}, {"auc": True}])
def test_there_is_none_without_the_area(options):
    assert targeting(Evidence(result_of(**options))) is None
