"""The leading model's figures over its classes. They describe, and take no side."""

from typing import NamedTuple

import numpy as np

from fastlift.findings.evidence import Evidence, Row


class Means(NamedTuple):
    macro: float
    weighted: float  # by each class's prevalence


class ClassLift(NamedTuple):
    name: str | None
    lift: float


class ClassMeans(NamedTuple):
    classes: int  # that occur
    depth: float
    gain: Means
    lift: Means
    gini: Means | None
    lowest: ClassLift
    highest: ClassLift


def class_means(evidence: Evidence) -> ClassMeans | None:
    if "class_means" not in evidence.outcome.findings:
        return None
    of_leader = evidence.series[: evidence.outcome.series_per_model]
    summaries = [summary for summary in map(evidence.summary, of_leader) if summary["lift_at"] is not None]
    summaries.sort(key=lambda summary: -round(summary["lift_at"], 9))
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


def _means(summaries: list[Row], column: str) -> Means:
    values = [summary[column] for summary in summaries]
    positives = [summary["positives"] for summary in summaries]
    return Means(macro=float(np.average(values)), weighted=float(np.average(values, weights=positives)))
