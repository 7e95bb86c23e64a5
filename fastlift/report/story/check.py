"""What a check found, and what it could not judge."""

from collections.abc import Sequence
from typing import NamedTuple

from fastlift.checks.conclusion import LEAST_OF_A_CLASS
from fastlift.findings.check import OF_ALL_MODELS, causes_first, conclusion, unjudged_segments
from fastlift.findings.evidence import Row
from fastlift.measures.measure import Format
from fastlift.report.numbers import SHOW
from fastlift.report.sentences import all_quoted, say, say_counted, template, with_and, with_commas
from fastlift.report.view import View
from fastlift.text import quoted

_MOST_OTHER_FAILURES = 4


class WordsOfTest(NamedTuple):
    in_sentence: str
    heading: str
    format: Format  # of its values
    failure: str  # a clause


TEST_WORDS = {
    "ranking": WordsOfTest(
        template("the ranking"), template("Ranking"), "fine", template("the score turned constant or inverted")
    ),
    "min_rows": WordsOfTest(
        template("the row count"),
        template("Row count"),
        "whole",
        template("there are $current scored rows, under the minimum of $limit"),
    ),
    "missing_scores": WordsOfTest(
        template("missing scores"),
        template("Missing scores"),
        "share",
        template("the share without a score rose from $baseline to $current"),
    ),
    "vanished": WordsOfTest(
        template("its presence"),
        template("Presence"),
        "whole",
        template("there are no $items, where about $baseline were expected"),
    ),
    "gini": WordsOfTest(template("Gini"), template("Gini"), "fine", template("Gini fell from $baseline to $current")),
    "ks": WordsOfTest(
        template("KS"), template("KS"), "fine", template("the separation (KS) fell from $baseline to $current")
    ),
    "lift": WordsOfTest(template("lift"), template("Lift"), "lift", template("lift fell from $baseline to $current")),
    "min_lift": WordsOfTest(
        template("the lift floor"),
        template("Lift floor"),
        "lift",
        template("lift is $current, under the floor of $limit"),
    ),
    "base_rate": WordsOfTest(
        template("the base rate"),
        template("Base rate"),
        "rate",
        template("the rate of $positives moved from $baseline to $current"),
    ),
    "psi": WordsOfTest(
        template("drift"),
        template("Drift"),
        "lift",
        template("the scores drifted, to a PSI of $current against a limit of $limit"),
    ),
}
_CAUSES = {
    "no_labels": template("there are no labels"),
    "labels_pending": template("labels are still arriving"),
    "labels_uneven": template("the rows that have labels so far are not typical in their scores"),
    "too_small": template("there are too few rows, or under $least of a class"),
    "new_segment": template("the baseline does not have the segment"),
    "vanished": template("there are no rows today"),
}
# By whether a failure is of one segment, and of one model.
_WHERE = {
    (False, False): template("$failure"),
    (False, True): template("for $model, $failure"),
    (True, False): template("in $segment, $failure"),
    (True, True): template("in $segment, for $model, $failure"),
}


def check_headline(view: View) -> str:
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
    others = causes_first(view.failures).slice(1, _MOST_OTHER_FAILURES)
    return [say("Also, $failure.", failure=_failure(view, test)) for test in others.iter_rows(named=True)]


def unjudged_sentences(view: View) -> list[str]:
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
    declared = TEST_WORDS[test].format
    return view.words.rate_format if declared == "rate" else declared


def _failed_headline(view: View) -> str:
    leading = _failure(view, causes_first(view.failures).row(0, named=True))
    if others := view.failures.height - 1:
        return say_counted(
            "Check failed: $failure. $count more test failed too.",
            "Check failed: $failure. $count more tests failed too.",
            others,
            failure=leading,
        )
    return say("Check failed: $failure.", failure=leading)


def _failure(view: View, test: Row) -> str:
    show = SHOW[format_of_test(view, test["test"])]
    values = {name: show(test[name]) for name in ("baseline", "current", "limit") if test[name] is not None}
    failure = say(TEST_WORDS[test["test"]].failure, items=view.words.items, positives=view.words.positives, **values)
    is_of_segment = test["segment"] is not None
    is_of_model = len(view.series) > 1 and test["test"] not in OF_ALL_MODELS
    return say(
        _WHERE[is_of_segment, is_of_model],
        segment=quoted(test["segment"]),
        model=quoted(view.series_name(test["series"])),
        failure=failure,
    )


def _test_names(tests: Sequence[str]) -> str:
    return with_and([say(TEST_WORDS[test].in_sentence) for test in tests], most=len(TEST_WORDS))
