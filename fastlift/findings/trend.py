"""Whether the headline figure moved over the days, and how the days' checks went."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.checks.arrival import COMPLETE
from fastlift.findings.check import TESTS
from fastlift.findings.deliveries import repeated_days
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict, with_ends
from fastlift.findings.margins import Margins
from fastlift.findings.slope import change_along_line, largest_step
from fastlift.findings.timeline import Timeline
from fastlift.ranking.tally import POOLED

_STEP_SHARE = 0.2  # of the false-alarm rate. The line has the rest
_UNLABELLED_FACTOR = 1.5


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

    The estimate is how far a line through the days moves from the first to the last. If a step shows what the line
    misses, it is the mean after that step less the mean before it.

    Attributes:
        ends: The first day that counts and the last, or None with under two such days.
        days: How many count.
        step_day: The first day after the step, if the verdict is on one.
        incomplete: The days that do not count, because their labels have not all arrived.
    """

    kind = "trend"

    ends: tuple[Point, Point] | None = None
    days: int = 0
    step_day: date | None = None
    incomplete: tuple[date, ...] = ()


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


def changes(timeline: Timeline, most: int | None = None) -> list[Change]:
    """Judge the pooled rows over the days, for each series or for the first `most`. All share one false-alarm rate."""
    repeats = [repeat.day for repeat in repeated_days(timeline)]
    series_indexes = range(len(timeline.series_names))[:most]
    return [_change(timeline, series, left_out=repeats) for series in series_indexes]


def _change(timeline: Timeline, series: int, left_out: list[date]) -> Change:
    column = timeline.outcome.headline.column
    days = timeline.days_of(series).drop_nulls([column, f"{column}_low"]).join(timeline.history.days, on="as_of")
    days = days.filter(~pl.col("as_of").is_in(left_out)).sort("as_of")
    incomplete = tuple(days.filter(_lacks_labels(timeline))["as_of"])
    days = days.filter(~_lacks_labels(timeline))
    if days.height < 2:
        return Change(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate(), incomplete=incomplete)

    values, low, high = (days[name].to_numpy() for name in with_ends(column))
    errors = Margins.of(values, low, high).error
    tests = len(timeline.series_names)
    has_several_days = days.height > 2
    if has_several_days:  # a day's own error rises and falls with its figure, which would tilt the line
        rows = days["rows"].to_numpy()
        errors = np.sqrt(np.mean(errors**2 * rows) / rows)
    estimate = change_along_line(days["as_of"].to_physical().to_numpy().astype(float), values, errors)
    line_share = 1 - _STEP_SHARE if has_several_days else 1
    verdict = estimate.compared_with(0, tolerance=ROUNDING_TOLERANCE, tests=tests / line_share)

    step_day = None
    if has_several_days:
        split, step = largest_step(values, errors)
        of_step = step.compared_with(0, tolerance=ROUNDING_TOLERANCE, tests=tests * (days.height - 1) / _STEP_SHARE)
        if of_step not in (verdict, Verdict.UNCLEAR):
            step_day = days["as_of"][split]
            verdict = of_step
            estimate = step
    first, last = (Point(days["as_of"][place], float(values[place])) for place in (0, -1))
    return Change(
        series=series,
        verdict=verdict,
        estimate=estimate,
        ends=(first, last),
        days=days.height,
        step_day=step_day,
        incomplete=incomplete,
    )


def _lacks_labels(timeline: Timeline) -> pl.Expr:
    """Positives are often labelled first, which lowers lift though the model is as good as ever."""
    usual_share = pl.col("labelled_share").quantile(2 / 3, "higher")  # a third of the days reach it
    has_fewer = pl.col("labelled_share") < COMPLETE * usual_share
    was_not_judged = pl.col("lift_outcome").is_in(["labels_pending", "labels_uneven"]).fill_null(False)
    if not timeline.outcome.has_negatives:
        return has_fewer | was_not_judged
    # A file may hold only the rows that have their label. Then it is short of rows, but not of positives.
    has_few_rows = pl.col("rows") * _UNLABELLED_FACTOR < pl.col("rows").median()
    has_high_rate = pl.col("base_rate_low") > _UNLABELLED_FACTOR * pl.col("base_rate").median()
    return has_fewer | was_not_judged | (has_few_rows & has_high_rate).fill_null(False)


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
