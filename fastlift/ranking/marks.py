"""Where a tally must be exact. There, an interval holds a single score; elsewhere it may hold many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from fastlift.arrays import Array
from fastlift.ranking.sums import Product, Sums

EQUAL_WITHIN = 1e-9  # a value counts as equal to an optimum if it falls short by this share of it
EXTREMES = 6  # the pooled group's best and worst scores, this many of each, are always exact

# A number for each row, as a coefficient for each of its factors: "one", "outcome" or "exposure".
Linear = dict[str, Array]


class Objective(Protocol):
    """Something to maximise over all thresholds. It is linear in the sums, and only events can raise it."""

    @property
    def reads(self) -> Sequence[Product]: ...

    def value(self, sums: Sums, totals: Sums) -> Array:
        """What selecting these rows adds."""

    def upside(self, sums: Sums, totals: Sums) -> Array:
        """The most that selecting some of them could add."""


class Statistic(Protocol):
    """Something that depends on every row's rank, such as AUC. `own` intervals follow rows that sum to `before`."""

    name: ClassVar[str]
    factors: ClassVar[tuple[str, ...]]  # of its `Linear` values
    needs_every_score: ClassVar[bool]  # otherwise, the order of consecutive non-events is of no account

    def placement(self, own: Sums, before: Sums, totals: Sums) -> Linear:
        """The part of a row's influence on the statistic that depends on its rank."""

    def terms(self, own: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        """What each interval adds to the sums that the statistic is worked out from, per side."""


@dataclass(frozen=True)
class Marks:
    """One model's marks. The arrays have a row per group."""

    depths: Array  # as sizes, not shares
    cutoffs: Array
    objectives: Sequence[Objective] = ()
    statistics: Sequence[Statistic] = ()
    keeps_ties: bool = False  # a cut moves to its tie's end, so the next score must be exact too
    pooled_depths: Array | None = None  # segments are also cut at the scores that the pooled group has there
    has_segments: bool = True  # otherwise only the pooled group is read


def lowest_near(best: Array) -> Array:
    """Twice the tolerance of `lowest_equal`, because two scans round their sums differently."""
    return lowest_equal(lowest_equal(best))


def lowest_equal(best: Array) -> Array:
    """The least value that counts as equal to an optimum."""
    lowest: Array = best - EQUAL_WITHIN * np.maximum(np.abs(best), 1)
    return lowest
