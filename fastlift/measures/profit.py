"""`--cost` and `--value`: what acting on the top of the ranking earns."""

from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.amount import AMOUNT
from fastlift.measures.formulas import Formulas, computed_by, ratio, reading, step
from fastlift.measures.gains import reaches
from fastlift.measures.measure import Column, Measure
from fastlift.measures.sums import (
    BIN,
    EDGE,
    SIGN,
    SumOver,
    at_bin,
    cumulative,
    max_over_bins,
    min_over_bins,
    optimum_of,
    total,
)
from fastlift.measures.uplift import incremental
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.sums import OUTCOME, POSITIVES, ROWS, SIZE, Derived, Factors, Product, Sums

_UPSIDE: Product = (*ROWS, "upside")  # earnings above 0, which bound the profit of any part of some rows
_MOST_DECIMALS = 17


class Earnings(NamedTuple):
    """The `Objective` that the scan maximises to find the best profit."""

    cost: float  # of acting on a row
    worth: float  # of each unit that is earned
    earned: Product  # the positives, a target or an amount

    @classmethod
    def of(cls, options: Options) -> "Earnings":
        cost = options.cost or 0.0
        if options.value is not None:
            return cls(cost, options.value, OUTCOME)
        is_yes_or_no = outcome_of(options).response.is_yes_or_no
        return cls(cost, 1.0, AMOUNT if is_yes_or_no else OUTCOME)

    @property
    def reads(self) -> tuple[Product, ...]:
        return ROWS, self.earned

    def value(self, sums: Sums, totals: Sums) -> Array:
        return np.asarray(self.worth * sums[self.earned][POSITIVES] - self.cost * sums.rows)

    def upside(self, sums: Sums, totals: Sums) -> Array:
        if self.earned == OUTCOME and sums.layout.outcome_is_side:
            return max(self.worth - self.cost, 0) * sums.positives
        return np.asarray(self.worth * sums[_UPSIDE][POSITIVES])


_BEST_CUT = optimum_of("the best profit", Earnings.of)
# The prices are columns, so that the steps which use them are the same in every run.
_COST = reading("cost", lambda model: np.full((1, 1), float(Earnings.of(model.groups.plan.options).cost)))
_WORTH = reading("worth", lambda model: np.full((1, 1), float(Earnings.of(model.groups.plan.options).worth)))
_IS_FLOAT32 = reading("is Float32", lambda model: np.full((1, 1), model.model.score.is_float32))

_COLUMNS = (
    Column("cum_profit", "Profit so far", "money"),
    Column("best_profit", "Peak profit", "money"),
    Column("best_profit_depth", "Depth of peak profit", "share"),
    Column("best_profit_score", "Score at peak profit", "score"),
    Column("best_profit_rows", "$rows at peak profit", "count"),
    Column("best_profit_cutoff", "Cut-off for peak profit", "score"),
)


class Profit(Measure):
    """What the selected rows earn, less what they cost. Its optimum is exact, over all thresholds."""

    columns = _COLUMNS
    listed_as = "profit"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._earnings = Earnings.of(options)
        self.objectives = (self._earnings,)
        do_events_earn_alike = self._earnings.earned == OUTCOME and self.outcome.response.is_yes_or_no
        if not do_events_earn_alike:
            self.sums = (_UPSIDE,)
            self.derived = (Derived("upside", _upside, only_of_events=True),)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.wants_profit

    def gains(self) -> Formulas:
        return {"cum_profit": self._profit(cumulative)}

    def summary(self) -> Formulas:
        return _best_cut_columns(
            profit=self._profit(_BEST_CUT.cumulative),
            size=_BEST_CUT.cumulative(SIZE),
            rows=_BEST_CUT.cumulative(ROWS),
            score=_BEST_CUT.score,
            next_score=_BEST_CUT.next_score,
        )

    def _profit(self, sum_of: SumOver) -> pl.Expr:
        return _WORTH * sum_of(self._earnings.earned, among=POSITIVES) - _COST * sum_of(ROWS)


class CampaignProfit(Measure):
    """Only the extra outcome earns.

    The optimum is sought at the bins' edges. Over all thresholds, that of a noisy difference would mostly be noise.
    """

    columns = _COLUMNS
    listed_as = "campaign_profit"

    @staticmethod
    def applies(options: Options) -> bool:
        return options.wants_profit

    def gains(self) -> Formulas:
        return {"cum_profit": self._profit()}

    def summary(self) -> Formulas:
        profit = self._profit()
        best = max_over_bins("best profit", profit)
        pays = ~reaches(pl.lit(0.0), best)
        # It is null where no cut pays, and then the best is to select nobody.
        best_bin = min_over_bins("best bin", pl.when(pays & reaches(profit, best)).then(BIN))
        return _best_cut_columns(
            profit=pl.when(pays).then(best).otherwise(0.0),
            size=at_bin("best size", best_bin, cumulative(SIZE)).fill_null(0),
            rows=at_bin("best rows", best_bin, cumulative(ROWS)).fill_null(0),
            score=at_bin("best score", best_bin, EDGE.score),
            next_score=at_bin("score after the best", best_bin, EDGE.next_score),
        )

    @staticmethod
    def _profit() -> pl.Expr:
        return step("campaign profit", _WORTH * incremental() - _COST * cumulative(ROWS))


def _best_cut_columns(
    *, profit: pl.Expr, size: pl.Expr, rows: pl.Expr, score: pl.Expr, next_score: pl.Expr
) -> Formulas:
    return {
        "best_profit": profit,
        "best_profit_depth": ratio(size, total(SIZE)),
        "best_profit_score": score,
        "best_profit_rows": rows,
        "best_profit_cutoff": computed_by(_shortest_cutoff, score, next_score, SIGN, _IS_FLOAT32),
    }


def _upside(factors: Factors) -> Array:
    earned = factors["amount"] if "amount" in factors else factors["outcome"]
    return np.asarray(np.maximum(earned, 0))


@np.errstate(over="ignore", invalid="ignore")
def _shortest_cutoff(score: Array, next_score: Array, sign: Array, is_float32: Array) -> Array:
    """The number with the fewest decimals that, as a cut-off, takes `score` and leaves `next_score`.

    For 0.4371 and 0.4185 it is 0.43. Each array has a value per model and group.
    """
    taken = sign * score
    left = sign * next_score
    shortest = taken
    for scale in 10.0 ** np.arange(_MOST_DECIMALS, -1, -1):
        for candidate in (np.floor(taken * scale) / scale, np.round(taken * scale) / scale):
            as_compared = np.where(is_float32, candidate.astype(np.float32), candidate)
            separates = (as_compared <= taken) & ~(as_compared <= left)  # `left` is NaN if nobody is left
            shortest = np.where(separates | (as_compared == taken), candidate, shortest)
    return np.asarray(sign * shortest + 0.0)  # adding 0.0 turns -0.0 into 0.0
