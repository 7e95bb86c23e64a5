"""What a check's tests add up to."""

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, COIN, ID, LABEL, NOW, SCORE, THEN, WEST_IS_RANDOM


def test_too_few_rows_are_inconclusive():
    assert "Check inconclusive" in repr(fastlift.check(NOW.head(20), baseline=BASELINE))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (NOW.head(30), {}),
        (NOW.head(150).with_columns(SCORE.shuffle(0)), {"min_lift": 2}),
        (NOW.rename({"label": "churned_90d"}), {}),
        (NOW.drop("label"), {"outcomes": NOW.select(ID + 10**6, LABEL), "id": "id"}),
        (NOW.with_columns(region=ID % 3), {"where": "region >= 0"}),
    ],
)
def test_what_cannot_be_judged_does_not_pass(rows, options):
    assert fastlift.check(rows, baseline=BASELINE, **options).outcome == "inconclusive"


def test_a_loss_has_no_lift_to_judge():
    rows = THEN.with_columns(paid=-1.0 - LABEL)
    assert "no total above 0" in fastlift.check(rows, baseline=fastlift.run(rows, target="paid")).verdict


def test_other_segments_altogether_fail_for_those_that_vanished():
    assert fastlift.check(NOW.with_columns(other=ID % 3), baseline=BASELINE, by="other").outcome == "failed"


def test_a_limit_that_was_typed_is_owed_even_while_labels_arrive():
    late = NOW.with_columns(label=pl.when(COIN < 50).then(LABEL))
    found = [fastlift.check(late, baseline=BASELINE, **limit).outcome for limit in ({}, {"max_rate_change": 1.5})]
    assert found == ["passed", "inconclusive"]


def test_one_new_segment_of_several_leaves_a_check_passed_and_a_lone_one_does_not():
    renamed = NOW.with_columns(pl.col("region").replace("west", "east"))
    found = [
        fastlift.check(renamed, baseline=BASELINE, where=where).outcome for where in ("region > ''", "region = 'east'")
    ]
    assert found == ["passed", "inconclusive"]


def test_a_segment_has_its_own_outcome_and_the_pooled_rows_that_of_the_check():
    rows = WEST_IS_RANDOM.filter((pl.col("region") != "south") | (ID < 100))
    table = fastlift.trend([fastlift.check(rows, baseline=BASELINE, max_drop="70%")]).table
    assert table["outcome"].to_list() == ["failed", "passed", "inconclusive", "failed"]
