"""Whether more happened than the score predicted, or less."""

from dataclasses import dataclass

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import Estimate, Finding
from fastlift.measures.statistics import FALSE_ALARM_RATE


@dataclass(frozen=True, kw_only=True)
class Calibration(Finding):
    """The estimate is observed over predicted."""

    kind = "calibration"

    predicted_rate: float
    observed_rate: float
    bins_differ: bool  # from their predictions, by Hosmer and Lemeshow's test


def calibration(evidence: Evidence, series: int) -> Calibration | None:
    summary = evidence.summary(series)
    if summary.get("actual_to_expected") is None:
        return None
    observed_over_predicted = Estimate.of(summary, "actual_to_expected")
    p_value = summary.get("hosmer_lemeshow_p")
    return Calibration(
        series=series,
        verdict=observed_over_predicted.compared_with(1),
        estimate=observed_over_predicted,
        predicted_rate=summary["expected"] / summary.get("exposure", summary["rows"]),
        observed_rate=summary["base_rate"],
        bins_differ=p_value is not None and p_value < FALSE_ALARM_RATE,
    )
