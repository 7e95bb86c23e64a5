"""What a report says of segments."""

import re

import polars as pl

from tests.report.story.saying import LABEL, ROWS, SCORE, said


def test_a_perfect_top_is_not_called_worst():
    rows = ROWS.with_columns(label=pl.when(region="west").then(SCORE > 0.15).otherwise(LABEL == 1))
    text = said(rows, by="region")
    assert "Lift cannot pass" in text
    assert not re.search(r'worse in "west"', text)
