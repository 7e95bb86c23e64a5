"""Variances and intervals that several measures share."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import polars as pl

from fastlift.arrays import Array
from fastlift.measures.distributions import Z
from fastlift.measures.formulas import Formulas, added, ratio, step, unless_rounding
from fastlift.measures.products import OUTCOME_BY_SIZE, OUTCOME_SQUARES, SIZE_SQUARES
from fastlift.measures.sums import HAS_NEGATIVE_OUTCOMES, SumOver, total
from fastlift.outcomes import Outcome
from fastlift.ranking.sums import NEGATIVES, OUTCOME, POSITIVES, ROWS, SIZE, SQUARES, Product

Counts = TypeVar("Counts", Array, pl.Expr)

# A number for each row, as a coefficient for each of its factors: "one", "outcome" or "exposure".
# {"one": a, "outcome": b} stands for a + b * outcome.
LinearFormula = Mapping[str, pl.Expr]

FEW_POSITIVES = 20
_WIDEST_LOG_MARGIN = 20  # keeps the interval of a rate near 0 finite


class Interval(NamedTuple):
    """The ends of a 95% interval."""

    low: pl.Expr
    high: pl.Expr

    def columns(self, name: str) -> Formulas:
        """As the columns that go beside the estimate `name`."""
        return {f"{name}_low": self.low, f"{name}_high": self.high}


def normal_interval(centre: pl.Expr, variance: pl.Expr) -> Interval:
    """The interval of an estimate that is close to normal."""
    margin = Z * variance.sqrt()
    return Interval(centre - margin, centre + margin)


def are_few(effective_count: Counts) -> Counts:
    """Whether a count is too small to judge by. Equal weights can leave a whole count a hair short."""
    return effective_count < FEW_POSITIVES * (1 - 1e-9)


# How many equal, unweighted events or rows would say as much as the group's do (Kish's effective sample size).
EFFECTIVE_POSITIVES = step("effective positives", ratio(total(OUTCOME) ** 2, total(OUTCOME_SQUARES)).fill_null(0))
EFFECTIVE_ROWS = step("effective rows", ratio(total(SIZE) ** 2, total(SIZE_SQUARES)).fill_null(0))
# Too little for a verdict: few positives, or a few rows that hold nearly all the weight.
IS_THIN = are_few(EFFECTIVE_POSITIVES) | are_few(EFFECTIVE_ROWS)


def sum_of_products(first: LinearFormula, second: LinearFormula, sum_of: Callable[[Product], pl.Expr]) -> pl.Expr:
    """The sum over some rows of weight squared, times one linear value, times another. `sum_of` picks the rows."""
    terms = []
    for first_factor, first_coefficient in first.items():
        for second_factor, second_coefficient in second.items():
            factors = [factor for factor in (first_factor, second_factor) if factor != "one"]
            terms.append(first_coefficient * second_coefficient * sum_of((*SQUARES, *factors)))
    return added(terms)


def ks_variance(ks: pl.Expr, gain: pl.Expr, positives: pl.Expr, negatives: pl.Expr) -> pl.Expr:
    """Binomial in each class, at the cut where KS lies. `gain` is the share of the positives above that cut."""
    negative_share = (gain - ks).clip(0, 1)
    of_positives = ratio(gain * (1 - gain), positives)
    of_negatives = ratio(negative_share * (1 - negative_share), negatives)
    return (of_positives + of_negatives).clip(lower_bound=0)


def residual_squares(sum_of: SumOver, rate: pl.Expr) -> pl.Expr:
    """The sum of the squares of each row's outcome less what `rate` predicts for its size."""
    squares = sum_of(OUTCOME_SQUARES) - 2 * rate * sum_of(OUTCOME_BY_SIZE) + rate**2 * sum_of(SIZE_SQUARES)
    return unless_rounding(step("residual squares", squares), sum_of(OUTCOME_SQUARES))


def rate_interval(sum_of: SumOver, outcome: Outcome) -> Interval:
    """The interval of the outcome per unit of size, over a bin or a whole group."""
    if outcome.has_negatives:
        per_row = _wilson_interval(sum_of)
        rows_per_size = ratio(sum_of(ROWS), sum_of(SIZE))
        return Interval(per_row.low * rows_per_size, per_row.high * rows_per_size)

    rate = step("rate", ratio(sum_of(OUTCOME), sum_of(SIZE)))
    margin = step("margin of the rate", Z * ratio(residual_squares(sum_of, rate).sqrt(), sum_of(SIZE)))
    # Totals are skewed, so the interval is on a log scale, unless the rate can be negative.
    factor = ratio(margin, rate).clip(upper_bound=_WIDEST_LOG_MARGIN).exp()
    return Interval(
        low=pl.when(HAS_NEGATIVE_OUTCOMES).then(rate - margin).otherwise(rate / factor),
        high=pl.when(HAS_NEGATIVE_OUTCOMES).then(rate + margin).otherwise(rate * factor),
    )


def _wilson_interval(sum_of: SumOver) -> Interval:
    """Of the share of positives, for the number of unweighted trials that would give the same variance."""
    rows = sum_of(ROWS)
    positive_share = step("positive share", ratio(sum_of(ROWS, among=POSITIVES), rows))
    negative_share = step("negative share", ratio(sum_of(ROWS, among=NEGATIVES), rows))
    spread = positive_share * negative_share

    of_positives = sum_of(SQUARES, among=POSITIVES) * negative_share / positive_share
    of_negatives = sum_of(SQUARES, among=NEGATIVES) * positive_share / negative_share
    squares = pl.when(spread > 0).then(of_positives + of_negatives).otherwise(sum_of(SQUARES))
    shrinkage = step("z squared over trials", Z**2 * ratio(squares, rows**2))

    centre = positive_share + shrinkage / 2
    margin = step("Wilson's margin", (shrinkage * (spread + shrinkage / 4)).sqrt())
    return Interval(
        low=((centre - margin) / (1 + shrinkage)).clip(lower_bound=0),
        high=((centre + margin) / (1 + shrinkage)).clip(upper_bound=1),
    )
