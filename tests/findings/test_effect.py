"""Uplift at the headline cut, against 0."""

import pytest

from fastlift.findings.effect import effect
from fastlift.findings.evidence import Evidence
from tests.findings.tables import evidence_of, interval, result_of

GAIN, NOTHING, HARM = (0.2, 0.01, 0.4), (0.2, -0.01, 0.4), (-0.2, -0.4, -0.01)


@pytest.mark.parametrize(
    ("at_cut", "of_everyone", "verdict", "share"),
    [
        (GAIN, GAIN, "higher", 0.1),
        (GAIN, NOTHING, "higher", None),
        (GAIN, HARM, "higher", None),
        (HARM, HARM, "lower", 0.1),
        (HARM, GAIN, "lower", None),
        (NOTHING, NOTHING, "unclear", None),
        ((None, None, None), GAIN, "not_judged", None),
    ],
)
def test_each_verdict(at_cut, of_everyone, verdict, share):
    columns = interval("uplift_at", *at_cut) | interval("uplift", *of_everyone)
    finding = effect(evidence_of(result_of(treatment="mailed"), incremental_at=300 * (at_cut[0] or 0), **columns))
    assert (finding.verdict, finding.estimate, finding.share_of_everyone) == (verdict, at_cut, pytest.approx(share))


def test_there_is_none_without_a_campaign():
    assert effect(Evidence(result_of())) is None
