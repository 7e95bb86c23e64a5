"""Whether a campaign's ranking causes more than a random pick of the same size would, and at which cut most."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict, with_ends
from fastlift.findings.margins import Margins
from fastlift.findings.profit import tied_but_left
from fastlift.measures.cutoffs import shortest_cutoff
from fastlift.measures.distributions import Z
from fastlift.measures.forecast import INTERVAL_FACTOR, value_on_new_rows
from fastlift.ranking.tally import POOLED

_MOST_TESTS = 100  # neighbouring cuts share nearly all their rows, so more of them are no more chances to err


class WidestLead(NamedTuple):
    """The end of a bin at which the ranking is furthest ahead of a random pick."""

    depth: float
    cutoff: float
    tied_but_left: float  # how many rows reach the cut-off and are not taken
    extra: Estimate  # the outcome that it should add to a random pick's, on as many new rows


@dataclass(frozen=True, kw_only=True)
class Targeting(Finding):
    """Whether the ranking beats a random pick.

    With a Qini area, that is the estimate and the test. Otherwise the bins' ends are tested, and the estimate is the
    `extra` of the widest lead.
    """

    kind = "targeting"

    is_by_area: bool = False
    widest_lead: WidestLead | None = None


def targeting(evidence: Evidence) -> Targeting | None:
    """Judge the leading model's ranking, if the run is of a campaign. All its cuts, in all models, share one risk."""
    if Targeting.kind not in evidence.outcome.findings:
        return None
    series = evidence.lead
    if not evidence.looks_randomized:
        return Targeting(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate())

    extra, margins = _over_random(evidence)
    cuts = np.flatnonzero((_per_bin(evidence, "depth") < 1) & ~np.isnan(extra + margins.below))
    lead = _widest_lead(evidence, cuts, extra, margins) if len(cuts) else None
    degrees = evidence.degrees_of_freedom()
    if evidence.area:
        area = Estimate.of(evidence.summary(), evidence.area)
        verdict = area.compared_with(0, tests=len(evidence.series), degrees_of_freedom=degrees)
        return Targeting(series=series, verdict=verdict, estimate=area, is_by_area=True, widest_lead=lead)
    if lead is None:
        return Targeting(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate())

    widened = margins.widened(min(len(cuts), _MOST_TESTS) * len(evidence.series), degrees)
    verdict = Verdict.UNCLEAR
    if (extra - widened.below)[cuts].max() > ROUNDING_TOLERANCE:
        verdict = Verdict.HIGHER
    elif (extra + widened.above)[cuts].min() < -ROUNDING_TOLERANCE:
        verdict = Verdict.LOWER
    return Targeting(series=series, verdict=verdict, estimate=lead.extra, widest_lead=lead)


def _widest_lead(evidence: Evidence, cuts: Array, extra: Array, margins: Margins) -> WidestLead:
    """`cuts` has the indices of the bins to choose from. The lead is forecast, since choosing it flatters it."""
    widest = int(cuts[extra[cuts].round(9).argmax()])
    through_all = np.append(cuts, evidence.run.bins - 1)
    errors = _margins(evidence, "cum_uplift").error * _per_bin(evidence, "cum_rows")
    variances = np.fmax.accumulate(np.nan_to_num(errors[through_all] ** 2))
    forecast = value_on_new_rows(np.append(extra[cuts], 0), variances, _per_bin(evidence, "depth")[through_all])
    lead_here = float(extra[widest])
    forecast = min(forecast, lead_here)
    high = forecast + INTERVAL_FACTOR * float(margins.above[widest])

    edge = evidence.run.numbered("gains").filter(series=evidence.lead, group=POOLED).row(widest, named=True)
    return WidestLead(
        depth=edge["depth"],
        cutoff=_cutoff_after(evidence, widest),
        tied_but_left=tied_but_left(edge, evidence.summary()["rows"]),
        extra=Estimate(
            forecast,
            low=forecast - INTERVAL_FACTOR * float(margins.below[widest]),
            high=max(high, lead_here),  # as for the forecast of profit, and for the same reason
        ),
    )


def _cutoff_after(evidence: Evidence, bin_index: int) -> float:
    """The shortest cut-off that takes a bin and those before it, and leaves the later ones."""
    series = evidence.record.series[evidence.lead]
    sign = -1.0 if series.low else 1.0
    scores = sign * np.stack([_per_bin(evidence, "score_min"), _per_bin(evidence, "score_max")])
    last_taken = np.nanmin(scores[:, : bin_index + 1])
    first_left = np.fmax.reduce(scores[:, bin_index + 1 :], axis=None)
    arguments = (sign * last_taken, sign * first_left, sign, series.float32)
    return float(shortest_cutoff(*map(np.atleast_1d, arguments)).item())


def _over_random(evidence: Evidence) -> tuple[Array, Margins]:
    """At each bin's end, the extra outcome over a random pick's. Before format 3, it must be worked out."""
    if evidence.run.has_column("cum_over_random"):
        return _per_bin(evidence, "cum_over_random"), _margins(evidence, "cum_over_random")
    depth = _per_bin(evidence, "depth")
    incremental = _per_bin(evidence, "cum_incremental")
    above = np.cumsum((_margins(evidence, "uplift").error * _per_bin(evidence, "rows")) ** 2)
    margin = Z * np.sqrt((1 - depth) ** 2 * above + depth**2 * (above[-1] - above))
    return incremental - depth * incremental[-1], Margins(margin, margin)


def _margins(evidence: Evidence, column: str) -> Margins:
    return Margins.of(*(_per_bin(evidence, name) for name in with_ends(column)))


def _per_bin(evidence: Evidence, column: str) -> Array:
    return np.asarray(evidence.run.array("gains", column, evidence.lead)[POOLED])
