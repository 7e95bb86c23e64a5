"""The leading model's figures over its classes. They describe, and take no side."""

from typing import NamedTuple

import numpy as np

from fastlift.findings.evidence import Evidence
from fastlift.tables.run import TableRow

_TIE_DECIMALS = 9  # lifts that agree this far keep the order of their classes


class Means(NamedTuple):
    """Two averages of one figure over the classes."""

    macro: float  # each class counts the same
    weighted: float  # by each class's prevalence


class ClassLift(NamedTuple):
    """One class's lift at the headline cut."""

    name: str | None
    lift: float


class ClassMeans(NamedTuple):
    """A model's average figures over its classes, and the classes with the lowest and the highest lift."""

    classes: int  # how many occur
    depth: float
    gain: Means
    lift: Means
    gini: Means | None
    lowest: ClassLift
    highest: ClassLift


def class_means(evidence: Evidence) -> ClassMeans | None:
    """Average the leading model's figures over its classes, if the outcome has classes."""
    if "class_means" not in evidence.outcome.findings:
        return None
    leader_series = evidence.series[: evidence.outcome.series_per_model]
    summaries = [summary for summary in map(evidence.leading_summary, leader_series) if summary["lift_at"] is not None]
    summaries.sort(key=lambda summary: -round(summary["lift_at"], _TIE_DECIMALS))
    lifts = [ClassLift(evidence.record.series[row["series"]].class_name, row["lift_at"]) for row in summaries]
    with_gini = [summary for summary in summaries if summary.get("gini") is not None]
    return ClassMeans(
        classes=len(summaries),
        depth=summaries[0]["at_depth"],
        gain=_means(summaries, "gain_at"),
        lift=_means(summaries, "lift_at"),
        gini=_means(with_gini, "gini") if with_gini else None,
        lowest=lifts[-1],
        highest=lifts[0],
    )


def _means(summaries: list[TableRow], column: str) -> Means:
    figures = [summary[column] for summary in summaries]
    positives = [summary["positives"] for summary in summaries]
    return Means(macro=float(np.average(figures)), weighted=float(np.average(figures, weights=positives)))
