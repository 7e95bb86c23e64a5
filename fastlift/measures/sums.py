"""The frame of sums, from which every measure's formulas are built.

It has a row per model, group and *edge*. A group's edges are the ends of its bins, and then the headline cut
(`--at`). Ten rows with three positives, in two bins, with `--at 10%`:

    BIN  IS_HEADLINE  DEPTH  in_bin(OUTCOME)  cumulative(OUTCOME)  total(OUTCOME)
    1    false        0.5    2                2                    3
    2    false        1.0    1                3                    3
    3    true         0.1    0                1                    3

So gain is `cumulative(OUTCOME) / total(OUTCOME)`. What is summed is a product of each row's factors, such as `ROWS`,
`SIZE` or `OUTCOME` from `ranking/sums.py`. `among=POSITIVES` or `among=NEGATIVES` keeps to one side of the rows. In a
campaign the sides are the arms instead, `TREATED` and `CONTROL`, so a measure of the positives must not apply there.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Protocol

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import ROUNDING, ratio, reading, step
from fastlift.options import Options
from fastlift.ranking.curve import Cuts
from fastlift.ranking.marks import Objective
from fastlift.ranking.sums import OUTCOME, POSITIVES, SIZE, Product, Sums

Locate = Callable[[Binned], Cuts]
FoldSums = Callable[[Binned], Array]  # of shape (groups that have folds, edges or 1, folds + 1). See `clusters.py`


class SumOf(Protocol):
    """Anything that gives the column of a product's sum over some rows, as a `SumOver` does."""

    def __call__(self, product: Product, among: int | None = None) -> pl.Expr: ...


class SumOver:
    """Sums over one set of rows, such as a bin's. Call it with a product to get the column of that sum."""

    def __init__(
        self,
        name: str,
        sums_of: Callable[[Binned, int], Sums],
        folds_of: Callable[[Binned, Product, int | None], Array] | None = None,
    ) -> None:
        """`sums_of` takes a model, and the power to which a tied row's share is raised."""
        self._name = name
        self._folds_of = folds_of
        self._fold_sums: dict[tuple[Product, int | None], FoldSums] = {}
        self._sums_of = sums_of
        self._columns: dict[tuple[Product, int | None, int], pl.Expr] = {}

    def __call__(self, product: Product, among: int | None = None, *, share_power: int = 1) -> pl.Expr:
        """The sum of `product`, over both sides of the rows or `among` one.

        Where a cut splits a tie, each tied row counts by the share of the tie that is taken. A variance needs that
        share squared, which is `share_power=2`.
        """
        key = (product, among, share_power)
        if key not in self._columns:
            self._columns[key] = reading(f"{self._name} {' x '.join(product)}", partial(self._read, *key))
        return self._columns[key]

    def in_folds(self, product: Product, among: int | None = None) -> FoldSums:
        """The same sum, kept apart for each fold of a clustered run. The measure must list it in `fold_sums`."""
        folds_of = self._folds_of
        assert folds_of
        return self._fold_sums.setdefault((product, among), lambda model: folds_of(model, product, among))

    def _read(self, product: Product, among: int | None, share_power: int, model: Binned) -> Array:
        for factor in model.groups.plan.factors.values():
            if factor.only_of_events and factor.name in product and among != POSITIVES:
                raise ValueError(f"The factor {factor.name!r} is only_of_events, so sum it among=POSITIVES")
        sums = model.remembered(self._sums_of, share_power)
        if among is None:
            return sums.total(product)
        return np.asarray(sums[product][among])


class Cut:
    """A place in each group's ranking, and the columns that describe it.

    The rows that have the score at the cut are its *tie*, even if there is only one.

    Attributes:
        cumulative: Sums over the rows that the cut selects.
        above_tie, in_tie, below_tie: Sums over the rows with a better score, the cut's score and a worse score.
        through_tie: Sums over the rows that the cut's score selects as a rule, which takes the whole tie.
        tie_share: The share of the tie that the cut selects.
        score: The worst score that it selects, as the user gave it. It is null if nobody is selected.
        next_score: The best score that it leaves. It is null if everybody is selected.
    """

    def __init__(self, name: str, locate: Locate) -> None:
        """`locate` finds a model's cuts, with a row per group, and a column per edge or just one."""
        self._locate = locate
        self.cumulative = SumOver(f"down to {name}", self._selected, self._selected_in_folds)
        self.above_tie = SumOver(f"above the tie at {name}", self._above_tie)
        self.in_tie = SumOver(f"in the tie at {name}", self._in_tie)
        self.below_tie = SumOver(f"below the tie at {name}", self._below_tie)
        self.through_tie = SumOver(f"through the tie at {name}", self._through_tie)
        self.tie_share = reading(f"tie share at {name}", lambda model: self.of(model).share)
        self.score = reading(f"score at {name}", lambda model: model.score_at(self.of(model)))
        self.next_score = reading(f"score after {name}", lambda model: model.score_after(self.of(model)))

    def of(self, model: Binned) -> Cuts:
        """Where the cut lies on a model's curve."""
        return model.remembered(self._locate)

    def _selected(self, model: Binned, share_power: int) -> Sums:
        return model.curve.above(self.of(model), model.products, share_power)

    def _selected_in_folds(self, model: Binned, product: Product, among: int | None) -> Array:
        return model.folds_above(self.of(model), product, among)

    def _above_tie(self, model: Binned, share_power: int) -> Sums:
        return model.curve.before(model.products).take(self.of(model).interval)

    def _in_tie(self, model: Binned, share_power: int) -> Sums:
        return model.curve.tally.sums.take(self.of(model).interval)

    def _below_tie(self, model: Binned, share_power: int) -> Sums:
        above = model.remembered(self._above_tie, share_power)
        tie = model.remembered(self._in_tie, share_power)
        return model.curve.totals - above - tie

    def _through_tie(self, model: Binned, share_power: int) -> Sums:
        return model.curve.above(self.of(model).as_rule(), model.products)


def between(name: str, starts: Locate, ends: Locate) -> SumOver:
    """Sums over the rows from each of some cuts down to each of some others."""

    def sums_of(model: Binned, share_power: int) -> Sums:
        return model.curve.between(starts(model), ends(model), model.products, share_power)

    def folds_of(model: Binned, product: Product, among: int | None) -> Array:
        to_end = model.folds_above(ends(model), product, among)
        return np.asarray(to_end - model.folds_above(starts(model), product, among))

    return SumOver(name, sums_of, folds_of)


def optimum_of(name: str, objective_for: Callable[[Options], Objective]) -> Cut:
    """The shallowest cut at which an objective is at its best. The measure must list it among its `objectives`."""

    def locate(model: Binned) -> Cuts:
        _, cuts = model.curve.at_best(objective_for(model.groups.plan.options))
        return cuts

    return Cut(name, locate)


def _totals(model: Binned, share_power: int) -> Sums:
    """Values of both signs can cancel but for rounding. Such a total is 0, or shares of it would be absurd."""
    totals = model.curve.totals
    if not any(factor.allows_negative for factor in model.groups.plan.factors.values()):
        return totals
    at_edges = model.curve.above(model.edges.cuts, model.products)
    arrays = {}
    for product, sums in totals.arrays.items():  # of shape (sides, groups, 1)
        largest = np.abs(at_edges.arrays[product]).max(axis=-1, keepdims=True)
        arrays[product] = np.where(np.abs(sums) < ROUNDING * largest, 0.0, sums)
    return Sums(totals.layout, arrays)


EDGE = Cut("the edge", lambda model: model.edges.cuts)

cumulative = EDGE.cumulative  # from the top of the ranking down to the edge
in_bin = between("in the bin", lambda model: model.bin_starts, lambda model: model.bin_ends)
total = SumOver("in the group", _totals, Binned.folds_in_total)

# The keys of a row.
MODEL = reading("model", lambda model: np.full((1, 1), model.index, dtype=np.uint32))
GROUP = reading("group", lambda model: model.group_numbers)
BIN = reading("bin", lambda model: 1 + np.arange(model.edge_count)[None, :])
IS_HEADLINE = reading("is headline", lambda model: np.arange(model.edge_count)[None, :] == model.edge_count - 1)
_MODEL_AND_GROUP = reading("model and group", lambda model: model.index * model.groups.count + model.group_numbers)

DEPTH = reading("depth", lambda model: model.edges.depth)  # the share of the group's size down to the edge
BASE_RATE = step("base rate", ratio(total(OUTCOME), total(SIZE)))
FIRST_SCORE = reading("first score", lambda model: model.score_after(model.bin_starts))  # the best in the bin
SIGN = reading("sign", lambda model: np.full((1, 1), float(model.model.sign)))  # -1 for a `:low` score
HAS_NEGATIVE_OUTCOMES = reading("has negative outcomes", lambda model: np.full((1, 1), model.has_negative_outcomes))


@cache
def rank_sum(statistic: str, term: str, side: int) -> pl.Expr:
    """The sum over one side of a group of a term that depends on each row's rank. See `areas.py`."""
    return reading(f"{statistic} {term}", lambda model: model.rank_sum(statistic, term)[side])


def max_over_bins(name: str, values: pl.Expr) -> pl.Expr:
    """The largest of a group's values per bin, on each of its rows. Nulls are passed over."""
    return step(name, pl.when(~IS_HEADLINE).then(values).max().over(_MODEL_AND_GROUP))


def min_over_bins(name: str, values: pl.Expr) -> pl.Expr:
    """The smallest of a group's values per bin, on each of its rows. Nulls are passed over."""
    return step(name, pl.when(~IS_HEADLINE).then(values).min().over(_MODEL_AND_GROUP))


def sum_over_bins(name: str, values: pl.Expr) -> pl.Expr:
    """The sum of a group's values per bin, on each of its rows. Nulls are passed over."""
    return step(name, pl.when(~IS_HEADLINE).then(values).sum().over(_MODEL_AND_GROUP))


def at_bin(name: str, bin_number: pl.Expr, values: pl.Expr) -> pl.Expr:
    """The value that a group has in one of its bins, on each of its rows. It is null if the number is."""
    return max_over_bins(name, pl.when(bin_number == BIN).then(values))
