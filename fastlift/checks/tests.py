"""The tests of a check, as formulas over the lineup. A test fails if it is past its limit and beyond noise."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from fastlift.checks.arrival import IS_PENDING, has_more_labels_than_baseline, label_obstacles
from fastlift.checks.conclusion import LEAST_OF_A_CLASS
from fastlift.checks.figures import has_ks
from fastlift.checks.lineup import IS_ABSENT, IS_NEW, IS_POOLED, FigureOf, Runs, now, of_pooled, scored, then
from fastlift.checks.significance import drop_z, rate_change_z, share_rise_z
from fastlift.measures.clusters import equal_clusters
from fastlift.measures.distributions import Z, normal_tail, one_sided_p
from fastlift.measures.formulas import NULL, first_that_holds, ratio
from fastlift.measures.statistics import ks_variance
from fastlift.options import CheckLimits
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run

_LEAST_ROWS = 50  # to judge drift
_LEAST_ROWS_PER_BIN = 5
_LEAST_VANISHED_ROWS = 20  # that today should have had
_MISSING_SCORES_JUMP = 0.05
_TOO_GOOD = 2 / 3  # of what the baseline's KS fell short of 1
_TOLERANCE = 1e-9  # a figure that is at its limit but for rounding is not past it

_IS_FIRST_SERIES = pl.col("series") == 0  # a row without one score is left out of every model, so one test will do
_NEW_SEGMENT = pl.when(IS_NEW).then(pl.lit("new_segment"))


class Test(NamedTuple):
    """One test, for many groups. The fields from `baseline` on are columns of `checks.parquet`."""

    name: str
    applies: pl.Expr = ~IS_ABSENT  # the rows of the lineup that get this test
    skipped: pl.Expr = pl.lit(None, pl.String)  # why a group cannot be judged, or null
    is_past: pl.Expr = pl.lit(False)  # the limit
    baseline: pl.Expr = NULL
    current: pl.Expr = NULL
    limit: pl.Expr = NULL
    current_low: pl.Expr = NULL
    current_high: pl.Expr = NULL
    p_value: pl.Expr = NULL  # without one, being past the limit is enough to fail


def ranking_tests(runs: Runs, limits: CheckLimits) -> Iterator[Test]:
    """Whether lift, KS and Gini fell, and whether KS rose too far to be true."""
    lift = _drop_test("lift", then("lift_error_below"), now("lift_error_above"), runs, limits)
    yield lift._replace(current_low=now("lift_low"), current_high=now("lift_high"))
    if limits.min_lift is not None:
        yield _min_lift_test(runs, limits.min_lift)
    if has_ks(runs.baseline):
        yield _drop_test("ks", _ks_error(then, runs), _ks_error(now, runs), runs, limits)
    if runs.baseline.has_column("ks"):
        yield _too_good_test(runs)
    if runs.baseline.has_column("gini"):
        yield _drop_test("gini", then("gini_error_below"), now("gini_error_above"), runs, limits)


def base_rate_test(runs: Runs, limits: CheckLimits) -> Test:
    """Whether the rate of the outcome moved by more than a factor, either way."""
    earlier = _in_baseline("base_rate")
    highest = earlier * limits.rate_factor
    lowest = earlier / limits.rate_factor
    rate = now("base_rate")

    obstacle = first_that_holds(label_obstacles(runs, needs_all_labels=True))
    record = runs.today.record
    if runs.has_unlabelled_rows and record.outcome.has_negatives and not record.options.exposure:
        # The positives so far may already be too many for all the scored rows. No late label can undo that.
        least_rate = ratio(now("positives"), scored("rows"))
        is_settled = (obstacle == "labels_pending") & (least_rate > highest)
        # Or they may be too few, even if every row that lacks its label turns out positive.
        most_rate = ratio(now("positives") + scored("rows") - now("rows"), scored("rows"))
        is_settled_low = (obstacle == "labels_pending") & (most_rate < lowest)
        rate = pl.when(is_settled).then(least_rate).when(is_settled_low).then(most_rate).otherwise(rate)
        obstacle = pl.when(is_settled | is_settled_low).then(None).otherwise(obstacle)

    has_enough = _has_enough_positives() & (earlier > 0) & now("base_rate").is_not_null()
    other_causes = {
        "labels_pending": pl.lit(has_more_labels_than_baseline(runs)),
        "too_small": ~has_enough.fill_null(False),
    }

    dispersion = pl.max_horizontal(_dispersion(then), _dispersion(now))
    z = rate_change_z(earlier, then("effective_rows"), rate, now("effective_rows"), dispersion)
    # Labels that come positives first, or at random, never show too low a rate. So this cannot be left for later.
    lacks_positives = (obstacle == "labels_pending") & has_enough & (rate < lowest) & (z > Z)
    obstacle = pl.when(lacks_positives).then(pl.lit("positives_missing")).otherwise(obstacle)
    # --base-rate sets the pooled rate, so testing it would say nothing.
    is_pooled_rate_set = record.options.base_rate and limits.max_rate_change is None
    return Test(
        "base_rate",
        applies=~IS_ABSENT & ~IS_POOLED if is_pooled_rate_set else ~IS_ABSENT,
        skipped=pl.coalesce(_NEW_SEGMENT, obstacle, first_that_holds(other_causes)),
        is_past=(rate > highest * (1 + _TOLERANCE)) | (rate < lowest * (1 - _TOLERANCE)),
        baseline=earlier,
        current=rate,
        limit=pl.when(rate > earlier).then(highest).otherwise(lowest),
        p_value=2 * one_sided_p(z),
    )


def calibration_test(runs: Runs, limits: CheckLimits) -> Test:
    """Whether observed over predicted moved by more than a factor, either way."""
    earlier = _in_baseline("calibration")
    current = now("calibration")
    highest = earlier * limits.rate_factor
    lowest = earlier / limits.rate_factor
    rose = drop_z(current, now("calibration_error_below"), earlier, then("calibration_error_above"))
    fell = drop_z(earlier, then("calibration_error_below"), current, now("calibration_error_above"))
    causes = {
        "new_segment": IS_NEW,
        **label_obstacles(runs, needs_all_labels=True),
        "no_prediction": of_pooled(current).is_null(),
        "too_small": ~(_has_enough_positives() & (earlier > 0) & current.is_not_null()).fill_null(False),
    }
    pending = first_that_holds({"labels_pending": pl.lit(has_more_labels_than_baseline(runs))})
    return Test(
        "calibration",
        applies=~IS_ABSENT & of_pooled(then("calibration")).is_not_null(),
        skipped=pl.coalesce(first_that_holds(causes), pending),
        is_past=(current > highest * (1 + _TOLERANCE)) | (current < lowest * (1 - _TOLERANCE)),
        baseline=earlier,
        current=current,
        limit=pl.when(current > earlier).then(highest).otherwise(lowest),
        p_value=2 * one_sided_p(pl.max_horizontal(rose, fell)),
    )


def drift_test(limits: CheckLimits, *, is_possible: bool) -> Test:
    """Whether the scores moved. The lineup must have `drift_p_value` and `baseline_bins`."""
    smaller_run = pl.min_horizontal(then("effective_rows"), scored("effective_rows"))
    least_rows = (_LEAST_ROWS_PER_BIN * pl.col("baseline_bins")).clip(lower_bound=_LEAST_ROWS)
    causes = {"new_segment": IS_NEW, "no_labels": pl.lit(not is_possible), "too_small": smaller_run < least_rows}
    return Test(
        "psi",
        skipped=first_that_holds(causes),
        is_past=scored("psi") > limits.max_psi,
        baseline=pl.when(~IS_NEW).then(0.0),
        current=scored("psi"),
        limit=pl.lit(limits.max_psi),
        p_value=pl.col("drift_p_value"),
    )


def broken_ranking_test(runs: Runs) -> Test:
    """A constant or plainly inverted score shows even in few rows. That it is neither takes more."""
    is_broken = now("is_broken").fill_null(False) & ~then("is_broken").fill_null(False)
    causes = {"no_labels": pl.lit(not runs.today.record.has_outcomes), "too_small": ~_has_each_class(now)}
    return Test("ranking", IS_POOLED, skipped=pl.when(~is_broken).then(first_that_holds(causes)), is_past=is_broken)


def lift_of_absent_segments() -> Test:
    """It judges nothing, but keeps their lift in the table."""
    return Test("lift", IS_ABSENT, skipped=pl.lit("vanished"), baseline=then("lift"))


def volume_tests(runs: Runs, limits: CheckLimits) -> Iterator[Test]:
    """Whether more rows lack a score, and whether there are too few rows."""
    applies = IS_POOLED & _IS_FIRST_SERIES
    earlier_rows = runs.baseline.record.rows
    current_rows = runs.today.record.rows
    earlier = earlier_rows["without_score"] / earlier_rows["counted"]
    current = current_rows["without_score"] / current_rows["counted"]
    limit = earlier + _MISSING_SCORES_JUMP
    z = share_rise_z(earlier, _independent_rows(runs.baseline), current, _independent_rows(runs.scored))
    yield Test(
        "missing_scores",
        applies,
        is_past=pl.lit(current > limit),
        baseline=pl.lit(earlier),
        current=pl.lit(current),
        limit=pl.lit(limit),
        p_value=pl.lit(normal_tail(z)),
    )
    if limits.min_rows is not None:
        yield Test(
            "min_rows",
            applies,
            is_past=pl.lit(runs.today.record.scored_rows < limits.min_rows),
            baseline=pl.lit(runs.baseline.record.scored_rows),
            current=pl.lit(runs.today.record.scored_rows),
            limit=pl.lit(float(limits.min_rows)),
        )


def vanished_test(runs: Runs) -> Test:
    """Of the baseline's segments that today lacks, and of those whose rows all lack a score."""
    is_empty = (scored("rows") == 0) & ~IS_NEW
    if not runs.has_unlabelled_rows:  # then a segment may look empty only because its labels are late
        is_empty &= ~of_pooled(IS_PENDING)
    is_gone = IS_ABSENT | is_empty
    earlier_rows = then("effective_rows")
    growth = _growth("effective_rows", is_gone)
    return Test(
        "vanished",
        applies=_IS_FIRST_SERIES & is_gone & (then("rows") > 0),
        skipped=first_that_holds({"too_small": (earlier_rows * growth).fill_null(0) < _LEAST_VANISHED_ROWS}),
        is_past=pl.lit(True),
        baseline=then("rows") * _growth("rows", is_gone),
        current=pl.lit(0.0),
        p_value=(1 + growth) ** -earlier_rows,  # that every one of its rows fell in the baseline by chance
    )


def _growth(count: str, is_gone: pl.Expr) -> pl.Expr:
    """Today's rows over the baseline's, in the segments that both have. A lost segment must not lower its own bar."""

    def in_both(figure: pl.Expr) -> pl.Expr:
        return pl.when(~IS_POOLED & ~IS_NEW & ~is_gone).then(figure).sum().over("series")

    of_all_rows = ratio(of_pooled(scored(count)), of_pooled(then(count)))
    return pl.coalesce(ratio(in_both(scored(count)), in_both(then(count))), of_all_rows)


def _independent_rows(run: Run) -> float:
    """A cluster's rows tend to lack their scores together, even if their outcomes have little in common."""
    rows = run.record.rows["counted"]
    if not run.record.options.is_clustered:
        return rows
    fewest = pl.min_horizontal(rows, "effective_rows", equal_clusters(pl.col("cluster_df")))
    return float(run.numbered("summary").filter(series=0, group=POOLED).select(fewest).item())


def _too_good_test(runs: Runs) -> Test:
    """A model does not get much better by itself. If it seems to, the label has usually leaked into its inputs."""
    earlier = _in_baseline("ks")
    limit = 1 - _TOO_GOOD * (1 - earlier)
    causes = {
        "new_segment": IS_NEW,
        **label_obstacles(runs, needs_all_labels=False),
        "too_small": _is_too_small(now, "ks") | _is_too_small(then, "ks"),
    }
    return Test(
        "too_good",
        skipped=first_that_holds(causes),
        is_past=now("ks") > limit + _TOLERANCE,
        baseline=earlier,
        current=now("ks"),
        limit=limit,
        p_value=one_sided_p(drop_z(now("ks"), _ks_error(now, runs), earlier, _ks_error(then, runs))),
    )


def _drop_test(figure: str, earlier_error: pl.Expr, current_error: pl.Expr, runs: Runs, limits: CheckLimits) -> Test:
    earlier = _in_baseline(figure)
    current = now(figure)
    limit = earlier - earlier.abs() * limits.max_drop
    compares_classes = figure != "lift" and runs.today.record.outcome.has_negatives
    causes = {
        "new_segment": IS_NEW,
        **label_obstacles(runs, needs_all_labels=not compares_classes),
        "too_small": _is_too_small(now, figure) | _is_too_small(then, figure),
    }
    return Test(
        figure,
        skipped=first_that_holds(causes),
        is_past=current < limit - _TOLERANCE,
        baseline=earlier,
        current=current,
        limit=limit,
        p_value=one_sided_p(drop_z(earlier, earlier_error, current, current_error)),
    )


def _min_lift_test(runs: Runs, least_lift: float) -> Test:
    causes = {**label_obstacles(runs, needs_all_labels=True), "too_small": _is_too_small(now, "lift")}
    z = drop_z(pl.lit(least_lift), pl.lit(0.0), now("lift"), now("lift_error_above"))
    return Test(
        "min_lift",
        skipped=first_that_holds(causes),
        is_past=now("lift") < least_lift - _TOLERANCE,
        baseline=_in_baseline("lift"),
        current=now("lift"),
        limit=pl.lit(least_lift),
        current_low=now("lift_low"),
        current_high=now("lift_high"),
        p_value=pl.when(~IS_POOLED).then(one_sided_p(z)),  # for the pooled rows, the floor is absolute
    )


def _ks_error(run: FigureOf, runs: Runs) -> pl.Expr:
    """For one run's numbers of rows, at the noisier of the two runs' KS cuts."""
    if not runs.today.record.outcome.has_negatives:
        return run("widest_gap_error")
    positives = run("effective_positives")
    negatives = run("effective_negatives")
    variances = [ks_variance(cut("ks"), cut("ks_gain"), positives, negatives) for cut in (then, now)]
    return pl.max_horizontal(variances).sqrt()


def _has_enough_positives() -> pl.Expr:
    """To judge a rate. Today may have none at all: what counts then is how many the baseline predicts."""
    predicted = then("effective_positives") * ratio(now("effective_rows"), then("effective_rows"))
    in_either = pl.max_horizontal(predicted, now("effective_positives"))
    return (then("effective_positives") >= LEAST_OF_A_CLASS) & (in_either >= LEAST_OF_A_CLASS)


def _dispersion(run: FigureOf) -> pl.Expr:
    """A row's variance over its mean. It is 1 for an unweighted label."""
    return ratio(run("base_rate").abs() * run("effective_rows"), run("effective_positives"))


def _in_baseline(figure: str) -> pl.Expr:
    return pl.when(~IS_NEW).then(then(figure))


def _has_each_class(run: FigureOf) -> pl.Expr:
    return (run("effective_positives") >= LEAST_OF_A_CLASS) & (run("effective_negatives") >= LEAST_OF_A_CLASS)


def _is_too_small(run: FigureOf, figure: str) -> pl.Expr:
    return ~_has_each_class(run) | run(figure).is_null()
