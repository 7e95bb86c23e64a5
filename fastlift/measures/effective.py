"""How many equal, unweighted and independent events or rows would say as much as a group's do."""

import polars as pl

from fastlift.measures.clusters import DEGREES_OF_FREEDOM, ONE, Term, design_effect, design_effect_in_bins
from fastlift.measures.formulas import ratio, step
from fastlift.measures.products import OUTCOME_SQUARES, SIZE_SQUARES
from fastlift.measures.statistics import are_few, rate_design_effect
from fastlift.measures.sums import SumOver, cumulative, in_bin, total
from fastlift.options import Options
from fastlift.ranking.sums import OUTCOME, SIZE

LEAST_DEGREES_OF_FREEDOM = 5

# Kish's effective sample sizes, which allow for weights alone.
WEIGHTED_POSITIVES = step("effective positives", ratio(total(OUTCOME) ** 2, total(OUTCOME_SQUARES)).fill_null(0))
_WEIGHTED_ROWS = step("effective rows", ratio(total(SIZE) ** 2, total(SIZE_SQUARES)).fill_null(0))


def effective_positives(options: Options) -> pl.Expr:
    """With clusters, they go by the variance of the base rate."""
    if not options.is_clustered:
        return WEIGHTED_POSITIVES
    return step("effective positives", _unless_few_clusters(WEIGHTED_POSITIVES / rate_design_effect(total, options)))


def effective_rows(options: Options) -> pl.Expr:
    """With clusters, they go by the variance of the shares of the rows in the bins and above the headline cut."""
    if not options.is_clustered:
        return _WEIGHTED_ROWS
    at_cut = design_effect(*_share_of_size(cumulative), options)
    in_bins = design_effect_in_bins(*_share_of_size(in_bin), options)
    effect = pl.when(in_bins > 1).then(in_bins).otherwise(at_cut)  # one bin, or very many, show nothing
    return step("effective rows", _unless_few_clusters(_WEIGHTED_ROWS / effect))


def is_thin(options: Options) -> pl.Expr:
    """Too little for a verdict: few positives, or a few rows that hold nearly all the weight."""
    return are_few(effective_positives(options)) | are_few(effective_rows(options))


def _share_of_size(sum_of: SumOver) -> tuple[pl.Expr, list[Term]]:
    """The variance of some rows' share of the group's size if rows are independent, and the influence on it."""
    share = step("share of the size", ratio(sum_of(SIZE), total(SIZE)))
    squares = sum_of(SIZE_SQUARES, share_power=2) - 2 * share * sum_of(SIZE_SQUARES) + share**2 * total(SIZE_SQUARES)
    return squares.clip(lower_bound=0), [Term(ONE, sum_of.in_folds(SIZE)), Term(-share, total.in_folds(SIZE))]


def _unless_few_clusters(count: pl.Expr) -> pl.Expr:
    """A handful of clusters cannot show how alike their rows are, so each then counts as one."""
    clusters = DEGREES_OF_FREEDOM + 1
    return (
        pl.when(DEGREES_OF_FREEDOM < LEAST_DEGREES_OF_FREEDOM).then(count.clip(upper_bound=clusters)).otherwise(count)
    )
