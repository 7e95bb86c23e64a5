"""What is maximised over all thresholds. Each is linear in the sums, so a cell's best case is known."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fastlift.arrays import Array
from fastlift.ranking.sums import Sums


class Objective(Protocol):
    def value(self, sums: Sums, totals: Sums) -> Array:
        """What selecting these rows adds."""

    def upside(self, sums: Sums, totals: Sums) -> Array:
        """The most that selecting some of them could add."""


class Separation:
    """KS: the share of positives less the share of negatives. 0 in a group with one class."""

    def value(self, sums: Sums, totals: Sums) -> Array:
        return self.upside(sums, totals) - self._share(sums.negatives, totals.negatives, totals.positives)

    def upside(self, sums: Sums, totals: Sums) -> Array:
        return self._share(sums.positives, totals.positives, totals.negatives)

    @staticmethod
    def _share(part: Array, whole: Array, other_class: Array) -> Array:
        share: Array = part / np.where((whole > 0) & (other_class > 0), whole, np.inf)
        return share


@dataclass(frozen=True)
class Profit:
    cost: float
    worth: float | None  # of a positive; None for its amount

    def value(self, sums: Sums, totals: Sums) -> Array:
        earned = sums["amount"][1] if self.worth is None else self.worth * sums.positives
        return np.asarray(earned - self.cost * sums.total("rows"))

    def upside(self, sums: Sums, totals: Sums) -> Array:
        if self.worth is None:
            return np.asarray(sums["upside"][1])
        return max(self.worth - self.cost, 0) * sums.positives


def lowest_equal(best: Array) -> Array:
    """The least value that counts as equal to an optimum."""
    lowest: Array = best - 1e-9 * np.maximum(np.abs(best), 1)
    return lowest
