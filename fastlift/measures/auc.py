"""AUC with DeLong's variance, Gini, and average precision."""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.areas import Area, Estimate
from fastlift.measures.binned import Binned
from fastlift.measures.measure import Column, Columns, with_interval
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import ROWS, SQUARES, Sums


class Auc(Area):
    """A row's placement is the share of the other class that it is wrongly ordered with. A tie counts half."""

    name = listed_as = compares = "auc"
    factors = ("one",)
    limits = (0, 1)
    columns = (
        *with_interval("auc", "AUC", "fine"),
        Column("gini", "Gini", "fine"),
        Column("average_precision", "Average precision", "fine"),
    )

    def placement(self, own: Sums, before: Sums, totals: Sums) -> Linear:
        above = (before[ROWS] + own[ROWS] / 2) * ratio(1.0, totals[ROWS])
        return {"one": np.stack([1 - above[1], above[0]])}

    def terms(self, own: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        found = before.positives + own.positives
        precision = own.positives * found / (found + before.negatives + own.negatives)
        return {"misses_and_precision": np.stack([own.positives * placement["one"][1], precision])}

    def estimate(self, model: Binned) -> Estimate:
        rows, squares = model.totals[ROWS], model.totals[SQUARES]
        miss_rate = ratio(model.rank_sum(self.name, "misses_and_precision")[0], np.where(rows[0] > 0, rows[1], 0))
        scale = ratio(1.0, np.where(rows**2 > squares * (1 + 1e-9), rows**2 - squares, 0))
        return Estimate(1 - miss_rate, {"one": -miss_rate}, scale)

    def summary(self, model: Binned) -> Columns:
        columns, precision = super().summary(model), model.rank_sum(self.name, "misses_and_precision")[1]
        return columns | {"gini": 2 * columns["auc"] - 1, "average_precision": ratio(precision, model.totals.positives)}
