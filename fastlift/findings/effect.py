"""Whether treating the top of the ranking changes the outcome."""

from dataclasses import dataclass

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import Estimate, Finding, Verdict


@dataclass(frozen=True, kw_only=True)
class Effect(Finding):
    """Whether treating the rows above the headline cut changes the outcome. The estimate is their uplift."""

    kind = "effect"

    depth: float
    extra: float | None = None  # the outcome that treating these rows adds
    share_of_everyone: float | None = None  # that, over what treating all rows adds


def effect(evidence: Evidence) -> Effect | None:
    """Judge the leading model's uplift, if the run is of a campaign."""
    if Effect.kind not in evidence.outcome.findings:
        return None
    summary = evidence.summary()
    cut = evidence.leading_cut()
    depth = cut["depth"]
    if not evidence.looks_randomized or cut["cum_uplift"] is None:
        return Effect(series=evidence.lead, verdict=Verdict.NOT_JUDGED, estimate=Estimate(), depth=depth)

    no_effect = evidence.outcome.headline.no_effect
    uplift = Estimate.of(cut, "cum_uplift")
    # The leader was picked from all the models, so each counts as a test.
    verdict = uplift.compared_with(
        no_effect, tests=len(evidence.series), degrees_of_freedom=evidence.degrees_of_freedom()
    )
    extra = cut["cum_incremental"]
    # As a share of an effect that may be nothing, or is the opposite, it would mean nothing.
    is_like_everyone = Estimate.of(summary, "uplift").compared_with(no_effect) == verdict
    share = None
    if verdict in (Verdict.HIGHER, Verdict.LOWER) and is_like_everyone and depth < 1:
        share = extra / (summary["uplift"] * summary["rows"])
    return Effect(
        series=evidence.lead, verdict=verdict, estimate=uplift, depth=depth, extra=extra, share_of_everyone=share
    )
