"""Whether more happened than the score predicted, or less."""

from dataclasses import dataclass

from fastlift.findings.evidence import Evidence, TableRow
from fastlift.findings.finding import Estimate, Finding, Verdict
from fastlift.measures.distributions import FALSE_ALARM_RATE

_OPPOSITE = {Verdict.HIGHER: Verdict.LOWER, Verdict.LOWER: Verdict.HIGHER}


@dataclass(frozen=True, kw_only=True)
class Calibration(Finding):
    """Whether more or less happened than was predicted. The estimate is observed over predicted."""

    kind = "calibration"

    predicted_rate: float
    observed_rate: float
    bins_differ: bool  # from their predictions, by Hosmer and Lemeshow's test


def calibration(evidence: Evidence, series: int) -> Calibration | None:
    """Judge a series' predictions, if the run has set them against the outcomes."""
    summary = evidence.summary(series)
    if summary.get("actual_to_expected") is None:
        return None
    observed_over_predicted = _observed_over_predicted(summary)
    verdict = observed_over_predicted.compared_with(1)
    if summary["expected"] < 0:  # a ratio above 1 is then a deeper loss, so less happened
        verdict = _OPPOSITE.get(verdict, verdict)
    p_value = summary.get("hosmer_lemeshow_p")
    return Calibration(
        series=series,
        verdict=verdict,
        estimate=observed_over_predicted,
        predicted_rate=summary["expected"] / summary.get("exposure", summary["rows"]),
        observed_rate=summary["base_rate"],
        bins_differ=p_value is not None and p_value < FALSE_ALARM_RATE,
    )


def _observed_over_predicted(summary: TableRow) -> Estimate:
    """Releases before 0.3 saved the ends the wrong way round where a loss was predicted."""
    saved = Estimate.of(summary, "actual_to_expected")
    if saved.low is not None and saved.high is not None and saved.low > saved.high:
        return Estimate(saved.value, low=saved.high, high=saved.low)
    return saved
