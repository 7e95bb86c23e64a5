"""The table of a check's tests."""

import polars as pl

from fastlift.findings.check import named_tests
from fastlift.report.document import Field, Mixed, Table
from fastlift.report.sentences import say, template
from fastlift.report.story.check import TEST_WORDS, format_of_test
from fastlift.report.tables.layout import series_header
from fastlift.report.view import View
from fastlift.tables.run import TableRow

_OUTCOMES = {
    "passed": template("passed"),
    "failed": template("failed"),
    "too_small": template("not judged: too few rows"),
    "new_segment": template("not judged: new segment"),
    "vanished": template("not judged: vanished"),
    "no_labels": template("not judged: no labels"),
    "labels_pending": template("not judged: labels pending"),
    "positives_missing": template("not judged: positives missing"),
    "no_prediction": template("not judged: no probability"),
    "no_interval": template("not judged: no interval"),
    "labels_uneven": template("not judged: labels uneven"),
}
# By the column of the checks table.
_NUMBER_HEADERS = {"baseline": template("Baseline"), "current": template("Now"), "limit": template("Limit")}


def check_table(view: View) -> Table:
    """Tabulate the failures, and then the other tests of the pooled rows."""
    most = view.limits.segments
    tests = view.failures.head(most).to_dicts() + _other_pooled_tests(view).to_dicts()
    remarks = [say("A test fails past its limit, and only beyond noise.")]
    if view.failures.height > most:
        count = f"{view.failures.height:,}"
        remarks.append(say("Showing $most of $count failures. checks.parquet has them all.", most=most, count=count))
    return Table(say("Tests"), _fields(view), [_cells(view, test) for test in tests], " ".join(remarks))


def _other_pooled_tests(view: View) -> pl.DataFrame:
    """Return the pooled rows' tests that did not fail, with the best model's first."""
    checks = view.run.checks
    assert checks is not None
    tests = named_tests(view.run, (checks["scope"] == "overall") & (checks["outcome"] != "failed"))
    rank_of_series = tests["series"].replace_strict(view.series, range(len(view.series)))
    return tests.sort(rank_of_series, maintain_order=True)


def _fields(view: View) -> list[Field]:
    fields = []
    if view.has_several_series:
        fields.append(Field(series_header(view), "text"))
    fields += [Field(header, "text") for header in (say("Segment"), say("Test"), say("Outcome"))]
    fields += [Field(say(header), "fine") for header in _NUMBER_HEADERS.values()]
    return fields


def _cells(view: View, test: TableRow) -> list[str | Mixed | None]:
    cells: list[str | Mixed | None] = []
    if view.has_several_series:
        cells.append(view.series_name(test["series"]))
    cells.append(test["segment"] or view.words.pooled)
    cells.append(say(TEST_WORDS[test["test"]].heading))
    cells.append(say(_OUTCOMES[test["outcome"]]))
    number_format = format_of_test(view, test["test"])
    for column in _NUMBER_HEADERS:
        number = test[column]
        cells.append(None if number is None else Mixed(number, number_format))
    return cells
