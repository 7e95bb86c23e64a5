"""In which segments the positives are more or less common than in the others, and what that does to lift."""

import numpy as np

from fastlift.arrays import ratio
from fastlift.findings.evidence import Evidence
from fastlift.findings.standing_out import SegmentFindings, standing_out
from fastlift.measures.distributions import Z

KIND = "segment_rate"
_LEAST_EXPECTED_POSITIVES = 5
_LEAST_RELATIVE_GAP = 0.1  # of the pooled rate
_ROUNDING = 1e-9


def segment_rate(evidence: Evidence) -> SegmentFindings | None:
    """Judge each segment's base rate against the others'.

    The test is on the rate's square root, whose noise does not depend on the rate.
    """
    if not _applies(evidence):
        return None
    rate = evidence.per_segment("base_rate")
    pooled_rate = evidence.summary()["base_rate"]
    trials = evidence.per_segment("effective_rows" if evidence.run.has_column("effective_rows") else "rows")
    dispersion = 1 - pooled_rate  # binomial
    highest_rate = 1.0
    if evidence.options.exposure:
        dispersion = 1  # Poisson
        highest_rate = np.inf
        exposure_per_row = np.nanmean(ratio(evidence.per_segment("effective_positives"), rate * trials))
        trials = trials * exposure_per_row
    root = np.sqrt(rate)
    root_error = ratio(np.sqrt(dispersion), 2 * np.sqrt(trials))
    # A small relative change in a rate is half as large in its square root.
    least_root_gap = np.sqrt(pooled_rate) * _LEAST_RELATIVE_GAP / 2
    is_large = trials * pooled_rate >= _LEAST_EXPECTED_POSITIVES
    return SegmentFindings(
        kind=KIND,
        series=evidence.lead,
        figure="base_rate",
        estimate=rate,
        low=np.maximum(root - Z * root_error, 0) ** 2,
        high=np.minimum((root + Z * root_error) ** 2, highest_rate),
        standing=standing_out(root, root_error, is_large, least_root_gap),
    )


def capped_segments(evidence: Evidence) -> int | None:
    """Count the segments whose headline cut is all positives. It is None if the rate does not cap lift."""
    if not _applies(evidence) or evidence.options.exposure:
        return None
    rate_at_cut = evidence.per_segment("lift_at") * evidence.per_segment("base_rate")
    return int(np.count_nonzero(rate_at_cut > 1 - _ROUNDING))


def _applies(evidence: Evidence) -> bool:
    return KIND in evidence.outcome.findings and evidence.segment_count >= 2 and evidence.has_outcomes
