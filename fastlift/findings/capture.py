"""Whether the headline cut captures more than a random pick of the same size."""

from dataclasses import dataclass

from fastlift.findings.check import has_judged_lift
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict

_PLAIN_LIFT = 1.5  # from here up, a lift is not called near random, however wide its interval


@dataclass(frozen=True, kw_only=True)
class Capture(Finding):
    """Whether the headline cut beats a random pick. The estimate is its lift."""

    kind = "capture"

    depth: float
    rows: float | None
    rate: float | None  # among those rows
    gain: float | None
    cutoff: float | None  # if the cut is at a typed score
    is_near_random: bool  # by its own interval, whatever other series there are
    is_inverted: bool  # then the peak of lift and KS lie at the very end, and say nothing
    has_peak: bool  # the best of the bins is worth naming


def capture(evidence: Evidence, series: int) -> Capture | None:
    """Judge a series' lift at the headline cut. All series share one false-alarm rate."""
    if Capture.kind not in evidence.outcome.findings or not evidence.has_outcomes:
        return None
    cut = evidence.leading_cut(series)
    summary = evidence.summary(series)
    lift = Estimate.of(cut, "cum_lift")
    random_lift = evidence.outcome.headline.no_effect

    verdict = lift.compared_with(
        random_lift,
        tolerance=ROUNDING_TOLERANCE,
        tests=len(evidence.series),
        degrees_of_freedom=evidence.degrees_of_freedom(series),
    )
    if evidence.record.check and not has_judged_lift(evidence.run, series):
        verdict = Verdict.NOT_JUDGED

    is_inverted = summary["status"] == "inverted"
    is_near_random = False
    has_peak = False
    if lift.value is not None:
        is_noise = lift.compared_with(random_lift, tolerance=ROUNDING_TOLERANCE) == Verdict.UNCLEAR
        is_near_random = is_noise and cut["depth"] < 1 and lift.value < _PLAIN_LIFT
        # Typed cut-offs, and bins that all fall short of the headline, are too coarse to show a peak.
        are_bins_fine = not evidence.options.cutoffs and summary["max_lift"] >= lift.value - ROUNDING_TOLERANCE
        has_peak = are_bins_fine and not is_inverted and not evidence.is_capacity
    return Capture(
        series=series,
        verdict=verdict,
        estimate=lift,
        depth=cut["depth"],
        rows=cut["cum_rows"],
        rate=cut["cum_rate"],
        gain=cut["cum_gain"],
        cutoff=cut.get("cutoff"),
        is_near_random=is_near_random,
        is_inverted=is_inverted,
        has_peak=has_peak,
    )
