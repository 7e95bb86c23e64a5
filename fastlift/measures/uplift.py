"""`--treatment`: what a campaign caused, as the treated rows' mean outcome less the control rows'."""

import math
from collections.abc import Iterator
from functools import partial

import polars as pl

from fastlift.measures.binned import Binned
from fastlift.measures.bins import HEADLINE_FORMULAS
from fastlift.measures.distributions import chi_squared_tail
from fastlift.measures.formulas import Formulas, added, ratio, step, unless_rounding
from fastlift.measures.measure import Column, Figures, Measure, with_interval
from fastlift.measures.pairs import Difference, change_in, of_against, of_model, selected_by_both
from fastlift.measures.products import OUTCOME_SQUARES
from fastlift.measures.statistics import Interval, LinearFormula, normal_interval, sum_of_products
from fastlift.measures.sums import SumOver, cumulative, in_bin, max_over_bins, min_over_bins, sum_over_bins, total
from fastlift.observations import NotRandomized, Observation
from fastlift.ranking.sums import CONTROL, OUTCOME, ROWS, SIDES, SQUARES, TREATED

UPLIFT_SUMS = (ROWS, OUTCOME, SQUARES, (*SQUARES, "outcome"), OUTCOME_SQUARES)

_LEAST_IMBALANCE = 0.01  # between the bins' treated shares
# A tie that spans several bins repeats one deviation in each, so it takes stronger evidence than the usual 5%.
_IMBALANCE_P = 0.001


class Uplift(Measure):
    """The effect of treatment in each bin, down to each edge, and in the whole group."""

    columns = (
        Column("rows_control", "Control", "count"),
        Column("rows_treated", "Treated", "count"),
        Column("rate_control", "Control rate", "rate"),
        Column("rate_treated", "Treated rate", "rate"),
        *with_interval("uplift", "Uplift", "rate"),
        *with_interval("cum_uplift", "Uplift so far", "rate"),
        Column("cum_incremental", "Extra $positives so far", "count"),
        *with_interval("uplift_at", "Uplift at the cut", "rate"),
        Column("incremental_at", "Extra $positives", "count"),
    )
    listed_as = "uplift"
    compares = "uplift"
    sums = UPLIFT_SUMS
    overlap_sums = UPLIFT_SUMS

    def gains(self) -> Formulas:
        return {
            **_arms(in_bin),
            **self._with_interval("uplift", in_bin),
            "cum_rows": cumulative(ROWS),
            **self._with_interval("cum_uplift", cumulative),
            "cum_incremental": incremental(),
        }

    def summary(self) -> Formulas:
        return {
            **_arms(total),
            **self._with_interval("uplift", total),
            **HEADLINE_FORMULAS,
            **self._with_interval("uplift_at", cumulative),
            "incremental_at": incremental(),
        }

    def difference(self) -> Difference:
        at_cut = uplift(cumulative)
        covariances = []
        for arm in SIDES:
            influence = _influence_on_mean(cumulative, arm)
            under_against = {factor: of_against(coefficient) for factor, coefficient in influence.items()}
            under_model = {factor: of_model(coefficient) for factor, coefficient in influence.items()}
            covariances.append(sum_of_products(under_against, under_model, partial(selected_by_both, among=arm)))
        variance = of_against(at_cut.variance) + of_model(at_cut.variance) - 2 * added(covariances)
        return Difference(change_in(at_cut.value), variance)

    def diagnostics(self) -> Formulas:
        """The estimates assume one chance of treatment for every row. This is Pearson's test of that over the bins."""
        overall_share = ratio(total(ROWS, among=TREATED), total(ROWS))
        surplus = in_bin(ROWS, among=TREATED) - overall_share * in_bin(ROWS)
        variance = overall_share * (1 - overall_share) * in_bin(SQUARES, share_power=2)
        treated_share = ratio(in_bin(ROWS, among=TREATED), in_bin(ROWS))
        return {
            "imbalance": sum_over_bins("imbalance", ratio(surplus**2, variance).fill_nan(None)),
            "bins_with_rows": sum_over_bins("bins with rows", in_bin(ROWS) > 0),
            "least_treated_share": min_over_bins("least treated share", treated_share),
            "most_treated_share": max_over_bins("most treated share", treated_share),
        }

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        least = pooled["least_treated_share"]
        most = pooled["most_treated_share"]
        if most - least <= _LEAST_IMBALANCE:
            return
        degrees_of_freedom = pooled["bins_with_rows"] - 1
        # A statistic within two standard deviations of its mean is far from that bar, and needs no SciPy.
        if pooled["imbalance"] <= degrees_of_freedom + 2 * math.sqrt(2 * degrees_of_freedom):
            return
        if chi_squared_tail(pooled["imbalance"], degrees_of_freedom) < _IMBALANCE_P:
            yield NotRandomized(model.name, least, most)

    def _with_interval(self, name: str, sum_of: SumOver) -> Formulas:
        estimate = uplift(sum_of)
        if self.outcome.response.is_yes_or_no:
            interval = _agresti_caffo_interval(sum_of)
        else:
            interval = normal_interval(estimate.value, estimate.variance)
        return {name: estimate.value, **interval.columns(name)}


def mean_outcome(sum_of: SumOver, arm: int) -> pl.Expr:
    """Per row of one arm."""
    return step("mean outcome", ratio(sum_of(OUTCOME, among=arm), sum_of(ROWS, among=arm)))


def uplift(sum_of: SumOver) -> Difference:
    """The treated rows' mean outcome less the control rows', among the rows that `sum_of` covers."""
    value = mean_outcome(sum_of, TREATED) - mean_outcome(sum_of, CONTROL)
    variance = _variance_of_mean(sum_of, CONTROL) + _variance_of_mean(sum_of, TREATED)
    return Difference(value, step("variance of the uplift", variance))


def incremental() -> pl.Expr:
    """The extra outcome from treating everyone down to the edge."""
    return uplift(cumulative).value * cumulative(ROWS)


def _arms(sum_of: SumOver) -> Formulas:
    return {
        "rows_treated": sum_of(ROWS, among=TREATED),
        "rows_control": sum_of(ROWS, among=CONTROL),
        "rate_treated": mean_outcome(sum_of, TREATED),
        "rate_control": mean_outcome(sum_of, CONTROL),
    }


def _influence_on_mean(sum_of: SumOver, arm: int) -> LinearFormula:
    """A row moves its arm's mean by (outcome - mean) / rows."""
    rows = sum_of(ROWS, among=arm)
    return {
        "outcome": step("influence per outcome", ratio(1.0, rows)),
        "one": step("influence per row", -ratio(sum_of(OUTCOME, among=arm), rows**2)),
    }


def _variance_of_mean(sum_of: SumOver, arm: int) -> pl.Expr:
    influence = _influence_on_mean(sum_of, arm)
    sum_of_squared = partial(sum_of, among=arm, share_power=2)
    variance = step("variance of the mean", sum_of_products(influence, influence, sum_of_squared))
    return unless_rounding(variance, sum_of_squared(OUTCOME_SQUARES) * influence["outcome"] ** 2)


def _agresti_caffo_interval(sum_of: SumOver) -> Interval:
    """Of a difference of two rates: each arm gets one more success and one more failure."""
    rates = {}
    variances = []
    for arm in SIDES:
        trials = step("trials", ratio(sum_of(ROWS, among=arm) ** 2, sum_of(SQUARES, among=arm, share_power=2)))
        rates[arm] = step("smoothed rate", (trials * mean_outcome(sum_of, arm) + 1) / (trials + 2))
        variances.append(rates[arm] * (1 - rates[arm]) / (trials + 2))
    return normal_interval(rates[TREATED] - rates[CONTROL], added(variances))
