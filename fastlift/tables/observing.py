"""Observations on a run as a whole: the rows left out, how values were taken, and the segments that need care."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.observations import (
    AbsentClasses,
    DaysInZone,
    LeftOut,
    NegativeTarget,
    Observation,
    OtherArms,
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
from fastlift.rows.labels import ClassCounts, Label, are_usual
from fastlift.tables.evaluation import Evaluation
from fastlift.tables.record import Classes
from fastlift.text import segment_name

_LEAST_NAMED_ROWS = 10
_MOST_NAMED = 20
_MOST_NAMED_SEGMENTS = 5
_MANY_LEFT_OUT = 0.2  # of the rows read
_SCORE_PROBLEMS: tuple[ScoreProblem, ...] = ("constant_score", "inverted", "large_tie")
_LACKING_STATUSES = ("no_positives", "no_negatives", "no_treated", "no_control", "not_randomized", "few_positives")


def classes_of(label: Label | None, seen: ClassCounts) -> Classes:
    """How a column's values were taken, for the record. Rare ones may be free text, so they are only counted."""
    if label is None:
        return Classes()
    wanted = tuple(seen.spelling[name] for name in label.wanted_among(seen))
    return Classes(wanted or label.given, *_named(label.others_among(seen), seen))


def _named(classes: list[str], seen: ClassCounts) -> tuple[tuple[str, ...], int]:
    """Spell those of some classes that may be named, and count the rest."""
    nameable = [name for name in classes if seen.rows[name] >= _LEAST_NAMED_ROWS or are_usual({name})]
    named = tuple(seen.spelling[name] for name in nameable[:_MOST_NAMED])
    return named, len(classes) - len(named)


def of_rows(groups: Groups) -> Iterator[Observation]:
    """What the scan left out, filled in or took in a particular way."""
    plan = groups.plan
    counts = groups.census.counts
    filled = [factor for factor in plan.factors.values() if factor.when_null == "zero"]
    if counts.left_out:
        filled_roles = {factor.name for factor in filled}
        roles = [role for role in [*plan.numbers, *plan.labels] if counts.gaps[role] and role not in filled_roles]
        gaps = tuple(dict.fromkeys((plan.name_of(role), counts.gaps[role]) for role in roles))
        are_many = counts.left_out / counts.read > _MANY_LEFT_OUT
        yield LeftOut(counts.left_out, counts.read, gaps, are_many)
    if counts.unmatched:
        yield Unmatched(counts.unmatched, counts.read, are_kept=plan.options.unmatched == "negative")
    for factor in filled:
        if counts.gaps[factor.name]:
            yield TakenAsZero(factor.name, plan.name_of(factor.name), counts.gaps[factor.name], factor.only_of_events)
    if counts.negative_target and plan.outcome.captured:
        yield NegativeTarget(plan.name_of(plan.outcome.response.role), counts.negative_target)
    if groups.negative_weight != 1:
        yield Reweighted(groups.negative_weight)
    for key in plan.keys:
        has_zone = plan.options.time_zone or getattr(key.dtype, "time_zone", None)
        if key.period and has_zone:
            yield DaysInZone(key.column, plan.options.time_zone)
    for role, label in plan.labels.items():
        yield from _of_classes(label, groups.census.classes[role])


def _of_classes(label: Label, seen: ClassCounts) -> Iterator[Observation]:
    others = label.others_among(seen)
    named = classes_of(label, seen)
    if other_arms := label.left_out_among(seen):
        yield OtherArms(label.column, sum(seen.rows[name] for name in other_arms), *_named(other_arms, seen))
    if not label.declared.ranks_each:
        if len(others) > 1 and not label.named_others:
            yield SeveralOthers(label.column, named.others, named.rare_others)
        return
    if others:
        other_rows = sum(seen.rows[name] for name in others)
        yield OutsideClasses(label.column, other_rows, named.others, named.rare_others)
    present = set(map(label.number_of, seen.rows))
    absent = tuple(name for name in label.given if label.number_of(name) not in present)
    if absent:
        yield AbsentClasses(absent)


def of_segments(evaluation: Evaluation) -> Iterator[Observation]:
    """The segments that need care. What holds for all rows together has an observation of its own instead."""
    groups = evaluation.groups
    plan = groups.plan
    if not plan.has_outcomes or not plan.keys:
        return
    flagged = evaluation.diagnostics["model", "group", "status", "has_large_tie"].filter(
        (pl.col("status") != "ok") | pl.col("has_large_tie")
    )
    groups_by_status: dict[str, set[int]] = defaultdict(set)
    groups_by_problem: dict[tuple[int, str], set[int]] = defaultdict(set)  # by the model too
    for model_index, group, status, has_large_tie in flagged.iter_rows():
        groups_by_status[status].add(group)
        groups_by_problem[model_index, status].add(group)
        if has_large_tie:
            groups_by_problem[model_index, "large_tie"].add(group)

    for status in _LACKING_STATUSES:
        lacking = groups_by_status[status]
        # One rare class would have every segment named, though the other classes can be judged there.
        is_rare_class = POOLED in lacking and not plan.outcome.has_one_base_rate
        if lacking - {POOLED} and not is_rare_class:
            yield SegmentsLacking(status, _segments_among(groups, lacking))
    for model_index, score in enumerate(plan.scores):
        for problem in _SCORE_PROBLEMS:
            affected = groups_by_problem[model_index, problem]
            if affected and POOLED not in affected:
                yield ScoreInSegments(problem, score.full_name, _segments_among(groups, affected))


def some_segments(groups: Groups, segments: Array) -> SomeSegments:
    """The first few of some segments by name, and how many there are. `segments` are rows of `groups.segments`."""
    periods = [key.period for key in groups.plan.keys]
    first = (groups.segments.row(int(segment)) for segment in segments[:_MOST_NAMED_SEGMENTS])
    return SomeSegments(tuple(segment_name(keys, periods) for keys in first), len(segments))


def _segments_among(groups: Groups, numbers: set[int]) -> SomeSegments:
    """The segments among some groups, in which they count from 1."""
    return some_segments(groups, np.array(sorted(numbers - {POOLED})) - 1)
