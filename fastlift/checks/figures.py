"""The figures of one run that a check tests, with their standard errors."""

import math

import polars as pl

from fastlift.measures.distributions import Z
from fastlift.measures.formulas import NULL, ratio
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import NUMBERS, Run

_ROUNDING_ALLOWANCE = 1 + 1e-9  # equal weights can leave a whole count a hair short


def figures_of(run: Run) -> pl.DataFrame:
    """A row per `series` and `group`, with the same columns whatever the run's outcome. What it lacks is null.

    An `effective_` count is how many unweighted rows would say as much. An `_error_below` or `_error_above` is a
    standard error, read from that side of an interval.
    """
    summary = run.numbered("summary")
    has_classes = run.record.outcome.has_negatives
    if not has_classes:
        summary = summary.join(_widest_gaps(run), on=NUMBERS)
    summary = summary.join(_pooled_score_range(run), on=NUMBERS, how="left")

    def column(name: str) -> pl.Expr:
        return pl.col(name) if name in summary.columns else NULL

    def effective(name: str) -> pl.Expr:
        is_weighted = f"effective_{name}" in summary.columns
        return column(f"effective_{name}" if is_weighted else name).fill_null(0) * _ROUNDING_ALLOWANCE

    def error(name: str, end: str) -> pl.Expr:
        return (column(f"{name}_{end}") - column(name)).abs() / Z

    def gini_error(end: str) -> pl.Expr:
        if has_classes:
            return 2 * error("auc", end)
        return error("lorenz_gini", end) * ratio(column("gini"), column("lorenz_gini")).abs()

    return summary.select(
        *NUMBERS,
        "rows",
        "base_rate",
        positives=column("positives"),
        effective_rows=effective("rows"),
        effective_positives=effective("positives"),
        effective_negatives=_effective_negatives(run, effective("rows"), effective("positives")),
        lift="lift_at",
        lift_low="lift_at_low",
        lift_high="lift_at_high",
        lift_error_below=error("lift_at", "low"),
        lift_error_above=error("lift_at", "high"),
        ks=column("ks" if has_classes else "widest_gap"),
        ks_gain=column("ks_gain"),
        widest_gap_error=column("widest_gap_error"),
        gini=column("gini"),
        gini_error_below=gini_error("low"),
        gini_error_above=gini_error("high"),
        psi=column("psi"),
        calibration=column("actual_to_expected"),
        calibration_error_below=error("actual_to_expected", "low"),
        calibration_error_above=error("actual_to_expected", "high"),
        lacks_intervals=column("cluster_df").is_null() & (pl.col("rows") > 0) & run.record.options.is_clustered,
        is_broken=pl.col("has_one_score") | (pl.col("status") == "inverted"),
    )


def has_ks(run: Run) -> bool:
    """Whether the run has a KS, or for a target something to stand in for it."""
    if run.record.outcome.has_negatives:
        return run.has_column("ks")
    return run.bins > 1


def _widest_gaps(run: Run) -> pl.DataFrame:
    """A target has no KS. The widest gap between its gains curve and the diagonal, over the edges, stands in."""
    gap = pl.col("cum_gain") - pl.col("depth")
    error = (pl.col("cum_gain_high") - pl.col("cum_gain_low")) / (2 * Z)
    return run.numbered("gains").group_by(NUMBERS).agg(widest_gap=gap.max(), widest_gap_error=error.max())


def _pooled_score_range(run: Run) -> pl.DataFrame:
    pooled_bins = run.numbered("gains").filter(group=POOLED)
    return pooled_bins.group_by(NUMBERS).agg(has_one_score=pl.col("score_max").max() == pl.col("score_min").min())


def _effective_negatives(run: Run, effective_rows: pl.Expr, effective_positives: pl.Expr) -> pl.Expr:
    if not run.record.outcome.has_negatives:
        return pl.lit(math.inf)  # none are needed, so there are always enough
    rows = pl.col("rows")
    positives = pl.col("positives")
    negatives = (rows - positives).fill_null(0)
    options = run.record.options
    if not options.is_weighted and not options.is_clustered:
        return negatives
    if options.exposure or options.is_clustered:  # then only the negatives' share of the effective rows is known
        return (effective_rows * ratio(negatives, rows)).fill_null(0)
    # An effective count is (sum of weights)^2 / (sum of squared weights), which gives those squares back.
    all_squares = ratio(rows**2, effective_rows)
    positive_squares = ratio(positives**2, effective_positives).fill_null(0)
    return ratio(negatives**2, (all_squares - positive_squares).clip(lower_bound=0)).fill_null(0)
