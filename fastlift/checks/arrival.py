"""How far today's labels have arrived, and so what can be judged on them.

Positives often come first. That moves lift and the base rate, but not KS or Gini, which compare the classes however
many rows of each there are. If the score decides which rows have a label, that moves everything.
"""

import polars as pl

from fastlift.checks.lineup import IS_POOLED, Runs, now, of_pooled, scored, scored_bins
from fastlift.checks.significance import drift_p_values
from fastlift.measures.drift import psi_term
from fastlift.measures.formulas import Formulas, ratio
from fastlift.ranking.tally import POOLED

COMPLETE = 0.95  # of the baseline's share of labelled rows
_UNEVEN_PSI = 0.1
_UNEVEN_P = 3.2e-5  # four standard errors, one-sided

IS_PENDING = pl.col("is_pending")  # the group has clearly fewer of its labels than the baseline had
_IS_UNEVEN = pl.col("is_uneven")  # which rows have a label depends on their score


def with_arrival(lineup: pl.DataFrame, runs: Runs) -> pl.DataFrame:
    """The lineup, with the columns behind `IS_PENDING` and `label_obstacles`."""
    usual_share = runs.baseline.record.labelled_share
    is_pending = pl.lit(runs.today.record.labelled_share < COMPLETE * usual_share)
    if runs.has_unlabelled_rows and usual_share > COMPLETE:  # then one segment can be late on its own
        labelled_share = ratio(now("rows"), scored("rows")).fill_null(0)
        is_pending |= labelled_share < COMPLETE * usual_share
    lineup = lineup.with_columns(is_pending=is_pending)

    is_uneven = pl.lit(False)
    if runs.has_unlabelled_rows and runs.today.record.outcome.has_negatives:
        is_uneven = pl.col("series").is_in(_uneven_series(lineup, runs)) & of_pooled(IS_PENDING)
    return lineup.with_columns(is_uneven=is_uneven)


def label_obstacles(runs: Runs, *, needs_all_labels: bool) -> Formulas:
    """The reasons why today's labels may not let a test be judged, each with where it holds."""
    return {
        "no_labels": pl.lit(not runs.today.record.has_outcomes),
        "labels_pending": IS_PENDING if needs_all_labels else pl.lit(False),
        "labels_uneven": _IS_UNEVEN,
    }


def has_more_labels_than_baseline(runs: Runs) -> bool:
    """Then it is the baseline's base rate that may be the biased one."""
    return runs.baseline.record.labelled_share < COMPLETE * runs.today.record.labelled_share


def _uneven_series(lineup: pl.DataFrame, runs: Runs) -> list[int]:
    """If arrival depends on the class alone, all rows' scores are some mix of the two labelled classes' scores.

    So this finds the nearest such mix of the pooled bins' shares, and tests whether all rows' shares differ from it.
    """
    labelled = runs.today.numbered("gains").filter(group=POOLED).select("series", "bin", "rows", "positives")
    every_row = scored_bins(runs).filter(group=POOLED).select("series", "bin", scored_rows="rows")
    sizes = lineup.filter(IS_POOLED).select(
        "series", earlier_rows=now("effective_negatives"), rows=scored("effective_rows")
    )

    def per_series(values: pl.Expr) -> pl.Expr:
        return values.sum().over("series")

    def as_shares(counts: pl.Expr) -> pl.Expr:
        return ratio(counts, per_series(counts))

    negative_share = pl.col("negative_share")
    gap = pl.col("positive_share") - negative_share
    # By least squares: how much of the positives' distribution the mix takes.
    positive_part = ratio(per_series((pl.col("share") - negative_share) * gap), per_series(gap**2))
    bins = (
        labelled.join(every_row, on=["series", "bin"])
        .select(
            "series",
            positive_share=as_shares(pl.col("positives")),
            negative_share=as_shares((pl.col("rows") - pl.col("positives")).clip(lower_bound=0)),
            share=as_shares(pl.col("scored_rows")),
        )
        .drop_nulls()  # a series that lacks a class
        .with_columns(earlier_share=negative_share + gap * positive_part.fill_null(0).clip(0, 1))
        .join(sizes, on="series")
    )
    drifted = bins.filter(per_series(psi_term(pl.col("earlier_share"), pl.col("share"))) > _UNEVEN_PSI)
    return drift_p_values(drifted, by=["series"]).filter(pl.col("p_value") < _UNEVEN_P)["series"].to_list()
