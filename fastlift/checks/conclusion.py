"""What a check's tests add up to."""

from typing import Literal

import polars as pl

from fastlift.options import CheckLimits
from fastlift.tables.run import Run

CheckOutcome = Literal["passed", "failed", "inconclusive"]
LEAST_OF_A_CLASS = 50  # with fewer positives or negatives, a group is too small to judge
_OUTCOME, _TEST = pl.col("outcome"), pl.col("test")


def check_outcome(run: Run) -> CheckOutcome:
    assert run.checks is not None
    if (run.checks["outcome"] == "failed").any():
        return "failed"
    return "inconclusive" if unjudged_pooled(run).height or has_only_new_segments(run) else "passed"


def unjudged_pooled(run: Run) -> pl.DataFrame:
    """The tests that were asked of the pooled rows, and could not be judged."""
    assert run.checks is not None and run.record.check
    return run.checks.filter(pl.col("scope") == "overall").filter(is_owed(run.record.check.limits))


def has_only_new_segments(run: Run) -> bool:
    assert run.checks is not None
    drift = run.checks.filter(scope="segment", test="psi")["outcome"]
    return len(drift) > 0 and bool((drift == "new_segment").all())


def is_owed(limits: CheckLimits) -> pl.Expr:
    """Among one group's tests: not judged, and with nothing to excuse that."""
    is_unexpected = (_OUTCOME == "no_labels") & (_TEST != "psi") & limits.drift_only
    # While labels arrive, KS and Gini stand in for the tests that cannot be trusted yet, unless the user set a limit.
    replaced = ["lift"] + ["base_rate"] * (limits.max_rate_change is None)
    has_stand_in = (_TEST.is_in(["lift", "ks", "gini"]) & (_OUTCOME == "passed")).any()
    can_wait = (_OUTCOME == "labels_pending") & _TEST.is_in(replaced) & has_stand_in
    return ~(_OUTCOME.is_in(["passed", "failed"]) | is_unexpected | can_wait)


def group_outcomes(run: Run) -> pl.DataFrame:
    """Per `series` and `group`. The pooled rows stand for the whole check, so that no failure hides behind them."""
    assert run.record.check
    own = (
        pl.when((_OUTCOME == "failed").any())
        .then(pl.lit("failed"))
        .when(is_owed(run.record.check.limits).any())
        .then(pl.lit("inconclusive"))
        .otherwise(pl.lit("passed"))
    )
    found = run.numbered("checks").group_by("series", "group").agg(outcome=own)
    return found.with_columns(outcome=pl.when(group=0).then(pl.lit(check_outcome(run))).otherwise("outcome"))
