"""The profit on a label or a target: what the selected rows earn, less what they cost."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.clusters import Term
from fastlift.measures.forecast import SLICE_DEPTHS, forecast_groups, value_on_new_rows
from fastlift.measures.formulas import ratio, reading, step
from fastlift.measures.pairs import of_against, of_model, selected_by_both
from fastlift.measures.profit import COST, WORTH, Profit, prices
from fastlift.measures.statistics import Interval, lightness, reach, typical_weight
from fastlift.measures.sums import Cut, SumOf, SumOver, optimum_of, total
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.curve import Curve
from fastlift.ranking.sums import NEGATIVES, OUTCOME, POSITIVES, ROWS, SQUARES, Derived, Factors, Product, Sums

_UPSIDE: Product = (*ROWS, "upside")  # earnings above 0, which bound the profit of any part of some rows
_NEIGHBOURS = 5  # on either side of a slice, over which its variance is smoothed


class Earnings(NamedTuple):
    """The `Objective` that the scan maximises to find the best profit."""

    cost: float  # of acting on a row
    worth: float  # of each unit that is earned
    factor: str  # that says how many units a positive earns: its "outcome" or its "amount"

    @classmethod
    def of(cls, options: Options) -> "Earnings":
        earns_amount = options.value is None and outcome_of(options).response.is_yes_or_no
        return cls(*prices(options), "amount" if earns_amount else "outcome")

    @property
    def earned(self) -> Product:
        return (*ROWS, self.factor)

    @property
    def reads(self) -> tuple[Product, ...]:
        return ROWS, self.earned

    @property
    def squares(self) -> tuple[Product, Product, Product]:
        """The sums behind a variance: of the weight squared, times what is earned to the power of 0, 1 and 2."""
        return SQUARES, (*SQUARES, self.factor), (*SQUARES, self.factor, self.factor)

    @property
    def cubes(self) -> Product:
        """The sum that shows how large the large earnings are."""
        return (*SQUARES, "weight", self.factor, self.factor, self.factor)

    def value(self, sums: Sums, totals: Sums) -> Array:
        return np.asarray(self.worth * sums[self.earned][POSITIVES] - self.cost * sums.rows)

    def upside(self, sums: Sums, totals: Sums) -> Array:
        if self.earned == OUTCOME and sums.layout.outcome_is_side:
            return max(self.worth - self.cost, 0) * sums.positives
        return np.asarray(self.worth * sums[_UPSIDE][POSITIVES])


class EarnedProfit(Profit):
    """Its optimum is exact, over all thresholds."""

    listed_as = "profit"
    forecasts = True
    best_cut = optimum_of("the best profit", Earnings.of)

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._earnings = Earnings.of(options)
        self.objectives = (self._earnings,)
        self.sums = (*self._earnings.squares, self._earnings.cubes)
        self.overlap_sums = self._earnings.squares
        self.fold_sums = (self._earnings.earned,)
        do_events_earn_alike = self._earnings.earned == OUTCOME and self.outcome.response.is_yes_or_no
        if not do_events_earn_alike:
            self.sums = (*self.sums, _UPSIDE)
            self.derived = (Derived("upside", _upside, only_of_events=True),)

    def profit(self, sum_of: SumOver) -> pl.Expr:
        return WORTH * sum_of(self._earnings.earned, among=POSITIVES) - COST * sum_of(ROWS)

    def variance(self, sum_of: SumOver) -> pl.Expr:
        """The rows that are not selected earn 0, and count too: in new rows, a cut-off selects more or fewer."""
        plain, linear, _ = self._earnings.squares
        mean = step("mean profit", ratio(self.profit(sum_of), total(ROWS)))
        weighted_profit = WORTH * sum_of(linear, among=POSITIVES) - COST * sum_of(plain)
        squares = self._squares(partial(sum_of, share_power=2), COST, WORTH)
        centred = squares - 2 * mean * weighted_profit + mean**2 * total(plain)
        return step("variance of the profit", centred.clip(lower_bound=0))

    def covariance(self, cut: Cut) -> pl.Expr:
        plain, linear, _ = self._earnings.squares
        mean = ratio(self.profit(cut.cumulative), total(ROWS))
        weighted_profit = WORTH * cut.cumulative(linear, among=POSITIVES) - COST * cut.cumulative(plain)
        squares = self._squares(partial(selected_by_both, cut=cut), of_model(COST), of_model(WORTH))
        crossed = of_model(mean) * of_against(weighted_profit) + of_against(mean) * of_model(weighted_profit)
        return squares - crossed + of_model(mean) * of_against(mean) * of_model(total(plain))

    def influence(self, sum_of: SumOver) -> list[Term]:
        return [
            Term(WORTH, sum_of.in_folds(self._earnings.earned, among=POSITIVES)),
            Term(-COST, sum_of.in_folds(ROWS)),
            Term(-ratio(self.profit(sum_of), total(ROWS)), total.in_folds(ROWS)),
        ]

    def interval(self, sum_of: SumOver) -> Interval:
        *_, quadratic = self._earnings.squares
        effect = self.design_effect(sum_of)
        variance = self.variance(sum_of) * effect
        scale = effect * lightness(sum_of)
        typical_earning = ratio(total(self._earnings.cubes, among=POSITIVES), total(quadratic, among=POSITIVES)).clip(
            lower_bound=0
        )
        return Interval(
            low=self.profit(sum_of) - reach(variance, COST * typical_weight(total, NEGATIVES).fill_null(0) * scale),
            high=self.profit(sum_of) + reach(variance, WORTH * typical_earning.fill_null(0) * scale),
        )

    def value_on_new_rows(self) -> pl.Expr:
        return _VALUE_ON_NEW_ROWS

    def _squares(self, sum_of: SumOf, cost: pl.Expr, worth: pl.Expr) -> pl.Expr:
        """The sum of the squares of some rows' profits."""
        plain, linear, quadratic = self._earnings.squares
        of_earnings = worth**2 * sum_of(quadratic, among=POSITIVES) - 2 * worth * cost * sum_of(linear, among=POSITIVES)
        return of_earnings + cost**2 * sum_of(plain)


def _read_value_on_new_rows(model: Binned) -> Array:
    """The best cut is chosen among the ends of some slices, each of which keeps its last tie whole."""
    forecasts = np.full((len(model.group_numbers), 1), np.nan)
    wanted = forecast_groups(model.groups.count) - model.chunk.start
    if wanted <= 0:
        return forecasts
    earnings = Earnings.of(model.groups.plan.options)
    plain, linear, quadratic = earnings.squares
    curve = Curve(model.curve.tally.of_groups(slice(0, min(wanted, len(forecasts)))))
    ends = curve.at_sizes(curve.totals.size * SLICE_DEPTHS).as_rule()
    slices = curve.between(curve.starts_of(ends), ends, [*earnings.reads, *earnings.squares])  # (groups, slices)

    of_earnings = earnings.worth * slices[quadratic][POSITIVES] - 2 * earnings.cost * slices[linear][POSITIVES]
    squares = earnings.worth * of_earnings + earnings.cost**2 * slices.total(plain)
    squares_per_row = np.nan_to_num(arrays.ratio(_with_neighbours(squares), _with_neighbours(slices.rows)))
    variances = np.cumsum(squares_per_row * slices.rows, axis=1)
    profits = np.cumsum(earnings.value(slices, curve.totals), axis=1)
    forecasts[: len(profits), 0] = list(map(value_on_new_rows, profits, variances))
    return forecasts


def _with_neighbours(per_slice: Array) -> Array:
    """Add each slice's neighbours to it. The shape is (groups, slices)."""
    padded = np.pad(per_slice, ((0, 0), (_NEIGHBOURS, _NEIGHBOURS)))
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1, axis=1).sum(axis=-1))


def _upside(factors: Factors) -> Array:
    earned = factors["amount"] if "amount" in factors else factors["outcome"]
    return np.asarray(np.maximum(earned, 0))


_VALUE_ON_NEW_ROWS = reading("value on new rows", _read_value_on_new_rows)
