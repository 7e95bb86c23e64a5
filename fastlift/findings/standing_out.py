"""Which segments lie above or below the others, beyond noise. Both kinds of verdict on segments use this test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import Verdict
from fastlift.measures.distributions import critical_z

_LEAST_ERROR = 1e-9  # keeps the weight of a segment without noise finite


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


def standing_out(estimate: Array, error: Array, is_large: Array, least_gap: float) -> Standing:
    """Set each segment against the mean of the others, weighted by precision. All share one false-alarm rate.

    The arrays have shape (segments,).

    Args:
        estimate, error: Each segment's figure, and its standard error.
        is_large: Which segments have enough rows to be judged.
        least_gap: A smaller gap is not reported, since at millions of rows any gap is beyond noise.
    """
    is_judged = is_large & np.isfinite(estimate) & np.isfinite(error)
    judged = np.flatnonzero(is_judged)
    if len(judged) < 2:
        no_segments = judged[:0]
        return Standing(np.zeros_like(is_judged), lower=no_segments, higher=no_segments)

    estimate = estimate[judged]
    error = error[judged]
    weight = 1 / np.maximum(error, _LEAST_ERROR) ** 2
    weight_of_others = weight.sum() - weight
    mean_of_others = ratio((weight * estimate).sum() - weight * estimate, weight_of_others)
    gap = estimate - mean_of_others
    gap_error = np.sqrt(error**2 + ratio(1.0, weight_of_others))
    stands_out = np.abs(gap) > np.maximum(critical_z(2 * len(judged)) * gap_error, least_gap)

    furthest_first = np.argsort(-np.abs(gap), kind="stable")
    outliers = furthest_first[stands_out[furthest_first]]
    is_below = gap[outliers] < 0
    return Standing(is_judged, lower=judged[outliers[is_below]], higher=judged[outliers[~is_below]])
