"""Notes on a run as a whole: the rows left out, how values were taken, and the segments that need care."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import FEW_POSITIVES
from fastlift.notes import Note
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.rows.labels import Label, Seen, are_usual
from fastlift.tables.evaluation import Evaluation
from fastlift.tables.record import Classes
from fastlift.text import counted, listed, percent, quoted, segment_name

_LEAST_NAMED_ROWS = 10
_MOST_NAMED = 20
_SEGMENT_PROBLEMS = {
    "no_positives": "No $positives, so no gain or lift,",
    "no_negatives": "Only $positives, so nothing to rank,",
    "no_treated": "No treated $rows, so no uplift,",
    "no_control": "No control $rows, so no uplift,",
}


def classes_of(label: Label | None, seen: Seen) -> Classes:
    if label is None:
        return Classes()
    others = [name for name in seen.largest_first if name not in label.wanted]
    named = [name for name in others if seen.rows[name] >= _LEAST_NAMED_ROWS or are_usual({name})][:_MOST_NAMED]
    wanted = tuple(seen.spelling[name] for name in sorted(label.wanted & seen.rows.keys()))
    return Classes(wanted or label.given, tuple(seen.spelling[name] for name in named), len(others) - len(named))


def row_notes(groups: Groups) -> Iterator[Note]:
    plan, counts = groups.plan, groups.census.counts
    read = {"read": f"{counts['read']:,}"}
    if counts["left_out"]:
        roles = [role for role in [*plan.numbers, *plan.labels] if counts[role] and role != "amount"]
        causes = ", ".join(dict.fromkeys(f"{counts[role]:,} without {quoted(plan.name_of(role))}" for role in roles))
        share = counts["left_out"] / counts["read"]
        values = read | {"count": counted(counts["left_out"], "row"), "share": percent(share), "causes": causes}
        yield Note("left_out", "Left out $count of $read ($share): $causes.", values, is_warning=share > 0.2)
    if counts["unmatched"]:
        fate = "count as 0" if plan.options.target else "count as negative"
        fate = fate if plan.options.unmatched == "negative" else "are left out"
        yield Note(
            "unmatched", f"Rows with no outcome {fate}: $count of $read.", read | {"count": f"{counts['unmatched']:,}"}
        )
    if counts["amount"]:
        values = {"name": quoted(plan.name_of("amount")), "count": counted(counts["amount"], "positive")}
        yield Note("no_amount", "$name is missing for $count, taken as 0.", values)
    if counts["negative_target"] and not plan.options.treatment:
        values = {"name": quoted(plan.name_of("target")), "count": counted(counts["negative_target"], "row")}
        text = "$name is below 0 in $count, so gain, lift and Gini are not shares of a whole. The rates still hold."
        yield Note("negative_target", text, values, is_warning=True)
    if groups.negative_weight != 1:
        values = {"weight": f"{groups.negative_weight:.4g}"}
        yield Note("reweighted", "Each negative counts $weight times, to reach the given base rate.", values)
    for key in plan.keys:
        if key.period and (plan.options.time_zone or getattr(key.dtype, "time_zone", None)):
            values = {"name": quoted(key.column), "zone": plan.options.time_zone or "UTC"}
            advice = "" if plan.options.time_zone else "For another zone, use $option."
            yield Note("time_zone", "The days of $name are those of $zone.", values, advice, "time_zone")
    yield from _class_notes(groups)


def _class_notes(groups: Groups) -> Iterator[Note]:
    for role, label in groups.plan.labels.items():
        seen = groups.census.classes[role]
        others = seen.rows.keys() - label.wanted
        values = {"name": quoted(label.column), "others": other_classes(classes_of(label, seen))}
        if label.declared.ranks_each:
            if others:
                values["count"] = counted(sum(seen.rows[name] for name in others), "row")
                text = "$name is none of the classes in $count, which count against every class: $others."
                yield Note("other_classes", text, values)
            if absent := [name for name in label.given if label.number_of(name) not in map(label.number_of, seen.rows)]:
                values = {"classes": listed(list(map(quoted, absent)))}
                yield Note("absent_classes", "No row is of the class $classes, so it has no gain or lift.", values)
        elif len(others) > 1:
            taken = "the control" if role == "treatment" else "negative"
            text = f"Several values of $name were taken as {taken}: $others."
            yield Note(
                "several_others", text, values, "To leave some out, use $option.", "where", is_warning=role != "label"
            )


def other_classes(classes: Classes) -> str:
    rare = (
        [counted(classes.rare_others, "rarer value" if classes.others else "rare value")] if classes.rare_others else []
    )
    return ", ".join([*map(quoted, classes.others), *rare])


def group_notes(evaluation: Evaluation) -> Iterator[Note]:
    groups, plan = evaluation.groups, evaluation.groups.plan
    if not plan.has_outcomes:
        return
    summary = evaluation.tables["summary"]
    statuses = [summary.filter(_is_of(score.name, score.class_name))["status"] for score in plan.scores]
    is_thin = "The total rests on a few rows" if plan.options.target else "Too few $positives to judge"
    found = {
        text: np.any([(own == status).to_numpy() for own in statuses], axis=0)
        for status, text in _SEGMENT_PROBLEMS.items()
    }
    found[f"{is_thin} (under {FEW_POSITIVES}{' effective ones' * bool(plan.options.target)})"] = np.any(
        [(own == "few_positives").to_numpy() for own in statuses], axis=0
    )
    problems = [
        (text, dict[str, str](), which) for text, which in found.items() if not (plan.options.classes and which[POOLED])
    ]
    for score, status, ties in zip(plan.scores, statuses, evaluation.large_ties, strict=True):
        name = {"name": quoted(score.name) + (f" for {quoted(score.class_name)}" if score.class_name else "")}
        own = {
            "$name is constant": (status == "constant_score").to_numpy(),
            "$name ranks $positives last": (status == "inverted").to_numpy(),
            "The headline cut lies inside a large tie of $name": ties,
        }
        # What holds for all rows together has a note of its own.
        problems += [(text, name, which) for text, which in own.items() if not which[POOLED]]
    for text, values, which in problems:
        if which[1:].any():
            segments = {"segments": name_segments(groups, np.flatnonzero(which[1:]))}
            yield Note("segments", f"{text} in $segments.", values | segments, is_warning="ranks" in text)


def name_segments(groups: Groups, segments: Array) -> str:
    periods = [key.period for key in groups.plan.keys]
    names = [quoted(segment_name(groups.segments.row(int(row)), periods)) for row in segments[:5]]
    return f"{counted(len(segments), 'segment')}: {listed(names, total=len(segments))}"


def _is_of(model: str, class_name: str | None) -> pl.Expr:
    return (pl.col("model") == model) & (pl.col("class") == class_name if class_name else True)
