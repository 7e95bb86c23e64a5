"""What a report says of predicted against observed."""

import re

import pytest

from tests.report.story.saying import LABEL, ROWS, SCORE, said


@pytest.mark.parametrize(
    ("score", "verdict"),
    [
        (SCORE * 0.8, "so it predicts too little overall."),
        (SCORE.sqrt(), "so it predicts too much overall."),
        (SCORE, "within noise overall."),
        ((SCORE + LABEL.mean()) / 2, "within noise overall, but not bin by bin."),
    ],
)
def test_the_verdict_goes_each_way(score, verdict):
    text = said(ROWS.with_columns(score=score), calibration=True)
    assert re.search(r"The score predicts \S+, observed \S+: a ratio of \S+ \([^)]+\), " + re.escape(verdict), text)


@pytest.mark.parametrize(("factor", "verdict"), [(0.8, "too little overall."), (1, "within noise overall.")])
def test_a_target_is_judged_too(factor, verdict):
    assert verdict in said(ROWS.with_columns(SCORE * factor), target="label", calibration=True)


def test_nothing_is_said_unasked():
    assert "predicts" not in said(ROWS.with_columns(SCORE * 0.8))
