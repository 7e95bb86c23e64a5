"""`--cost` and `--value`: what acting on the top of the ranking earns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.amount import AMOUNT
from fastlift.measures.binned import Binned
from fastlift.measures.binning import BINS
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.measures.uplift import incremental
from fastlift.options import Options
from fastlift.ranking.curve import Cuts
from fastlift.ranking.marks import lowest_equal
from fastlift.ranking.sums import OUTCOME, ROWS, Derived, Factors, Product, Sums

_UPSIDE: Product = (*ROWS, "upside")  # earnings above 0, which bound the profit of any part of some rows


@dataclass(frozen=True)
class Earnings:
    cost: float
    worth: float
    earned: Product

    @property
    def reads(self) -> tuple[Product, ...]:
        return ROWS, self.earned

    def value(self, sums: Sums, totals: Sums) -> Array:
        return np.asarray(self.worth * sums[self.earned][1] - self.cost * sums.rows)

    def upside(self, sums: Sums, totals: Sums) -> Array:
        if self.earned == OUTCOME and sums.layout.outcome_is_side:
            return max(self.worth - self.cost, 0) * sums.positives
        return np.asarray(self.worth * sums[_UPSIDE][1])


class _Profit(Measure, ABC):
    columns = (
        Column("cum_profit", "Profit so far", "money"),
        Column("best_profit", "Peak profit", "money"),
        Column("best_profit_depth", "Depth of peak profit", "share"),
        Column("best_profit_score", "Score at peak profit", "score"),
        Column("best_profit_rows", "$rows at peak profit", "count"),
        Column("best_profit_cutoff", "Cut-off for peak profit", "score"),
    )

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        by_amount = options.value is None and self.outcome.response.is_yes_or_no
        worth = 1.0 if options.value is None else options.value
        self._earnings = Earnings(options.cost or 0.0, worth, AMOUNT if by_amount else OUTCOME)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.wants_profit

    def gains(self, model: Binned) -> Columns:
        return {"cum_profit": self._at_edges(model)}

    def summary(self, model: Binned) -> Columns:
        curve, score = model.curve, model.model.score
        best, cuts = self._optimum(model)
        worst_taken, best_left = curve.score_at(cuts), curve.score_after(cuts)
        return {
            "best_profit": best,
            "best_profit_depth": curve.depth_at(cuts),
            "best_profit_score": model.as_given(worst_taken),
            "best_profit_rows": curve.above(cuts, [ROWS]).rows,
            "best_profit_cutoff": model.as_given(_shortest(worst_taken, best_left, bool(score and score.is_float32))),
        }

    @abstractmethod
    def _at_edges(self, model: Binned) -> Array:
        """The profit down to each bin's end, with a row per group."""

    @abstractmethod
    def _optimum(self, model: Binned) -> tuple[Array, Cuts]:
        """Each group's best profit, and the cut that earns it."""


class Profit(_Profit):
    """Its optimum is exact, over all thresholds."""

    listed_as = "profit"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.objectives = (self._earnings,)
        do_events_earn_alike = self._earnings.earned == OUTCOME and self.outcome.response.is_yes_or_no
        if not do_events_earn_alike:
            self.sums = (_UPSIDE,)
            self.derived = (Derived("upside", _upside, only_of_events=True),)

    def _at_edges(self, model: Binned) -> Array:
        return self._earnings.value(model.selected, model.totals)[:, BINS]

    def _optimum(self, model: Binned) -> tuple[Array, Cuts]:
        return model.curve.at_best(self._earnings)


class CampaignProfit(_Profit):
    """Only the extra outcome earns, and its optimum is sought at the bins' edges."""

    listed_as = "campaign_profit"

    def _at_edges(self, model: Binned) -> Array:
        earned = self._earnings.worth * incremental(model)
        return np.asarray(earned - self._earnings.cost * model.selected.rows)[:, BINS]

    def _optimum(self, model: Binned) -> tuple[Array, Cuts]:
        """Over all thresholds, the optimum of a noisy difference would mostly be noise."""
        profit = np.nan_to_num(self._at_edges(model))
        best = np.maximum(profit.max(axis=1, keepdims=True), 0)
        edge, pays = (
            (model.curve.groups, (profit >= lowest_equal(best)).argmax(axis=1, keepdims=True)),
            lowest_equal(best) > 0,
        )
        cuts = Cuts(
            np.where(pays, model.ends.interval[edge], model.curve.start.interval), model.ends.share[edge] * pays
        )
        return best * pays, cuts


def _upside(factors: Factors) -> Array:
    return np.asarray(np.maximum(factors["amount"] if "amount" in factors else factors["outcome"], 0))


def _shortest(taken: Array, left: Array, is_float32: bool) -> Array:
    """The number with the fewest decimals that, as a cut-off, takes the one score and leaves the other."""
    found = taken.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        for scale in 10.0 ** np.arange(17, -1, -1):
            for short in (np.floor(taken * scale) / scale, np.round(taken * scale) / scale):
                met = short.astype(np.float32) if is_float32 else short
                found = np.where((met <= taken) & ~(met <= left) | (met == taken), short, found)
    return found
