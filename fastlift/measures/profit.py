"""`--cost` and `--value`: what acting on the top of the ranking earns, here and on new rows.

This is what the two kinds of profit share. `earnings.py` has that of a label or a target, and `campaign_profit.py`
that of a campaign.
"""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.clusters import Term, design_effect, difference_allowing_for_clusters
from fastlift.measures.cutoffs import BASELINE_CUTOFF, TYPED_CUTOFF, shortest_cutoff
from fastlift.measures.forecast import INTERVAL_FACTOR
from fastlift.measures.formulas import Formulas, computed_by, ratio, reading, step
from fastlift.measures.measure import Column, Measure, as_effects, with_interval
from fastlift.measures.pairs import Difference, change_in, of_against, of_model
from fastlift.measures.statistics import Interval
from fastlift.measures.sums import SIGN, Cut, SumOver, cumulative, total
from fastlift.options import Options
from fastlift.ranking.sums import ROWS, SIZE


def prices(options: Options) -> tuple[float, float]:
    """The cost of acting on a row, and the worth of each unit that is earned."""
    return options.cost or 0.0, 1.0 if options.value is None else options.value


def _read_has_baseline_profit(model: Binned) -> Array:
    assert model.binning.bands
    return np.full((1, 1), model.binning.bands.profit_cutoff is not None)


# The prices are columns, so that the steps which use them are the same in every run.
COST = reading("cost", lambda model: np.full((1, 1), float(prices(model.groups.plan.options)[0])))
WORTH = reading("worth", lambda model: np.full((1, 1), float(prices(model.groups.plan.options)[1])))
_IS_FLOAT32 = reading("is Float32", lambda model: np.full((1, 1), model.model.score.is_float32))
_HAS_BASELINE_PROFIT = reading("has a baseline's profit", _read_has_baseline_profit)


class Profit(Measure, ABC):
    """The profit at each edge, at the best cut, and to expect of that cut on new rows.

    Attributes:
        best_cut: The cut that earns the most.
    """

    columns = as_effects(
        *with_interval("cum_profit", "Profit so far", "money"),
        Column("best_profit", "Peak profit", "money"),
        Column("best_profit_depth", "Depth of peak profit", "share"),
        Column("best_profit_score", "Score at peak profit", "score"),
        Column("best_profit_rows", "$rows at peak profit", "count"),
        Column("best_profit_cutoff", "Cut-off for peak profit", "score"),
        *with_interval("forecast_profit", "Profit to expect", "money"),
        *with_interval("profit_at", "Profit", "money"),
        Column("baseline_cutoff_profit", "Profit at the baseline's cut-off", "money"),
    )
    compares = "profit"
    best_cut: Cut

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.fold_cuts = (self.best_cut,)
        if options.at is None:
            self.compared_at = TYPED_CUTOFF if options.cutoffs else self.best_cut

    @staticmethod
    def applies(options: Options) -> bool:
        return options.wants_profit

    @abstractmethod
    def profit(self, sum_of: SumOver) -> pl.Expr:
        """What acting on some rows earns, less what it costs."""

    @abstractmethod
    def variance(self, sum_of: SumOver) -> pl.Expr:
        """Of that profit, if the rows are independent."""

    @abstractmethod
    def covariance(self, cut: Cut) -> pl.Expr:
        """Likewise between two models' profits, over the frame of pairs."""

    @abstractmethod
    def influence(self, sum_of: SumOver) -> list[Term]:
        """Of a fold's rows on that profit."""

    @abstractmethod
    def interval(self, sum_of: SumOver) -> Interval:
        """The 95% interval of what the cut-off that selects some rows would earn on as many new ones."""

    @abstractmethod
    def value_on_new_rows(self) -> pl.Expr:
        """What `forecast.py` gives for each group's best cut."""

    def gains(self) -> Formulas:
        return self._with_interval("cum_profit", cumulative)

    def summary(self) -> Formulas:
        best = self.best_cut
        formulas = {
            "best_profit": self.profit(best.cumulative),
            "best_profit_depth": ratio(best.cumulative(SIZE), total(SIZE)),
            "best_profit_score": best.score,
            "best_profit_rows": best.cumulative(ROWS),
            "best_profit_cutoff": computed_by(shortest_cutoff, best.score, best.next_score, SIGN, _IS_FLOAT32),
            "forecast_profit": self._forecast(),
            **self._forecast_interval().columns("forecast_profit"),
            **self._with_interval("profit_at", cumulative),
        }
        if self.options.cutoffs_from:
            formulas["baseline_cutoff_profit"] = pl.when(_HAS_BASELINE_PROFIT).then(
                self.profit(BASELINE_CUTOFF.cumulative)
            )
        return formulas

    def difference(self) -> Difference:
        """At the typed cut, or else between the forecasts for each model's own best cut."""
        selected = self.compared_at.cumulative
        variance = self.variance(selected)
        independent = of_model(variance) + of_against(variance) - 2 * self.covariance(self.compared_at)
        variance = difference_allowing_for_clusters(independent, self.influence(selected), self.options)
        if self.options.is_cut_typed:
            return Difference(change_in(self.profit(selected)), variance)
        # The two allowances for choosing a cut are rough, so their difference counts as noise.
        return Difference(change_in(self._forecast()), INTERVAL_FACTOR**2 * variance + change_in(self._flattery()) ** 2)

    def design_effect(self, sum_of: SumOver) -> pl.Expr:
        """How many times larger the clusters make the variance of some rows' profit."""
        return design_effect(self.variance(sum_of), self.influence(sum_of), self.options)

    def _with_interval(self, name: str, sum_of: SumOver) -> Formulas:
        return {name: self.profit(sum_of), **self._interval_unless_empty(sum_of).columns(name)}

    def _interval_unless_empty(self, sum_of: SumOver) -> Interval:
        """Acting on nobody earns 0 for certain."""
        return Interval(*(pl.when(sum_of(ROWS) > 0).then(end).otherwise(0.0) for end in self.interval(sum_of)))

    def _forecast(self) -> pl.Expr:
        selected = self.best_cut.cumulative
        forecast = self.value_on_new_rows().clip(upper_bound=self.profit(selected))
        return step("forecast", pl.when((selected(ROWS) > 0) | forecast.is_null()).then(forecast).otherwise(0.0))

    def _flattery(self) -> pl.Expr:
        return step("flattery", self.profit(self.best_cut.cumulative) - self._forecast())

    def _forecast_interval(self) -> Interval:
        selected = self.best_cut.cumulative
        profit = self.profit(selected)
        of_best_cut = self._interval_unless_empty(selected)
        # Clusters add noise, and so flatter the best cut more. They change no estimate, so the interval takes that in.
        more_flattery = self._flattery() * (self.design_effect(selected).sqrt() - 1)
        high = self._forecast() + INTERVAL_FACTOR * (of_best_cut.high - profit)
        return Interval(
            low=self._forecast() - INTERVAL_FACTOR * (profit - of_best_cut.low) - more_flattery,
            # On a flat curve, the forecast has the noise of deeper cuts too, which a shallow cut's interval lacks.
            high=high.clip(lower_bound=profit),
        )
