"""What AUC, Lorenz's Gini and the Qini area share: each row has an influence, and their squares add to the variance.

A row's influence is its weight times the sum of two parts: its *placement*, which depends on its rank, and an
*offset*, which does not.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.measure import Columns, Compared, Difference, Measure
from fastlift.measures.statistics import VARIANCE_SUMS, Z
from fastlift.options import Options
from fastlift.ranking.marks import Linear
from fastlift.ranking.placements import SQUARED, dot
from fastlift.ranking.sums import Product, Sums


@dataclass(frozen=True)
class Estimate:
    value: Array
    offset: Linear
    scale: Array | float = 1.0  # of each side's sum of squares


class Area(Measure, ABC):
    """A measure that is its own `Statistic`."""

    name: ClassVar[str]
    factors: ClassVar[tuple[str, ...]]
    needs_every_score: ClassVar[bool] = False
    limits: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    sums: Sequence[Product] = VARIANCE_SUMS

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.statistics = (self,)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.auc

    @abstractmethod
    def placement(self, own: Sums, before: Sums, totals: Sums) -> Linear: ...

    @abstractmethod
    def terms(self, own: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]: ...

    @abstractmethod
    def estimate(self, model: Binned) -> Estimate: ...

    def summary(self, model: Binned) -> Columns:
        found = self.estimate(model)
        by_factor = {factor: model.rank_sum(self.name, factor) for factor in self.factors}
        variance = _variance(model.totals, model.rank_sum(self.name, SQUARED), 0, by_factor, found)
        low, high = (np.clip(found.value + sign * Z * np.sqrt(variance), *self.limits) for sign in (-1, 1))
        return {self.name: found.value, f"{self.name}_low": low, f"{self.name}_high": high}

    def difference(self, pair: Compared) -> Difference:
        """A row's influence on a difference is the difference of its influences."""
        first, second = self.estimate(pair.against), self.estimate(pair.model)
        offset = {factor: second.offset[factor] - first.offset[factor] for factor in second.offset}
        by_factor = {f: pair.model.rank_sum(self.name, f) - pair.against.rank_sum(self.name, f) for f in self.factors}
        squared = pair.model.rank_sum(self.name, SQUARED) + pair.against.rank_sum(self.name, SQUARED)
        joint = 2 * pair.model.rank_sum(self.name, pair.against.place)
        found = Estimate(second.value - first.value, offset, second.scale)
        return Difference(found.value, _variance(pair.model.totals, squared, joint, by_factor, found))


def _variance(totals: Sums, squared: Array, less: Array | float, by_factor: Linear, found: Estimate) -> Array:
    crossed = sum(found.offset[factor] * by_factor[factor] for factor in found.offset)
    squares = squared + dot(totals, found.offset, found.offset)
    spread = squares - less + 2 * crossed
    spread = np.where(spread <= 1e-12 * squares, 0, spread)  # all that is left is rounding
    return np.asarray((spread * found.scale).sum(axis=0))
