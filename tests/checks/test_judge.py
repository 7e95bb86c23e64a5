"""Each test's limit, its p-value, and the least rows that it needs, just on either side of each."""

import math

import polars as pl
import pytest
from pytest import approx
from scipy.stats import norm

import fastlift
from fastlift.checks.judge import decide
from tests.checks.days import BASELINE, NOW, SCORE, THEN
from tests.findings.tables import Z
from tests.helpers import pooled

MILLION = 10**6


def counted(top=(60, 40), rest=(140, 760), times=1, unscored=0, region="north"):
    """The positives and negatives in the top tenth, and in the rest: a lift of 3 at a base rate of 20%."""
    counts = [float(count * times) for count in (*top, *rest, unscored)]
    return pl.DataFrame({"score": [2, 2, 1, 1, None], "label": [1, 0, 1, 0, 0], "n": counts, "region": region})


def check(now, then, by=None, **limits):
    return fastlift.check(now, baseline=fastlift.run(then, count="n", by=by, depths="10%"), **limits)


def row_of(result, test, **keys):
    return result.checks.filter(test=test, **keys).row(0, named=True)


@pytest.mark.parametrize(("found", "outcome"), [(53.9, "failed"), (54.1, "passed"), (70, "passed")])
def test_lift_may_fall_by_a_tenth(found, outcome):
    today = counted((found, 100 - found), (200 - found, 700 + found), MILLION)
    row = row_of(check(today, counted(times=MILLION)), "lift")
    assert (row["baseline"], row["current"], row["limit"]) == approx((3, found / 20, 2.7))
    assert row["outcome"] == outcome


def test_a_fall_within_noise_passes():
    row = row_of(check(counted((50, 50), (150, 750)), counted()), "lift")
    assert (row["current"] < row["limit"], row["outcome"]) == (True, "passed")


def test_a_negative_baseline_has_its_limit_below_it():
    baseline = fastlift.run(THEN, score="score:low", auc=True)
    row = row_of(fastlift.check(NOW, baseline=baseline), "gini")
    assert row["limit"] == approx(1.1 * pooled(baseline)["gini"])


def test_the_p_values_of_the_ranking_take_each_intervals_nearer_side():
    baseline = fastlift.run(THEN.head(1000), auc=True, by="region")
    result = fastlift.check(NOW.head(1500), baseline=baseline, min_lift=3)
    then, now = pooled(baseline), pooled(result)
    for test, column in (("lift", "lift_at"), ("gini", "auc")):
        error = math.hypot(then[column] - then[f"{column}_low"], now[f"{column}_high"] - now[column]) / Z
        assert row_of(result, test)["p_value"] == approx(norm.sf((then[column] - now[column]) / error))
    north, floor = result.summary.row(1, named=True), row_of(result, "min_lift", region="north")
    assert floor["p_value"] == approx(norm.sf(Z * (3 - north["lift_at"]) / (north["lift_at_high"] - north["lift_at"])))
    assert (floor["current_low"], floor["current_high"]) == (north["lift_at_low"], north["lift_at_high"])


@pytest.mark.parametrize(("floor", "outcome"), [(3, "passed"), (3.01, "failed")])
def test_the_pooled_floor_on_lift_is_absolute(floor, outcome):
    row = row_of(check(counted(), counted(), min_lift=floor), "min_lift")
    assert (row["outcome"], row["p_value"]) == (outcome, None)


@pytest.mark.parametrize(
    ("factor", "limit", "outcome"),
    [(1.51, 0.3, "failed"), (1.49, 0.3, "passed"), (1 / 1.49, 0.2 / 1.5, "passed"), (1 / 1.51, 0.2 / 1.5, "failed")],
)
def test_the_base_rate_may_move_by_half_as_much_again(factor, limit, outcome):
    today = counted((60, 40), (200 * factor - 60, 960 - 200 * factor), MILLION)
    row = row_of(check(today, counted(times=MILLION)), "base_rate")
    assert (row["current"], row["limit"], row["outcome"]) == (approx(0.2 * factor), approx(limit), outcome)


def test_the_p_value_of_the_base_rate_is_two_sided():
    row = row_of(check(counted(rest=(190, 710), times=2), counted()), "base_rate")
    z = (math.sqrt(0.25) - math.sqrt(0.2)) / math.sqrt(1 / 4000 + 1 / 8000)
    assert row["p_value"] == approx(2 * norm.sf(z))


@pytest.mark.parametrize(
    ("now", "then", "outcome"),
    [
        (counted((0, 25), (0, 225)), counted(), "failed"),
        (counted((0, 24), (0, 221)), counted(), "too_small"),
        (counted((10, 0), (40, 0)), counted(), "failed"),
        (counted(), counted((19, 81), (30, 870)), "too_small"),
    ],
)
def test_the_base_rate_needs_fifty_positives_seen_or_expected(now, then, outcome):
    assert row_of(check(now, then), "base_rate")["outcome"] == outcome


@pytest.mark.parametrize(("positives", "current", "outcome"), [(310, 0.31, "failed"), (290, 0.58, "labels_pending")])
def test_too_many_positives_so_far_cannot_be_undone(positives, current, outcome):
    today = counted((30, 20), (positives - 30, 480 - positives), MILLION)
    unlabelled = counted((50, 0), (450, 0), MILLION).with_columns(label=pl.lit(None, pl.Int64))
    row = row_of(check(pl.concat([today, unlabelled]), counted(times=MILLION)), "base_rate")
    assert (row["current"], row["outcome"]) == (approx(current), outcome)


def test_a_set_base_rate_is_tested_in_the_segments_or_on_request():
    baseline = fastlift.run(THEN, by="region", base_rate=0.05)
    checks = (fastlift.check(NOW, baseline=baseline, **limit).checks for limit in ({}, {"max_rate_change": 2}))
    assert [tests.filter(test="base_rate").height for tests in checks] == [3, 4]


@pytest.mark.parametrize(("past", "outcome"), [(1.01, "failed"), (0.99, "passed")])
def test_psi_has_its_limit(past, outcome):
    psi = 0.1 * math.log(2) + 0.1 * math.log(9 / 8)
    row = row_of(check(counted((120, 80), (140, 660), MILLION), counted(times=MILLION), max_psi=psi / past), "psi")
    assert (row["baseline"], row["current"], row["outcome"]) == (0, approx(psi), outcome)


@pytest.mark.parametrize(("bins", "least"), [(2, 50), (20, 100)])
def test_psi_needs_fifty_rows_and_five_per_band(bins, least):
    baseline = fastlift.run(THEN, bins=bins)
    found = [row_of(fastlift.check(NOW.head(rows), baseline=baseline), "psi")["outcome"] for rows in (least - 1, least)]
    assert found == ["too_small", "passed"]


@pytest.mark.parametrize(("positives", "outcome"), [(49, "too_small"), (50, "passed")])
def test_the_ranking_needs_fifty_of_each_class_in_both_runs(positives, outcome):
    few = counted((20, 5), (positives - 20, 195))
    assert [row_of(check(few, counted()), test)["outcome"] for test in ("lift", "ks", "ranking")] == [outcome] * 3
    assert row_of(check(counted(), few), "lift")["outcome"] == outcome


def test_a_ranking_that_was_already_inverted_has_not_turned():
    inverted = counted((1, 99), (400, 500))
    assert [row_of(check(inverted, then), "ranking")["outcome"] for then in (counted(), inverted)] == [
        "failed",
        "passed",
    ]


def test_an_inverted_ranking_fails_even_in_few_rows():
    assert row_of(check(counted((0, 40), (30, 10)), counted()), "ranking")["outcome"] == "failed"


@pytest.mark.parametrize(("unscored", "outcome"), [(340, "failed"), (325, "passed")])
def test_the_share_without_a_score_may_rise_by_five_points(unscored, outcome):
    row = row_of(
        check(counted(times=MILLION, unscored=unscored), counted(times=MILLION, unscored=250)), "missing_scores"
    )
    assert (row["baseline"], row["limit"], row["outcome"]) == (approx(0.2), approx(0.25), outcome)


def test_the_least_rows_are_those_with_a_score():
    row = row_of(check(counted(unscored=10), counted(times=2, unscored=7), min_rows=1001), "min_rows")
    assert (row["baseline"], row["current"], row["outcome"]) == (2000, 1000, "failed")


@pytest.mark.parametrize("is_unscored", [False, True])
@pytest.mark.parametrize(("had", "outcome"), [(41, "failed"), (39, "too_small")])
def test_a_segment_has_vanished_if_twenty_rows_were_expected(had, outcome, is_unscored):
    then = pl.concat([counted(), counted((0, 0), (0, had), region="west")])
    now = counted((30, 20), (70, 380))
    if is_unscored:
        now = pl.concat([now, counted((0, 0), (0, 0), unscored=1, region="west")])
    row = row_of(check(now, then, by="region"), "vanished")
    assert (row["region"], row["baseline"], row["current"], row["outcome"]) == ("west", approx(had / 2), 0, outcome)
    assert row["p_value"] == (approx((2 / 3) ** had) if outcome == "failed" else None)


def test_only_a_filter_on_the_segments_excuses_one_that_vanished():
    rows = NOW.filter(pl.col("region") != "west")
    found = [fastlift.check(rows, baseline=BASELINE, where=where).outcome for where in ("region > ''", "id >= 0")]
    assert found == ["passed", "failed"]


def test_the_volume_is_tested_once_for_all_models():
    baseline = fastlift.run(THEN.with_columns(twin=SCORE), score=["score", "twin"])
    checks = fastlift.check(NOW.with_columns(twin=SCORE), baseline=baseline).checks
    assert checks.filter(test="missing_scores")["model"].to_list() == ["score"]


@pytest.mark.parametrize(("past", "outcome"), [(0.99, "failed"), (1.01, "passed")])
@pytest.mark.parametrize(
    ("groups", "bars"), [([0, 0], [0.05 / 2] * 2), ([0, 0, 1, 2, 3], [0.025 / 2] * 2 + [0.025 / 3] * 3)]
)
def test_the_pooled_tests_and_the_segments_each_share_half_of_five_percent(groups, bars, past, outcome):
    tests = pl.DataFrame({"group": groups, "p_value": [past * bar for bar in bars], "is_past": True})
    tests = tests.with_columns(skipped=pl.lit(None, pl.String))
    unjudged = tests.with_columns(group=pl.col("group") + 1, skipped=pl.lit("too_small"))
    decided = decide(pl.concat([tests, unjudged]))
    assert decided["outcome"].to_list() == [outcome] * len(groups) + ["too_small"] * len(groups)


def test_a_vanished_segment_does_not_lower_its_own_expected_rows():
    """Nine tenths of the rows are gone. The tenth that is left is as large as ever."""
    then = pl.concat([counted(), counted(times=9, region="west")])
    assert row_of(check(counted(), then, by="region"), "vanished")["baseline"] == approx(9000)


@pytest.mark.parametrize(("found", "outcome"), [(105, "failed"), (95, "passed"), (60, "passed")])
def test_a_ks_that_closes_a_third_of_its_gap_to_1_is_too_good(found, outcome):
    """The baseline's KS is 0.25, so the limit is 0.5. With no negative in the top, KS is the share that it finds."""
    today = counted((found, 0), (200 - found, 800), MILLION)
    row = row_of(check(today, counted(times=MILLION), max_psi=9), "too_good")
    assert (row["current"], row["limit"], row["outcome"]) == (approx(found / 200), approx(0.5), outcome)


def test_a_ks_that_is_too_good_by_chance_passes():
    row = row_of(check(counted((44, 0), (6, 60)), counted((39, 0), (11, 60))), "too_good")
    assert (row["current"] > row["limit"], row["outcome"]) == (True, "passed")


@pytest.mark.parametrize(
    ("factor", "limits", "outcome"),
    [
        (0.55, {}, "failed"),
        (0.75, {}, "passed"),
        (0.75, {"max_rate_change": 1.2}, "failed"),
        (100, {}, "no_prediction"),
        (math.inf, {}, "no_prediction"),
    ],
)
def test_calibration_may_move_as_far_as_the_base_rate(factor, limits, outcome):
    baseline = fastlift.run(THEN, calibration=True)
    result = fastlift.check(NOW.with_columns(SCORE * factor), baseline=baseline, max_psi=99, **limits)
    assert row_of(result, "calibration")["outcome"] == outcome
    assert result.passed == (outcome == "passed")
    assert result.rendered(["html"], title=None)


def test_predictions_that_became_too_high_fail_too():
    baseline = fastlift.run(THEN.with_columns(SCORE / 2), calibration=True)
    assert "observed over predicted moved from 2.0" in fastlift.check(NOW, baseline=baseline, max_psi=99).verdict


def test_calibration_is_tested_only_against_a_baseline_that_has_it():
    assert "calibration" not in fastlift.check(NOW, baseline=BASELINE).checks["test"]


@pytest.mark.parametrize(
    ("kept", "lost", "test_outcome", "outcome"),
    [
        (0.2, "unlabelled", "positives_missing", "inconclusive"),
        (0.8, "unlabelled", "labels_pending", "passed"),
        (0.1, "gone", "failed", "failed"),
    ],
)
def test_late_labels_do_not_excuse_missing_positives(kept, lost, test_outcome, outcome):
    label, coin = pl.col("label"), pl.col("id") * 7 % 100 / 100
    is_lost = (label == 1) & (coin >= kept)
    rows = NOW.filter(~is_lost) if lost == "gone" else NOW
    is_late = is_lost | ((label == 0) & (coin < 0.07))
    result = fastlift.check(rows.with_columns(label=pl.when(~is_late).then(label)), baseline=BASELINE)
    assert (row_of(result, "base_rate", scope="overall")["outcome"], result.outcome) == (test_outcome, outcome)
