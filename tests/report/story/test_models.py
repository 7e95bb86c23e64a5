"""What a report says of several models."""

import itertools
import re

import polars as pl
import pytest

import fastlift
from tests.report.story.saying import ID, LABEL, ROWS, SCORE, said


@pytest.mark.parametrize("auc", [False, True])
def test_the_order_typed_leaves_no_trace(auc):
    orders = itertools.permutations(["weak", "score", "twin"])
    (text,) = {said(score=order, by="region", cost=1, value=4, auc=auc) for order in orders}
    assert re.match(r'No clear winner: .* cannot be told apart from "(score|twin)". It is better than "weak"', text)


def test_equal_models_have_no_leader():
    text = said(ROWS.with_columns(half=SCORE / 2), score=["score", "half"], calibration=True)
    assert "leads" not in text
    assert re.search(r'"half" predicts .* too little.*"score" predicts .* within noise', text)


def test_a_winner_that_loses_at_the_headline_is_said_to():
    is_top = SCORE.quantile(0.9) < SCORE
    rows = ROWS.with_columns(top=pl.when(is_top).then(SCORE).otherwise(pl.col("coin") / 3), broad=SCORE.clip(0, 0.3))
    assert re.match(
        '"broad" is the best.* its lift is below that of "top"', said(rows, score=["top", "broad"], auc=True)
    )


def test_cuts_at_different_depths_get_no_verdict():
    rows = ROWS.with_columns(band=(SCORE > 0.15).cast(pl.Int8))
    assert said(rows, score=["band", "weak"], ties="keep").startswith("No clear winner")


def test_a_few_heavy_rows_get_no_verdict():
    rows = ROWS.with_columns(w=pl.when((LABEL == 0) & (ID < 4)).then(1e7).otherwise(1))
    text = said(rows, score=["score", "weak"], weight="w")
    assert text.startswith("No clear winner")
    assert "nearly all the weight" in text


def test_every_model_shows_in_every_sample():
    text = repr(fastlift.run(ROWS, score=["score", "weak"], by="region", auc=True))
    assert len(re.findall(r"^(north|south|west) +(score|weak) ", text, re.M)) == 6
