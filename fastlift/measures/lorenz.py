"""Lorenz's Gini: twice the area between the gains curve, as it is drawn, and the diagonal."""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.areas import Area, Estimate
from fastlift.measures.binned import Binned
from fastlift.measures.measure import Columns, with_interval
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import OUTCOME, Sums


class Lorenz(Area):
    """An outcome is placed by the share of the size below it, and size by the share of the outcome above it."""

    name = listed_as = compares = "lorenz_gini"
    factors = ("outcome", "exposure")
    kinds = ("score", "actual")
    columns = with_interval("lorenz_gini", "Lorenz Gini", "fine")

    def placement(self, own: Sums, before: Sums, totals: Sums) -> Linear:
        scale = ratio(2.0, np.maximum(totals.outcome, 0) * totals.size)
        return {
            "outcome": (totals.size - before.size - own.size / 2) * scale,
            "exposure": (before.outcome + own.outcome / 2) * scale,
        }

    def terms(self, own: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        return {"area": own[OUTCOME] * placement["outcome"]}

    def estimate(self, model: Binned) -> Estimate:
        totals = model.totals
        twice_area = np.where(totals.outcome * totals.size > 0, model.rank_sum(self.name, "area").sum(axis=0), np.nan)
        offset = {"outcome": -ratio(twice_area, totals.outcome), "exposure": -ratio(twice_area, totals.size)}
        return Estimate(twice_area - 1, offset)

    def summary(self, model: Binned) -> Columns:
        columns = super().summary(model)
        if model.actual:
            best = self.estimate(model.actual).value
            columns["gini"] = ratio(columns[self.name], np.where(best > 1e-12, best, 0))
        return columns
