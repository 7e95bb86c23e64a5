"""Observations on a run as a whole: the rows left out, how values were taken, and the segments that need care."""

from collections.abc import Iterator

import numpy as np

from fastlift.arrays import Array
from fastlift.observations import (
    AbsentClasses,
    DaysInZone,
    LeftOut,
    NegativeTarget,
    Observation,
    OutsideClasses,
    Reweighted,
    ScoreInSegments,
    ScoreProblem,
    SegmentsLacking,
    SeveralOthers,
    SomeSegments,
    TakenAsZero,
    Unmatched,
)
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.rows.labels import Label, Seen, are_usual
from fastlift.tables.evaluation import Evaluation
from fastlift.tables.record import Classes
from fastlift.tables.run import is_of_series
from fastlift.text import segment_name

_LEAST_NAMED_ROWS = 10
_MOST_NAMED = 20
_MOST_NAMED_SEGMENTS = 5
_MANY_LEFT_OUT = 0.2  # of the rows read
_LACKING_STATUSES = ("no_positives", "no_negatives", "no_treated", "no_control", "few_positives")


def classes_of(label: Label | None, seen: Seen) -> Classes:
    if label is None:
        return Classes()
    others = [name for name in seen.largest_first if name not in label.wanted]
    named = [name for name in others if seen.rows[name] >= _LEAST_NAMED_ROWS or are_usual({name})][:_MOST_NAMED]
    wanted = tuple(seen.spelling[name] for name in sorted(label.wanted & seen.rows.keys()))
    return Classes(wanted or label.given, tuple(seen.spelling[name] for name in named), len(others) - len(named))


def of_rows(groups: Groups) -> Iterator[Observation]:
    plan, counts = groups.plan, groups.census.counts
    filled = [factor for factor in plan.factors.values() if factor.when_null == "zero"]
    if counts["left_out"]:
        kept = {factor.name for factor in filled}
        roles = [role for role in [*plan.numbers, *plan.labels] if counts[role] and role not in kept]
        gaps = tuple(dict.fromkeys((plan.name_of(role), counts[role]) for role in roles))
        are_many = counts["left_out"] / counts["read"] > _MANY_LEFT_OUT
        yield LeftOut(counts["left_out"], counts["read"], gaps, are_many)
    if counts["unmatched"]:
        yield Unmatched(counts["unmatched"], counts["read"], are_kept=plan.options.unmatched == "negative")
    for factor in filled:
        if counts[factor.name]:
            yield TakenAsZero(plan.name_of(factor.name), counts[factor.name], factor.only_of_events)
    if counts["negative_target"] and plan.outcome.captured:
        yield NegativeTarget(plan.name_of(plan.outcome.response.role), counts["negative_target"])
    if groups.negative_weight != 1:
        yield Reweighted(groups.negative_weight)
    for key in plan.keys:
        if key.period and (plan.options.time_zone or getattr(key.dtype, "time_zone", None)):
            yield DaysInZone(key.column, plan.options.time_zone)
    for role, label in plan.labels.items():
        yield from _of_classes(label, groups.census.classes[role])


def _of_classes(label: Label, seen: Seen) -> Iterator[Observation]:
    others = seen.rows.keys() - label.wanted
    named = classes_of(label, seen)
    if not label.declared.ranks_each:
        if len(others) > 1:
            yield SeveralOthers(label.declared.role, label.column, named.others, named.rare_others)
        return
    if others:
        yield OutsideClasses(label.column, sum(seen.rows[name] for name in others), named.others, named.rare_others)
    present = set(map(label.number_of, seen.rows))
    if absent := tuple(name for name in label.given if label.number_of(name) not in present):
        yield AbsentClasses(absent)


def of_segments(evaluation: Evaluation) -> Iterator[Observation]:
    """What holds for all rows together has an observation of its own, and is not repeated here."""
    groups, plan = evaluation.groups, evaluation.groups.plan
    if not plan.has_outcomes:
        return
    summary = evaluation.tables["summary"]
    statuses = [summary.filter(is_of_series(*score.full_name))["status"] for score in plan.scores]
    for status in _LACKING_STATUSES:
        lacks = np.any([(of_score == status).to_numpy() for of_score in statuses], axis=0)
        # One rare class would have every segment named, though the other classes can be judged there.
        if lacks[1:].any() and (plan.outcome.has_one_base_rate or not lacks[POOLED]):
            yield SegmentsLacking(status, some_segments(groups, np.flatnonzero(lacks[1:])))
    for score, of_score, has_large_tie in zip(plan.scores, statuses, evaluation.large_ties, strict=True):
        problems: dict[ScoreProblem, Array] = {
            "constant_score": (of_score == "constant_score").to_numpy(),
            "inverted": (of_score == "inverted").to_numpy(),
            "large_tie": has_large_tie,
        }
        for problem, holds in problems.items():
            if holds[1:].any() and not holds[POOLED]:
                yield ScoreInSegments(problem, score.full_name, some_segments(groups, np.flatnonzero(holds[1:])))


def some_segments(groups: Groups, segments: Array) -> SomeSegments:
    periods = [key.period for key in groups.plan.keys]
    first = (groups.segments.row(int(segment)) for segment in segments[:_MOST_NAMED_SEGMENTS])
    return SomeSegments(tuple(segment_name(keys, periods) for keys in first), len(segments))
