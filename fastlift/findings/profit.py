"""Whether acting on the ranking will earn anything on new rows: at the cut that was typed, or else at the best one."""

from dataclasses import dataclass
from typing import NamedTuple

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict
from fastlift.measures.campaign_profit import CampaignProfit
from fastlift.tables.run import TableRow


class BestCut(NamedTuple):
    """The cut that earns the most on these rows: what it earns there, and which rows it takes."""

    profit: float
    rows: float
    depth: float
    cutoff: float
    tied_but_left: float  # how many rows reach the cut-off and are not taken, if that is a whole row or more


class TypedCut(NamedTuple):
    """The cut that `--at` or `--cutoffs` gave."""

    depth: float
    cutoff: float | None  # if it is at a typed score


@dataclass(frozen=True, kw_only=True)
class Profit(Finding):
    """Whether the profit to expect on as many new rows is above 0. The estimate is that profit.

    Attributes:
        typed_cut: The cut that the verdict is on. Without one, it is on the best cut.
        best_cut: It is None if acting on nobody is best.
        profit_of_all: From acting on every row.
        baseline_profit: What a baseline's best cut-off earns on these rows.
    """

    kind = "profit"

    typed_cut: TypedCut | None = None
    best_cut: BestCut | None = None
    profit_of_all: float | None = None
    baseline_profit: float | None = None


def profit(evidence: Evidence) -> Profit | None:
    """Judge the leading model's profit, if that was asked for. It was picked from all the models, so each is a test."""
    if not evidence.has_profit:
        return None
    if not evidence.looks_randomized:
        return Profit(series=evidence.lead, verdict=Verdict.NOT_JUDGED, estimate=Estimate())
    summary = evidence.summary()
    estimate = evidence.profit()
    degrees = evidence.degrees_of_freedom()
    cut = evidence.priced_cut()
    last_bin = evidence.bins(most=2)[-1]  # reads only the first bin and the last
    return Profit(
        series=evidence.lead,
        verdict=estimate.compared_with(
            0, tolerance=ROUNDING_TOLERANCE, tests=len(evidence.series), degrees_of_freedom=degrees
        ),
        estimate=estimate,
        typed_cut=TypedCut(cut["depth"], cut.get("cutoff")) if evidence.has_typed_profit else None,
        best_cut=_best_cut(evidence, summary) if summary["best_profit"] else None,
        profit_of_all=last_bin["cum_profit"],
        baseline_profit=summary.get("baseline_cutoff_profit"),
    )


def _best_cut(evidence: Evidence, summary: TableRow) -> BestCut:
    depth = summary["best_profit_depth"]
    if "best_profit_cutoff" in summary:
        rows = summary["best_profit_rows"]
        cutoff = summary["best_profit_cutoff"]
    else:  # format 1
        rows = depth * summary["rows"]
        cutoff = summary["best_profit_score"]
    return BestCut(
        profit=summary["best_profit"],
        rows=rows,
        depth=depth,
        cutoff=cutoff,
        tied_but_left=_tied_but_left(evidence, summary),
    )


def _tied_but_left(evidence: Evidence, summary: TableRow) -> float:
    """Only an optimum that is sought at the bins' edges can split a tie."""
    if CampaignProfit.listed_as not in evidence.outcome.measures:
        return 0
    edge = min(evidence.bins(), key=lambda edge: abs(edge["depth"] - summary["best_profit_depth"]))
    return tied_but_left(edge, summary["rows"])


def tied_but_left(edge: TableRow, rows: float) -> float:
    """How many of a group's `rows` have the score at a bin's end and lie below it, if that is a whole row or more."""
    surplus: float = (edge["cutoff_depth"] - edge["depth"]) * rows
    return surplus if surplus >= 1 else 0
