"""Which classes a model ranks better or worse than its others.

Lift cannot say, because a rarer class can reach a higher one. AUC and KS compare a class with the rest, however many
rows each has.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastlift.checks.figures import figures_of
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import Estimate, Finding, Verdict, with_ends
from fastlift.findings.margins import Margins
from fastlift.findings.segment_ranking import LEAST_AUC_GAP
from fastlift.findings.standing_out import Contenders, standing_out
from fastlift.measures.statistics import are_few, ks_variance
from fastlift.ranking.tally import POOLED


@dataclass(frozen=True, kw_only=True)
class ClassRanking(Finding):
    """Whether a class is ranked better than the model's other classes. The estimate is its `figure`."""

    kind = "class_ranking"

    figure: str  # "auc" if the run has it, and otherwise "ks"


def class_rankings(evidence: Evidence, model: str) -> list[ClassRanking]:
    """Judge each class of a model. All classes of all models share one false-alarm rate."""
    if ClassRanking.kind not in evidence.outcome.findings or not evidence.has_outcomes:
        return []
    series = [index for index, each in enumerate(evidence.record.series) if each.name == model]
    figures = figures_of(evidence.run).filter(pl.col("series").is_in(series), group=POOLED).sort("series")
    positives = figures["effective_positives"].to_numpy()
    is_large = ~are_few(positives) & ~are_few(figures["effective_negatives"].to_numpy())

    figure = "auc" if evidence.run.has_column("auc") else "ks"
    if figure == "auc":
        summaries = evidence.run.numbered("summary").filter(pl.col("series").is_in(series), group=POOLED)
        estimate, low, high = (summaries[name].to_numpy() for name in with_ends(figure))
        margins = Margins.of(estimate, low, high)
    else:
        variance = ks_variance(*map(pl.col, ("ks", "ks_gain", "effective_positives", "effective_negatives")))
        estimate = figures["ks"].to_numpy()
        margins = Margins.of_errors(figures.select(variance.sqrt()).to_series().to_numpy())

    contenders = Contenders(estimate, margins, positives, is_large, evidence.degrees_of_freedom())
    standing = standing_out(contenders, LEAST_AUC_GAP, len(evidence.models), is_worse_first=False)
    verdicts = {place: verdict for verdict in Verdict for place in standing.segments_with(verdict).tolist()}
    ends = np.stack([estimate, estimate - margins.below, estimate + margins.above], axis=1).clip(0, 1)
    return [
        ClassRanking(
            series=index,
            verdict=verdicts[place],
            estimate=Estimate(*pl.Series(ends[place], nan_to_null=True)),
            figure=figure,
        )
        for place, index in enumerate(series)
    ]
