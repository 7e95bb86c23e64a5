"""The paired tests of the pooled rows, turned so that the order in which the models were typed leaves no trace."""

import polars as pl

from fastlift.findings.evidence import Evidence, Row
from fastlift.ranking.tally import POOLED

_OPPOSITE = {"better": "worse", "worse": "better"}
_OTHER_END = {"_low": "_high", "_high": "_low", "": ""}
_SWAPPED = {"only_model": "only_against", "only_against": "only_model"}


def tested_figure(evidence: Evidence) -> str:
    """The name of the paired test that models are judged by. Results of format 1 have only that of lift."""
    return "lift" if evidence.run.comparisons is None else evidence.criterion.name


def pooled_pairs(evidence: Evidence) -> list[Row]:
    """Rows of the comparisons table, each with the model that ranks higher overall as its `model`."""
    table = _from_summary(evidence) if evidence.run.comparisons is None else evidence.run.numbered("comparisons")
    rank_of = evidence.models.index
    pairs = []
    for pair in table.filter(group=POOLED).iter_rows(named=True):
        series = evidence.record.series[pair["series"]]
        pair |= {"model": series.name, "class": series.class_name}
        pairs.append(pair if rank_of(pair["model"]) < rank_of(pair["against"]) else _turned(pair))
    classes = [None, *evidence.outcome.classes]
    pairs.sort(key=lambda pair: (rank_of(pair["model"]), rank_of(pair["against"]), classes.index(pair["class"])))
    return pairs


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


def _turned(pair: Row) -> Row:
    """The same comparison, seen from the other model."""
    turned = pair | {"model": pair["against"], "against": pair["model"]}
    for column, value in pair.items():
        figure, is_difference, end = column.partition("_diff")
        counted, _, swap = column.partition("_")
        if is_difference:
            turned[f"{figure}_diff{_OTHER_END[end]}"] = None if value is None else 0.0 - value
        elif column.endswith("_verdict"):
            turned[column] = _OPPOSITE.get(value, value)
        elif swap in _SWAPPED:
            turned[f"{counted}_{_SWAPPED[swap]}"] = value
    return turned
