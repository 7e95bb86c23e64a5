"""What a report says of profit."""

import re

import polars as pl
import pytest

from tests.report.story.saying import LABEL, ROWS, SCORE, said


@pytest.mark.parametrize("treatment", [None, "mailed"])
def test_the_short_threshold_selects_the_rows_that_are_promised(treatment):
    rows = ROWS.with_columns(mailed=pl.col("coin") < 0.5)
    rows = rows.with_columns(LABEL * pl.col("mailed")) if treatment else rows
    text = said(rows, cost=1, value=4, names="customers,buyers", treatment=treatment)
    count, threshold = re.search(r"top ([\d,]+) customers.*score >= (0\.\d+)", text).groups()
    assert len(threshold) <= 9
    assert rows.filter(float(threshold) <= SCORE).height == int(count.replace(",", ""))
