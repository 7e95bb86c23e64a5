"""Variances and intervals that several measures share."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import polars as pl

from fastlift.arrays import Array
from fastlift.measures.clusters import ONE, Influence, Term, design_effect, design_effect_in_bins
from fastlift.measures.distributions import Z
from fastlift.measures.formulas import Formulas, added, ratio, step, unless_rounding
from fastlift.measures.products import OUTCOME_BY_SIZE, OUTCOME_CUBES, OUTCOME_SQUARES, SIZE_SQUARES
from fastlift.measures.sums import HAS_NEGATIVE_OUTCOMES, SumOver, in_bin, total
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.sums import NEGATIVES, OUTCOME, POSITIVES, ROWS, SIZE, SQUARES, Product

Counts = TypeVar("Counts", Array, pl.Expr)

# A number for each row, as a coefficient for each of its factors, such as "one", "outcome" or "exposure".
# {"one": a, "outcome": b} stands for a + b * outcome.
LinearFormula = Mapping[str, pl.Expr]

FEW_POSITIVES = 20
_TAIL_ALLOWANCE = 7  # it was chosen so that the audit's skewed targets are covered about 95% of the time
_WIDEST_LOG_MARGIN = 20  # keeps the interval of a rate near 0 finite

# 1 if a target's events are all of one size, and more the heavier its tail is. It is e to the variance for a lognormal.
_TAIL = step(
    "tail",
    (ratio(total(OUTCOME_CUBES), total(OUTCOME_SQUARES)) * ratio(total(OUTCOME), total(OUTCOME_SQUARES)))
    .fill_nan(None)
    .fill_null(1)
    .clip(lower_bound=1),
)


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


def reach(variance: pl.Expr, unseen: pl.Expr) -> pl.Expr:
    """How far a 95% interval must reach in a direction in which each further event would move the figure by `unseen`.

    A sample that is short of events is short of variance too. This is the score interval's answer to that. With no
    event at all, it allows for about four.
    """
    shift = Z**2 * unseen / 2
    return shift + (Z**2 * variance + shift**2).sqrt()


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


def rate_influence(sum_of: SumOver, rate: pl.Expr) -> list[Term]:
    """The influence that `residual_squares` is the variance of."""
    return [Term(ONE, sum_of.in_folds(OUTCOME)), Term(-rate, sum_of.in_folds(SIZE))]


def rate_design_effect(sum_of: SumOver, options: Options) -> pl.Expr:
    """How many times larger the clusters make the variance of the rate, in a bin or a whole group."""
    if not options.is_clustered:
        return ONE
    rate = step("rate", ratio(sum_of(OUTCOME), sum_of(SIZE)))
    return local_design_effect(sum_of, residual_squares(sum_of, rate), rate_influence(sum_of, rate), options)


def local_design_effect(sum_of: SumOver, independent: pl.Expr, influence: Influence, options: Options) -> pl.Expr:
    """The design effect over some rows. That of a bin is no less than that of all the bins together."""
    effect = design_effect(independent, influence, options)
    if sum_of is not in_bin or not options.is_clustered:
        return effect
    return effect.clip(lower_bound=design_effect_in_bins(independent, influence, options))


def rate_interval(sum_of: SumOver, options: Options) -> Interval:
    """The interval of the outcome per unit of size, over a bin or a whole group."""
    effect = rate_design_effect(sum_of, options)
    if outcome_of(options).has_negatives:
        per_row = _wilson_interval(sum_of, effect, options)
        rows_per_size = ratio(sum_of(ROWS), sum_of(SIZE))
        return Interval(per_row.low * rows_per_size, per_row.high * rows_per_size)

    rate = step("rate", ratio(sum_of(OUTCOME), sum_of(SIZE)))
    variance = step("variance of the total", residual_squares(sum_of, rate) * effect)
    unseen = typical_event(sum_of, _dispersion) * effect
    margin = step("margin of the rate", Z * ratio(variance.sqrt(), sum_of(SIZE)))
    # Totals are skewed, so the lower end is on a log scale, unless the rate can be negative.
    factor = ratio(margin, rate).clip(upper_bound=_WIDEST_LOG_MARGIN).exp().fill_null(1)
    return Interval(
        low=pl.when(HAS_NEGATIVE_OUTCOMES).then(rate - margin).when(margin.is_not_null()).then(rate / factor),
        high=rate + ratio(reach(variance, unseen), sum_of(SIZE)),
    )


def typical_event(sum_of: SumOver, dispersion: Callable[[SumOver], pl.Expr]) -> pl.Expr:
    """How much the variance of some rows' total target grows with that total. Where events are rare, it is one's size.

    A bin may happen to lack the large events, so the group's `dispersion` counts too, scaled down if the bin's events
    are smaller. The result is 0 for a target that can be negative, which is not skewed in any known direction.
    """

    def mean_event(rows: SumOver) -> pl.Expr:
        return ratio(rows(OUTCOME), rows(ROWS, among=POSITIVES))

    scale = ratio(mean_event(sum_of), mean_event(total)).clip(upper_bound=1).fill_null(1)
    size = pl.max_horizontal(dispersion(sum_of), dispersion(total) * scale * lightness(sum_of), 0.0) * _TAIL
    return step("typical event", pl.when(HAS_NEGATIVE_OUTCOMES).then(0.0).otherwise(size))


def tail_allowance(options: Options) -> pl.Expr:
    """The factor by which to enlarge the variance of a share of a target's total, such as gain or Gini.

    Most samples hold too few of a skewed target's large values, so their own variance is too small. The allowance
    fades with the root of the effective events, and is nothing if all events are of one size.
    """
    inverse_events = ratio(_dispersion(total) * rate_design_effect(total, options), total(OUTCOME))
    growth = 1 + _TAIL_ALLOWANCE * (1 - 1 / _TAIL) * inverse_events.clip(0, 1).sqrt()
    return step("allowance for the tail", pl.when(HAS_NEGATIVE_OUTCOMES).then(1.0).otherwise(growth).fill_null(1))


def typical_weight(sum_of: SumOver, side: int) -> pl.Expr:
    """The mean weight of one side's rows, in which each counts by its weight."""
    return ratio(sum_of(SQUARES, among=side), sum_of(ROWS, among=side))


def lightness(sum_of: SumOver) -> pl.Expr:
    """Some rows' typical weight as a share of the group's, and at most 1.

    A sample often keeps all the top rows and few of the others. An unseen event at the top then weighs little too.
    """
    of_rows, of_group = (ratio(rows(SQUARES), rows(ROWS)) for rows in (sum_of, total))
    return step("lightness", ratio(of_rows, of_group).clip(upper_bound=1).fill_null(1))


def _dispersion(sum_of: SumOver) -> pl.Expr:
    """The variance of the total, over the total."""
    return ratio(residual_squares(sum_of, step("rate", ratio(sum_of(OUTCOME), sum_of(SIZE)))), sum_of(OUTCOME))


def _wilson_interval(sum_of: SumOver, design_effect: pl.Expr, options: Options) -> Interval:
    """Of the share of positives, for the number of unweighted trials that would give the same variance."""
    rows = sum_of(ROWS)
    positive_share = step("positive share", ratio(sum_of(ROWS, among=POSITIVES), rows))
    negative_share = step("negative share", ratio(sum_of(ROWS, among=NEGATIVES), rows))
    spread = positive_share * negative_share

    of_positives = sum_of(SQUARES, among=POSITIVES) * negative_share / positive_share
    of_negatives = sum_of(SQUARES, among=NEGATIVES) * positive_share / negative_share
    squares = pl.when(spread > 0).then(of_positives + of_negatives).otherwise(sum_of(SQUARES))
    if options.weight:  # a few positives may happen to be light ones, so the negatives beside them count too
        heavier = ratio(typical_weight(total, POSITIVES), typical_weight(total, NEGATIVES))
        like_negatives = rows * typical_weight(sum_of, NEGATIVES) * (heavier * negative_share + positive_share)
        squares = pl.max_horizontal(squares, like_negatives)
    shrinkage = step("z squared over trials", Z**2 * ratio(squares, rows**2) * design_effect)

    centre = positive_share + shrinkage / 2
    margin = step("Wilson's margin", (shrinkage * (spread + shrinkage / 4)).sqrt())
    return Interval(
        low=((centre - margin) / (1 + shrinkage)).clip(lower_bound=0),
        high=((centre + margin) / (1 + shrinkage)).clip(upper_bound=1),
    )
