"""`fastlift.check`: evaluate today's rows as the baseline was evaluated, as far as their labels allow."""

from dataclasses import asdict, replace
from typing import Any

import polars as pl

from fastlift.analysis import evaluate
from fastlift.checks.judge import Limits, judge
from fastlift.engines.inputs import Input, open_input
from fastlift.errors import FastliftError
from fastlift.options import Folder, Names, Options
from fastlift.ranking.census import Census, NoLabelsError
from fastlift.results.baseline import Baseline
from fastlift.results.result import Result
from fastlift.rows.columns import find_column, find_usual_column
from fastlift.rows.outcomes import EVENT
from fastlift.rows.plan import RowPlan
from fastlift.text import percent, quoted

_NOT_REUSED = ("bins", "depths", "cutoffs", "where", "missing")


def check(
    source: Any,
    *,
    baseline: Folder | Result,
    max_drop: str | float = "10%",
    max_psi: float = 0.25,
    min_lift: float | None = None,
    score: Names = None,
    label: str | None = None,
    positive: Any = None,
    by: Names = None,
    weight: str | None = None,
    count: str | None = None,
    exposure: str | None = None,
    amount: str | None = None,
    where: Names = None,
    outcomes: Any = None,
    id: str | None = None,
    unmatched: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    spark: str | None = None,
) -> Result:
    """Test whether lift fell or scores drifted since `baseline`, the results of an earlier `run`.

    The baseline's options are reused unless given here. A failure raises nothing: look at `.passed` and
    `.checks` of the result.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    limits, earlier = Limits.parse(max_drop, max_psi, min_lift), Baseline(baseline, for_check=True)
    _require_usable(earlier)
    dropped = _NOT_REUSED + (("id", "unmatched") if outcomes is None else ())
    reused = {name: value for name, value in asdict(earlier.options).items() if name not in dropped}
    with open_input(source, Options.parse(reused | given | {"cutoffs_from": earlier.name}), outcomes, spark) as rows:
        result, census, drift = _evaluate_available(rows, earlier, given)
    if earlier.options.where and not where:
        result.notes.append(f"The baseline kept only rows where {quoted(earlier.options.where)}; this check keeps all.")
    result.checks = judge(result, drift, census, earlier, limits)
    result.record.check = {"baseline": earlier.name, **asdict(limits)}
    return result


def _evaluate_available(rows: Input, baseline: Baseline, given: dict[str, Any]) -> tuple[Result, Census, Result]:
    """The results to report, their census, and the results that drift is judged on."""
    obstacle = _why_drift_needs_labels(baseline.result)
    try:
        result, census = evaluate(rows, _labelled_plan(rows, given), baseline)
        # Early labels are seldom a fair sample of the rows.
        arrived = _labelled_share(result) / _labelled_share(baseline.result)
        if arrived < 0.5:
            raise NoLabelsError(f"Only {percent(_labelled_share(result))} of the rows have a label")
    except NoLabelsError as error:
        if unseen := sorted(error.labels - {*baseline.result.record.labels}):
            raise FastliftError(
                f"No row is positive, and the labels hold {quoted(unseen[0])}, which the baseline never saw. "
                "If they were recoded, say which is the event with --positive"
            ) from None
        if obstacle:
            raise FastliftError(f"{error}. The baseline {obstacle}, so even drift cannot be checked yet") from None
        result, census = evaluate(rows, _label_free_plan(rows), baseline)
        result.notes.insert(0, f"Lift is not judged; drift is checked alone, on every scored row. {error}.")
        return result, census, result
    if arrived > 0.95 or obstacle:
        return result, census, result
    result.notes.append("Some labels have not arrived: lift is judged on those that have, drift on every scored row.")
    return result, census, evaluate(rows, _label_free_plan(rows), baseline)[0]


def _why_drift_needs_labels(baseline: Result) -> str:
    if baseline.record.options.base_rate:
        return "uses --base-rate"
    # Its bands hold labelled rows only. Up to a fifth left out cannot by itself take PSI to 0.25.
    share = _labelled_share(baseline)
    return f"had labels for only {percent(share)} of its rows" if share < 0.8 else ""


def _labelled_plan(rows: Input, given: dict[str, Any]) -> RowPlan:
    options, schema = rows.options, rows.source.schema
    if "label" not in given and not find_column(options.label or "", schema, "--label"):
        other = find_usual_column(schema, "--label")
        if other and (options.label == EVENT or find_usual_column([options.label or ""], "--label")):
            raise FastliftError(
                f"The baseline's label is gone. If {quoted(other)} is the label now, give it to --label"
            )
        raise NoLabelsError(
            "There are no --outcomes yet"
            if options.label == EVENT
            else f"There is no column {quoted(options.label)} yet"
        )
    plan = RowPlan(rows.source, options)
    assert plan.label
    plan.label = replace(plan.label, is_proven="positive" not in given)
    return plan


def _label_free_plan(rows: Input) -> RowPlan:
    options = replace(rows.options, amount=None, cost=None, value=None, auc=False)
    return RowPlan(rows.source, options, labelled=False)


def _labelled_share(result: Result) -> float:
    return 1 - result.record.rows["without_label"] / result.record.rows["counted"]


def _require_usable(baseline: Baseline) -> None:
    record, summary = baseline.result.record, baseline.result.summary
    is_date = [isinstance(values.dtype, pl.Date | pl.Datetime) for values in baseline.result.segments]
    options = replace(
        record.options, by=tuple(s for s, dated in zip(record.options.by, is_date, strict=True) if not dated)
    )
    if any(is_date):
        cause = "is segmented by date, and today's dates would all be new segments"
    elif "lift_at_low" not in summary.columns or summary["lift_at_low"][0] is None:
        cause = "has no intervals on its lift, which take labels"
    else:
        return
    command = replace(record, options=options, check={}).command()
    command += " --out DIR" if record.from_files else ".save(DIR)"
    raise FastliftError(f"The baseline {quoted(baseline.name)} {cause}. Rebuild it with: {command}")
