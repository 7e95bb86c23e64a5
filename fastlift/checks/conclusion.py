"""What a check's tests add up to: it passed, it failed, or too little could be judged to say."""

from typing import Literal

import polars as pl

from fastlift.options import CheckLimits
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import NUMBERS, Run

CheckOutcome = Literal["passed", "failed", "inconclusive"]
LEAST_OF_A_CLASS = 50  # with fewer positives or negatives, a group is too small to judge

_OUTCOME = pl.col("outcome")
_TEST = pl.col("test")


def check_outcome(run: Run) -> CheckOutcome:
    """The outcome of the whole check. One failed test fails it."""
    assert run.checks is not None
    if (run.checks["outcome"] == "failed").any():
        return "failed"
    if unjudged_pooled(run).height or has_only_new_segments(run):
        return "inconclusive"
    return "passed"


def unjudged_pooled(run: Run) -> pl.DataFrame:
    """The tests that were asked of the pooled rows, and could not be judged."""
    assert run.checks is not None and run.record.check
    return run.checks.filter(scope="overall").filter(_is_unexcused(run.record.check.limits))


def has_only_new_segments(run: Run) -> bool:
    """Whether today has segments, and the baseline had none of them."""
    assert run.checks is not None
    drift = run.checks.filter(scope="segment", test="psi")["outcome"]
    return len(drift) > 0 and bool((drift == "new_segment").all())


def group_outcomes(run: Run) -> pl.DataFrame:
    """Per `series` and `group`. The pooled rows stand for the whole check, so that no failure hides behind them."""
    assert run.record.check
    of_group = (
        pl.when((_OUTCOME == "failed").any())
        .then(pl.lit("failed"))
        .when(_is_unexcused(run.record.check.limits).any())
        .then(pl.lit("inconclusive"))
        .otherwise(pl.lit("passed"))
    )
    outcomes = run.numbered("checks").group_by(NUMBERS).agg(outcome=of_group)
    return outcomes.with_columns(outcome=pl.when(group=POOLED).then(pl.lit(check_outcome(run))).otherwise(_OUTCOME))


def _is_unexcused(limits: CheckLimits) -> pl.Expr:
    """Among one group's tests: not judged, and with nothing to excuse that."""
    is_judged = _OUTCOME.is_in(["passed", "failed"])
    expects_no_labels = (_OUTCOME == "no_labels") & (_TEST != "psi") & limits.drift_only

    # While labels arrive, KS and Gini stand in for the tests that cannot be trusted yet, unless the user set a limit.
    replaceable = ["lift"]
    if limits.max_rate_change is None:
        replaceable += ["base_rate", "calibration"]
    has_stand_in = (_TEST.is_in(["lift", "ks", "gini"]) & (_OUTCOME == "passed")).any()
    can_wait = (_OUTCOME == "labels_pending") & _TEST.is_in(replaceable) & has_stand_in
    return ~(is_judged | expects_no_labels | can_wait)
