"""Whether a campaign's ranking causes more than a random order would."""

from dataclasses import dataclass

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import Estimate, Finding, Verdict


@dataclass(frozen=True, kw_only=True)
class Targeting(Finding):
    """Whether the ranking beats a random order, over all depths. The estimate is the Qini area."""

    kind = "targeting"


def targeting(evidence: Evidence) -> Targeting | None:
    """Judge the leading model's ranking, if the run is of a campaign and has a Qini area."""
    if Targeting.kind not in evidence.outcome.findings or not evidence.run.has_column("qini"):
        return None
    if not evidence.looks_randomized:
        return Targeting(series=evidence.lead, verdict=Verdict.NOT_JUDGED, estimate=Estimate())
    qini = Estimate.of(evidence.summary(), "qini")
    return Targeting(series=evidence.lead, verdict=qini.compared_with(0), estimate=qini)
