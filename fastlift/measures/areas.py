"""What AUC, Lorenz's Gini and the Qini area share: they depend on every row's rank, and not only on the edges.

Each row has an *influence* on such an area, and the squares of the influences add up to its variance. An influence is
the row's weight times the sum of two parts:

- Its *placement* depends on its rank. The scan works it out in NumPy, and keeps only sums of it per group.
- Its *offset* is the same for all rows of a side, but is known only once the scan has ended. It is a formula.

So the sum of (placement + offset) squared is expanded into three sums that the scan can keep.

With `--cluster`, each fold's placements must be summed too. There, a row takes the placement of its *slice* of the
ranking, as if the slice were one tie. That is close enough for a variance, and needs no further sort.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import ClassVar

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.clusters import ONE, Term, allowing_for_clusters, difference_allowing_for_clusters, scaled
from fastlift.measures.formulas import Formulas, added, step, unless_rounding
from fastlift.measures.measure import Measure
from fastlift.measures.pairs import Difference, change_in, joint_rank_sum, of_against, of_model
from fastlift.measures.products import VARIANCE_SUMS
from fastlift.measures.statistics import LinearFormula, normal_interval, sum_of_products
from fastlift.measures.sums import Cut, FoldSums, rank_sum, total
from fastlift.options import Options
from fastlift.ranking.marks import Linear
from fastlift.ranking.placements import SQUARED
from fastlift.ranking.sums import ROWS, RUNNING, SIDES, Product, Sums

_SLICES = 32
_SLICE_DEPTHS = (np.arange(1, _SLICES + 1) / _SLICES) ** 1.5  # finer at the top, where the events are
_SLICE_ENDS = Cut(
    "the slices' ends", lambda model: model.curve.at_sizes(model.curve.totals.size * _SLICE_DEPTHS).as_rule()
)


class Area(Measure, ABC):
    """A measure that is also the `Statistic` which it asks the scan for.

    Attributes:
        name: Of its column in the summary.
        factors: Those that a placement or an offset has a coefficient for.
        bounds: The least and the most that the area can be.
    """

    name: ClassVar[str]
    factors: tuple[str, ...]
    needs_every_score: ClassVar[bool] = False
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    sums: Sequence[Product] = VARIANCE_SUMS

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.statistics = (self,)
        if options.is_clustered:
            self.depths = _SLICE_DEPTHS.tolist()
            self.fold_cuts = (_SLICE_ENDS,)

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

    def allowance(self) -> pl.Expr:
        """What the whole variance is multiplied by, for any large values that the sample lacks."""
        return ONE

    def rank_sum(self, term: str, side: int) -> pl.Expr:
        """The sum of one of its `terms`; of `SQUARED` placements; or of the placements times a factor."""
        return rank_sum(self.name, term, side)

    def summary(self) -> Formulas:
        interval = normal_interval(self.area(), self._variance() * self.allowance())
        return {
            self.name: self.area(),
            f"{self.name}_low": interval.low.clip(*self.bounds),
            f"{self.name}_high": interval.high.clip(*self.bounds),
        }

    def difference(self) -> Difference:
        variance = added(map(self._variance_of_difference_from, SIDES))
        if self.options.is_clustered:
            variance = difference_allowing_for_clusters(variance, self._influence_of_folds(), self.options)
        return Difference(change_in(self.area()), variance * of_model(self.allowance()))

    def _variance(self) -> pl.Expr:
        variance = step(f"variance of {self.name}", added(map(self._variance_from, SIDES)))
        if not self.options.is_clustered:
            return variance
        return allowing_for_clusters(variance, self._influence_of_folds(), self.options)

    def _influence_of_folds(self) -> list[Term]:
        terms = []
        for side in SIDES:
            of_side = [Term(ONE, _placements_in_folds(type(self), side))]
            for factor, coefficient in self.offset(side).items():
                of_side.append(Term(coefficient, total.in_folds(_times_rows(factor), among=side)))
            terms += scaled(of_side, self.scale(side).sqrt())
        return terms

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


@cache
def _placements_in_folds(area: type[Area], side: int) -> FoldSums:
    """The sum of the placements of each fold's rows on one side."""

    def read(model: Binned) -> Array:
        ends = _SLICE_ENDS.of(model)
        placed = []
        for factor, coefficients in model.remembered(_placement_of_slices, area).items():
            to_slice_ends = model.folds_above(ends, _times_rows(factor), side)
            in_slices = np.diff(to_slice_ends, axis=1, prepend=0)  # (groups that have folds, slices, folds + 1)
            of_side = np.broadcast_to(coefficients, (len(SIDES), ends.share.size))[side].reshape(ends.share.shape)
            placed.append((in_slices * of_side[: len(in_slices), :, None]).sum(axis=1, keepdims=True))
        return np.asarray(sum(placed))

    return read


def _placement_of_slices(model: Binned, area: type[Area]) -> Linear:
    """All the groups' slices lie end to end, as the intervals of a tally do."""
    ends = _SLICE_ENDS.of(model)
    to_end = model.curve.above(ends, RUNNING)
    before = model.curve.above(model.curve.starts_of(ends), RUNNING)
    totals = model.curve.totals.only(RUNNING).map(lambda sums: np.repeat(sums, _SLICES, axis=-1))
    flat = [sums.map(lambda by_side: by_side.reshape(len(SIDES), -1)) for sums in (to_end - before, before, totals)]
    with np.errstate(divide="ignore", invalid="ignore"):  # a group may have no rows
        return area(model.groups.plan.options).placement(*flat)


def _times_rows(factor: str) -> Product:
    return ROWS if factor == "one" else (*ROWS, factor)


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
