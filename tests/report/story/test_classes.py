"""What a report says of several classes."""

import re

import polars as pl

import fastlift
from tests.report.story.saying import ROWS, SCORE


def test_classes_that_are_absent_or_unlisted():
    rows = ROWS.with_columns(p_north=SCORE, p_east=SCORE)
    result = fastlift.run(rows, score="p_{class}", label="region", classes="north,east")
    assert result.summary.select("class", pl.col("lift_at").is_null()).rows() == [("north", False), ("east", True)]
    assert re.search('none of the classes.*No row is of the class "east"', " ".join(result.notes))
