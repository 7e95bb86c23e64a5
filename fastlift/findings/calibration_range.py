"""In which range of its scores a model predicts too little, or too much. A range is a run of consecutive bins."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, evenly, ratio
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict
from fastlift.findings.margins import Margins
from fastlift.ranking.tally import POOLED

_MOST_ENDS = 21  # a range starts and ends at one of this many evenly spaced edges


class ScoreRange(NamedTuple):
    """Some consecutive bins."""

    lowest_score: float
    highest_score: float
    predicted_rate: float
    observed_rate: float


@dataclass(frozen=True, kw_only=True)
class CalibrationRange(Finding):
    """Whether more or less happened in some range than was predicted. The estimate is observed over predicted there."""

    kind = "calibration_range"

    scores: ScoreRange | None = None  # None if no range is off


def calibration_ranges(evidence: Evidence, series: int) -> list[CalibrationRange]:
    """Find the range that is most surely too low, and the one that is most surely too high, or else say that none is.

    All ranges of all series share one false-alarm rate.
    """
    if evidence.summary(series).get("actual_to_expected") is None:
        return []
    bins = _Bins(evidence, series)
    if not bins.have_intervals:
        return [CalibrationRange(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate())]

    edges = np.array(evenly(evidence.run.bins + 1, _MOST_ENDS))
    starts, stops = (edges[index] for index in np.triu_indices(len(edges), 1))

    def per_range(per_bin: Array) -> Array:
        running = np.append(0, np.cumsum(np.nan_to_num(per_bin)))
        return np.asarray(running[stops] - running[starts])

    gap = per_range(bins.observed - bins.expected)
    margins = Margins(*(np.sqrt(np.maximum(per_range(margin**2), 0)) for margin in bins.margins))
    needed = margins.widened(len(gap) * len(evidence.series), evidence.degrees_of_freedom(series))
    rounding = ROUNDING_TOLERANCE * np.nansum(np.abs(bins.expected))

    findings = []
    excesses = {Verdict.HIGHER: gap / (needed.below + rounding), Verdict.LOWER: -gap / (needed.above + rounding)}
    for verdict, excess in excesses.items():
        surest = int(excess.round(9).argmax())
        if excess[surest] > 1:
            rows = slice(starts[surest], stops[surest])
            estimate = bins.observed_over_predicted(rows, margins.below[surest], margins.above[surest])
            findings.append(
                CalibrationRange(series=series, verdict=verdict, estimate=estimate, scores=bins.range(rows))
            )
    return findings or [CalibrationRange(series=series, verdict=Verdict.UNCLEAR, estimate=Estimate())]


class _Bins:
    """A series' pooled bins. Each array has a value per bin, and `margins` are those of `observed`."""

    def __init__(self, evidence: Evidence, series: int) -> None:
        self._evidence = evidence
        self._series = series
        assert evidence.outcome.captured
        self.observed = self._column(evidence.outcome.captured)
        self.expected = self._column("expected")
        self._sizes = self._column("exposure" if evidence.options.exposure else "rows")
        self.margins = self._margins()
        self.have_intervals = not np.isnan(self.margins.error[self._sizes > 0]).any()

    def observed_over_predicted(self, rows: slice, below: float, above: float) -> Estimate:
        observed = self.observed[rows].sum()
        expected = self.expected[rows].sum()
        if not expected:
            return Estimate()
        low, high = sorted([(observed - below) / expected, (observed + above) / expected])
        return Estimate(float(observed / expected), float(low), float(high))

    def range(self, rows: slice) -> ScoreRange:
        size = self._sizes[rows].sum()
        return ScoreRange(
            lowest_score=float(np.nanmin(self._column("score_min")[rows])),
            highest_score=float(np.nanmax(self._column("score_max")[rows])),
            predicted_rate=float(self.expected[rows].sum() / size),
            observed_rate=float(self.observed[rows].sum() / size),
        )

    def _margins(self) -> Margins:
        ends = np.stack([self._column("rate_low"), self._column("rate_high")]) * self._sizes
        if "actual_to_expected" in self._evidence.run.gains.columns:  # from format 3 on, and where any was predicted
            of_ratio = np.stack([self._column("actual_to_expected_low"), self._column("actual_to_expected_high")])
            ends = np.where(self.expected != 0, np.sort(of_ratio * self.expected, axis=0), ends)
        low, high = ends
        below, above = Margins.of(self.observed, low, high)
        below = np.where(low == 0, np.sqrt(below * above), below)  # an interval that stops at 0 hides its margin
        factor = self._cluster_factor(below)
        return Margins(below * factor, above * factor)

    def _cluster_factor(self, margins: Array) -> float:
        """A cluster's rows spread over the bins, so their noise may add up to more than that of independent bins."""
        whole = Estimate.of(self._evidence.summary(self._series), "actual_to_expected")
        if not self._evidence.options.is_clustered or whole.value is None or whole.low is None:
            return 1.0
        of_all_bins = abs((whole.value - whole.low) * self.expected.sum())
        return float(np.fmax(ratio(of_all_bins, float(np.linalg.norm(np.nan_to_num(margins)))), 1))

    def _column(self, name: str) -> Array:
        return np.asarray(self._evidence.run.array("gains", name, self._series)[POOLED])
