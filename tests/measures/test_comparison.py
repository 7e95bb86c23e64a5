"""The paired tests between models."""

import polars as pl
import pytest

import fastlift
from tests.helpers import scored_rows

SCORE = pl.col("score")


def test_verdicts_compare_with_the_first_model():
    rows = scored_rows(5000).with_columns(
        weak=SCORE + pl.col("id") % 10 / 10, leak=SCORE + pl.col("label") / 4, same=SCORE
    )
    summary = fastlift.run(rows, score=["score", "weak", "leak", "same"]).summary
    assert summary["verdict"].to_list() == [None, "worse", "better", "unclear"]
    assert summary["lift_diff_high"][3] == pytest.approx(0, abs=1e-6)


def test_equal_models_have_a_p_value_of_1_and_a_sure_difference_one_of_0():
    rows = {"a": [1, 2, 3, 4], "twin": [2, 4, 6, 8], "opposite": [4, 3, 2, 1], "label": [0, 0, 1, 1]}
    pairs = fastlift.run(rows, score=["a", "twin", "opposite"], auc=True).comparisons
    assert pairs["auc_p"].to_list() == [1, 0, 0]


@pytest.mark.parametrize(("positives", "verdict"), [(19, "unclear"), (20, "worse")])
def test_a_verdict_needs_twenty_positives(positives, verdict):
    rows = {"a": range(200), "b": range(200, 0, -1), "label": [0] * (200 - positives) + [1] * positives}
    pair = fastlift.run(rows, score=["a", "b"], auc=True).comparisons
    assert pair.select("auc_verdict", "lift_verdict").row(0) == (verdict, verdict)


@pytest.mark.parametrize(("tied", "verdict"), [(109, "worse"), (111, "unclear")])
def test_a_kept_tie_may_take_one_cut_a_tenth_deeper(tied, verdict):
    rows = {"a": range(1000), "b": [1] * tied + [0] * (1000 - tied), "label": [0] * 900 + [1] * 100}
    pair = fastlift.run(rows, score=["a", "b"], ties="keep", auc=True).comparisons
    assert pair.select("auc_verdict", "lift_verdict").row(0) == ("worse", verdict)


@pytest.mark.parametrize(("models", "pairs"), [(8, 28), (9, 8)])
def test_past_eight_models_each_meets_only_the_first(models, pairs):
    scores = {f"m{number}": [1, number] for number in range(models)}
    comparisons = fastlift.run(score=scores, label=[1, 0]).comparisons
    assert (comparisons.height, comparisons.filter(against="m0").height) == (pairs, models - 1)


def test_the_swap_set_of_a_target_and_of_a_campaign():
    rows = {"a": [4, 3, 2, 1], "b": [4, 1, 3, 2], "paid": [5, 7, 11, 13], "arm": [0, 1, 1, 0]}
    options = {"score": ["a", "b"], "target": "paid", "at": "50%"}
    swaps = pl.selectors.ends_with("_both", "_only_model", "_only_against")
    assert fastlift.run(rows, **options).comparisons.select(swaps).row(0) == (1, 1, 1, 5, 11, 7)
    assert fastlift.run(rows, treatment="arm", **options).comparisons.select(swaps).row(0) == (1, 1, 1)


def test_a_small_lead_is_a_lead():
    rows = scored_rows(5000).with_columns(weak=SCORE + pl.col("id") % 10 / 10)
    pair = fastlift.run(rows, score=["weak", "score"], auc=True).comparisons.row(0, named=True)
    assert (pair["auc_diff"] < 0.3, pair["auc_verdict"]) == (True, "better")
