"""What a report says of predicted against observed."""

import re

import pytest

from tests.helpers import scored_rows
from tests.report.story.saying import LABEL, SCORE, in_west, said

ROWS = scored_rows(20_000, seed=2)


@pytest.mark.parametrize(
    ("score", "verdict"),
    [
        (SCORE * 0.8, "so it predicts too little overall."),
        (SCORE.sqrt(), "so it predicts too much overall."),
        (SCORE, "within noise overall."),
        ((SCORE + LABEL.mean()) / 2, "within noise overall. The score predicts too little for scores from 0."),
    ],
)
def test_the_verdict_goes_each_way(score, verdict):
    text = said(ROWS.with_columns(score=score), calibration=True)
    assert re.search(r"The score predicts \S+, observed \S+: a ratio of \S+ \([^)]+\), " + re.escape(verdict), text)


@pytest.mark.parametrize(("factor", "verdict"), [(0.8, "too little overall."), (1, "within noise overall.")])
def test_a_target_is_judged_too(factor, verdict):
    assert verdict in said(ROWS.with_columns(SCORE * factor), target="label", calibration=True)


def test_the_range_that_is_off_is_given():
    text = said(ROWS.with_columns(SCORE.clip(0, 0.35)), calibration=True)
    assert re.search(
        r"predicts too little for scores from 0\.3\d+ to 0\.350: 35\.0%, where \d\d\.\d% was observed", text
    )
    assert "for scores from" not in said(ROWS, calibration=True)


@pytest.mark.parametrize("outcome", ["label", "target"])
@pytest.mark.parametrize(("factor", "verdict"), [(0.7, "too little"), (1.1, "too much")])
def test_the_segment_that_is_off_is_named(outcome, factor, verdict):
    rows = ROWS.with_columns(score=in_west((SCORE * factor**2).clip(0, 1), SCORE))
    text = said(rows, by="region", calibration=True, **{outcome: "label"})
    assert re.findall(r'predicts (too \w+) in "(\w+)" \(\S+\), beyond', text) == [(verdict, "west")]


def test_nothing_is_said_unasked():
    assert "predicts" not in said(ROWS.with_columns(SCORE * 0.8))
