"""The last day against the first, and the count of the days' checks."""

from datetime import date

import polars as pl
import pytest

import fastlift
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import change, checked_days
from tests.checks.days import BASELINE, NOW, SCORE
from tests.findings.tables import edited, interval, result_of


def timeline_of(*lifts):
    """Each is a lift and its margin."""
    days = [
        edited(
            result_of(as_of=f"2025-01-0{day}"),
            **interval("lift_at", lift, lift and lift - margin, lift and lift + margin),
        )
        for day, (lift, margin) in enumerate(lifts, 1)
    ]
    return Timeline(fastlift.trend(days))


@pytest.mark.parametrize(("last", "verdict"), [(2.51, "higher"), (2.49, "unclear"), (1.51, "unclear"), (1.49, "lower")])
def test_each_verdict(last, verdict):
    moved = change(timeline_of((None, 0), (2, 0.3), (9, 0.1), (last, 0.4), (None, 0)), 0)
    assert (moved.verdict, moved.ends) == (verdict, ((date(2025, 1, 2), 2), (date(2025, 1, 4), last)))
    assert moved.estimate == pytest.approx((last - 2, last - 2.5, last - 1.5))


def test_one_day_with_a_figure_is_not_judged():
    moved = change(timeline_of((2, 0.3), (None, 0)), 0)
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
