"""Whether more happened than the score predicted, or less: in all the rows, and in each segment."""

from dataclasses import dataclass

import numpy as np

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict, with_ends
from fastlift.findings.margins import Margins, widening
from fastlift.findings.standing_out import SegmentFindings, Standing
from fastlift.measures.distributions import Z
from fastlift.measures.statistics import are_few
from fastlift.tables.run import TableRow

_LEAST_EXPECTED_POSITIVES = 5
_OPPOSITE = {Verdict.HIGHER: Verdict.LOWER, Verdict.LOWER: Verdict.HIGHER}


@dataclass(frozen=True, kw_only=True)
class Calibration(Finding):
    """Whether more or less happened than was predicted. The estimate is observed over predicted."""

    kind = "calibration"

    predicted_rate: float
    observed_rate: float


def calibration(evidence: Evidence, series: int) -> Calibration | None:
    """Judge a series' predictions, if the run has set them against the outcomes."""
    summary = evidence.summary(series)
    if summary.get("actual_to_expected") is None:
        return None
    observed_over_predicted = _observed_over_predicted(summary)
    verdict = observed_over_predicted.compared_with(
        1,
        tolerance=ROUNDING_TOLERANCE,
        tests=_families(evidence),
        degrees_of_freedom=evidence.degrees_of_freedom(series),
    )
    if summary["expected"] < 0:  # a ratio above 1 is then a deeper loss, so less happened
        verdict = _OPPOSITE.get(verdict, verdict)
    return Calibration(
        series=series,
        verdict=verdict,
        estimate=observed_over_predicted,
        predicted_rate=summary["expected"] / summary.get("exposure", summary["rows"]),
        observed_rate=summary["base_rate"],
    )


def segment_calibration(evidence: Evidence, series: int) -> SegmentFindings | None:
    """Judge a series' predictions in each segment. Each is set against its own predictions, not against the others."""
    if evidence.segment_count < 2 or evidence.summary(series).get("actual_to_expected") is None:
        return None
    estimate, *ends = (evidence.per_segment(name, series) for name in with_ends("actual_to_expected"))
    low, high = np.sort(ends, axis=0)
    expected = evidence.per_segment("expected", series)
    is_large = ~evidence.is_thin(series)
    if evidence.outcome.has_negatives:  # that hardly any came where many were predicted is just what is to be found
        is_large |= expected >= _LEAST_EXPECTED_POSITIVES
    else:  # a total below 0 has no lift, and so would count as thin
        lacks_lift = np.isnan(evidence.per_segment("lift_at", series))
        has_enough_rows = ~are_few(evidence.per_segment("effective_rows", series))
        is_large |= lacks_lift & has_enough_rows
    is_judged = is_large & np.isfinite(high - low)

    tests = _families(evidence) * max(is_judged.sum(), 1)
    margins = Margins.of(estimate, low, high).widened(tests, evidence.degrees_per_segment(series))
    if not evidence.outcome.has_negatives:  # a segment that lacks the large values would seem surely too low
        least = Z * widening(tests) * evidence.typical_errors("actual_to_expected", series, expected)
        margins = Margins(margins.below, np.maximum(margins.above, least))
    is_off = is_judged & (
        (estimate - margins.below > 1 + ROUNDING_TOLERANCE) | (estimate + margins.above < 1 - ROUNDING_TOLERANCE)
    )
    furthest_first = np.argsort(-np.abs(estimate - 1), kind="stable")
    off = furthest_first[is_off[furthest_first]]
    had_more = (estimate[off] - 1) * expected[off] > 0
    return SegmentFindings(
        kind=Calibration.kind,
        series=series,
        figure="actual_to_expected",
        estimate=estimate,
        low=low,
        high=high,
        standing=Standing(is_judged, lower=off[~had_more], higher=off[had_more]),
    )


def _families(evidence: Evidence) -> int:
    """Into how many equal parts the false-alarm rate is split: for each series, its pooled rows and its segments."""
    return len(evidence.series) * (2 if evidence.segment_count >= 2 else 1)


def _observed_over_predicted(summary: TableRow) -> Estimate:
    """Releases before 0.3 saved the ends the wrong way round where a loss was predicted."""
    saved = Estimate.of(summary, "actual_to_expected")
    if saved.low is not None and saved.high is not None and saved.low > saved.high:
        return Estimate(saved.value, low=saved.high, high=saved.low)
    return saved
