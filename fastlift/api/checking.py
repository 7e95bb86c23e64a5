"""`fastlift.check`: evaluate today's rows as the baseline was evaluated, as far as their labels allow."""

from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from fastlift.api.columns import with_source
from fastlift.api.evaluating import Evaluated, evaluate_rows, outcomes_argument
from fastlift.api.result import Result, open_baseline
from fastlift.checks.arrival import COMPLETE
from fastlift.checks.drift import with_drift_of
from fastlift.checks.judge import judge
from fastlift.engines.inputs import Input, open_input
from fastlift.errors import FastliftError
from fastlift.measures import inputs_for
from fastlift.observations import (
    BaselineFiltered,
    ClusterLost,
    DriftNeedsLabels,
    NoLabels,
    Observation,
    PartlyLabelled,
    RateWasSet,
    WhyNoLabels,
)
from fastlift.options import CheckLimits, Location, Names, Options, flag_of
from fastlift.outcomes import Outcome, outcome_of
from fastlift.report.notes import as_notes
from fastlift.rows.census import NoOutcomesError
from fastlift.rows.clusters import is_named_like_id, readable_ids
from fastlift.rows.columns import SourceColumns
from fastlift.rows.joining import EVENT
from fastlift.rows.labels import canonical
from fastlift.rows.plan import RowPlan
from fastlift.tables.baseline import Baseline
from fastlift.tables.record import Check, Record
from fastlift.tables.run import Run
from fastlift.text import one_of, percent, quoted

_LEAST_LABELLED_BASELINE = 0.8  # up to a fifth left out cannot by itself take PSI to 0.25


def check(
    source: Any = None,
    *,
    baseline: Location | Result,
    max_drop: str | float = "10%",
    max_psi: float = 0.25,
    max_rate_change: float | None = None,
    min_lift: float | None = None,
    min_rows: int | None = None,
    drift_only: bool = False,
    score: Any = None,
    label: Any = None,
    by: Any = None,
    positive: Any = None,
    target: Any = None,
    cluster: Any = None,
    weight: Any = None,
    count: Any = None,
    exposure: Any = None,
    amount: Any = None,
    where: Names = None,
    outcomes: Any = None,
    id: Any = None,
    unmatched: str | None = None,
    repeated_ids: str | None = None,
    time_zone: str | None = None,
    spark: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: Names = None,
    short_rows: str | None = None,
    sheet: str | None = None,
    names: Names = None,
    as_of: str | date | None = None,
) -> Result:
    """Test whether a model got worse than in `baseline`. A failure raises nothing: look at `.outcome`.

    A test fails only if the change is past its limit and beyond noise. The baseline's options are reused, except
    for `where` and `outcomes`; give another only if it has changed.

    Args:
        source: Today's rows, as for `run`.
        baseline: An earlier `Result`, or its folder.
        max_drop: The share by which lift, KS or Gini may fall.
        max_psi: The largest drift of the scores.
        max_rate_change: The factor by which the base rate may move, either way. Default: 1.5.
        min_lift: The least lift.
        min_rows: The least number of scored rows.
        drift_only: Labels are not expected yet, so judge the scores alone. Only then can a check without them pass.
        score, label, by, positive, target, cluster, weight, count, exposure, amount: Today's columns, as for `run`.
        where, outcomes, id, unmatched, repeated_ids, time_zone, spark: Which rows, as for `run`.
        separator, decimal, encoding, header, short_rows, sheet: How to read text, as for `run`.
        names, as_of: As for `run`.

    Raises:
        FastliftError: For bad input or options, or a baseline that cannot serve.
        OSError: If a disk, a server or the network fails.

    Example:
        >>> import fastlift
        >>> scores, labels = list(range(1000)), [0] * 500 + [0, 1] * 250
        >>> baseline = fastlift.run(score=scores, label=labels)
        >>> fastlift.check(score=scores, label=labels[::-1], baseline=baseline).outcome
        'failed'
    """
    keywords = with_source(dict(locals()))
    limits = CheckLimits.parse(keywords)
    earlier, location = open_baseline(baseline, is_for_check=True)
    _require_usable(earlier, limits)

    given = {name: keywords[name] for name in Options.flags() if keywords.get(name) is not None}
    reused = _reused_options(earlier, joins_outcomes=outcomes is not None)
    options = replace(Options.parse(reused | given), cutoffs_from=earlier.name)
    _require_same_response(outcome_of(options), earlier.run.record.outcome)

    with open_input(keywords["source"], options, outcomes, spark, may_rename=label is None) as rows:
        if cluster is None:
            rows = _without_lost_cluster(rows)
        today, every_row, observations = _evaluate_available(rows, earlier, limits, keywords)
    if options.cluster and options.is_clustered and not today.run.record.options.is_clustered:
        observations.append(ClusterLost(options.cluster))
    if earlier.options.where and not where:
        observations.append(BaselineFiltered(earlier.options.where))
    if options.base_rate and limits.max_rate_change is None:
        observations.append(RateWasSet())

    record = today.run.record
    arguments = {
        "baseline": earlier.name,
        **limits.changed(),
        **{name: getattr(options, name) for name in given},
        **outcomes_argument(record.outcome_sources),
    }
    notes = (*as_notes(observations, record.outcome), *record.notes)
    record = replace(record, arguments=arguments, check=Check(earlier.name, limits), notes=notes)
    checks = judge(today.run, every_row, today.groups, earlier, limits)
    run = with_drift_of(every_row or today.run, today.run)
    return Result.of(replace(run, record=record, checks=checks), location)


class _Available(NamedTuple):
    """What today's rows allow to be evaluated."""

    today: Evaluated  # the run to report
    every_row: Run | None  # the run that drift is judged on, if there can be one
    observations: list[Observation]


def _require_same_response(today: Outcome, earlier: Outcome) -> None:
    if today.response.role != earlier.response.role:
        raise FastliftError(
            f"The baseline has {earlier.description}, not {today.description}. "
            f"Use {flag_of(earlier.response.role)}, or make a baseline with {flag_of(today.response.role)}"
        )


def _reused_options(baseline: Baseline, *, joins_outcomes: bool) -> dict[str, Any]:
    unwanted = () if joins_outcomes else ("id", "unmatched", "repeated_ids")
    flags = Options.flags()
    saved = baseline.options.changed()
    return {name: value for name, value in saved.items() if flags[name].is_reused and name not in unwanted}


def _without_lost_cluster(rows: Input) -> Input:
    """A cluster with a usual name may have been a guess, which must not get today's rows refused if they lack it."""
    name = rows.options.cluster
    if name and is_named_like_id(name) and name not in readable_ids(SourceColumns(rows.source)):
        return replace(rows, options=replace(rows.options, cluster=None))
    return rows


def _evaluate_available(rows: Input, baseline: Baseline, limits: CheckLimits, keywords: dict[str, Any]) -> _Available:
    """Evaluate the labelled rows. If some rows lack a label, scan them all again for their scores alone."""
    obstacle = _why_drift_needs_labels(baseline)

    def without_labels() -> Evaluated:
        # The measures' own columns, such as the amount, often arrive with the labels. Drift needs none of them.
        no_inputs: dict[str, Any] = dict.fromkeys(factor.name for factor in inputs_for(rows.options))
        options = replace(
            rows.options, **no_inputs, cost=None, value=None, auc=False, calibration=False, base_rate=None
        )
        plan = RowPlan(rows.source, options, has_outcomes=False)
        return evaluate_rows(rows, plan, baseline, keywords)

    if limits.drift_only:
        unlabelled = without_labels()
        return _Available(unlabelled, unlabelled.run, [])
    try:
        today = evaluate_rows(rows, _labelled_plan(rows, baseline), baseline, keywords)
    except NoOutcomesError as error:
        unlabelled = without_labels()
        return _Available(unlabelled, None if obstacle else unlabelled.run, [NoLabels(error.why, obstacle)])

    _refuse_recoded_labels(today, baseline)
    record = today.run.record
    if not record.rows["without_label"]:
        return _Available(today, today.run, [])
    if obstacle:  # the labelled rows can stand in, if they were chosen or weighted as the baseline's were
        is_as_complete = record.labelled_share >= COMPLETE * baseline.run.record.labelled_share
        is_reweighted = today.groups.negative_weight != 1
        return _Available(today, today.run if is_as_complete or is_reweighted else None, [])
    is_pending = record.labelled_share < COMPLETE
    return _Available(today, without_labels().run, [PartlyLabelled(record.labelled_share, is_pending)])


def _why_drift_needs_labels(baseline: Baseline) -> DriftNeedsLabels | None:
    """Why the baseline's scores cannot be compared with those of all of today's rows, if they cannot."""
    is_reweighted = bool(baseline.options.base_rate)
    share = baseline.run.record.labelled_share
    if is_reweighted or share < _LEAST_LABELLED_BASELINE:
        return DriftNeedsLabels(is_reweighted, share)
    return None


def _labelled_plan(rows: Input, baseline: Baseline) -> RowPlan:
    options = rows.options
    columns = SourceColumns(rows.source)
    response = outcome_of(options).response
    name = response.column or ""
    flag = flag_of(response.role)
    if name == baseline.run.record.outcome.response.column and not columns.find(name, flag):
        if response.is_yes_or_no and (other := columns.find_usual(flag)):
            raise FastliftError(
                f"The baseline's label is gone. If {quoted(other)} is the label now, use {one_of(flag, [other])}"
            )
        raise NoOutcomesError("There are no labels", WhyNoLabels("no_table" if name == EVENT else "no_column", name))
    is_proven = options.positive in ((), baseline.options.positive)
    return RowPlan(rows.source, options, inputs_for(options), is_proven=is_proven)


def _refuse_recoded_labels(today: Evaluated, baseline: Baseline) -> None:
    """A day without positives may be real. With a value that the baseline never saw, it is more likely a recoding."""
    label = today.groups.plan.labels.get("label")
    seen = today.groups.census.classes["label"]
    if label is None or seen.rows.keys() & label.wanted:
        return
    known = baseline.run.record.label
    known_others = set(map(canonical, known.others))
    unseen = [name for name in seen.largest_first if name not in known_others]
    if len(unseen) > known.rare_others and today.run.record.options.label != EVENT:
        raise FastliftError(
            f"No row is positive, and the labels hold {quoted(seen.spelling[unseen[0]])}, "
            "which the baseline never saw. "
            "If they were recoded, say which is the event with --positive"
        )


def _require_usable(baseline: Baseline, limits: CheckLimits) -> None:
    record = baseline.run.record
    name = quoted(baseline.name)
    if not record.outcome.can_be_checked:
        raise FastliftError(
            f"The baseline {name} measures {record.outcome.description}, which check cannot judge. "
            "Follow it with fastlift trend"
        )
    if limits.drift_only and (obstacle := _why_drift_needs_labels(baseline)):
        cause = f"had labels for only {percent(obstacle.labelled_share)} of its rows"
        if obstacle.is_reweighted:
            cause = "is reweighted to a base rate"
        raise FastliftError(
            f"The baseline {name} {cause}, so --drift-only cannot compare all rows with it. "
            "Make one without --base-rate, from rows that all have labels"
        )

    columns = zip(record.options.by, baseline.run.segments, strict=True)
    by_without_dates = tuple(spec for spec, keys in columns if keys.dtype not in (pl.Date, pl.Datetime))
    if by_without_dates != record.options.by:
        cause = "is segmented by date, and today's dates would all be new segments"
    elif not record.has_outcomes:
        cause = "has no labels"
    else:
        return
    raise FastliftError(f"The baseline {name} {cause}. Rebuild it with: {_rebuilding(record, by_without_dates)}")


def _rebuilding(record: Record, by: tuple[str, ...]) -> str:
    """The command that would make and save a baseline like this one, with other segments."""
    arguments = replace(record.options, by=by, cutoffs_from=None).changed() | outcomes_argument(record.outcome_sources)
    command = replace(record, arguments=arguments, check=None).command()
    return f"{command} --out DIR" if record.from_files else f"{command}.save(DIR)"
