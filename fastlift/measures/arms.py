"""The difference between a campaign's two arms, over any set of rows, with its variance and its interval.

With `--propensity`, a row counts in its arm by one over its chance of that arm. `ARM_SIZE` and `OUTCOME` are
weighted in that way.
"""

from functools import partial

import polars as pl

from fastlift.measures.clusters import Term, scaled
from fastlift.measures.formulas import added, ratio, step, unless_rounding
from fastlift.measures.pairs import Difference, of_against, of_model, selected_by_both
from fastlift.measures.products import OUTCOME_SQUARES
from fastlift.measures.statistics import (
    Interval,
    LinearFormula,
    local_design_effect,
    normal_interval,
    reach,
    sum_of_products,
)
from fastlift.measures.sums import HAS_NEGATIVE_OUTCOMES, Cut, SumOver, total
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.sums import ARM_SIZE, CONTROL, OUTCOME, ROWS, SIDES, SQUARES, TREATED, Product

ARM_SQUARES: Product = (*SQUARES, "arm_weight", "arm_weight")
UPLIFT_SUMS = (ROWS, ARM_SIZE, OUTCOME, ARM_SQUARES, (*SQUARES, "arm_weight", "outcome"), OUTCOME_SQUARES)

_SIGN_OF_ARM = {CONTROL: pl.lit(-1.0), TREATED: pl.lit(1.0)}


def mean_outcome(sum_of: SumOver, arm: int) -> pl.Expr:
    """Per row of one arm."""
    return step("mean outcome", ratio(sum_of(OUTCOME, among=arm), sum_of(ARM_SIZE, among=arm)))


def uplift(sum_of: SumOver) -> Difference:
    """The treated rows' mean outcome less the control rows', with the variance that independent rows would give."""
    value = mean_outcome(sum_of, TREATED) - mean_outcome(sum_of, CONTROL)
    variance = _variance_of_mean(sum_of, CONTROL) + _variance_of_mean(sum_of, TREATED)
    return Difference(value, step("variance of the uplift", variance))


def uplift_influence(sum_of: SumOver) -> list[Term]:
    """The influence of a fold's rows on the uplift."""
    terms = []
    for arm, sign in _SIGN_OF_ARM.items():
        on_mean = influence_on_mean(sum_of, arm).items()
        terms += scaled([Term(each, sum_of.in_folds((*ROWS, factor), among=arm)) for factor, each in on_mean], sign)
    return terms


def uplift_interval(sum_of: SumOver, options: Options) -> Interval:
    """The 95% interval of the uplift."""
    estimate = uplift(sum_of)
    effect = local_design_effect(sum_of, estimate.variance, uplift_influence(sum_of), options)
    if outcome_of(options).response.is_yes_or_no and not (options.weight or options.propensity):
        return _agresti_caffo_interval(sum_of, effect)
    if_treated = unseen_event(sum_of, TREATED, options) * effect
    if_control = unseen_event(sum_of, CONTROL, options) * effect
    variance = estimate.variance * effect + if_treated**2 + if_control**2
    return skewed_interval(estimate.value, variance, if_treated - if_control)


def skewed_interval(centre: pl.Expr, variance: pl.Expr, skew: pl.Expr) -> Interval:
    """An interval that reaches further in the direction of `skew`, which is what one unseen event would add.

    A small control group often holds no large purchase at all. Its mean is then too low, and so is its variance.
    """
    variance = step("variance with unseen events", variance)
    skew = step("skew", skew)
    return Interval(
        low=centre - reach(variance, (-skew).clip(lower_bound=0)),
        high=centre + reach(variance, skew.clip(lower_bound=0)),
    )


def unseen_event(sum_of: SumOver, arm: int, options: Options) -> pl.Expr:
    """How far one more event of a typical size would move an arm's mean. The size comes from the whole group."""
    squares = added(_variance_of_mean(total, side) * total(ARM_SIZE, among=side) ** 2 for side in SIDES)
    weight_of_arm = _typical_arm_weight(sum_of, arm)
    if options.propensity:  # the heavy rows of an arm are those that were unlikely to get it, so some rows lack them
        weight_of_arm = pl.max_horizontal(weight_of_arm, _typical_arm_weight(total, arm))
    weight_of_events = added(total(OUTCOME, among=side) * _typical_arm_weight(total, side) for side in SIDES)
    size = pl.when(HAS_NEGATIVE_OUTCOMES).then(0.0).otherwise(ratio(squares, weight_of_events).fill_null(0))
    return step("unseen event", ratio(step("typical event", size) * weight_of_arm, sum_of(ARM_SIZE, among=arm)))


def covariance_of_uplifts(cut: Cut) -> pl.Expr:
    """Between the uplifts above two models' cuts, over the frame of pairs."""
    covariances = []
    for arm in SIDES:
        influence = influence_on_mean(cut.cumulative, arm)
        under_against = {factor: of_against(coefficient) for factor, coefficient in influence.items()}
        under_model = {factor: of_model(coefficient) for factor, coefficient in influence.items()}
        covariances.append(sum_of_products(under_against, under_model, partial(selected_by_both, among=arm, cut=cut)))
    return added(covariances)


def influence_on_mean(sum_of: SumOver, arm: int) -> LinearFormula:
    """A row moves its arm's mean by (outcome - mean) / size, times its arm weight."""
    size = sum_of(ARM_SIZE, among=arm)
    return {
        "outcome": step("influence per outcome", ratio(1.0, size)),
        "arm_weight": step("influence per row", -ratio(sum_of(OUTCOME, among=arm), size**2)),
    }


def _typical_arm_weight(sum_of: SumOver, arm: int) -> pl.Expr:
    return ratio(sum_of(ARM_SQUARES, among=arm), sum_of(ARM_SIZE, among=arm))


def _variance_of_mean(sum_of: SumOver, arm: int) -> pl.Expr:
    influence = influence_on_mean(sum_of, arm)
    sum_of_squared = partial(sum_of, among=arm, share_power=2)
    variance = step("variance of the mean", sum_of_products(influence, influence, sum_of_squared))
    return unless_rounding(variance, sum_of_squared(OUTCOME_SQUARES) * influence["outcome"] ** 2)


def _agresti_caffo_interval(sum_of: SumOver, design_effect: pl.Expr) -> Interval:
    """Of a difference of two rates: each arm gets one more success and one more failure."""
    rates = {}
    variances = []
    for arm in SIDES:
        independent_trials = ratio(sum_of(ROWS, among=arm) ** 2, sum_of(ARM_SQUARES, among=arm, share_power=2))
        trials = step("trials", independent_trials / design_effect)
        rates[arm] = step("smoothed rate", (trials * mean_outcome(sum_of, arm) + 1) / (trials + 2))
        variances.append(rates[arm] * (1 - rates[arm]) / (trials + 2))
    return normal_interval(rates[TREATED] - rates[CONTROL], added(variances))
