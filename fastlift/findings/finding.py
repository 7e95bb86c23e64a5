"""What every finding has: a verdict, and the estimate that it was reached from."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from fastlift.findings.margins import INFINITE_DEGREES, Margins

ROUNDING_TOLERANCE = 1e-9  # a figure this near to its reference differs only by rounding, so no verdict rests on that


def with_ends(column: str) -> tuple[str, str, str]:
    """Name the columns of an estimate, of its interval's lower end, and of its upper end."""
    return column, f"{column}_low", f"{column}_high"


class Verdict(StrEnum):
    """How a figure compares with its reference, such as a random pick or the other segments."""

    HIGHER = "higher"
    LOWER = "lower"
    UNCLEAR = "unclear"  # it was tested, and noise could explain it
    NOT_JUDGED = "not_judged"


class Estimate(NamedTuple):
    """A figure with its 95% interval. Any of the three may be unknown."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def around(cls, centre: float, margin: float) -> "Estimate":
        """Make an estimate whose interval reaches equally far either way."""
        return cls(centre, centre - margin, centre + margin)

    @classmethod
    def of(cls, row: Mapping[str, Any], column: str) -> "Estimate":
        """Read an estimate from a table's row, where the interval's columns end in `_low` and `_high`."""
        return cls(row[column], row.get(f"{column}_low"), row.get(f"{column}_high"))

    def compared_with(
        self, reference: float, *, tolerance: float = 0, tests: float = 1, degrees_of_freedom: float = INFINITE_DEGREES
    ) -> Verdict:
        """Say whether the whole interval lies above a reference or below it.

        Args:
            tolerance: An end within this of the reference touches it.
            tests: How many such comparisons share one false-alarm rate. The interval is widened to match.
            degrees_of_freedom: Those of the interval, which that widening depends on.
        """
        if self.value is None or self.low is None or self.high is None:
            return Verdict.NOT_JUDGED
        margins = Margins.of(self.value, self.low, self.high).widened(tests, degrees_of_freedom)
        if self.value - margins.below - tolerance > reference:
            return Verdict.HIGHER
        if self.value + margins.above + tolerance < reference:
            return Verdict.LOWER
        return Verdict.UNCLEAR


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A verdict on the pooled rows. Each kind adds what its sentences need."""

    kind: ClassVar[str]
    is_of_every_class: ClassVar[bool] = False  # then it is of the whole model that `series` belongs to

    series: int  # its index
    verdict: Verdict
    estimate: Estimate
