"""Run a check's tests, decide each, and lay them out as the rows of `checks.parquet`."""

from collections.abc import Iterator

import polars as pl

from fastlift.checks import tests
from fastlift.checks.arrival import with_arrival
from fastlift.checks.lineup import IS_POOLED, Runs, line_up, now, scored, scored_bins, then
from fastlift.checks.significance import drift_p_values
from fastlift.checks.tests import Test
from fastlift.measures.distributions import FALSE_ALARM_RATE
from fastlift.measures.drift import share_of_bin
from fastlift.options import CheckLimits
from fastlift.ranking.groups import Groups
from fastlift.tables.baseline import Baseline
from fastlift.tables.columns import CHECK_COLUMNS
from fastlift.tables.run import NUMBERS, Run, check_key_names

_FIGURES = [column.name for column in CHECK_COLUMNS if column.format != "text"]


def judge(today: Run, every_row: Run | None, groups: Groups, baseline: Baseline, limits: CheckLimits) -> pl.DataFrame:
    """The table of checks.

    Args:
        today: The run of today's labelled rows.
        every_row: The run of every scored row, labelled or not. Without one, drift cannot be judged.
        groups: Today's.
    """
    runs = Runs(today, every_row or today, baseline.run)
    lineup = line_up(runs, groups, baseline)
    frame = _with_drift(with_arrival(lineup.frame, runs), runs)
    wanted = _tests(runs, groups, limits, can_judge_drift=every_row is not None)
    results = pl.concat([_results_of(test, frame) for test in wanted])
    in_order = results.sort(NUMBERS, maintain_order=True)  # a group's tests stay in the order above
    return _with_keys(decide(in_order), today, lineup.absent_segments)


def decide(results: pl.DataFrame) -> pl.DataFrame:
    """Add each test's `outcome`, from its `group`, `skipped`, `is_past` and `p_value`.

    The p-values get Bonferroni's correction. The pooled tests share half of the false-alarm rate and the segments'
    tests the other half, or one family has it all if the other has no test.
    """
    is_judged = pl.col("skipped").is_null()
    p_value = pl.col("p_value")
    families = IS_POOLED.filter(p_value.is_not_null()).n_unique()
    tests_in_family = p_value.count().over(IS_POOLED)
    is_beyond_noise = p_value.is_null() | (p_value * tests_in_family * families < FALSE_ALARM_RATE)
    verdict = pl.when(pl.col("is_past") & is_beyond_noise).then(pl.lit("failed")).otherwise(pl.lit("passed"))
    results = results.with_columns(p_value=pl.when(is_judged).then(p_value))
    return results.with_columns(outcome=pl.coalesce("skipped", verdict))


def _tests(runs: Runs, groups: Groups, limits: CheckLimits, *, can_judge_drift: bool) -> Iterator[Test]:
    yield from tests.ranking_tests(runs, limits)
    yield tests.base_rate_test(runs, limits)
    if runs.baseline.has_column("actual_to_expected"):
        yield tests.calibration_test(runs, limits)
    yield tests.drift_test(limits, is_possible=can_judge_drift)
    yield tests.broken_ranking_test(runs)
    yield tests.lift_of_absent_segments()
    yield from tests.volume_tests(runs, limits)
    where = groups.plan.where
    filters_segments = where and any(key.column in where.columns for key in groups.plan.keys)
    if not filters_segments:  # otherwise the user left those segments out
        yield tests.vanished_test(runs)


def _with_drift(lineup: pl.DataFrame, runs: Runs) -> pl.DataFrame:
    """Add what the test of drift needs to know of each group's bins."""
    sizes = lineup.select(*NUMBERS, earlier_rows=then("effective_rows"), rows=scored("effective_rows"))
    shares = scored_bins(runs).select(
        *NUMBERS, earlier_share="baseline_share", share=share_of_bin(pl.col("depth"), pl.col("bin"))
    )
    p_values = drift_p_values(shares.join(sizes, on=NUMBERS), by=NUMBERS).rename({"p_value": "drift_p_value"})
    bin_counts = shares.group_by(NUMBERS).agg(baseline_bins=(pl.col("earlier_share") > 0).sum())
    return lineup.join(p_values, on=NUMBERS, how="left").join(bin_counts, on=NUMBERS, how="left")


def _results_of(test: Test, lineup: pl.DataFrame) -> pl.DataFrame:
    figures = {name: getattr(test, name).cast(pl.Float64) for name in _FIGURES}
    # Without intervals there are no effective rows either, but the group is not small.
    lacks_intervals = (test.skipped == "too_small") & (now("lacks_intervals") | then("lacks_intervals"))
    skipped = pl.when(lacks_intervals).then(pl.lit("no_interval")).otherwise(test.skipped)
    # A formula may look at the pooled rows, so the others are dropped only afterwards.
    results = lineup.select(
        *NUMBERS, **figures, test=pl.lit(test.name), skipped=skipped, is_past=test.is_past, applies=test.applies
    )
    return results.filter("applies").fill_nan(None)


def _with_keys(results: pl.DataFrame, today: Run, absent_segments: pl.DataFrame | None) -> pl.DataFrame:
    keys = today.series_names[results["series"]].get_columns()
    scope = pl.when(IS_POOLED).then(pl.lit("overall")).otherwise(pl.lit("segment"))
    keys += results.select(scope=scope).get_columns()
    for position, name in enumerate(check_key_names(today.segments.columns)):
        of_groups = _of_every_group(today.segments.to_series(position), absent_segments, position)
        keys.append(of_groups.gather(results["group"]).alias(name))
    return pl.DataFrame(keys).hstack(results.select(column.name for column in CHECK_COLUMNS))


def _of_every_group(of_today: pl.Series, absent_segments: pl.DataFrame | None, position: int) -> pl.Series:
    """One `--by` column's value in each group of the lineup: the pooled rows, today's segments, the absent ones."""
    of_absent = of_today.clear()
    if absent_segments is not None:  # a column that was renamed since the baseline is found by its position
        of_absent = absent_segments.get_column(of_today.name, default=absent_segments.to_series(position))
    if of_absent.dtype != of_today.dtype:
        of_today = of_today.cast(pl.String)
        of_absent = of_absent.cast(pl.String)
    return pl.concat([of_today.clear(1), of_today, of_absent])
