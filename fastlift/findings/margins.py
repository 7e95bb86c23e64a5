"""How far an interval must reach when many verdicts share one false-alarm rate."""

from typing import NamedTuple, Self

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.distributions import Z, critical_z, student

INFINITE_DEGREES = np.inf  # the degrees of freedom of an interval that does not rest on a few folds


class Margins(NamedTuple):
    """How far the intervals of some estimates reach below them, and above them. NaN stands for no interval."""

    below: Array
    above: Array

    @classmethod
    def of(cls, estimate: Array | float, low: Array | float, high: Array | float) -> Self:
        """Measure them from the ends of the intervals."""
        return cls(np.maximum(np.subtract(estimate, low), 0), np.maximum(np.subtract(high, estimate), 0))

    @classmethod
    def of_errors(cls, error: Array) -> Self:
        """The 95% margins of normal estimates with these standard errors."""
        return cls(Z * error, Z * error)

    @property
    def error(self) -> Array:
        """The standard error that would give as wide a 95% interval."""
        return np.asarray((self.below + self.above) / (2 * Z))

    def widened(self, tests: float, degrees_of_freedom: Array | float = INFINITE_DEGREES) -> "Margins":
        """From 95% margins to those of one of so many two-sided tests (Bonferroni).

        A lopsided interval stands for a skewed estimate, whose long tail must grow faster. It does so as a score
        interval's does, in which the two margins differ by z squared times a constant.
        """
        if tests <= 1:
            return self
        factor = widening(tests, degrees_of_freedom)
        shift = factor**2 * np.abs(self.above - self.below) / 2
        longer = shift + np.sqrt(shift**2 + factor**2 * self.below * self.above)
        return Margins(
            below=np.where(self.below > self.above, longer, factor * self.below),
            above=np.where(self.above > self.below, longer, factor * self.above),
        )


def widening(tests: float, degrees_of_freedom: Array | float = INFINITE_DEGREES) -> Array:
    """How many times as far as a 95% interval that of one of so many two-sided tests must reach."""
    degrees = np.asarray(degrees_of_freedom, dtype=float)
    return np.asarray(student(critical_z(2 * tests), degrees) / student(Z, degrees))
