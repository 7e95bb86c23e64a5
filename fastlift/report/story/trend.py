"""What changed over the days, and how their checks went."""

from collections.abc import Iterator

from fastlift.findings.finding import Verdict
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import Change, CheckedDays, change, checked_days
from fastlift.report.numbers import SHOW
from fastlift.report.sentences import say, say_counted, template, with_and
from fastlift.report.story.check import TEST_WORDS
from fastlift.report.view import MOST_SERIES
from fastlift.report.words import FIGURES, Words
from fastlift.text import quoted

_CHANGES = {
    Verdict.HIGHER: template("$figure went from $first on $first_day to $last on $last_day, a rise beyond noise."),
    Verdict.LOWER: template("$figure went from $first on $first_day to $last on $last_day, a fall beyond noise."),
    Verdict.UNCLEAR: template("$figure went from $first on $first_day to $last on $last_day, which is within noise."),
}
# By on how many days a check failed (2 stands for more), and whether any was inconclusive.
_HEADLINES = {
    (0, False): template("None of $checks failed."),
    (0, True): template("None of $checks failed; $unsure could not be judged."),
    (1, False): template("$failed of $checks failed, on $first_day."),
    (1, True): template("$failed of $checks failed, on $first_day; $unsure could not be judged."),
    (2, False): template("$failed of $checks failed, first on $first_day and last on $last_day."),
    (2, True): template(
        "$failed of $checks failed, first on $first_day and last on $last_day; $unsure could not be judged."
    ),
}
_LATEST = {
    "passed": template("The latest, of $day, passed."),
    "failed": template("The latest, of $day, failed."),
    "inconclusive": template("The latest, of $day, was inconclusive."),
}


def trend_answer(timeline: Timeline) -> list[str]:
    """The first paragraph is the headline."""
    paragraphs: list[str] = []
    if checked := checked_days(timeline):
        paragraphs += _of_checks(timeline, checked)
    for series in range(min(len(timeline.series), MOST_SERIES)):
        if (moved := change(timeline, series)).ends:
            paragraphs.append(change_sentence(timeline, moved))
    return paragraphs or [_too_few(timeline)]


def change_sentence(timeline: Timeline, moved: Change) -> str:
    if moved.ends is None:
        return _too_few(timeline)
    headline = timeline.outcome.headline
    figure = say(FIGURES[headline.name].heading)
    if len(timeline.series) > 1:
        figure = say("$figure of $model", figure=figure, model=quoted(timeline.series[moved.series]))
    show = SHOW[Words.of(timeline.history.record).field(headline.column).format]
    first, last = moved.ends
    return say(
        _CHANGES[moved.verdict],
        figure=figure,
        first=show(first.value),
        first_day=first.day,
        last=show(last.value),
        last_day=last.day,
    )


def _too_few(timeline: Timeline) -> str:
    return say_counted(
        "$count result, with too few labelled ones to show a change.",
        "$count results, with too few labelled ones to show a change.",
        len(timeline.dates),
    )


def _of_checks(timeline: Timeline, checked: CheckedDays) -> Iterator[str]:
    yield say(
        _HEADLINES[min(len(checked.failed), 2), checked.inconclusive > 0],
        checks=say_counted("$count check", "$count checks", checked.checks),
        failed=f"{len(checked.failed):,}",
        first_day=min(checked.failed, default=None),
        last_day=max(checked.failed, default=None),
        unsure=f"{checked.inconclusive:,}",
    )
    yield say(_LATEST[checked.latest_outcome], day=checked.latest_day)
    if checked.failed_tests:
        tests = [_with_days(say(TEST_WORDS[test].in_sentence), days) for test, days in checked.failed_tests]
        yield say("Tests that failed: $tests.", tests=with_and(tests, most=len(tests)))
    if checked.failed_groups:
        names = [_with_days(quoted(timeline.segment_names[group - 1]), days) for group, days in checked.failed_groups]
        yield say("Segments that failed: $segments.", segments=with_and(names))


def _with_days(name: str, days: int) -> str:
    return say_counted("$name ($count day)", "$name ($count days)", days, name=name)
