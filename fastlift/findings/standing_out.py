"""Which segments lie above or below the others, beyond noise. Classes are tested alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import ROUNDING_TOLERANCE, Verdict
from fastlift.findings.margins import INFINITE_DEGREES, Margins, widening
from fastlift.measures.distributions import Z


class Standing(NamedTuple):
    """Which segments lie below the others, and which above. Segments are numbered from 0, so group 1 is segment 0."""

    is_judged: Array  # a Boolean per segment
    lower: Array  # the segments below the others, furthest first
    higher: Array  # those above them, furthest first

    def segments_with(self, verdict: Verdict) -> Array:
        """Return the numbers of the segments that got a verdict."""
        if verdict == Verdict.NOT_JUDGED:
            return np.flatnonzero(~self.is_judged)
        if verdict == Verdict.UNCLEAR:
            return np.setdiff1d(np.flatnonzero(self.is_judged), [*self.lower, *self.higher])
        return self.higher if verdict == Verdict.HIGHER else self.lower


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentFindings:
    """One kind of verdict, for every segment of a series. The arrays have shape (segments,)."""

    kind: str
    series: int
    figure: str | None  # that the segments are compared by; None if the run has no fair one
    estimate: Array
    low: Array
    high: Array
    standing: Standing


class Contenders(NamedTuple):
    """The segments to set against one another. The arrays have shape (segments,).

    Attributes:
        estimate, margins: Each one's figure, and its 95% interval.
        size: Its weight in the mean of the others.
        is_large: Whether it has enough rows to be judged.
        degrees_of_freedom: Those of its interval.
        least_error: Its standard error is taken for no less than this.
    """

    estimate: Array
    margins: Margins
    size: Array
    is_large: Array
    degrees_of_freedom: Array | float = INFINITE_DEGREES
    least_error: Array | float = 0.0


def standing_out(contenders: Contenders, least_gap: float, series: int = 1, *, is_worse_first: bool = True) -> Standing:
    """Set each segment against the mean of the others. All segments of all `series` share one false-alarm rate.

    One bad segment pulls that mean down, which alone would make all the others look good. So the side of the plainest
    outlier stands, and a segment on the other side must also stand out from those that remain.

    Args:
        least_gap: A smaller gap is not reported, since at millions of rows any gap is beyond noise.
        is_worse_first: Of just two segments, only the lower one is named. Otherwise both are.
    """
    estimate = contenders.estimate
    is_judged = contenders.is_large & np.isfinite(estimate + contenders.margins.error) & (contenders.size > 0)
    judged_count = int(is_judged.sum())
    if judged_count < 2:
        no_segments = np.zeros(0, dtype=np.intp)
        return Standing(np.zeros_like(is_judged), lower=no_segments, higher=no_segments)

    margins = _widened(contenders, judged_count * series)
    gap, excess = _gaps(contenders, margins, is_judged, least_gap)
    stands_out = excess > 1
    if judged_count == 2:
        if is_worse_first:
            stands_out &= gap < 0
    elif stands_out.any():
        plainest_side = np.sign(gap[excess.argmax()])
        for side in (plainest_side, -plainest_side):
            remains = is_judged & ~(stands_out & (np.sign(gap) == side))
            if remains.sum() > 1:
                gap_to_rest, excess_over_rest = _gaps(contenders, margins, remains, least_gap)
                stands_out &= ~remains | ((excess_over_rest > 1) & (gap_to_rest * gap > 0))

    furthest_first = np.argsort(-np.abs(gap), kind="stable")
    outliers = furthest_first[stands_out[furthest_first]]
    is_below = gap[outliers] < 0
    return Standing(is_judged, lower=outliers[is_below], higher=outliers[~is_below])


def _widened(contenders: Contenders, tests: int) -> Margins:
    least = Z * widening(tests) * contenders.least_error
    below, above = contenders.margins.widened(tests, contenders.degrees_of_freedom)
    return Margins(np.fmax(below, least), np.fmax(above, least))


def _gaps(contenders: Contenders, margins: Margins, takes_part: Array, least_gap: float) -> tuple[Array, Array]:
    """Each segment's gap to the others that take part, and how many times as wide as it needs to be that gap is."""
    size = np.where(takes_part, contenders.size, 0)
    size = size / size.max()

    def sum_of_others(values: Array) -> Array:
        values = np.where(takes_part, values, 0)
        return np.asarray(values.sum() - values)

    def margin_of_others(margin: Array) -> Array:
        return ratio(np.sqrt(np.maximum(sum_of_others((size * margin) ** 2), 0)), sum_of_others(size))

    gap = contenders.estimate - ratio(sum_of_others(size * contenders.estimate), sum_of_others(size))
    if_above = np.hypot(margins.below, margin_of_others(margins.above))
    if_below = np.hypot(margins.above, margin_of_others(margins.below))
    needed = np.maximum(np.where(gap > 0, if_above, if_below), max(least_gap, ROUNDING_TOLERANCE))
    return np.where(takes_part, gap, 0), np.where(takes_part, np.abs(gap) / needed, 0)
