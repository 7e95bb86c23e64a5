"""AUC with DeLong's variance, Gini, and average precision."""

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.areas import Area
from fastlift.measures.formulas import Formulas, ratio, step
from fastlift.measures.measure import Column, with_interval
from fastlift.measures.statistics import LinearFormula
from fastlift.measures.sums import total
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import NEGATIVES, POSITIVES, ROWS, SQUARES, Sums


class Auc(Area):
    """The chance that a positive outranks a negative.

    A row's placement is the share of the other class that it is wrongly ordered with. A tie counts half.
    """

    name = "auc"
    listed_as = name
    compares = name
    factors = ("one",)
    bounds = (0, 1)
    columns = (
        *with_interval("auc", "AUC", "fine"),
        Column("gini", "Gini", "fine"),
        Column("average_precision", "Average precision", "fine"),
    )

    def placement(self, intervals: Sums, before: Sums, totals: Sums) -> Linear:
        share_above = (before[ROWS] + intervals[ROWS] / 2) * arrays.ratio(1.0, totals[ROWS])
        of_negative = 1 - share_above[POSITIVES]
        of_positive = share_above[NEGATIVES]
        return {"one": np.stack([of_negative, of_positive])}

    def terms(self, intervals: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        positives_so_far = before.positives + intervals.positives
        rows_so_far = positives_so_far + before.negatives + intervals.negatives
        return {
            "misses": intervals.positives * placement["one"][POSITIVES],
            "precision": intervals.positives * positives_so_far / rows_so_far,
        }

    def area(self) -> pl.Expr:
        return 1 - self._miss_rate()

    def offset(self, side: int) -> LinearFormula:
        return {"one": -self._miss_rate()}

    def scale(self, side: int) -> pl.Expr:
        """One over n (n - 1), extended to weights. It is null for a class of one row."""
        rows_squared = total(ROWS, among=side) ** 2
        squares = total(SQUARES, among=side)
        return pl.when(rows_squared > squares * (1 + 1e-9)).then(1 / (rows_squared - squares))

    def summary(self) -> Formulas:
        return {
            **super().summary(),
            "gini": 2 * self.area() - 1,
            "average_precision": ratio(self.rank_sum("precision", POSITIVES), total(ROWS, among=POSITIVES)),
        }

    def _miss_rate(self) -> pl.Expr:
        """The share of the pairs of a positive and a negative that are wrongly ordered."""
        miss_rate = ratio(self.rank_sum("misses", POSITIVES), total(ROWS, among=POSITIVES))
        return step("miss rate", pl.when(total(ROWS, among=NEGATIVES) > 0).then(miss_rate))
