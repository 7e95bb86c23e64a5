"""Whether a change is more than the sampling noise of both runs."""

import math

import polars as pl

from fastlift.measures.distributions import chi_squared_tail
from fastlift.measures.formulas import added, computed_by, ratio

_LEAST_ERROR = 1e-12  # a change with no noise at all is then very many standard errors, and not undefined


def drop_z(earlier: pl.Expr, earlier_error: pl.Expr, current: pl.Expr, current_error: pl.Expr) -> pl.Expr:
    """How many standard errors a figure fell by."""
    error = (earlier_error**2 + current_error**2).sqrt()
    return (earlier - current) / error.clip(lower_bound=_LEAST_ERROR)


def share_rise_z(earlier: float, earlier_rows: float, current: float, current_rows: float) -> float:
    """How many standard errors a share of the rows rose by, in the two-sample test."""
    share_in_both = (earlier * earlier_rows + current * current_rows) / (earlier_rows + current_rows)
    variance = share_in_both * (1 - share_in_both) * (1 / earlier_rows + 1 / current_rows)
    return (current - earlier) / max(math.sqrt(variance), _LEAST_ERROR)


def rate_change_z(
    earlier: pl.Expr, earlier_rows: pl.Expr, current: pl.Expr, current_rows: pl.Expr, dispersion: pl.Expr
) -> pl.Expr:
    """How many standard errors a rate moved by, either way. `dispersion` is a row's variance over its mean.

    On the scale of its square root, a rate's noise does not depend on the rate.
    """
    change = current.clip(lower_bound=0).sqrt() - earlier.clip(lower_bound=0).sqrt()
    error = (dispersion * (ratio(1.0, earlier_rows) + ratio(1.0, current_rows))).sqrt() / 2
    return ratio(change.abs(), error)


def drift_p_values(bins: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """A chi-squared test of whether two samples have the same share in every bin.

    Pearson's statistic overstates a few extra rows in a thin bin, and the likelihood ratio a few missing ones, so
    the smaller is taken.

    Args:
        bins: A row per bin, with `earlier_share` and `share`, and the samples' sizes as `earlier_rows` and `rows`.
        by: The columns that say which bins belong together.

    Returns:
        The `by` columns, and `p_value`.
    """
    samples = [(pl.col("earlier_share"), pl.col("earlier_rows")), (pl.col("share"), pl.col("rows"))]
    rows_in_bin = added(share * rows for share, rows in samples)
    common = pl.col("common_share")
    pearson = added(rows * ratio((share - common) ** 2, common) for share, rows in samples)
    likelihood = added(2 * rows * share * _log_ratio(share, common) for share, rows in samples)
    statistic = pl.min_horizontal("pearson", "likelihood")
    return (
        bins.with_columns(common_share=ratio(rows_in_bin, pl.col("earlier_rows") + pl.col("rows")))
        .select(*by, pearson=pearson, likelihood=likelihood, bins_in_use=common > 0)
        .group_by(by)
        .sum()
        .select(*by, p_value=computed_by(chi_squared_tail, statistic, pl.col("bins_in_use").cast(pl.Int64) - 1))
    )


def _log_ratio(share: pl.Expr, common: pl.Expr) -> pl.Expr:
    return pl.when(share > 0).then(ratio(share, common).log()).otherwise(0.0)
