"""Which segments lie above or below the others, beyond noise. Both kinds of verdict on segments use this test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import Verdict
from fastlift.measures.distributions import critical_z


class Standing(NamedTuple):
    """The segments are numbered from 0."""

    is_judged: Array  # per segment
    lower: Array  # the segments below the others, furthest first
    higher: Array

    def segments_with(self, verdict: Verdict) -> Array:
        if verdict == Verdict.NOT_JUDGED:
            return np.flatnonzero(~self.is_judged)
        if verdict == Verdict.UNCLEAR:
            return np.setdiff1d(np.flatnonzero(self.is_judged), [*self.lower, *self.higher])
        return self.higher if verdict == Verdict.HIGHER else self.lower


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentFindings:
    """One kind of verdict, for every segment of a series. The arrays have an item per segment."""

    kind: str
    series: int
    figure: str | None  # that the segments are compared by; None if the run has no fair one
    estimate: Array
    low: Array
    high: Array
    standing: Standing


def standing_out(value: Array, error: Array, is_large: Array, least_gap: float) -> Standing:
    """Set each segment against the mean of the others, weighted by precision. All share one false-alarm rate.

    Args:
        value, error: Each segment's figure, and its standard error.
        is_large: Which segments have enough rows to be judged.
        least_gap: A smaller gap is not reported, since at millions of rows any gap is beyond noise.
    """
    is_judged = is_large & np.isfinite(value) & np.isfinite(error)
    judged = np.flatnonzero(is_judged)
    if len(judged) < 2:
        return Standing(np.zeros_like(is_judged), lower=judged[:0], higher=judged[:0])

    value, error = value[judged], error[judged]
    weight = 1 / np.maximum(error, 1e-9) ** 2
    weight_of_others = weight.sum() - weight
    mean_of_others = ratio((weight * value).sum() - weight * value, weight_of_others)
    gap = value - mean_of_others
    gap_error = np.sqrt(error**2 + ratio(1.0, weight_of_others))
    stands_out = np.abs(gap) > np.maximum(critical_z(2 * len(judged)) * gap_error, least_gap)

    furthest_first = np.argsort(-np.abs(gap), kind="stable")
    outliers = furthest_first[stands_out[furthest_first]]
    is_below = gap[outliers] < 0
    return Standing(is_judged, lower=judged[outliers[is_below]], higher=judged[outliers[~is_below]])
