"""The cut that earns the most on these rows."""

from dataclasses import dataclass
from typing import NamedTuple

from fastlift.findings.evidence import Evidence, Row
from fastlift.findings.finding import Estimate, Finding, Verdict
from fastlift.measures.profit import CampaignProfit


class BestCut(NamedTuple):
    profit: float
    rows: float
    depth: float
    cutoff: float
    tied_but_left: float  # how many rows reach the cut-off and are not taken, if that is a whole row or more
    profit_of_all: float


@dataclass(frozen=True, kw_only=True)
class Profit(Finding):
    """The estimate is the best profit.

    The cut was chosen on the same rows, which flatters it. No test allows for that, so it is never judged.
    """

    kind = "profit"

    best_cut: BestCut | None = None  # None if acting on nobody is best


def has_profit(evidence: Evidence) -> bool:
    is_asked = evidence.options.wants_profit and not evidence.record.check
    return is_asked and Profit.kind in evidence.outcome.findings


def profit(evidence: Evidence) -> Profit | None:
    """Of the leading model."""
    if not has_profit(evidence):
        return None
    if not evidence.looks_randomized:
        return Profit(series=evidence.lead, verdict=Verdict.NOT_JUDGED, estimate=Estimate())
    summary = evidence.summary()
    return Profit(
        series=evidence.lead,
        verdict=Verdict.NOT_JUDGED,
        estimate=Estimate(summary["best_profit"]),
        best_cut=_best_cut(evidence, summary) if summary["best_profit"] else None,
    )


def _best_cut(evidence: Evidence, summary: Row) -> BestCut:
    depth = summary["best_profit_depth"]
    is_format_1 = "best_profit_cutoff" not in summary
    return BestCut(
        profit=summary["best_profit"],
        depth=depth,
        rows=depth * summary["rows"] if is_format_1 else summary["best_profit_rows"],
        cutoff=summary["best_profit_score" if is_format_1 else "best_profit_cutoff"],
        tied_but_left=_tied_but_left(evidence, summary),
        profit_of_all=evidence.bins(most=2)[-1]["cum_profit"],
    )


def _tied_but_left(evidence: Evidence, summary: Row) -> float:
    """Only an optimum that is sought at the bins' edges can split a tie."""
    if CampaignProfit.listed_as not in evidence.outcome.measures:
        return 0
    edge = min(evidence.bins(), key=lambda edge: abs(edge["depth"] - summary["best_profit_depth"]))
    surplus: float = (edge["cutoff_depth"] - edge["depth"]) * summary["rows"]
    return surplus if surplus >= 1 else 0
