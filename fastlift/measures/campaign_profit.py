"""The profit on a campaign, in which only the extra outcome earns."""

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.arms import UPLIFT_SUMS, covariance_of_uplifts, uplift, uplift_influence, uplift_interval
from fastlift.measures.binned import Binned
from fastlift.measures.clusters import Term, scaled
from fastlift.measures.cutoffs import at_edge
from fastlift.measures.forecast import forecast_groups, value_on_new_rows
from fastlift.measures.formulas import computed_by, reading, step
from fastlift.measures.pairs import of_against, of_model
from fastlift.measures.profit import COST, WORTH, Profit, prices
from fastlift.measures.statistics import Interval
from fastlift.measures.sums import BIN, Cut, SumOver, cumulative
from fastlift.measures.uplift import incremental
from fastlift.ranking.curve import Cuts
from fastlift.ranking.marks import lowest_equal
from fastlift.ranking.sums import ARM_SIZE, CONTROL, OUTCOME, ROWS, RUNNING, TREATED

_GETS_FORECAST = reading("gets a forecast", lambda model: model.group_numbers < forecast_groups(model.groups.count))


def _at_best_bin(model: Binned) -> Cuts:
    """The shallowest of the bins' ends that earn the most, or nobody if none earns anything."""
    cost, worth = prices(model.groups.plan.options)
    selected = model.curve.above(model.bin_ends, RUNNING)
    means = arrays.ratio(selected[OUTCOME], selected[ARM_SIZE])
    profits = np.fmax((worth * (means[TREATED] - means[CONTROL]) - cost) * selected.rows, -np.inf)
    good_enough = lowest_equal(profits.max(axis=1, keepdims=True, initial=0))
    cuts = at_edge(model, (profits >= good_enough).argmax(axis=1, keepdims=True))
    pays = good_enough > 0
    return Cuts(np.where(pays, cuts.interval, model.curve.start.interval), np.where(pays, cuts.share, 0.0))


class CampaignProfit(Profit):
    """The optimum is sought at the bins' edges. Over all thresholds, that of a noisy difference is mostly noise."""

    listed_as = "campaign_profit"
    overlap_sums = UPLIFT_SUMS
    best_cut = Cut("the best bin", _at_best_bin)

    def profit(self, sum_of: SumOver) -> pl.Expr:
        profit = WORTH * incremental(sum_of) - COST * sum_of(ROWS)
        return step("campaign profit", pl.when(sum_of(ROWS) > 0).then(profit).otherwise(0.0))

    def variance(self, sum_of: SumOver) -> pl.Expr:
        variance = (WORTH * sum_of(ROWS)) ** 2 * uplift(sum_of).variance
        return step("variance of the profit", pl.when(sum_of(ROWS) > 0).then(variance).otherwise(0.0))

    def covariance(self, cut: Cut) -> pl.Expr:
        per_uplift = WORTH * cut.cumulative(ROWS)
        return (of_model(per_uplift) * of_against(per_uplift) * covariance_of_uplifts(cut)).fill_null(0)

    def influence(self, sum_of: SumOver) -> list[Term]:
        terms = scaled(uplift_influence(sum_of), WORTH * sum_of(ROWS))
        return [Term(term.coefficient.fill_null(0), term.sums) for term in terms]  # null if nobody is selected

    def interval(self, sum_of: SumOver) -> Interval:
        return Interval(*((WORTH * end - COST) * sum_of(ROWS) for end in uplift_interval(sum_of, self.options)))

    def value_on_new_rows(self) -> pl.Expr:
        columns = (self.profit(cumulative), self.variance(cumulative), BIN, _GETS_FORECAST)
        return step("value on new rows", computed_by(_value_on_new_rows, *columns))


def _value_on_new_rows(profits: Array, variances: Array, bin_numbers: Array, gets_forecast: Array) -> Array:
    """Each array has a value per model, group and edge, as the frame of sums does."""
    edges = int(bin_numbers.max())
    forecasts = np.full(len(profits), np.nan)
    for first in np.flatnonzero(gets_forecast & (bin_numbers == 1)):
        bins = slice(first, first + edges - 1)
        has_both_arms = ~np.isnan(profits[bins])
        if has_both_arms.any():
            known_variances = np.maximum.accumulate(variances[bins][has_both_arms])
            forecasts[first : first + edges] = value_on_new_rows(profits[bins][has_both_arms], known_variances)
    return forecasts
