"""Whether the leading model beats every other, and where it does not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.findings.evidence import Evidence
from fastlift.findings.finding import Estimate, Finding, Verdict
from fastlift.findings.margins import widening
from fastlift.findings.pairs import pooled_pairs, tested_figure
from fastlift.measures.comparison import MOST_MODELS
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import TableRow

# Where no model wins, an exception is a further chance to take a side wrongly. It then counts as this many tests.
_TESTS_WITHOUT_WINNER = 10


class Reversal(NamedTuple):
    """Segments in which another model beats the leader."""

    winner: str
    groups: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class BestModel(Finding):
    """Whether the leading model beats all its rivals.

    The estimate is the leader's smallest lead: over the runner-up, and in the class where they are closest.

    Attributes:
        figure: The figure that the models were tested on.
        beaten: The rivals that the leader beats in every class.
        close: The other rivals that were tested.
        untested: The rivals that were not tested against the leader.
        is_level: The leader is level with the runner-up, so that it leads by its name alone.
        has_every_pair: There were few enough models for every pair to be tested.
        better_at_cut: The rivals that beat the leader at the headline cut, though not over all depths.
    """

    kind = "best_model"
    is_of_every_class = True

    figure: str
    beaten: tuple[str, ...] = ()
    close: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    is_level: bool = False
    has_every_pair: bool = True
    better_at_cut: tuple[str, ...] = ()
    reversals: tuple[Reversal, ...] = ()


def best_model(evidence: Evidence) -> BestModel | None:
    """Judge the leading model against its rivals. A lone model, and a check, have no such finding."""
    if len(evidence.models) < 2 or evidence.record.check:
        return None
    figure = tested_figure(evidence)
    leader, *rivals = evidence.models
    leader_pairs = [pair for pair in pooled_pairs(evidence) if pair["model"] == leader]
    tested = [pair for pair in leader_pairs if None not in (pair.get(f"{figure}_diff"), pair.get(f"{figure}_diff_low"))]
    if not tested or not evidence.looks_randomized:
        return BestModel(series=evidence.series[0], verdict=Verdict.NOT_JUDGED, estimate=Estimate(), figure=figure)

    verdicts: dict[str, set[str]] = {rival: set() for rival in rivals}  # over the classes
    for pair in tested:
        verdicts[pair["against"]].add(pair[f"{figure}_verdict"])
    beaten = tuple(rival for rival in rivals if verdicts[rival] == {"better"})
    closest = min(tested, key=lambda pair: pair[f"{figure}_diff"])
    is_winner = len(beaten) == len(rivals)
    tests_per_exception = 1 if is_winner else _TESTS_WITHOUT_WINNER
    return BestModel(
        series=evidence.series[0],
        verdict=Verdict.HIGHER if is_winner else Verdict.UNCLEAR,
        estimate=Estimate.of(closest, f"{figure}_diff"),
        figure=figure,
        beaten=beaten,
        close=tuple(rival for rival in rivals if verdicts[rival] and rival not in beaten),
        untested=tuple(rival for rival in rivals if not verdicts[rival]),
        is_level=evidence.merit[leader] == evidence.merit[rivals[0]],
        has_every_pair=len(evidence.models) <= MOST_MODELS,
        better_at_cut=_better_at_cut(evidence, figure, leader_pairs, tests_per_exception),
        reversals=_reversals(evidence, figure, tests_per_exception),
    )


def _better_at_cut(evidence: Evidence, figure: str, leader_pairs: list[TableRow], tests: int) -> tuple[str, ...]:
    """Curves may cross, so the best over all depths need not be the best at the headline."""
    headline_figure = evidence.outcome.headline.name
    if figure != evidence.area:
        return ()
    winners = []
    for pair in leader_pairs:
        is_lower = Estimate.of(pair, f"{headline_figure}_diff").compared_with(0, tests=tests) == Verdict.LOWER
        if is_lower and pair[f"{headline_figure}_verdict"] == "worse":
            winners.append(pair["against"])
    return tuple(dict.fromkeys(winners))  # once each, however many classes they win in


def _reversals(evidence: Evidence, figure: str, tests_per_pair: int) -> tuple[Reversal, ...]:
    """Find the segments that the leader loses. All of its pairs, in all segments, share one false-alarm rate."""
    if evidence.run.comparisons is None or not evidence.segment_count:
        return ()
    leader = evidence.models[0]
    pairs = evidence.run.numbered("comparisons").filter(pl.col("group") != POOLED)
    models = pl.Series([series.name for series in evidence.record.series]).gather(pairs["series"])
    leader_is_model = pl.col("model") == leader
    pairs = pairs.with_columns(model=models).filter(leader_is_model | (pl.col("against") == leader))

    difference = pl.col(f"{figure}_diff")
    margin = pl.col(f"{figure}_diff_high") - difference
    degrees = np.broadcast_to(evidence.degrees_per_segment(evidence.lead), evidence.segment_count)
    factor = widening(pairs.height * tests_per_pair, degrees[pairs["group"].to_numpy() - 1])
    shortfall = pl.when(leader_is_model).then(-difference).otherwise(difference)
    is_beyond_noise = shortfall > pl.Series(factor, nan_to_null=True) * margin
    # The table's own verdict knows which segments are too thin to judge.
    losses = pairs.filter(is_beyond_noise, pl.col(f"{figure}_verdict") != "unclear")
    losses = losses.select("group", winner=pl.when(leader_is_model).then("against").otherwise("model"))
    groups_won = {model: sorted(set(losses.filter(winner=model)["group"])) for model in evidence.models}
    return tuple(Reversal(model, tuple(groups)) for model, groups in groups_won.items() if groups)
