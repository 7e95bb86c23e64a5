"""The Qini area: the covariance of the outcome with the rank among the treated, less that among the control."""

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.areas import Area
from fastlift.measures.arms import UPLIFT_SUMS, mean_outcome
from fastlift.measures.formulas import added, ratio, remainder, step
from fastlift.measures.measure import as_effects, with_interval
from fastlift.measures.statistics import Counts, LinearFormula
from fastlift.measures.sums import total
from fastlift.options import Options
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import ARM_SIZE, OUTCOME, ROWS, SIDES, SQUARES, Sums

_SIGN_OF_ARM = np.array([[-1.0], [1.0]])  # the control arm's terms are subtracted, and the treated arm's added


class Qini(Area):
    """A row's rank is the share of both arms that scores lower, with half of its own tie.

    Every sum of ranks here is already divided by its arm's size, and negated for the control arm.
    """

    name = "qini"
    listed_as = name
    compares = name
    needs_every_score = True
    columns = as_effects(*with_interval("qini", "Qini area", "score"))
    sums = (*UPLIFT_SUMS, SQUARES, (*SQUARES, "outcome"), (*SQUARES, "arm_weight"))

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.factors = ("one", "outcome", "arm_weight") if options.propensity else ("one", "outcome")

    def placement(self, intervals: Sums, before: Sums, totals: Sums) -> Linear:
        # These have shape (arms, intervals), so a sum over axis 0 is over both arms.
        signed_share = arrays.ratio(_SIGN_OF_ARM, totals[ARM_SIZE])
        arm_mean = arrays.ratio(totals[OUTCOME], totals[ARM_SIZE])
        rows_above = before[ROWS] + intervals[ROWS] / 2
        size_above = before[ARM_SIZE] + intervals[ARM_SIZE] / 2 if self.options.propensity else rows_above

        # A row counts by its own rank, and also by raising the rank of every row above it.
        effect_above = (
            (before[OUTCOME] + intervals[OUTCOME] / 2 - arm_mean * size_above) * (signed_share / totals.rows)
        ).sum(axis=0)
        signed_rank = (1 - rows_above.sum(axis=0) / totals.rows) * signed_share
        return self._linear(outcome=signed_rank, arm_weight=-arm_mean * signed_rank, one=effect_above)

    def terms(self, intervals: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        signed_rank = placement["outcome"]
        return {"rank": intervals[ARM_SIZE] * signed_rank, "outcome_by_rank": intervals[OUTCOME] * signed_rank}

    def area(self) -> pl.Expr:
        return step("Qini area", added(map(self._covariance, SIDES)))

    def offset(self, side: int) -> LinearFormula:
        arm_size = total(ARM_SIZE, among=side)
        mean_rank = self.rank_sum("rank", side)
        return self._linear(
            outcome=-ratio(mean_rank, arm_size),
            arm_weight=ratio(mean_outcome(total, side) * mean_rank - self._covariance(side), arm_size),
            one=-ratio(self.area(), total(ROWS)),
        )

    def _linear(self, *, outcome: Counts, arm_weight: Counts, one: Counts) -> dict[str, Counts]:
        """Without a propensity every arm weight is 1, which spares the scan a factor."""
        if self.options.propensity:
            return {"outcome": outcome, "arm_weight": arm_weight, "one": one}
        return {"outcome": outcome, "one": one + arm_weight}

    def _covariance(self, arm: int) -> pl.Expr:
        """It is exactly 0 if the score or the outcome is constant, so that rounding cannot pass for an effect."""
        if_unrelated = mean_outcome(total, arm) * self.rank_sum("rank", arm)
        covariance = remainder(self.rank_sum("outcome_by_rank", arm), if_unrelated)
        return step("covariance", pl.when(if_unrelated.is_not_null()).then(covariance))
