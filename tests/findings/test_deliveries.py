"""Days that were delivered twice, or with far too many or too few rows."""

import polars as pl
import pytest

import fastlift
from tests.helpers import scored_rows
from tests.report.story.saying import on_one_line


def trend_of(*days):
    return fastlift.trend(
        [fastlift.run(rows, by="region", as_of=f"2025-01-0{day}") for day, rows in enumerate(days, 1)]
    )


def remarks(trend):
    return trend.findings.select("kind", "verdict", "estimate").rows()[1:]


def test_the_same_rows_in_another_order_are_a_repeated_day():
    trend = trend_of(scored_rows(2000), scored_rows(2000, 1), scored_rows(2000).reverse())
    assert remarks(trend) == [("repeated_day", "higher", 2000)]
    assert "2025-01-03 has the same rows as 2025-01-01" in on_one_line(trend)


@pytest.mark.parametrize(("rows", "verdict"), [(4001, "higher"), (4000, None), (1000, None), (999, "lower")])
def test_a_volume_must_be_past_a_factor_of_two(rows, verdict):
    trend = trend_of(scored_rows(2000), scored_rows(rows, 1), scored_rows(2000, 2))
    assert remarks(trend) == ([("volume", verdict, rows)] if verdict else [])
    assert (f"2025-01-02 has {rows:,} rows" in on_one_line(trend)) == bool(verdict)


def test_a_tiny_job_varies_that_much_by_chance():
    days = [scored_rows(count, seed).with_columns(label=pl.col("id") % 2) for seed, count in enumerate([9, 4, 9])]
    assert remarks(trend_of(*days)) == []


def test_two_days_do_not_show_what_is_usual():
    assert remarks(trend_of(scored_rows(200), scored_rows(5000, 1))) == []


def test_one_count_that_recurs_is_no_repeated_day():
    def grades(high):
        return {"score": [1] * (1000 - high) + [2] * high, "label": [0, 1] * 500}

    baseline = fastlift.run(grades(500), cutoffs=2)
    checks = [
        fastlift.check(grades(high), baseline=baseline, drift_only=True, as_of=f"2025-01-0{day}")
        for day, high in enumerate([490, 505, 490], 1)
    ]
    assert remarks(fastlift.trend(checks)) == []
