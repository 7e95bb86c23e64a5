"""In which segments the positives are more or less common than in the others, and what that does to lift."""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.findings.capacity import growth_across_segments
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE
from fastlift.findings.margins import Margins
from fastlift.findings.standing_out import Contenders, SegmentFindings, standing_out
from fastlift.measures.distributions import Z

KIND = "segment_rate"
_LEAST_EXPECTED_POSITIVES = 5
_LEAST_RELATIVE_GAP = 0.1  # of the pooled rate


def segment_rate(evidence: Evidence) -> SegmentFindings | None:
    """Judge each segment's base rate against the others'."""
    if not _applies(evidence):
        return None
    series = evidence.lead
    pooled = evidence.summary()
    rate = evidence.per_segment("base_rate")
    size = evidence.per_segment("exposure" if evidence.options.exposure else "rows")
    margins = _margins(evidence, rate, size)
    pooled_positives = pooled.get("effective_positives") or pooled["positives"]
    effective_positives = pooled_positives * growth_across_segments(evidence.run, series)
    expected_positives = effective_positives * size / size.sum()
    contenders = Contenders(
        rate,
        margins,
        size,
        is_large=expected_positives >= _LEAST_EXPECTED_POSITIVES,
        degrees_of_freedom=evidence.degrees_per_segment(series),
        least_error=evidence.typical_errors("base_rate", series, size),
    )
    return SegmentFindings(
        kind=KIND,
        series=series,
        figure="base_rate",
        estimate=rate,
        low=rate - margins.below,
        high=rate + margins.above,
        standing=standing_out(contenders, _LEAST_RELATIVE_GAP * pooled["base_rate"], is_worse_first=False),
    )


def _margins(evidence: Evidence, rate: Array, size: Array) -> Margins:
    """Before format 3 the summary had no interval for the rate. That of a Poisson count stands in."""
    if evidence.run.has_column("base_rate_low"):
        return evidence.margins_per_segment("base_rate", evidence.lead)
    counted = "effective_positives" if evidence.run.has_column("effective_positives") else "positives"
    positives = evidence.per_segment(counted)
    per_positive = np.where(positives > 0, ratio(rate, positives), ratio(1.0, size))
    margin = Z * np.sqrt(positives + Z**2 / 4)
    return Margins(np.maximum(margin - Z**2 / 2, 0) * per_positive, (margin + Z**2 / 2) * per_positive)


def capped_segments(evidence: Evidence) -> int | None:
    """Count the segments whose headline cut is all positives. It is None if the rate does not cap lift."""
    if not _applies(evidence) or evidence.options.exposure:
        return None
    rate_at_cut = evidence.per_segment("lift_at") * evidence.per_segment("base_rate")
    return int(np.count_nonzero(rate_at_cut > 1 - ROUNDING_TOLERANCE))


def _applies(evidence: Evidence) -> bool:
    return KIND in evidence.outcome.findings and evidence.segment_count >= 2 and evidence.has_outcomes
