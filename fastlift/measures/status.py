"""Whether a group's figures can be taken at face value, and the usual mistakes in a score."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import FEW_POSITIVES, OUTCOME_SQUARES, Binned
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.measures.statistics import VARIANCE_SUMS, residual_squares
from fastlift.measures.uplift import UPLIFT_SUMS, uplift
from fastlift.observations import (
    ConstantScore,
    FewHeavyRows,
    FewPositives,
    InvertedScore,
    LargeTie,
    LikeConfidence,
    Observation,
    SpecialCodes,
    TwoValues,
)
from fastlift.ranking.marks import EXTREMES
from fastlift.ranking.sums import OUTCOME, ROWS, Sums
from fastlift.ranking.tally import POOLED
from fastlift.text import exact

_FAR = 3  # times the range of the other scores


class Status(Measure):
    columns = (
        Column("status", "Status", "text", False),
        Column("effective_rows", "Effective rows", "count", False),
        Column("effective_positives", "Effective $positives", "count"),
    )
    listed_as = "status"
    sums = VARIANCE_SUMS

    def summary(self, model: Binned) -> Columns:
        options, curve = self.options, model.curve
        tests = {"no_labels": np.full(curve.groups.shape, not model.groups.plan.has_outcomes)}
        tests |= self._lacking(model.totals)
        tests["constant_score"] = curve.best_score == curve.worst_score
        tests["inverted"] = self._looks_inverted(model)
        tests["few_positives"] = model.has_few_positives
        columns = {"status": np.select(list(tests.values()), list(tests), "ok")}
        if options.is_weighted or options.exposure or not self.outcome.response.is_yes_or_no:
            columns["effective_rows"] = model.effective_rows
            columns["effective_positives"] = model.effective_positives
        return columns

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        score = model.model.score
        assert score
        if model.is_thin[POOLED, 0] and model.effective_positives[POOLED, 0]:
            yield FewPositives(score.class_name) if model.has_few_positives[POOLED, 0] else FewHeavyRows()
        lowest, highest = score_range(model)
        if lowest == highest:
            yield ConstantScore(model.name)
            return
        if summary["status"][POOLED, 0] == "inverted":
            column = score.name.removesuffix(":low")
            yield InvertedScore(model.name, score.low, turned=column if score.low else f"{column}:low")
        if model.curve.runs.lengths[POOLED] == 2:  # the extreme scores each have an interval to themselves
            yield TwoValues(model.name)
        elif lowest >= 0.5 and highest <= 1 and self.outcome.has_negatives:
            yield LikeConfidence(model.name)
        yield from _special_codes(model)
        if tied := model.large_tie[POOLED, 0]:
            yield LargeTie(model.name, float(tied), is_split=bool(model.headline.share[POOLED, 0] < 1))

    def _lacking(self, totals: Sums) -> dict[str, Array]:
        """Per status, the groups that have no row of a kind that the figures need."""
        lacking = {"no_positives": totals.total(OUTCOME_SQUARES) == 0}
        if self.outcome.has_negatives:
            lacking["no_negatives"] = totals.negatives == 0
        return lacking

    def _looks_inverted(self, model: Binned) -> Array:
        return _is_inverted(model)


class CampaignStatus(Status):
    listed_as = "campaign_status"

    def _lacking(self, totals: Sums) -> dict[str, Array]:
        control, treated = totals[ROWS]
        return {"no_treated": treated == 0, "no_control": control == 0} | super()._lacking(totals)

    def _looks_inverted(self, model: Binned) -> Array:
        return _is_inverted_uplift(model)


def score_range(model: Binned) -> tuple[float, float]:
    """Of the pooled rows, as given."""
    ends = sorted(float(model.as_given(end)[POOLED, 0]) for end in (model.curve.best_score, model.curve.worst_score))
    return ends[0], ends[1]


def _is_inverted(model: Binned) -> Array:
    """Judged by the standard error that a random ranking with the same tie at its middle would have."""
    curve, totals = model.curve, model.totals
    half = curve.at_sizes(totals.size / 2)
    tied = ratio(curve.tally.sums.size[half.interval], totals.size)
    share_variance = np.maximum(0.25 - tied * half.share * (1 - half.share), 0)
    shortfall = totals.outcome / 2 - 1e-9 * np.abs(totals.outcome) - curve.above(half, [OUTCOME]).outcome
    return np.asarray(shortfall > 3 * np.sqrt(share_variance * residual_squares(totals, model.base_rate)))


def _is_inverted_uplift(model: Binned) -> Array:
    curve = model.curve
    half = curve.at_sizes(model.totals.size / 2)
    top, bottom = (
        uplift(*(curve.between(start, end, UPLIFT_SUMS, power) for power in (1, 2)))
        for start, end in ((curve.start, half), (half, curve.end))
    )
    is_enough = model.effective_positives >= FEW_POSITIVES
    return np.asarray(is_enough & (bottom.value - top.value > 3 * np.sqrt(top.variance + bottom.variance) + 1e-9))


def _special_codes(model: Binned) -> Iterator[Observation]:
    """Whole numbers such as 9999 or -1, far from every other score, usually stand for "no score"."""
    tally, count = model.curve.tally, model.curve.runs.lengths[POOLED]
    ends = np.concatenate([tally.top[:count][:EXTREMES], tally.bottom[:count][-EXTREMES:]])
    scores = np.unique(model.as_given(ends)).tolist()
    for below, above in sorted(product(range(EXTREMES), repeat=2), key=sum, reverse=True):
        rest, codes = scores[below : len(scores) - above], scores[:below] + scores[len(scores) - above :]
        if len(rest) < 3 or not codes or not all(code.is_integer() for code in codes):
            continue
        is_probability = rest[0] >= 0 and rest[-1] < 1
        reach = _FAR * (rest[-1] - rest[0])
        if all(
            abs(code - 0.5) > 1
            if is_probability
            else abs(code) >= 99 and not rest[0] - reach <= code <= rest[-1] + reach
            for code in codes
        ):
            column = model.model.score.column if model.model.score else ""
            identifier = '"' + column.replace('"', '""') + '"'
            yield SpecialCodes(model.name, tuple(codes), f"{identifier} NOT IN ({', '.join(map(exact, codes))})")
            return
