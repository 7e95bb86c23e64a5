"""Where a tally must be exact. There, an interval holds a single score; elsewhere it may hold many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from fastlift.arrays import Array
from fastlift.ranking.sums import Product, Sums

EQUAL_WITHIN = 1e-9  # a value counts as equal to an optimum if it falls short by this share of it, or of 1
EXTREMES = 6  # the pooled group's best and worst scores, this many of each, are always exact

# A number for each row, given as a coefficient for each of the row's factors, such as "one" or "outcome".
# The rows of an interval share their coefficients, whose shape is (interval,) or (side, interval).
Linear = dict[str, Array]


class Objective(Protocol):
    """Something to maximise over all thresholds, such as KS. It is linear in the sums, and only events can raise it.

    The methods take sums of shape (side, interval), with the totals of each interval's group. They return a number
    per interval.
    """

    @property
    def reads(self) -> Sequence[Product]:
        """The products whose sums the methods use."""

    def value(self, sums: Sums, totals: Sums, /) -> Array:
        """Return what selecting these rows adds."""

    def upside(self, sums: Sums, totals: Sums, /) -> Array:
        """Return the most that selecting some of these rows could add."""


class Statistic(Protocol):
    """Something that depends on every row's rank, such as AUC.

    The methods take three sums of shape (side, interval): the intervals' own, those of the better rows `before` each
    in its group, and the `totals` of that group. Of the last two they may read the `RUNNING` products.
    """

    name: ClassVar[str]
    factors: tuple[str, ...]  # of its `Linear` values
    needs_every_score: ClassVar[bool]  # otherwise, the order of consecutive non-events is of no account

    def placement(self, sums: Sums, before: Sums, totals: Sums, /) -> Linear:
        """Return the part of a row's influence on the statistic that depends on its rank."""

    def terms(self, sums: Sums, before: Sums, totals: Sums, placement: Linear, /) -> dict[str, Array]:
        """Return what each interval adds to the sums that the statistic is worked out from, by their names.

        The shape is (side, interval). A term of shape (interval,) is kept alike for both sides.
        """


@dataclass(frozen=True)
class Marks:
    """The places where one model's tally must be exact."""

    depths: Array  # of shape (group, mark); as sizes, not shares
    cutoffs: Array  # of shape (group, mark); signed so that higher is better
    objectives: Sequence[Objective] = ()
    statistics: Sequence[Statistic] = ()
    keeps_ties: bool = False  # a cut moves to its tie's end, so the next score must be exact too
    pooled_depths: Array | None = None  # segments are also cut at the scores that the pooled group has at these sizes
    has_segments: bool = True  # otherwise only the pooled group is read
    pooled_only_depths: Array | None = None  # further sizes, of shape (mark,), that no segment needs


def lowest_equal(best: Array) -> Array:
    """Return the least value that counts as equal to each optimum."""
    lowest: Array = best - EQUAL_WITHIN * np.maximum(np.abs(best), 1)
    return lowest


def lowest_near(best: Array) -> Array:
    """Return the least value that might turn out equal to each optimum.

    This has twice the tolerance of `lowest_equal`, because two scans round their sums differently.
    """
    return lowest_equal(lowest_equal(best))
