"""What a check found, and what it could not judge."""

from collections.abc import Sequence
from typing import NamedTuple

from fastlift.checks.conclusion import LEAST_OF_A_CLASS
from fastlift.findings.check import OF_ALL_MODELS, causes_first, conclusion, unjudged_segments
from fastlift.measures.measure import Format
from fastlift.report.numbers import SHOW
from fastlift.report.sentences import all_quoted, say, say_counted, template, with_and, with_commas
from fastlift.report.view import View
from fastlift.tables.run import TableRow
from fastlift.text import quoted

_MOST_OTHER_FAILURES = 4


class WordsOfTest(NamedTuple):
    """The templates for one of a check's tests, and the format of its numbers."""

    in_sentence: str  # its name inside a sentence
    heading: str  # its name in a table
    format: Format
    failure: str  # a clause that says how it failed


TEST_WORDS = {
    "ranking": WordsOfTest(
        in_sentence=template("the ranking"),
        heading=template("Ranking"),
        format="fine",
        failure=template("the score turned constant or inverted"),
    ),
    "min_rows": WordsOfTest(
        in_sentence=template("the row count"),
        heading=template("Row count"),
        format="whole",
        failure=template("there are $current scored rows, under the minimum of $limit"),
    ),
    "missing_scores": WordsOfTest(
        in_sentence=template("missing scores"),
        heading=template("Missing scores"),
        format="share",
        failure=template("the share without a score rose from $baseline to $current"),
    ),
    "vanished": WordsOfTest(
        in_sentence=template("its presence"),
        heading=template("Presence"),
        format="whole",
        failure=template("there are no $items, where about $baseline were expected"),
    ),
    "too_good": WordsOfTest(
        in_sentence=template("leakage"),
        heading=template("Too good"),
        format="fine",
        failure=template(
            "the separation (KS) jumped from $baseline to $current, as if the label leaked into the score"
        ),
    ),
    "gini": WordsOfTest(
        in_sentence=template("Gini"),
        heading=template("Gini"),
        format="fine",
        failure=template("Gini fell from $baseline to $current"),
    ),
    "ks": WordsOfTest(
        in_sentence=template("KS"),
        heading=template("KS"),
        format="fine",
        failure=template("the separation (KS) fell from $baseline to $current"),
    ),
    "lift": WordsOfTest(
        in_sentence=template("lift"),
        heading=template("Lift"),
        format="lift",
        failure=template("lift fell from $baseline to $current"),
    ),
    "min_lift": WordsOfTest(
        in_sentence=template("the lift floor"),
        heading=template("Lift floor"),
        format="lift",
        failure=template("lift is $current, under the floor of $limit"),
    ),
    "base_rate": WordsOfTest(
        in_sentence=template("the base rate"),
        heading=template("Base rate"),
        format="rate",
        failure=template("the rate of $positives moved from $baseline to $current"),
    ),
    "calibration": WordsOfTest(
        in_sentence=template("calibration"),
        heading=template("Calibration"),
        format="lift",
        failure=template("observed over predicted moved from $baseline to $current"),
    ),
    "psi": WordsOfTest(
        in_sentence=template("drift"),
        heading=template("Drift"),
        format="lift",
        failure=template("the scores drifted, to a PSI of $current against a limit of $limit"),
    ),
}
# Why a test was not judged.
_CAUSES = {
    "no_labels": template("there are no labels"),
    "labels_pending": template("labels are still arriving"),
    "labels_uneven": template("the rows that have labels so far are not typical in their scores"),
    "positives_missing": template("the labels so far hold far too few positives, and the rest are yet to arrive"),
    "no_prediction": template("the score is no longer a probability"),
    "no_interval": template("no interval can allow for the clusters there"),
    "too_small": template("there are too few rows, or under $least of a class"),
    "new_segment": template("the baseline does not have the segment"),
    "vanished": template("there are no rows today"),
}


def check_headline(view: View) -> str:
    """Say whether a check passed. If not, give its leading failure, or what kept it from being judged."""
    concluded = conclusion(view.run)
    passes = say_counted("$count test", "$count tests", concluded.passes)
    match concluded.state:
        case "failed":
            return _failed_headline(view)
        case "only_new_segments":
            return say("Check inconclusive: none of today's segments is in the baseline, so none was judged.")
        case "not_judged":
            assert concluded.cause
            causes = _CAUSES | {"too_small": view.vocabulary.too_small_to_check}
            return say(
                "Check inconclusive: $cause, so $tests could not be judged.",
                cause=say(causes[concluded.cause], least=LEAST_OF_A_CLASS),
                tests=_test_names(concluded.waiting),
            )
        case "passed_on_drift":
            return say("Check passed on drift alone: no failure in $passes. The ranking was not judged.", passes=passes)
        case "passed_so_far":
            return say(
                "Check passed so far: no failure in $passes. Until all labels arrive, $tests cannot be judged.",
                passes=passes,
                tests=_test_names(concluded.waiting),
            )
        case "passed":
            return say("Check passed: no failure in $passes.", passes=passes)


def other_failures(view: View) -> list[str]:
    """Write a sentence for each of the next few failures after the one in the headline."""
    others = causes_first(view.failures).slice(offset=1, length=_MOST_OTHER_FAILURES)
    return [say("Also, $failure.", failure=_failure(view, test)) for test in others.iter_rows(named=True)]


def unjudged_sentences(view: View) -> list[str]:
    """Write a sentence for each cause that kept some segments from being judged."""
    sentences = []
    for unjudged in unjudged_segments(view.run):
        text = template("Not judged, because $cause: $segments.")
        if unjudged.tests:
            text = template("Not judged on $tests, because $cause: $segments.")
        sentence = say(
            text,
            tests=_test_names(unjudged.tests),
            cause=say(_CAUSES[unjudged.cause], least=LEAST_OF_A_CLASS),
            segments=with_commas(all_quoted(unjudged.first_names), total=unjudged.segments),
        )
        sentences.append(sentence)
    return sentences


def format_of_test(view: View, test: str) -> Format:
    """Return the format of a test's numbers. That of a rate depends on the kind of outcome."""
    declared = TEST_WORDS[test].format
    return view.words.rate_format if declared == "rate" else declared


def _failed_headline(view: View) -> str:
    leading = _failure(view, causes_first(view.failures).row(0, named=True))
    other_count = view.failures.height - 1
    if other_count:
        return say_counted(
            "Check failed: $failure. $count more test failed too.",
            "Check failed: $failure. $count more tests failed too.",
            other_count,
            failure=leading,
        )
    return say("Check failed: $failure.", failure=leading)


def _failure(view: View, test: TableRow) -> str:
    """Write a clause that says how a test failed, and for which segment and model."""
    failure = _how_it_failed(view, test)
    segment = quoted(test["segment"])
    model = quoted(view.series_name(test["series"]))
    is_of_segment = test["segment"] is not None
    is_of_model = view.has_several_series and test["test"] not in OF_ALL_MODELS
    if is_of_segment and is_of_model:
        return say("in $segment, for $model, $failure", segment=segment, model=model, failure=failure)
    if is_of_segment:
        return say("in $segment, $failure", segment=segment, failure=failure)
    if is_of_model:
        return say("for $model, $failure", model=model, failure=failure)
    return failure


def _how_it_failed(view: View, test: TableRow) -> str:
    show = SHOW[format_of_test(view, test["test"])]
    numbers = {column: show(test[column]) for column in ("baseline", "current", "limit") if test[column] is not None}
    return say(TEST_WORDS[test["test"]].failure, items=view.words.items, positives=view.words.positives, **numbers)


def _test_names(tests: Sequence[str]) -> str:
    return with_and([say(TEST_WORDS[test].in_sentence) for test in tests], most=len(TEST_WORDS))
