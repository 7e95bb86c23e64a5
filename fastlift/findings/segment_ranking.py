"""In which segments a score ranks better or worse than in the others.

Lift alone cannot say, because the base rate caps it. So AUC is used wherever the outcome has one.
"""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.findings.evidence import Evidence
from fastlift.findings.margins import Margins
from fastlift.findings.standing_out import Contenders, SegmentFindings, standing_out
from fastlift.measures.distributions import Z
from fastlift.measures.statistics import FEW_POSITIVES

KIND = "segment_ranking"
_LEAST_BINS = 5
LEAST_AUC_GAP = 0.02
_LEAST_RELATIVE_GAP = 0.1  # of the pooled figure


def segment_ranking(evidence: Evidence, series: int) -> SegmentFindings | None:
    """Judge how well a series ranks in each segment, by the fairest figure that the run has."""
    if KIND not in evidence.outcome.findings or evidence.segment_count < 2 or not evidence.has_outcomes:
        return None
    if evidence.area == "lorenz_gini":  # with exposure, AUC would depend on how much of it the rows have
        return _by_interval(evidence, series, "lorenz_gini", "lorenz_gini")
    if evidence.area == "auc":
        return _by_auc(evidence, series, "auc", evidence.per_segment("auc", series))
    if not evidence.outcome.has_negatives or evidence.options.exposure:
        return _by_interval(evidence, series, evidence.outcome.headline.name, evidence.outcome.headline.column)
    if _are_bins_alike(evidence):
        return _by_auc(evidence, series, "binned_auc", _auc_over_bins(evidence, series))
    return _by_auc(evidence, series, None, np.full(evidence.segment_count, np.nan))


def _by_interval(evidence: Evidence, series: int, figure: str, column: str) -> SegmentFindings:
    """Compare the segments by a column of the summary, whose interval gives its standard error."""
    estimate = evidence.per_segment(column, series)
    low = evidence.per_segment(f"{column}_low", series)
    high = evidence.per_segment(f"{column}_high", series)
    size = evidence.per_segment("exposure" if evidence.options.exposure else "rows", series)
    least_error: Array | float = 0.0
    if not evidence.outcome.response.is_yes_or_no:  # a few large values can hold much of a target's total
        amounts = evidence.per_segment("total", series) if evidence.outcome.captured else size
        least_error = evidence.typical_errors(column, series, amounts)
    is_large = ~evidence.is_thin(series) & (not evidence.varies_with_score)
    margins = Margins.of(estimate, low, high)
    contenders = Contenders(estimate, margins, size, is_large, evidence.degrees_per_segment(series), least_error)
    least_gap = _LEAST_RELATIVE_GAP * abs(evidence.summary(series)[column] or 0)
    standing = standing_out(contenders, least_gap, len(evidence.series))
    return SegmentFindings(
        kind=KIND, series=series, figure=figure, estimate=estimate, low=low, high=high, standing=standing
    )


def _by_auc(evidence: Evidence, series: int, figure: str | None, auc: Array) -> SegmentFindings:
    """Compare the segments by an AUC each. Without a `figure` these are all NaN, and no segment is judged."""
    rows = evidence.per_segment("rows", series)
    positives = evidence.per_segment("positives", series)
    negatives = rows - positives
    if evidence.options.is_weighted or evidence.options.is_clustered:
        negatives = evidence.per_segment("effective_rows", series) * ratio(negatives, rows)
        positives = evidence.per_segment("effective_positives", series)
    error = auc_error(auc, positives, negatives)
    is_large = ~evidence.is_thin(series) & (negatives >= FEW_POSITIVES)
    if figure == "auc":  # the tables have DeLong's interval, and one figure is shown with one interval
        low = evidence.per_segment("auc_low", series)
        high = evidence.per_segment("auc_high", series)
        error = np.maximum(error, (high - low) / (2 * Z))
    else:
        low = np.maximum(auc - Z * error, 0)
        high = np.minimum(auc + Z * error, 1)
    contenders = Contenders(auc, Margins.of_errors(error), positives, is_large, evidence.degrees_per_segment(series))
    standing = standing_out(contenders, LEAST_AUC_GAP, len(evidence.series))
    return SegmentFindings(kind=KIND, series=series, figure=figure, estimate=auc, low=low, high=high, standing=standing)


def auc_error(auc: Array, positives: Array, negatives: Array) -> Array:
    """Return Hanley and McNeil's (1982) standard error of each segment's AUC. All arrays have shape (segments,).

    It is taken at the segment's AUC or at the segments' mean AUC, whichever is noisier.
    """
    mean_auc = ratio(np.nansum(auc * positives), positives[~np.isnan(auc)].sum())
    either = np.stack(np.broadcast_arrays(auc, mean_auc))  # (2, segments)
    variance_per_negative = np.fmax.reduce(either / (2 - either) - either**2)
    variance_per_positive = np.fmax.reduce(2 * either**2 / (1 + either) - either**2)
    variance = ratio(variance_per_negative, negatives) + ratio(variance_per_positive, positives)
    return np.asarray(np.sqrt(np.maximum(variance, 0)))


def _are_bins_alike(evidence: Evidence) -> bool:
    """Whether every segment is cut into the same equal bins, and enough of them to give an area."""
    options = evidence.options
    are_uneven = bool(options.depths) or evidence.run.has_column("cutoff") or options.rank == "overall"
    return evidence.run.bins >= _LEAST_BINS and not are_uneven


def _auc_over_bins(evidence: Evidence, series: int) -> Array:
    """Return each segment's area under the ROC curve through the bins' edges, by trapezia."""

    def per_bin(column: str) -> Array:
        """Return a column of the gains table with shape (segments, bins)."""
        return evidence.run.array("gains", column, series)[1:]

    negatives = evidence.per_segment("rows", series) - evidence.per_segment("positives", series)
    negative_share = ratio(per_bin("cum_rows") - per_bin("cum_positives"), negatives[:, None])
    gain = per_bin("cum_gain")
    widths = np.diff(negative_share, prepend=0)
    mean_heights = gain - np.diff(gain, prepend=0) / 2
    return np.asarray((widths * mean_heights).sum(axis=1))
