"""What a check found, and what it could not judge."""

import polars as pl

from fastlift.checks.conclusion import check_outcome, unjudged_pooled
from fastlift.checks.judge import LEAST_OF_A_CLASS
from fastlift.measures.measure import Format
from fastlift.report.numbers import SHOW
from fastlift.report.view import Row, View
from fastlift.text import counted, joined, listed, quoted

# Each test's name in a sentence, how its values are shown, and what its failure says.
TESTS: dict[str, tuple[str, Format, str]] = {
    "ranking": ("the ranking", "fine", "the score turned constant or inverted"),
    "min_rows": ("the row count", "whole", "there are {current} scored rows, under the minimum of {limit}"),
    "missing_scores": ("missing scores", "share", "the share without a score rose from {baseline} to {current}"),
    "vanished": ("its presence", "whole", "there are no {items}, where about {baseline} were expected"),
    "gini": ("Gini", "fine", "Gini fell from {baseline} to {current}"),
    "ks": ("KS", "fine", "the separation (KS) fell from {baseline} to {current}"),
    "lift": ("lift", "lift", "lift fell from {baseline} to {current}"),
    "min_lift": ("the lift floor", "lift", "lift is {current}, under the floor of {limit}"),
    "base_rate": ("the base rate", "rate", "the rate of {positives} moved from {baseline} to {current}"),
    "psi": ("drift", "lift", "the scores drifted, to a PSI of {current} against a limit of {limit}"),
}
_CAUSES = {
    "no_labels": "there are no labels",
    "labels_pending": "labels are still arriving",
    "labels_uneven": "the rows that have labels so far are not typical in their scores",
    "too_small": f"there are too few rows, or under {LEAST_OF_A_CLASS} of a class",
    "new_segment": "the baseline does not have the segment",
    "vanished": "there are no rows today",
}


def verdict(view: View) -> str:
    checks, outcome = view.run.checks, check_outcome(view.run)
    assert checks is not None and view.record.check
    if outcome == "failed":
        others = view.failures.height - 1
        more = f" {counted(others, 'more test')} failed too." if others else ""
        return f"Check failed: {failure(view, leading_failure(view))}.{more}"
    if outcome == "inconclusive":
        owed = unjudged_pooled(view.run)
        if owed.is_empty():
            return "Check inconclusive: none of today's segments is in the baseline, so none was judged."
        cause = min(owed["outcome"], key=list(_CAUSES).index)
        why = "there are too few rows, or no total above 0" if cause == "too_small" and view.options.target else ""
        return (
            f"Check inconclusive: {why or _CAUSES[cause]}, so {_tests(owed.filter(outcome=cause))} could not be judged."
        )
    passed = checks.filter(outcome="passed")
    if view.record.check.limits.drift_only:
        return (
            f"Check passed on drift alone: no failure in {counted(passed.height, 'test')}. The ranking was not judged."
        )
    if (pending := checks.filter(scope="overall", outcome="labels_pending")).height:
        return (
            f"Check passed so far: no failure in {counted(passed.height, 'test')}. Until all labels arrive, "
            f"{_tests(pending)} cannot be judged."
        )
    return f"Check passed: no failure in {counted(passed.height, 'test')}."


def has_judged_lift(view: View) -> bool:
    assert view.run.checks is not None
    return view.run.checks.filter(scope="overall", test="lift")["outcome"][0] in ("passed", "failed")


def other_failures(view: View, most: int = 4) -> list[str]:
    others = _failures_in_order(view).slice(1, most)
    return [f"Also, {failure(view, row)}." for row in others.iter_rows(named=True)]


def leading_failure(view: View) -> Row:
    return _failures_in_order(view).row(0, named=True)


def _failures_in_order(view: View) -> pl.DataFrame:
    """A lost segment explains what follows from it, and all rows together matter more than one segment."""
    rank = pl.col("test").replace_strict(list(TESTS), list(range(len(TESTS))))
    is_minor = pl.col("segment").is_not_null() & (pl.col("test") != "vanished")
    first_place = pl.int_range(pl.len()).min().over("segment")
    return view.failures.sort(is_minor, pl.when(is_minor).then(first_place), rank, "model", maintain_order=True)


def failure(view: View, row: Row) -> str:
    _, form, template = TESTS[row["test"]]
    show = view.words.rate if form == "rate" else SHOW[form]
    values = {name: show(row[name]) for name in ("baseline", "current", "limit") if row[name] is not None}
    where = f"in {quoted(row['segment'])}, " if row["segment"] is not None else ""
    is_of_model = len(view.series) > 1 and row["test"] not in ("min_rows", "missing_scores", "vanished")
    whose = f"for {quoted(view.series_name(row['series']))}, " if is_of_model else ""
    return where + whose + template.format(items=view.words.items, positives=view.words.positives, **values)


def unjudged(view: View) -> list[str]:
    """The segments that a check could not judge, by cause."""
    checks = view.run.checks
    assert checks is not None
    lines, whole = [], set(checks.filter(scope="overall")["outcome"]) - {"too_small"}
    for outcome, cause in _CAUSES.items():
        wanted = (checks["outcome"] == outcome) & (checks["scope"] == "segment") & (checks["test"] != "vanished")
        if outcome not in whole and wanted.any():
            keys = checks.filter(wanted)[view.run.key_names("checks")].unique(maintain_order=True)
            names = listed([quoted(view.run.segment_name(own)) for own in keys.head(5).rows()], total=keys.height)
            tests = f" on {_tests(checks.filter(wanted))}" if outcome in ("too_small", "labels_pending") else ""
            lines.append(f"Not judged{tests}, because {cause}: {names}.")
    return lines


def _tests(rows: pl.DataFrame) -> str:
    found = set(rows["test"])
    return joined([name for test, (name, _, _) in TESTS.items() if test in found], most=10)
