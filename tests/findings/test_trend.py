"""The line through the days, and the count of the days' checks."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest

import fastlift
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import changes, checked_days
from tests.checks.days import BASELINE, NOW, SCORE
from tests.findings.tables import edited, interval, result_of
from tests.helpers import scored_rows


def timeline_of(*lifts):
    """Each is a lift and its margin."""
    days = [
        edited(
            replace(result_of(), record=replace(result_of().record, as_of=f"2025-01-{day:02}")),
            score_at=day,
            **interval("lift_at", lift, lift and lift - margin, lift and lift + margin),
        )
        for day, (lift, margin) in enumerate(lifts, 1)
    ]
    return Timeline(fastlift.trend(days))


@pytest.mark.parametrize(("last", "verdict"), [(2.51, "higher"), (2.49, "unclear"), (1.51, "unclear"), (1.49, "lower")])
def test_two_days_are_set_against_each_other(last, verdict):
    moved = changes(timeline_of((None, 0), (2, 0.3), (None, 0), (last, 0.4), (None, 0)))[0]
    assert (moved.verdict, moved.ends) == (verdict, ((date(2025, 1, 2), 2), (date(2025, 1, 4), last)))
    assert moved.estimate == pytest.approx((last - 2, last - 2.5, last - 1.5))


def wobbling(lifts, wobble=0.1):
    """Days with a standard error of 0.1, which alternate about the given lifts."""
    return timeline_of(*((lift + wobble * (-1) ** day, 0.2) for day, lift in enumerate(lifts)))


@pytest.mark.parametrize(("per_day", "verdict"), [(-0.008, "lower"), (0, "unclear"), (0.008, "higher")])
def test_a_steady_change_is_found_that_two_days_would_miss(per_day, verdict):
    moved = changes(wobbling([3 + per_day * day for day in range(29)]))[0]
    assert (moved.verdict, moved.estimate.value, moved.step_day) == (verdict, pytest.approx(28 * per_day), None)


def test_days_that_vary_by_more_than_their_noise_need_a_steeper_line():
    assert changes(wobbling([3 - 0.008 * day for day in range(29)], wobble=0.5))[0].verdict == "unclear"


def test_days_that_move_together_count_as_fewer():
    """So smooth a line, with such errors, is what a rolling window gives by chance."""
    assert changes(wobbling([3 - 0.008 * day for day in range(29)], wobble=0))[0].verdict == "unclear"


@pytest.mark.parametrize("good_days", [1, 2, 28, 29])
@pytest.mark.parametrize(("later", "verdict"), [(1.5, "lower"), (4.5, "higher")])
def test_a_step_near_either_end_is_found_though_the_line_misses_it(good_days, later, verdict):
    moved = changes(wobbling([3] * good_days + [later] * (30 - good_days)))[0]
    assert (moved.verdict, moved.step_day) == (verdict, date(2025, 1, good_days + 1))
    assert moved.estimate.value == pytest.approx(later - 3, abs=0.11)


def test_one_better_labelled_day_does_not_rule_out_the_others():
    days = [scored_rows(4000, seed) for seed in range(6)]
    days[1:] = [rows.with_columns(label=pl.when(pl.col("id") % 10 > 0).then("label")) for rows in days[1:]]
    trend = fastlift.trend([fastlift.run(rows, as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)])
    assert changes(Timeline(trend))[0].days == 6


@pytest.mark.parametrize("are_left_out", [False, True])
def test_a_day_whose_negatives_lack_their_labels_does_not_count(are_left_out):
    days = [scored_rows(8000, seed) for seed in range(5)]
    has_label = (pl.col("label") == 1) | (pl.col("id") % 10 == 0)
    days[-1] = (
        days[-1].filter(has_label) if are_left_out else days[-1].with_columns(label=pl.when(has_label).then("label"))
    )
    trend = fastlift.trend([fastlift.run(rows, as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)])
    moved = changes(Timeline(trend))[0]
    assert (moved.verdict, moved.days, moved.incomplete) == ("unclear", 4, (date(2025, 1, 5),))
    assert "Left out of the trend, as labels seem still to be arriving: 2025-01-05." in repr(trend)


def test_one_day_with_a_figure_is_not_judged():
    moved = changes(timeline_of((2, 0.3), (None, 0)))[0]
    assert (moved.verdict, moved.ends) == ("not_judged", None)


def test_the_segment_that_failed_most_often_comes_first():
    drifted = [["west"], ["west", "north"], []]
    days = [
        NOW.with_columns(pl.when(pl.col("region").is_in(names)).then(SCORE / 2).otherwise(SCORE)) for names in drifted
    ]
    checks = [
        fastlift.check(rows, baseline=BASELINE, max_drop=1, as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)
    ]
    checked = checked_days(Timeline(fastlift.trend(checks)))
    assert (checked.failed_groups, checked.failed_tests) == (((3, 2), (1, 1)), (("psi", 2),))
    assert (checked.checks, len(checked.failed), checked.latest_outcome) == (3, 2, "passed")


def test_runs_are_no_checks():
    assert checked_days(timeline_of((2, 0.3))) is None


def test_a_repeated_day_counts_once():
    days = [scored_rows(4000, seed) for seed in (0, 1, 2, 2, 3)]
    trend = fastlift.trend([fastlift.run(rows, as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)])
    assert changes(Timeline(trend))[0].days == 4


def test_only_as_many_series_are_judged_as_were_asked_for():
    days = [scored_rows(4000, seed).with_columns(twin="score") for seed in range(2)]
    results = [fastlift.run(rows, score=["score", "twin"], as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)]
    timeline = Timeline(fastlift.trend(results))
    assert [len(changes(timeline, most)) for most in (None, 1)] == [2, 1]
