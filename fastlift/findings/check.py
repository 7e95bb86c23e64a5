"""What to say first of a check: its leading failure, or what kept it from being judged."""

from typing import Literal, NamedTuple

import polars as pl

from fastlift.checks.conclusion import check_outcome, unjudged_pooled
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run, is_of_series, under_safe_names

# The tests, in the order in which their failures are told. A failure of an earlier test explains later ones.
TESTS = (
    "ranking",
    "min_rows",
    "missing_scores",
    "vanished",
    "too_good",
    "gini",
    "ks",
    "lift",
    "min_lift",
    "base_rate",
    "calibration",
    "psi",
)
OF_ALL_MODELS = ("min_rows", "missing_scores", "vanished")  # a report names no model when one of these fails
# Why a test was not judged, the most basic cause first.
CAUSES = (
    "no_labels",
    "positives_missing",
    "labels_pending",
    "labels_uneven",
    "no_prediction",
    "no_interval",
    "too_small",
    "new_segment",
    "vanished",
)
_CAUSES_OF_SOME_TESTS = ("too_small", "labels_pending")
_MOST_NAMED = 5

State = Literal["failed", "not_judged", "only_new_segments", "passed_on_drift", "passed_so_far", "passed"]


class Conclusion(NamedTuple):
    """How a check ended, in more detail than its outcome."""

    state: State
    passes: int  # how many tests passed
    cause: str | None = None  # why the `waiting` tests were not judged
    waiting: tuple[str, ...] = ()  # tests of the pooled rows


class Unjudged(NamedTuple):
    """The segments that one cause kept from being judged."""

    cause: str
    tests: tuple[str, ...]  # empty if the cause is not of particular tests
    first_names: tuple[str, ...]  # of the first few segments
    segments: int  # how many there are in all


def conclusion(run: Run) -> Conclusion:
    """Sum up a run that is a check."""
    assert run.checks is not None and run.record.check
    outcome = check_outcome(run)
    passes = run.checks.filter(outcome="passed").height
    if outcome == "failed":
        return Conclusion("failed", passes)
    if outcome == "inconclusive":
        unjudged = unjudged_pooled(run)
        if unjudged.is_empty():
            return Conclusion("only_new_segments", passes)
        cause = min(unjudged["outcome"], key=CAUSES.index)
        return Conclusion("not_judged", passes, cause, _tests_among(unjudged.filter(outcome=cause)))
    if run.record.check.limits.drift_only:
        return Conclusion("passed_on_drift", passes)
    pending = run.checks.filter(scope="overall", outcome="labels_pending")
    if pending.height:
        return Conclusion("passed_so_far", passes, "labels_pending", _tests_among(pending))
    return Conclusion("passed", passes)


def has_judged_lift(run: Run, series: int) -> bool:
    """Say whether a check could judge a series' lift on the pooled rows."""
    assert run.checks is not None
    tests = run.checks.filter(is_of_series(*run.record.series[series].full_name), scope="overall", test="lift")
    return tests["outcome"][0] in ("passed", "failed")


def named_tests(run: Run, wanted: pl.Series) -> pl.DataFrame:
    """Return some rows of the checks table, with `series`, `group` and a `segment` name in place of the `by` columns.

    `wanted` holds a Boolean per row of that table. A segment that today lacks has a name, but no group.
    """
    assert run.checks is not None
    tests = run.checks.filter(wanted)
    key_names = run.key_names("checks")
    keys = _keys_of(run, tests).rows() if key_names else [()] * tests.height
    segment_names = []
    for scope, segment_keys in zip(tests["scope"], keys, strict=True):
        segment_names.append(run.segment_name(segment_keys) if scope == "segment" else None)
    without_keys = pl.DataFrame([column for column in tests if column.name not in key_names])
    named = without_keys.with_columns(segment=pl.Series(segment_names, dtype=pl.String))
    return run.numbers("checks").filter(wanted).hstack(named)


def surest_failures(run: Run) -> pl.DataFrame:
    """Return the failed tests as `named_tests` does: the pooled rows' first, then by their p-values."""
    assert run.checks is not None
    failures = named_tests(run, run.checks["outcome"] == "failed")
    return failures.sort(pl.col("group").ne_missing(POOLED), "p_value", "test", maintain_order=True)


def causes_first(surest: pl.DataFrame) -> pl.DataFrame:
    """Sort the rows of `surest_failures` into the order in which a report tells them.

    A lost segment explains what follows, and the pooled rows matter more than any other segment.
    """
    is_minor = pl.col("segment").is_not_null() & (pl.col("test") != "vanished")
    place_of_test = pl.col("test").replace_strict(TESTS, range(len(TESTS)))
    return surest.sort(is_minor, place_of_test, "model", maintain_order=True)


def unjudged_segments(run: Run) -> list[Unjudged]:
    """List the causes that kept segments from being judged, the most basic first.

    A cause that also holds for the pooled rows is left out, as it has been said already, unless it is their size.
    """
    assert run.checks is not None
    said = set(run.checks.filter(scope="overall")["outcome"]) - {"too_small"}
    of_segments = run.checks.filter(pl.col("test") != "vanished", scope="segment")
    unjudged = []
    for cause in CAUSES:
        tests = of_segments.filter(outcome=cause)
        if cause in said or tests.is_empty():
            continue
        segments = _keys_of(run, tests).unique(maintain_order=True)
        names = tuple(map(run.segment_name, segments.head(_MOST_NAMED).rows()))
        test_names = _tests_among(tests) if cause in _CAUSES_OF_SOME_TESTS else ()
        unjudged.append(Unjudged(cause, test_names, names, segments.height))
    return unjudged


def _keys_of(run: Run, tests: pl.DataFrame) -> pl.DataFrame:
    return under_safe_names(tests, run.key_names("checks"))


def _tests_among(tests: pl.DataFrame) -> tuple[str, ...]:
    present = set(tests["test"]) - {"too_good"}  # which is a test of KS, and is judged whenever that is
    return tuple(test for test in TESTS if test in present)
