"""The paired tests of the pooled rows, turned so that the order in which the models were typed leaves no trace."""

import math

import polars as pl

from fastlift.findings.capacity import Capacity
from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Verdict
from fastlift.measures.comparison import MOST_MODELS
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import TableRow

_AS_COMPARISON = {Verdict.HIGHER: "better", Verdict.LOWER: "worse"}
_OPPOSITE = {"better": "worse", "worse": "better"}
_OTHER_END = {"_low": "_high", "_high": "_low", "": ""}
_SWAPPED = {"only_model": "only_against", "only_against": "only_model"}


def tested_figure(evidence: Evidence) -> str:
    """Name the paired test that models are judged by. Results of format 1 have only that of lift."""
    if evidence.run.comparisons is None and not evidence.has_profit:
        return "lift"
    return evidence.criterion


def pooled_pairs(evidence: Evidence) -> list[TableRow]:
    """Return the pooled rows' comparisons, each with the model that ranks higher overall as its `model`."""
    is_format_1 = evidence.run.comparisons is None
    table = _from_summary(evidence) if is_format_1 else evidence.run.numbered("comparisons")
    rank_of = evidence.models.index
    pairs = []
    for pair in table.filter(group=POOLED).iter_rows(named=True):
        series = evidence.record.series[pair["series"]]
        # Past that many, the first model has pairs only for the summary's sake.
        if len(evidence.models) > MOST_MODELS and evidence.models[0] not in (series.name, pair["against"]):
            continue
        if evidence.is_capacity and not is_format_1:
            pair |= _over_segments(evidence, pair)
        pair |= {"model": series.name, "class": series.class_name}
        is_better_first = rank_of(pair["model"]) < rank_of(pair["against"])
        pairs.append(pair if is_better_first else _turned(pair))
    classes = [None, *evidence.outcome.classes]
    pairs.sort(key=lambda pair: (rank_of(pair["model"]), rank_of(pair["against"]), classes.index(pair["class"])))
    return pairs


def _over_segments(evidence: Evidence, pair: TableRow) -> TableRow:
    """A pair's differences at the headline cut, if that is a capacity, and their verdicts."""
    capacity = Capacity(evidence.run, pair["series"])
    figures = capacity.differences(pair["against"])
    for column in [name for name in figures if name.endswith("_diff")]:
        figure = column.removesuffix("_diff")
        verdict = Estimate.of(figures, column).compared_with(
            0,
            tolerance=ROUNDING_TOLERANCE,
            tests=math.comb(len(evidence.models), 2),
            degrees_of_freedom=evidence.degrees_of_freedom(pair["series"]),
        )
        if figure != "profit" and not capacity.selects_as_many_as(pair["against"]):
            verdict = Verdict.UNCLEAR  # any model has less lift in a longer queue
        figures[f"{figure}_verdict"] = _AS_COMPARISON.get(verdict, "unclear")
    return figures


def _from_summary(evidence: Evidence) -> pl.DataFrame:
    """Format 1 set each model against the first, in the summary."""
    later_models = evidence.run.numbered("summary").filter(pl.col("series") > 0)
    return later_models.select(
        "series",
        "group",
        pl.selectors.starts_with("lift_diff"),
        against=pl.lit(evidence.record.series[0].name),
        lift_verdict="verdict",
    )


def _turned(pair: TableRow) -> TableRow:
    """The same comparison, seen from the other model."""
    turned = pair | {"model": pair["against"], "against": pair["model"]}
    for column in pair:
        counted, _, selected_by = column.partition("_")  # as in "rows_only_model"
        if "_diff" in column:
            figure, _, end = column.partition("_diff")
            difference = pair[column]
            negated = None if difference is None else 0.0 - difference  # a plain minus would turn 0.0 into -0.0
            turned[f"{figure}_diff{_OTHER_END[end]}"] = negated
        elif column.endswith("_verdict"):
            verdict = pair[column]
            turned[column] = _OPPOSITE.get(verdict, verdict)
        elif selected_by in _SWAPPED:
            turned[f"{counted}_{_SWAPPED[selected_by]}"] = pair[column]
    return turned
