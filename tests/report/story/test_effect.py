"""What a report says of a campaign."""

import re

import polars as pl

from tests.report.story.saying import ROWS, SCORE, said


def test_a_campaign_that_is_not_randomized_has_no_effect_to_state():
    rows = ROWS.with_columns(mailed=pl.col("coin") < SCORE)
    text = said(rows, score=["score", "weak"], treatment="mailed", auc=True, cost=1, value=90)
    assert text.startswith("No effect can be stated")
    assert not re.search("earns the most|best model|better than", text)
