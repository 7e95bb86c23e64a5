"""The cut that earns the most on these rows."""

from dataclasses import dataclass
from typing import NamedTuple

from fastlift.findings.evidence import Evidence, TableRow
from fastlift.findings.finding import Estimate, Finding, Verdict
from fastlift.measures.profit import CampaignProfit


class BestCut(NamedTuple):
    """The cut that earns the most: what it earns, and which rows it takes."""

    profit: float
    rows: float
    depth: float
    cutoff: float
    tied_but_left: float  # how many rows reach the cut-off and are not taken, if that is a whole row or more
    profit_of_all: float  # from acting on every row


@dataclass(frozen=True, kw_only=True)
class Profit(Finding):
    """What the best cut earns. The estimate is that profit.

    The cut was chosen on the same rows, which flatters it. No test allows for that, so it is never judged.
    """

    kind = "profit"

    best_cut: BestCut | None = None  # None if acting on nobody is best


def has_profit(evidence: Evidence) -> bool:
    """Say whether the run has a finding on profit. A check has none."""
    is_asked = evidence.options.wants_profit and not evidence.record.check
    return is_asked and Profit.kind in evidence.outcome.findings


def profit(evidence: Evidence) -> Profit | None:
    """Find the leading model's most profitable cut, if profit was asked for."""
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


def _best_cut(evidence: Evidence, summary: TableRow) -> BestCut:
    depth = summary["best_profit_depth"]
    if "best_profit_cutoff" in summary:
        rows = summary["best_profit_rows"]
        cutoff = summary["best_profit_cutoff"]
    else:  # format 1
        rows = depth * summary["rows"]
        cutoff = summary["best_profit_score"]
    last_bin = evidence.bins(most=2)[-1]  # reads only the first bin and the last
    return BestCut(
        profit=summary["best_profit"],
        depth=depth,
        rows=rows,
        cutoff=cutoff,
        tied_but_left=_tied_but_left(evidence, summary),
        profit_of_all=last_bin["cum_profit"],
    )


def _tied_but_left(evidence: Evidence, summary: TableRow) -> float:
    """Only an optimum that is sought at the bins' edges can split a tie."""
    if CampaignProfit.listed_as not in evidence.outcome.measures:
        return 0
    edge = min(evidence.bins(), key=lambda edge: abs(edge["depth"] - summary["best_profit_depth"]))
    surplus: float = (edge["cutoff_depth"] - edge["depth"]) * summary["rows"]
    return surplus if surplus >= 1 else 0
