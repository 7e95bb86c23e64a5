"""What AUC, Lorenz's Gini and the Qini area share: they depend on every row's rank, and not only on the edges.

Each row has an *influence* on such an area, and the squares of the influences add up to its variance. An influence is
the row's weight times the sum of two parts:

- Its *placement* depends on its rank. The scan works it out in NumPy, and keeps only sums of it per group.
- Its *offset* is the same for all rows of a side, but is known only once the scan has ended. It is a formula.

So the sum of (placement + offset) squared is expanded into three sums that the scan can keep.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import polars as pl

from fastlift.arrays import Array
from fastlift.measures.formulas import Formulas, added, step, unless_rounding
from fastlift.measures.measure import Measure
from fastlift.measures.pairs import Difference, change_in, joint_rank_sum, of_against, of_model
from fastlift.measures.products import VARIANCE_SUMS
from fastlift.measures.statistics import LinearFormula, normal_interval, sum_of_products
from fastlift.measures.sums import rank_sum, total
from fastlift.options import Options
from fastlift.ranking.marks import Linear
from fastlift.ranking.placements import SQUARED
from fastlift.ranking.sums import SIDES, Product, Sums


class Area(Measure, ABC):
    """A measure that is also the `Statistic` which it asks the scan for.

    Attributes:
        name: Of its column in the summary.
        factors: Those that a placement or an offset has a coefficient for.
        bounds: The least and the most that the area can be.
    """

    name: ClassVar[str]
    factors: ClassVar[tuple[str, ...]]
    needs_every_score: ClassVar[bool] = False
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    sums: Sequence[Product] = VARIANCE_SUMS

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.statistics = (self,)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.auc

    @abstractmethod
    def placement(self, intervals: Sums, before: Sums, totals: Sums) -> Linear:
        """In the scan: see `Statistic.placement`."""

    @abstractmethod
    def terms(self, intervals: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        """In the scan: see `Statistic.terms`. `rank_sum` reads their sums."""

    @abstractmethod
    def area(self) -> pl.Expr:
        """Each group's estimate."""

    @abstractmethod
    def offset(self, side: int) -> LinearFormula:
        """The part of a row's influence that does not depend on its rank."""

    def scale(self, side: int) -> pl.Expr:
        """What one side's sum of squared influences is multiplied by."""
        return pl.lit(1.0)

    def rank_sum(self, term: str, side: int) -> pl.Expr:
        """The sum of one of its `terms`; of `SQUARED` placements; or of the placements times a factor."""
        return rank_sum(self.name, term, side)

    def summary(self) -> Formulas:
        variance = step(f"variance of {self.name}", added(map(self._variance_from, SIDES)))
        interval = normal_interval(self.area(), variance)
        return {
            self.name: self.area(),
            f"{self.name}_low": interval.low.clip(*self.bounds),
            f"{self.name}_high": interval.high.clip(*self.bounds),
        }

    def difference(self) -> Difference:
        return Difference(change_in(self.area()), added(map(self._variance_of_difference_from, SIDES)))

    def _variance_from(self, side: int) -> pl.Expr:
        squares = _squared_influences(
            placement_squares=self.rank_sum(SQUARED, side),
            placement_by={factor: self.rank_sum(factor, side) for factor in self.factors},
            offset={factor: step("offset", coefficient) for factor, coefficient in self.offset(side).items()},
            sum_of=partial(total, among=side),
        )
        return squares * self.scale(side)

    def _variance_of_difference_from(self, side: int) -> pl.Expr:
        """A row's influence on a difference is the difference of its influences."""
        placement_squares = self.rank_sum(SQUARED, side)
        squares = _squared_influences(
            placement_squares=of_model(placement_squares) + of_against(placement_squares),
            shared=2 * joint_rank_sum(self.name, side),
            placement_by={factor: change_in(self.rank_sum(factor, side)) for factor in self.factors},
            offset={factor: change_in(coefficient) for factor, coefficient in self.offset(side).items()},
            sum_of=lambda product: of_model(total(product, among=side)),
        )
        return squares * of_model(self.scale(side))


def _squared_influences(
    *,
    placement_squares: pl.Expr,
    placement_by: LinearFormula,
    offset: LinearFormula,
    sum_of: Callable[[Product], pl.Expr],
    shared: pl.Expr | float = 0.0,
) -> pl.Expr:
    """The sum over one side of (placement + offset) squared, less what two models' placements have `shared`."""
    squares = placement_squares + sum_of_products(offset, offset, sum_of)
    crossed = added(offset[factor] * placement_by[factor] for factor in offset)
    return unless_rounding(squares - shared + 2 * crossed, squares)
