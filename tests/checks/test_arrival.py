"""A check before all of its labels have arrived."""

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.checks.days import BASELINE, COIN, ID, LABEL, NOW, SCORE, THEN, outcomes


@pytest.mark.parametrize(
    "unlabelled",
    [NOW.drop("label"), NOW.with_columns(label=None), NOW.with_columns(label=pl.when(SCORE > 0.5).then(LABEL))],
)
def test_without_labels_drift_is_checked_on_every_row(unlabelled, tmp_path):
    assert fastlift.check(unlabelled, baseline=BASELINE).outcome == "inconclusive"
    result = fastlift.check(unlabelled, baseline=BASELINE, drift_only=True)
    assert result.passed
    assert (result.summary["rows"][0], result.summary["lift_at"][0]) == (20_000, None)
    assert "The ranking was not judged" in result.verdict
    assert "drift.vl.json" in [path.name for path in result.save(tmp_path, report="html")]
    assert fastlift.check(unlabelled.with_columns(SCORE * 10), baseline=BASELINE).outcome == "failed"
    with pytest.raises(FastliftError, match="reweighted to a base rate"):
        fastlift.check(unlabelled, baseline=fastlift.run(THEN, base_rate=0.05), drift_only=True)


def test_positives_may_be_labelled_first():
    late = NOW.with_columns(label=pl.when((LABEL == 1) | (COIN < 10)).then(LABEL))
    result = fastlift.check(late, baseline=BASELINE)
    assert result.passed
    assert (None, "lift") in outcomes(result, "labels_pending")
    assert fastlift.check(late, baseline=BASELINE, min_lift=2).outcome == "inconclusive"
    assert fastlift.check(late.with_columns(SCORE.shuffle(0)), baseline=BASELINE).outcome == "failed"
    only_positives = NOW.with_columns(label=pl.when(LABEL == 1).then(LABEL))
    assert fastlift.check(only_positives, baseline=BASELINE).outcome == "inconclusive"


def test_labels_are_complete_from_95_percent_of_the_baselines_share():
    def lift_with(labelled, baseline):
        rows = NOW.with_columns(label=pl.when(labelled > ID % 100).then(LABEL))
        return fastlift.check(rows, baseline=baseline).checks.filter(scope="overall", test="lift")["outcome"][0]

    assert [lift_with(labelled, BASELINE) for labelled in (94, 96)] == ["labels_pending", "passed"]
    partly_labelled = fastlift.run(THEN.with_columns(label=pl.when(ID % 100 < 90).then(LABEL)))
    assert [lift_with(labelled, partly_labelled) for labelled in (85, 86)] == ["labels_pending", "passed"]


@pytest.mark.parametrize(("labelled", "pending"), [(93, {("west", "lift"), ("west", "base_rate")}), (97, set())])
def test_one_segments_labels_may_be_late(labelled, pending):
    rows = NOW.with_columns(label=pl.when((pl.col("region") != "west") | (labelled > ID % 100)).then(LABEL))
    assert outcomes(fastlift.check(rows, baseline=BASELINE), "labels_pending") == pending


def test_a_baseline_with_fewer_labels_cannot_judge_the_base_rate():
    baseline = fastlift.run(THEN.with_columns(label=pl.when(ID % 100 < 90).then(LABEL)), by="region")
    late = outcomes(fastlift.check(NOW, baseline=baseline), "labels_pending")
    assert late == {(region, "base_rate") for region in (None, "north", "south", "west")}


@pytest.mark.parametrize(
    ("has_label", "outcome"),
    [
        (pl.when(SCORE > 0.2).then(COIN < 90).otherwise(COIN < 20), "labels_uneven"),
        (pl.when(SCORE > 0.2).then(COIN < 60).otherwise(COIN < 45), "passed"),
        (pl.when(LABEL == 1).then(COIN < 90).otherwise(COIN < 20), "passed"),
        (pl.when(LABEL == 1).then(COIN < 20).otherwise(COIN < 90), "passed"),
    ],
)
def test_labels_that_depend_on_the_score_cannot_judge_the_ranking(has_label, outcome):
    result = fastlift.check(NOW.with_columns(label=pl.when(has_label).then(LABEL)), baseline=BASELINE)
    assert result.checks.filter(scope="overall", test="ks")["outcome"][0] == outcome


def test_a_targets_tests_all_wait_for_its_values():
    baseline = fastlift.run(THEN, target="label", by="region")
    result = fastlift.check(NOW.with_columns(label=pl.when(COIN < 50).then(LABEL)), baseline=baseline)
    assert {test for region, test in outcomes(result, "labels_pending") if not region} == {"lift", "ks", "base_rate"}
    assert result.outcome == "inconclusive"


def test_a_baseline_as_incomplete_as_today_can_judge_the_base_rate():
    then, now = (rows.with_columns(label=pl.when(ID % 10 > 0).then(LABEL)) for rows in (THEN, NOW))
    assert set(fastlift.check(now, baseline=fastlift.run(then)).checks["outcome"]) == {"passed"}


def three_bands(positives, negatives, unlabelled=(0, 0, 0), times=1):
    counts = [times * count for count in (*positives, *negatives, *unlabelled)]
    return pl.DataFrame({"score": [3, 2, 1] * 3, "label": [1] * 3 + [0] * 3 + [None] * 3, "n": counts})


@pytest.mark.parametrize(
    ("everyone", "times", "is_uneven"),
    [
        ((700, 200, 100), 10, False),  # all like the positives
        ((400, 200, 400), 10, False),  # half and half
        ((160, 200, 640), 10, False),
        ((340, 320, 340), 10, False),  # a PSI of 0.08 from the nearest mix
        ((325, 350, 325), 10, True),  # and of 0.12
        ((325, 350, 325), 1, False),  # which few rows cannot show
        ((850, 100, 50), 10, True),  # beyond the positives, which no mix reaches
        ((25, 100, 875), 10, True),
    ],
)
def test_labels_are_uneven_if_no_mix_of_the_classes_gives_all_rows_scores(everyone, times, is_uneven):
    positives, negatives = (35, 10, 5), (10, 20, 70)
    unlabelled = [2 * rows - found - others for rows, found, others in zip(everyone, positives, negatives, strict=True)]
    baseline = fastlift.run(three_bands(positives, negatives, times=10), count="n", cutoffs=[3, 2])
    result = fastlift.check(three_bands(positives, negatives, unlabelled, times), baseline=baseline)
    assert ("labels_uneven" in result.checks["outcome"]) == is_uneven


def test_lift_may_wait_only_while_another_test_of_the_ranking_passes():
    baseline = fastlift.run(THEN, target="label", bins=1)  # which has no KS
    assert (
        fastlift.check(NOW.with_columns(label=pl.when(COIN < 50).then(LABEL)), baseline=baseline).outcome
        == "inconclusive"
    )


@pytest.mark.parametrize(("options", "outcome"), [({}, "failed"), ({"exposure": "years"}, "labels_pending")])
def test_positives_so_far_settle_only_a_rate_per_row(options, outcome):
    then = THEN.with_columns(years=1)
    now = NOW.with_columns(years=1, label=pl.when(COIN < 80).then(SCORE > 0.1))
    result = fastlift.check(now, baseline=fastlift.run(then, **options))
    assert result.checks.filter(test="base_rate")["outcome"].to_list() == [outcome]
