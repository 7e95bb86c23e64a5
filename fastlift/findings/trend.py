"""Whether the headline figure moved over the days, and how the days' checks went."""

import math
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

from fastlift.findings.check import TESTS
from fastlift.findings.finding import Estimate, Finding, Verdict
from fastlift.findings.timeline import Timeline
from fastlift.ranking.tally import POOLED


class Point(NamedTuple):
    """The headline figure on one day."""

    day: date
    value: float


class FailedTest(NamedTuple):
    """A test, and on how many days it failed."""

    test: str
    days: int


class FailedGroup(NamedTuple):
    """A segment's group, and on how many days it failed."""

    group: int
    days: int


@dataclass(frozen=True, kw_only=True)
class Change(Finding):
    """Whether the headline figure moved over the days.

    The estimate is the figure on the last day that has one, less that on the first.
    """

    kind = "trend"

    ends: tuple[Point, Point] | None = None  # the first day and the last; None with under two such days


@dataclass(frozen=True, kw_only=True)
class CheckedDays:
    """How the checks in a history went. A day counts as one check."""

    checks: int
    failed: tuple[date, ...]
    inconclusive: int
    latest_day: date
    latest_outcome: str
    failed_tests: tuple[FailedTest, ...]  # in the order of `TESTS`
    failed_groups: tuple[FailedGroup, ...]  # the worst first


def change(timeline: Timeline, series: int) -> Change:
    """Judge a series' last day against its first, on the pooled rows. The two days' errors count as independent."""
    column = timeline.outcome.headline.column
    days = timeline.days_of(series).drop_nulls([column, f"{column}_low"])
    if days.height < 2:
        return Change(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate())
    first = days.row(0, named=True)
    last = days.row(-1, named=True)
    margins = ((day[f"{column}_high"] - day[f"{column}_low"]) / 2 for day in (first, last))
    difference = Estimate.around(last[column] - first[column], math.hypot(*margins))
    return Change(
        series=series,
        verdict=difference.compared_with(0),
        estimate=difference,
        ends=(Point(first["as_of"], first[column]), Point(last["as_of"], last[column])),
    )


def checked_days(timeline: Timeline) -> CheckedDays | None:
    """Count the outcomes of a history's checks. It is None if no result is a check's."""
    # The pooled rows have the outcome of the whole check.
    checks = timeline.pooled.drop_nulls("outcome").unique("as_of").sort("as_of")
    if checks.is_empty():
        return None
    days = pl.col("as_of").n_unique().alias("days")
    days_by_test = dict(timeline.history.baselines.filter(outcome="failed").group_by("test").agg(days).rows())
    failed_segments = timeline.rows.filter(pl.col("group") != POOLED, outcome="failed")
    days_by_group = failed_segments.group_by("group").agg(days).sort("days", "group", descending=[True, False])
    return CheckedDays(
        checks=checks.height,
        failed=tuple(checks.filter(outcome="failed")["as_of"]),
        inconclusive=checks.filter(outcome="inconclusive").height,
        latest_day=checks["as_of"][-1],
        latest_outcome=checks["outcome"][-1],
        failed_tests=tuple(FailedTest(test, days_by_test[test]) for test in TESTS if test in days_by_test),
        failed_groups=tuple(FailedGroup(*row) for row in days_by_group.rows()),
    )
