"""From opened rows to a run's tables and record. `run` and `check` share this."""

from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastlift.engines.clustering import scans_for
from fastlift.engines.inputs import Input
from fastlift.errors import FastliftError
from fastlift.findings.bin_order import bin_order
from fastlift.findings.evidence import Evidence
from fastlift.measures.binning import Bands
from fastlift.measures.products import OUTCOME_SQUARES
from fastlift.observations import LikeConfidence, NoPrediction, PerfectSeparation
from fastlift.options import Options, flag_of
from fastlift.ranking.groups import Groups
from fastlift.ranking.sums import LINES, NEGATIVES, POSITIVES
from fastlift.ranking.tally import POOLED
from fastlift.report.notes import as_notes
from fastlift.rows.columns import SourceColumns
from fastlift.rows.labels import classes_in
from fastlift.rows.plan import RowPlan
from fastlift.sources.opening import locations_of
from fastlift.tables.baseline import Baseline
from fastlift.tables.evaluation import Evaluation, evaluate
from fastlift.tables.observing import classes_of, of_rows, of_segments
from fastlift.tables.record import Record, RowCounts, SegmentColumn, Series
from fastlift.tables.run import Run
from fastlift.text import listed, one_of, quoted, redact

_LEAST_TELLING_ROWS = 10


class Evaluated(NamedTuple):
    """A run, and what its scan found out about the groups."""

    run: Run
    groups: Groups


def evaluate_rows(rows: Input, plan: RowPlan, baseline: Baseline | None, keywords: dict[str, Any]) -> Evaluated:
    """Scan the rows, and return the tables with their record and notes. `keywords` are those of the user's call."""
    scans = scans_for(rows, plan)
    observations = list(rows.source.observations)
    if rows.matching and plan.is_joined:
        observations += rows.matching.check(scans.engine)

    bins = baseline.run.bins if baseline else plan.options.bin_count
    evaluation = evaluate(
        scans,
        bins,
        bands_for=partial(_bands_for, baseline),
        leader_in=lambda so_far: Evidence(_run_of(rows, so_far, keywords)).models[0],
    )
    _refuse_contradicted_guess(rows, evaluation)
    if not (baseline and baseline.is_for_check):  # a check judges that itself
        _require_a_prediction(evaluation)
    groups = evaluation.groups
    run = _run_of(rows, evaluation, keywords)

    observations += of_rows(groups)
    observations += evaluation.of_design
    if baseline:
        observations += baseline.observations(groups)
    for series_index, of_score in enumerate(evaluation.observations):
        observations += of_score
        order = bin_order(run, series_index)
        if order and order.out_of_order:
            observations.append(order.out_of_order)
    observations += of_segments(evaluation)
    record = replace(run.record, notes=as_notes(observations, plan.outcome))
    return Evaluated(replace(run, record=record), groups)


def outcomes_argument(outcome_sources: tuple[str, ...]) -> dict[str, Any]:
    """The `outcomes` keyword of a call that would repeat a run, if it had one."""
    return {"outcomes": outcome_sources} if outcome_sources else {}


def _bands_for(baseline: Baseline | None, groups: Groups) -> list[Bands]:
    """Each score's fixed cut-offs. Rows that cannot be ranked are refused here, which spares the second scan."""
    if not groups.totals[0].size[POOLED]:
        raise FastliftError("Every exposure is 0, so there is no depth. Give --exposure another column")
    if not (baseline and baseline.is_for_check):  # a check judges that itself
        _require_something_to_rank(groups)
    if baseline:
        return baseline.bands(groups)

    typed_cutoffs = groups.plan.options.cutoffs
    if not typed_cutoffs:
        return []
    bands = []
    for score in groups.plan.scores:
        best_first = np.flip(np.sort(score.signed(typed_cutoffs)))
        bands.append(Bands(np.broadcast_to(best_first, (groups.count, len(typed_cutoffs)))))
    return bands


def _require_something_to_rank(groups: Groups) -> None:
    plan = groups.plan
    totals = groups.totals[0]
    response = plan.outcome.response
    if not response.is_yes_or_no and not totals.total(OUTCOME_SQUARES)[POOLED]:
        name = quoted(plan.name_of(response.role))
        raise FastliftError(f"{name} is 0 in every row. Check {flag_of(response.role)} and --where")

    sides = plan.outcome.sides
    totals_of_scores = groups.totals[: len(plan.scores)]
    has_both_sides = any(of_score[LINES][:, POOLED].all() for of_score in totals_of_scores)
    if has_both_sides or sides.role not in plan.labels:  # a number may well be other than 0 in every row
        return
    label = plan.labels[sides.role]
    spellings = groups.census.classes[sides.role].spelling.values()
    held = listed(list(map(quoted, spellings))) or "no value"
    lacking_side = NEGATIVES if totals[LINES][POSITIVES, POOLED] else POSITIVES
    raise FastliftError(
        f"Only one {sides.noun} is present: none of the rows evaluated is {sides.names[lacking_side]}, and "
        f"{quoted(label.column)} holds {held}. Check {flag_of(sides.role)}, {label.flag} and --where"
    )


def _refuse_contradicted_guess(rows: Input, evaluation: Evaluation) -> None:
    """Some tools call their predicted class "label", and their confidence in it "score"."""
    plan = evaluation.groups.plan
    census = evaluation.groups.census
    label = plan.labels.get("label")
    if not label or census.counts.read < _LEAST_TELLING_ROWS:
        return

    observed = {type(observation) for of_score in evaluation.observations for observation in of_score}
    is_label_guessed = not plan.options.label
    is_score_guessed = not plan.options.score
    if LikeConfidence in observed and (is_label_guessed or is_score_guessed):
        symptom = "never falls below 0.5, like a confidence in the predicted class"
    elif PerfectSeparation in observed and is_label_guessed:
        symptom = "separates its classes perfectly, as it would a predicted class"
    else:
        return

    classes = census.classes["label"].rows.keys()
    unused_columns = [column for column in SourceColumns(rows.source).first_rows() if column.name not in plan.columns]
    rivals = [column.name for column in unused_columns if classes_in(column) == classes]
    if rivals:
        raise FastliftError(
            "The columns were guessed from their names, and the data contradicts the guess: "
            f"{quoted(plan.scores[0].name)} {symptom}, and "
            f"{quoted(rivals[0])} could be the true label instead of {quoted(label.column)}. Name both: "
            f"{one_of('--label', [label.column, *rivals])}, and --score with the probability of the positive class"
        )


def _require_a_prediction(evaluation: Evaluation) -> None:
    """`--calibration` leaves out a score that is no probability, as long as another remains."""
    left_out = [
        each.score for of_score in evaluation.observations for each in of_score if isinstance(each, NoPrediction)
    ]
    if len(left_out) == len(evaluation.observations):
        names = listed([quoted(name) for name in dict.fromkeys(score.model for score in left_out)])
        raise FastliftError(
            f"--calibration needs probabilities, from 0 to 1, and none of {names} is one. "
            "Give --score the predicted probability"
        )


def _run_of(rows: Input, evaluation: Evaluation, keywords: dict[str, Any]) -> Run:
    tables = evaluation.tables
    return Run(
        _record(rows, evaluation, keywords), tables.gains, tables.summary, tables.comparisons, tables.double_lift
    )


def _record(rows: Input, evaluation: Evaluation, keywords: dict[str, Any]) -> Record:
    plan = evaluation.groups.plan
    census = evaluation.groups.census
    options = _with_columns_found(plan)

    outcome_sources: tuple[str, ...] = ()
    if keywords.get("outcomes") is not None:
        outcome_sources = tuple(map(redact, locations_of(keywords["outcomes"]))) or ("a frame",)
    arguments = options.changed() | outcomes_argument(outcome_sources)

    key_names = evaluation.tables.key_names
    return Record(
        options=options,
        arguments=arguments,
        sources=tuple(rows.source.names),
        outcome_sources=outcome_sources,
        from_files=bool(locations_of(keywords["source"])),
        series=tuple(Series(score.name, score.low, score.is_float32, score.class_name) for score in plan.scores),
        segment_columns=tuple(SegmentColumn(name, key.period) for name, key in zip(key_names, plan.keys, strict=True)),
        has_outcomes=plan.has_outcomes,
        label=classes_of(plan.labels.get("label"), census.classes["label"]),
        treatment=classes_of(plan.labels.get("treatment"), census.classes["treatment"]),
        rows=RowCounts(
            read=census.counts.read,
            left_out=census.counts.left_out,
            counted=census.counts.counted,
            without_score=census.counts.without_score,
            without_label=census.counts.without_label,
        ),
        notes=(),
        as_of=options.as_of or date.today().isoformat(),
        ran_at=datetime.now().astimezone().isoformat(timespec="seconds"),
    )


def _with_columns_found(plan: RowPlan) -> Options:
    """The options, naming the columns that were found by default, so that a check reads the same ones."""
    columns: dict[str, Any] = {
        "score": tuple(dict.fromkeys(score.spec for score in plan.scores)),
        "by": tuple(key.spec for key in plan.keys),
    }
    for role, label in plan.labels.items():
        columns[role] = label.column
    return replace(plan.options, **columns)
