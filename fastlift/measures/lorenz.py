"""Lorenz's Gini: twice the area between the gains curve, as it is drawn, and the diagonal."""

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.areas import Area
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import ROUNDING, Formulas, added, ratio, reading, step
from fastlift.measures.measure import with_interval
from fastlift.measures.statistics import LinearFormula, tail_allowance
from fastlift.measures.sums import total
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import OUTCOME, SIDES, SIZE, Sums

_HAS_CURVE = total(OUTCOME) * total(SIZE) > 0


class Lorenz(Area):
    """An outcome is placed by the share of the size below it, and size by the share of the outcome above it."""

    name = "lorenz_gini"
    listed_as = name
    compares = name
    factors = ("outcome", "exposure")
    kinds = ("score", "actual")
    columns = with_interval("lorenz_gini", "Lorenz Gini", "fine")

    def placement(self, intervals: Sums, before: Sums, totals: Sums) -> Linear:
        scale = arrays.ratio(2.0, np.maximum(totals.outcome, 0) * totals.size)
        return {
            "outcome": (totals.size - before.size - intervals.size / 2) * scale,
            "exposure": (before.outcome + intervals.outcome / 2) * scale,
        }

    def terms(self, intervals: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        return {"twice_area": intervals[OUTCOME] * placement["outcome"]}

    def area(self) -> pl.Expr:
        return self._twice_area_under_curve() - 1

    def offset(self, side: int) -> LinearFormula:
        twice_area = self._twice_area_under_curve()
        return {"outcome": -ratio(twice_area, total(OUTCOME)), "exposure": -ratio(twice_area, total(SIZE))}

    def allowance(self) -> pl.Expr:
        return super().allowance() if self.outcome.response.is_yes_or_no else tail_allowance(self.options)

    def summary(self) -> Formulas:
        formulas = super().summary()
        if self.outcome.has_normalised_gini:
            perfect_gini = _PERFECT_TWICE_AREA - 1
            formulas["gini"] = pl.when(perfect_gini > ROUNDING).then(self.area() / perfect_gini)
        return formulas

    def _twice_area_under_curve(self) -> pl.Expr:
        twice_area = added(self.rank_sum("twice_area", side) for side in SIDES)
        return step("twice the area", pl.when(_HAS_CURVE).then(twice_area))


def _read_perfect_twice_area(model: Binned) -> Array:
    """Under the curve of the same rows ranked by their actual rate, which no score can beat."""
    assert model.actual
    return np.asarray(model.actual.rank_sum(Lorenz.name, "twice_area").sum(axis=0))


_PERFECT_TWICE_AREA = reading("twice the perfect area", _read_perfect_twice_area)
