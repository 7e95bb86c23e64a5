"""From opened rows to a run's tables and record. `run` and `check` share this."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np

from fastlift.engines.inputs import Input
from fastlift.errors import FastliftError
from fastlift.findings.bin_order import bin_order
from fastlift.measures.binned import OUTCOME_SQUARES
from fastlift.measures.binning import Bands
from fastlift.observations import LikeConfidence, PerfectSeparation
from fastlift.options import flag_of
from fastlift.ranking.groups import Groups
from fastlift.ranking.sums import LINES
from fastlift.ranking.tally import POOLED
from fastlift.report.notes import as_notes
from fastlift.rows.columns import SourceColumns
from fastlift.rows.labels import classes_in
from fastlift.rows.plan import RowPlan
from fastlift.sources.opening import locations_of
from fastlift.tables.baseline import Baseline
from fastlift.tables.evaluation import Evaluation, evaluate
from fastlift.tables.observing import classes_of, of_rows, of_segments
from fastlift.tables.record import Record, SegmentColumn, Series
from fastlift.tables.run import Run
from fastlift.text import listed, one_of, quoted, redact

_LEAST_TELLING_ROWS = 10


@dataclass(frozen=True)
class Evaluated:
    run: Run
    groups: Groups


def evaluate_rows(rows: Input, plan: RowPlan, baseline: Baseline | None, keywords: dict[str, Any]) -> Evaluated:
    """`keywords` are the call's."""
    engine = rows.engine(plan, [])
    observations = list(rows.source.observations)
    if rows.matching and plan.is_joined:
        observations += rows.matching.check(engine)

    def bands_for(groups: Groups) -> list[Bands]:
        if not groups.totals[0].size[POOLED]:
            raise FastliftError("Every exposure is 0, so there is no depth. Give --exposure another column")
        if not (baseline and baseline.is_for_check):  # a check judges that itself
            _require_something_to_rank(groups)
        return baseline.bands(groups) if baseline else _typed_bands(groups)

    found = evaluate(engine, plan, baseline.run.bins if baseline else plan.options.bin_count, bands_for)
    groups = found.groups
    _refuse_contradicted_guess(rows, found)
    run = Run(_record(rows, found, keywords), **found.tables)
    observations += of_rows(groups)
    if baseline:
        observations += baseline.observations(groups)
    for series, of_score in enumerate(found.observations):
        observations += of_score
        if (order := bin_order(run, series)) and order.out_of_order:
            observations.append(order.out_of_order)
    observations += of_segments(found)
    record = replace(run.record, notes=as_notes(observations, plan.outcome))
    return Evaluated(replace(run, record=record), groups)


def _typed_bands(groups: Groups) -> list[Bands]:
    typed = groups.plan.options.cutoffs
    cutoffs = [np.sort(score.signed(typed))[::-1] for score in groups.plan.scores if typed]
    return [Bands(np.broadcast_to(own, (groups.count, len(typed)))) for own in cutoffs]


def _require_something_to_rank(groups: Groups) -> None:
    plan, totals = groups.plan, groups.totals[0]
    response, sides = plan.outcome.response, plan.outcome.sides
    if not response.is_yes_or_no and not totals.total(OUTCOME_SQUARES)[POOLED]:
        name = quoted(plan.name_of(response.role))
        raise FastliftError(f"{name} is 0 in every row. Check {flag_of(response.role)} and --where")
    has_both_sides = any(of_model[LINES][:, POOLED].all() for of_model in groups.totals[: len(plan.scores)])
    if has_both_sides or sides.role not in plan.labels:  # a number may well be other than 0 in every row
        return
    label = plan.labels[sides.role]
    held = listed(list(map(quoted, groups.census.classes[sides.role].spelling.values()))) or "no value"
    lacking = sides.names[0] if totals[LINES][1, POOLED] else sides.names[1]
    raise FastliftError(
        f"Only one {sides.noun} is present: none of the rows evaluated is {lacking}, and "
        f"{quoted(label.column)} holds {held}. Check {flag_of(sides.role)}, {label.flag} and --where"
    )


def _refuse_contradicted_guess(rows: Input, found: Evaluation) -> None:
    """Some tools call their predicted class "label", and their confidence in it "score"."""
    plan = found.groups.plan
    options, label = plan.options, plan.labels.get("label")
    observed = {type(observation) for of_score in found.observations for observation in of_score}
    is_like_confidence = LikeConfidence in observed
    is_label_guessed = not options.label
    is_either_guessed = is_label_guessed or not options.score
    is_suspect = (is_like_confidence and is_either_guessed) or (PerfectSeparation in observed and is_label_guessed)
    if not label or not is_suspect or found.groups.census.counts["read"] < _LEAST_TELLING_ROWS:
        return
    classes = found.groups.census.classes["label"].rows.keys()
    first = SourceColumns(rows.source).first_rows()
    rivals = [own.name for own in first if own.name not in plan.columns and classes_in(own) == classes]
    if rivals:
        score = plan.scores[0].name
        sign = (
            "never falls below 0.5, like a confidence in the predicted class"
            if is_like_confidence
            else "separates its classes perfectly, as it would a predicted class"
        )
        raise FastliftError(
            "The columns were guessed from their names, and the data contradicts the guess: "
            f"{quoted(score)} {sign}, and "
            f"{quoted(rivals[0])} could be the true label instead of {quoted(label.column)}. Name both: "
            f"{one_of('--label', [label.column, *rivals])}, and --score with the probability of the positive class"
        )


def _record(rows: Input, found: Evaluation, keywords: dict[str, Any]) -> Record:
    plan, census = found.groups.plan, found.groups.census
    named: dict[str, Any] = {
        "score": tuple(dict.fromkeys(score.spec for score in plan.scores)),
        "by": tuple(key.spec for key in plan.keys),
    }
    named |= {role: label.column for role, label in plan.labels.items()}
    options = replace(plan.options, **named)
    outcomes = (
        ()
        if keywords.get("outcomes") is None
        else tuple(map(redact, locations_of(keywords["outcomes"]))) or ("a frame",)
    )
    typed = {"at": options.at} if options.cutoffs and keywords.get("at") is not None else {}  # it picks the headline
    return Record(
        options=options,
        arguments=options.changed() | typed | ({"outcomes": outcomes} if outcomes else {}),
        sources=tuple(rows.source.names),
        outcome_sources=outcomes,
        from_files=bool(locations_of(keywords["source"])),
        series=tuple(Series(score.name, score.low, score.is_float32, score.class_name) for score in plan.scores),
        segment_columns=tuple(
            SegmentColumn(name, key.period) for name, key in zip(found.key_names, plan.keys, strict=True)
        ),
        has_outcomes=plan.has_outcomes,
        label=classes_of(plan.labels.get("label"), census.classes["label"]),
        treatment=classes_of(plan.labels.get("treatment"), census.classes["treatment"]),
        rows={name: census.counts[name] for name in ("read", "left_out", "counted", "without_score", "without_label")},
        notes=(),
        as_of=options.as_of or date.today().isoformat(),
        ran_at=datetime.now().astimezone().isoformat(timespec="seconds"),
    )
