"""Whole checks of rows that are sound, and of rows that are broken in the usual ways."""

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, COIN, ID, LABEL, NOW, SCORE, THEN, WEST_IS_RANDOM, outcomes
from tests.properties.cases import SEEDS, random_case

PER_SEGMENT = ("too_good", "lift", "ks", "base_rate", "psi")


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_no_data_fails_against_itself(seed):
    frame, options = random_case(seed)
    frame = pl.concat([frame] * 40)
    result = fastlift.check(frame, baseline=fastlift.run(frame, **options))
    assert result.outcome != "failed"
    assert result.summary["psi"].max() == pytest.approx(0, abs=1e-12)


def test_a_fresh_sample_passes():
    result = fastlift.check(NOW, baseline=BASELINE)
    assert result.checks["outcome"].to_list() == ["passed"] * 22


@pytest.mark.parametrize(
    ("change", "failure"),
    [
        ({"score": SCORE * 10}, (None, "psi")),
        ({"score": 0.3}, (None, "ranking")),
        ({"label": 1 - LABEL}, (None, "ranking")),
        ({"label": LABEL.reverse()}, (None, "lift")),
        ({"score": pl.when(pl.col("id") % 5 > 0).then(SCORE)}, (None, "missing_scores")),
    ],
)
def test_real_changes_fail(change, failure):
    assert failure in outcomes(fastlift.check(NOW.with_columns(**change), baseline=BASELINE), "failed")


def test_limits():
    assert ("west", "lift") in outcomes(fastlift.check(WEST_IS_RANDOM, baseline=BASELINE), "failed")
    assert ("west", "lift") in outcomes(fastlift.check(WEST_IS_RANDOM, baseline=BASELINE, max_drop="80%"), "passed")
    assert fastlift.check(NOW.with_columns(SCORE * 10), baseline=BASELINE, max_psi=50).passed
    assert (None, "min_lift") in outcomes(fastlift.check(NOW, baseline=BASELINE, min_lift=3), "failed")


def test_small_new_and_vanished_segments_are_never_passed():
    rows = NOW.filter((pl.col("region") != "south") | (pl.col("id") < 100)).with_columns(
        pl.col("region").replace("west", "east")
    )
    result = fastlift.check(rows, baseline=BASELINE)
    assert outcomes(result, "too_small") == {("south", test) for test in PER_SEGMENT}
    assert outcomes(result, "new_segment") == {("east", test) for test in PER_SEGMENT}
    assert outcomes(result, "vanished") == {("west", "lift")}
    assert ("west", "vanished") in outcomes(result, "failed")


@pytest.mark.parametrize(("score", "label", "failure"), [(None, 0, "missing_scores"), (0.99, None, "psi")])
def test_counts_are_rows_when_values_are_missing(score, label, failure):
    counted = THEN.select("region", "score", "label", n=1)
    today = counted.vstack(pl.DataFrame([("west", score, label, 15_000)], schema=counted.schema, orient="row"))
    result = fastlift.check(today, baseline=fastlift.run(counted, by="region", count="n"))
    assert (None, failure) in outcomes(result, "failed")


SHUFFLED_BELOW_THE_TOP = pl.when(SCORE > 0.45).then(SCORE).otherwise(SCORE.shuffle(0).clip(0, 0.45))


@pytest.mark.parametrize(
    ("rows", "failure"),
    [
        (NOW.with_columns(SHUFFLED_BELOW_THE_TOP), (None, "ks")),
        (NOW.with_columns(label=pl.when(COIN < 45).then(1 - LABEL)), (None, "ranking")),
        (NOW.filter(region="north"), ("west", "vanished")),
        (NOW.filter((LABEL == 0) | (COIN < 20)), (None, "base_rate")),
        (NOW.filter((LABEL == 1) | (COIN < 20)), (None, "base_rate")),
        (
            NOW.filter((LABEL == 1) | (COIN < 20)).with_columns(label=pl.when(ID % 9 > 0).then(LABEL)),
            (None, "base_rate"),
        ),
    ],
)
def test_breakages_that_one_depth_does_not_show(rows, failure):
    assert failure in outcomes(fastlift.check(rows, baseline=BASELINE), "failed")


def test_a_minimum_of_rows_is_absolute():
    passes = [fastlift.check(NOW, baseline=BASELINE, min_rows=least).passed for least in (20_000, 20_001)]
    assert passes == [True, False]


@pytest.mark.parametrize("options", [{"target": "paid"}, {"target": "paid", "auc": True}, {"classes": "0,1"}])
def test_other_outcomes_are_judged_down_the_whole_curve(options):
    def completed(rows):
        return rows.with_columns(paid=LABEL * (1 + ID % 5), p0=1 - SCORE, p1=SCORE)

    baseline = fastlift.run(completed(THEN), score="p{class}" if "classes" in options else "score", **options)
    assert fastlift.check(completed(NOW), baseline=baseline).passed
    broken = fastlift.check(completed(NOW.with_columns(SHUFFLED_BELOW_THE_TOP)), baseline=baseline)
    assert "ks" in broken.checks.filter(outcome="failed")["test"]
