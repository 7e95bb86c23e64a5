"""What a report says of several models."""

import itertools
import re

import polars as pl
import pytest

import fastlift
from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, in_west, said


@pytest.mark.parametrize("auc", [False, True])
def test_the_order_typed_leaves_no_trace(auc):
    orders = itertools.permutations(["weak", "score", "twin"])
    (text,) = {said(score=order, by="region", cost=1, value=4, auc=auc) for order in orders}
    assert re.match(r'No clear winner: .* cannot be told apart from "(score|twin)". It is better than "weak"', text)


def test_equal_models_have_no_leader():
    text = said(ROWS.with_columns(half=SCORE / 2), score=["score", "half"], calibration=True)
    assert text.startswith('No clear winner: by lift in the top 10%, "half" cannot be told apart from "score".')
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


@pytest.mark.parametrize(("auc", "criterion"), [(False, "lift in the top 10%"), (True, "AUC")])
def test_a_clear_winner_is_named(auc, criterion):
    text = said(score=["weak", "score"], auc=auc, by="region")
    assert text.startswith(
        f'"score" is the best model, by {criterion}. It is better than "weak", beyond noise. With "score", the top 10%'
    )


def test_a_leader_within_noise_is_no_winner():
    text = said(score=["score", "twin"], auc=True)
    assert re.match(r'No clear winner: "\w+" leads by AUC, but cannot be told apart from "\w+"\. With', text)


@pytest.mark.parametrize(
    ("rows", "options", "criterion"),
    [
        (ROWS, {"target": "label", "auc": True}, "Gini"),
        (ROWS, {"exposure": "coin", "auc": True}, "Gini"),
        (CAMPAIGN, {"treatment": "mailed"}, "uplift in the top 10%"),
        (CAMPAIGN, {"treatment": "mailed", "auc": True}, "the Qini area"),
    ],
)
def test_each_outcome_has_its_criterion(rows, options, criterion):
    assert said(rows, score=["noise", "score"], **options).startswith(f'"score" is the best model, by {criterion}.')


@pytest.mark.parametrize("order", [["score", "local"], ["local", "score"]])
def test_a_segment_that_reverses_the_winner_is_named(order):
    rows = ROWS.with_columns(local=in_west(SCORE + LABEL / 5, COIN))
    text = said(rows, score=order, by="region", auc=True)
    assert re.match(
        r'"score" is the best model overall, by AUC, but "local" is better than it, beyond noise, in "west"\.', text
    )


@pytest.mark.parametrize(
    ("options", "headline"),
    [
        ({"value": 2}, '"top" is the best model, by profit at each model\'s best cut-off.'),
        ({"value": 6}, '"broad" is the best model, by profit at each model\'s best cut-off.'),
        ({"value": 6, "at": "5%"}, '"top" is the best model, by profit in the top 5%.'),
    ],
)
def test_with_money_the_model_that_earns_most_is_best_whatever_its_auc(options, headline):
    rows = ROWS.with_columns(top=pl.when(SCORE > 0.5).then(SCORE).otherwise(COIN / 3), broad=SCORE.clip(0, 0.3))
    assert said(rows, score=["top", "broad"], auc=True, cost=1, **options).startswith(headline)


def test_noise_that_only_breaks_kept_ties_makes_no_best_model():
    rows = pl.concat([ROWS.drop("id")] * 10).with_columns(grade=(SCORE * 4).floor())
    rows = rows.with_columns(copy=pl.col("grade") + pl.int_range(pl.len()).shuffle(0) * 1e-12)
    result = fastlift.run(rows, score=["grade", "copy"], ties="keep", at=0.92 * (rows["grade"] >= 1).mean())
    assert result.comparisons["lift_diff_low"].item() > 0
    assert repr(result).startswith("No clear winner")


def test_models_without_a_figure_are_not_compared():
    text = said(ROWS.with_columns(paid=LABEL - 1), score=["score", "weak"], target="paid")
    assert text.startswith("The models cannot be compared by lift in the top 10%.")


@pytest.mark.parametrize("auc", [False, True])
def test_past_eight_models_the_first_one_typed_leaves_no_trace(auc):
    rivals = {f"m{number}": SCORE + COIN * number for number in range(1, 9)}
    rows = ROWS.head(4000).with_columns(**rivals)
    orders = [
        ["score", *rivals],
        [*reversed(rivals), "score"],
        ["m4", "m1", "score", "m2", "m3", "m5", "m6", "m7", "m8"],
    ]
    (text,) = {said(rows, score=order, auc=auc) for order in orders}
    assert re.match(r'"score" is the best model, .* Past 8 models, each is tested against the leader alone', text)
    assert "Past 8 models" not in said(rows, score=list(rivals))
