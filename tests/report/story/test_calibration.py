"""What a report says of predicted against observed."""

from tests.report.story.saying import LABEL, ROWS, SCORE, said


def test_a_ratio_near_one_does_not_hide_wrong_bins():
    assert "but not bin by bin" in said(ROWS.with_columns(score=(SCORE + LABEL.mean()) / 2), calibration=True)
